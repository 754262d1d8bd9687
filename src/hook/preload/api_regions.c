/* A process's regions. */
#include "hook/preload/api.h"

#include "base/clock.h"
#include "channel/channel.h"
#include "channel/regions.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>

enum {
    SLOTS = 2 * REGIONS_MOST, /* of the hash table */
    LONGEST_NAME = REGIONS_NAME_SIZE - 1,
};

/* What glibc's pthread_atfork calls. musl lacks it, and would refuse to start any program. */
int __register_atfork(void (*before)(void), void (*parent)(void), void (*child)(void), /* NOLINT */
                      void *library) __attribute__((weak));

/* Set when there is no sampler to read the regions, and in a forked child. */
static atomic_bool unwanted;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct regions *regions;
static unsigned region_count;
static uint16_t slots[SLOTS]; /* 1 + a region's index, or 0 */
static struct {
    uint64_t depth, bytes_at_entry;
} open_regions[REGIONS_MOST];
static uint64_t (*total_bytes)(void);
static bool pcontrol_seen;

/* The lock makes this process the only writer, so no update needs to be atomic as a whole. */
#define LOAD(place) atomic_load_explicit(&(place), memory_order_relaxed)
#define STORE(place, value) atomic_store_explicit(&(place), value, memory_order_release)

/* Returns the slot that has NAME, or the free one that would. */
static uint16_t *find_slot(const char *name)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < LONGEST_NAME && name[i]; i++)
        hash = hash * 31 + (unsigned char)name[i];
    size_t i = (hash * 0x9e3779b1U >> 16) % SLOTS;
    while (slots[i] && strncmp(regions->names[slots[i] - 1], name, LONGEST_NAME) != 0)
        i = (i + 1) % SLOTS;
    return &slots[i];
}

/* Returns the index of the region, which is added if it is new, or -1. */
static int find_region(const char *name)
{
    if (!name || !*name) {
        regions->faults |= REGIONS_UNNAMED;
        return -1;
    }
    uint16_t *slot = find_slot(name);
    if (*slot)
        return *slot - 1;
    if (region_count == REGIONS_MOST) {
        regions->faults |= REGIONS_TOO_MANY;
        return -1;
    }
    size_t length = strnlen(name, LONGEST_NAME);
    if (name[length])
        regions->faults |= REGIONS_NAME_CUT;
    memcpy(regions->names[region_count], name, length);
    STORE(regions->count, ++region_count);
    *slot = (uint16_t)region_count;
    return *slot - 1;
}

/* Names are mostly literals, so a cache keyed by their address saves hashing them. */
static int recall_region(const char *name)
{
    static int hints[SLOTS]; /* 1 + a region's index, or 0 */
    int *hint = &hints[(uintptr_t)name % SLOTS];
    if (!name || !*hint || strncmp(regions->names[*hint - 1], name, LONGEST_NAME) != 0)
        *hint = 1 + find_region(name);
    return *hint - 1;
}

static void toggle(struct regions_entry *entry)
{
    STORE(entry->time, regions_toggle(LOAD(entry->time), clock_now_ns()));
}

/* An earlier program of the rank's script may have left regions, and some of them open. */
static void adopt_regions(void)
{
    for (; region_count < LOAD(regions->count) && region_count < REGIONS_MOST; region_count++) {
        *find_slot(regions->names[region_count]) = (uint16_t)(region_count + 1);
        if (regions_is_inside(LOAD(regions->entries[region_count].time)))
            toggle(&regions->entries[region_count]);
    }
}

static void on_fork_in_child(void)
{
    unwanted = true;
}

static void ask_sampler(bool first_pcontrol)
{
    int saved_errno = errno;
    struct channel_ticket ticket;
    struct channel_message request = {.type = CHANNEL_REGIONS, .value = first_pcontrol}, reply;
    if (channel_ticket_import(&ticket) == 0 && channel_ask(&ticket, request, &reply) == 0) {
        void *memory = MAP_FAILED;
        if (!regions && __register_atfork &&
            __register_atfork(NULL, NULL, on_fork_in_child, NULL) == 0)
            memory = mmap(NULL, sizeof *regions, PROT_READ | PROT_WRITE, MAP_SHARED, reply.fd, 0);
        if (memory != MAP_FAILED) {
            regions = memory;
            adopt_regions();
        }
        channel_message_clear(&reply);
    }
    unwanted = !regions;
    errno = saved_errno;
}

static uint64_t bytes_so_far(void)
{
    return total_bytes ? total_bytes() : 0;
}

static void add_bytes(unsigned index)
{
    struct regions_entry *entry = &regions->entries[index];
    STORE(entry->bytes, LOAD(entry->bytes) + bytes_so_far() - open_regions[index].bytes_at_entry);
}

static void enter(unsigned index)
{
    struct regions_entry *entry = &regions->entries[index];
    STORE(entry->entries, LOAD(entry->entries) + 1);
    if (open_regions[index].depth++ == 0) {
        open_regions[index].bytes_at_entry = bytes_so_far();
        toggle(entry);
    }
}

static void leave(unsigned index)
{
    if (open_regions[index].depth == 0) {
        STORE(regions->entries[index].stray_ends, 1);
    } else if (--open_regions[index].depth == 0) {
        toggle(&regions->entries[index]);
        add_bytes(index);
    }
}

static inline void step(const char *name, void (*action)(unsigned))
{
    if (LOAD(unwanted))
        return;
    pthread_mutex_lock(&lock);
    if (!regions && !LOAD(unwanted))
        ask_sampler(false);
    int index = regions ? recall_region(name) : -1;
    if (index >= 0)
        action((unsigned)index);
    pthread_mutex_unlock(&lock);
}

void regions_begin(const char *name)
{
    step(name, enter);
}

void regions_end(const char *name)
{
    step(name, leave);
}

/* Counting was on before the first MPI_Pcontrol, so the sampler is asked to add that time. */
static void resume(unsigned index)
{
    if (!pcontrol_seen)
        ask_sampler(true);
    pcontrol_seen = true;
    if (open_regions[index].depth == 0)
        enter(index);
}

static void suspend(unsigned index)
{
    if (!pcontrol_seen)
        resume(index);
    if (open_regions[index].depth > 0)
        leave(index);
}

void regions_pcontrol(bool on)
{
    step(REGIONS_PCONTROL, on ? resume : suspend);
}

void regions_count_bytes(const struct api_traffic *traffic)
{
    if (LOAD(unwanted))
        return;
    pthread_mutex_lock(&lock);
    for (unsigned i = 0; i < region_count; i++)
        if (open_regions[i].depth > 0)
            add_bytes(i);
    total_bytes = traffic->total_bytes;
    for (unsigned i = 0; i < region_count; i++)
        open_regions[i].bytes_at_entry = bytes_so_far();
    pthread_mutex_unlock(&lock);
}
