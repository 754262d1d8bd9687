/* Memos: what a thread remembers of a plan, so that a shortcut can count the next call like it.
 *
 * A memo says which counters a call goes to, and leaves out how many bytes. So it holds for any
 * count and datatype, until its communicator or window is freed. Without one, a call is only
 * slower. */
#pragma once

#include "hook/backend/communicator.h"

/* In a fan, a peer whose blocks do not count: this rank, or MPI_PROC_NULL. */
#define MEMO_NOBODY ((struct counters_pair *)1)

/* Returns the thread's counters that stand for one message on each of the LEGS, or NULL. */
struct counters_pair *memo_pair(struct thread *thread, const struct leg *legs, size_t count);

/* Notes that calls of that KIND, for RANK in COMM, send on those LEGS. */
void memo_keep(struct thread *thread, struct communicator *comm, enum memo_kind kind, int rank,
               const struct leg *legs, size_t count);

/* Gives the thread one of the communicator's fans. For neighbours, they must have been listed. */
void memo_take_fan(struct thread *thread, struct communicator *comm, enum fan_kind kind);

/* Counts the blocks of a call that has succeeded, up to index LAST, and fills in the fan.
 * A W call has TYPES, and a V call the SIZE of its one datatype. */
void memo_add_blocks(enum call call, struct communicator *comm, word counts, word types,
                     uint64_t size, int last);
