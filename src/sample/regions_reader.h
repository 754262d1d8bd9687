/* The sampler's side of one rank's regions: their time, and the energy that falls to them. */
#ifndef SAMPLE_REGIONS_READER_H
#define SAMPLE_REGIONS_READER_H

#include "record/record.h"

struct ledger *ledger_create(int64_t now_ns);
void ledger_destroy(struct ledger *ledger);

/* The descriptor for the hook to map. It stays the ledger's. */
int ledger_fd(const struct ledger *ledger);

/* Charges WATTS for the time that the rank has spent in each region since the last update. */
void ledger_update(struct ledger *ledger, int64_t now_ns, double watts);

/* Credits the region of MPI_Pcontrol with what went before that was first called. */
void ledger_credit_pcontrol(struct ledger *ledger, double seconds, double joules, uint64_t bytes);

/* What is known of the rank. */
struct ledger_facts {
    bool has_energy, has_traffic;
    bool ended; /* properly, so that an open region is the program's mistake */
};

/* Adds the regions up to the last update, and the notes on them, to a record that has one node. */
int ledger_record(const struct ledger *ledger, struct ledger_facts facts, struct record *record);

#endif
