/* The sampler's side of one rank's shared counters. */
#include "sample/tally.h"

#include "channel/counters.h"
#include "record/array.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

struct tally {
    struct counters *counters; /* mapped read-only */
    int world_size, fd;
};

struct tally *tally_create(int world_size)
{
    size_t size = counters_size(world_size);
    struct tally *tally = malloc(sizeof *tally);
    if (!tally)
        return NULL;
    int fd = memfd_create("mpi_wattmeter", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    *tally = (struct tally){MAP_FAILED, world_size, fd};
    /* Without the seal, truncating the file would kill the sampler with SIGBUS. */
    if (fd >= 0 && ftruncate(fd, (off_t)size) == 0 &&
        fcntl(fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) == 0)
        tally->counters = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
    if (tally->counters != MAP_FAILED)
        return tally;
    tally_destroy(tally);
    return NULL;
}

void tally_destroy(struct tally *tally)
{
    if (!tally)
        return;
    if (tally->counters != MAP_FAILED)
        munmap(tally->counters, counters_size(tally->world_size));
    if (tally->fd >= 0)
        close(tally->fd);
    free(tally);
}

int tally_fd(const struct tally *tally)
{
    return tally->fd;
}

static const char *const call_names[] = {
    NULL,
#define CALL(name, shape, parameters) "MPI_" #name,
#include "hook/calls.def"
};

unsigned tally_call(const struct tally *tally)
{
    unsigned call = __atomic_load_n(&tally->counters->threads[0].call, __ATOMIC_RELAXED);
    return call < sizeof call_names / sizeof *call_names ? call : 0;
}

const char *tally_call_name(unsigned call)
{
    return call_names[call];
}

uint64_t tally_bytes(const struct tally *tally)
{
    uint64_t bytes = 0;
    size_t count = atomic_load(&tally->counters->pairs_claimed);
    for (size_t i = 0; i < count && i < counters_capacity(tally->world_size); i++)
        bytes += tally->counters->pairs[i].bytes;
    return bytes;
}

static int by_peer(const void *left, const void *right)
{
    const struct counters_pair *a = left, *b = right;
    return ORDER(a->peer, b->peer);
}

static bool is_possible(const struct counters_pair *pair, int world_size)
{
    return pair->peer >= COUNTERS_OUTSIDE && pair->peer < world_size &&
           pair->messages <= INT64_MAX && pair->bytes <= INT64_MAX;
}

/* Adds up the entries of a peer, one for each thread that sent to it. */
static int record_pairs(struct counters_pair *pairs, size_t count, struct record *record,
                        struct record_rank *rank)
{
    ARRAY_SORT(pairs, count, by_peer);
    for (size_t i = 0; i < count;) {
        int64_t peer = pairs[i].peer;
        struct record_pair pair = {
            rank->rank, peer == COUNTERS_OUTSIDE ? RECORD_OUTSIDE : (int)peer, PAIR_P2P, {0, 0}};
        for (; i < count && pairs[i].peer == peer; i++)
            record_traffic_add(&pair.sent,
                               (struct record_traffic){pairs[i].messages, pairs[i].bytes});
        record_traffic_add(&rank->sent, pair.sent);
        if (pair.sent.messages > 0 && record_add_pair(record, pair) < 0)
            return -1;
    }
    rank->observed = true;
    return 0;
}

int tally_record(const struct tally *tally, struct record *record, struct record_rank *rank)
{
    size_t count = atomic_load(&tally->counters->pairs_claimed);
    unsigned lossy = atomic_load(&tally->counters->lossy);
    size_t capacity = counters_capacity(tally->world_size);
    if (lossy > 1 || count % COUNTERS_BATCH != 0 || count > 2 * capacity)
        return TALLY_DAMAGED;
    if (count > capacity) /* threads raced for the last batch */
        count = capacity;

    /* What is checked is a copy, which the application cannot change. */
    struct counters_pair *pairs = calloc(count + 1, sizeof *pairs);
    if (!pairs)
        return -1;
    memcpy(pairs, tally->counters->pairs, count * sizeof *pairs);
    int quality = lossy ? TALLY_LOSSY : TALLY_EXACT;
    for (size_t i = 0; i < count; i++)
        if (!is_possible(&pairs[i], tally->world_size))
            quality = TALLY_DAMAGED;
    if (quality != TALLY_DAMAGED && record_pairs(pairs, count, record, rank) < 0)
        quality = -1;
    free(pairs);
    return quality;
}
