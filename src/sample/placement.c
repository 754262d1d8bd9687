/* Where the ranks' threads run. */
#include "sample/placement.h"

#include "sample/clock.h"

#include <stdlib.h>

struct placement {
    int unused;
};

struct placement *placement_create(void)
{
    return calloc(1, sizeof(struct placement));
}

void placement_destroy(struct placement *placement)
{
    free(placement);
}

void placement_follow(struct placement *placement, int id, int rank, pid_t process)
{
    (void)placement, (void)id, (void)rank, (void)process;
}

int64_t placement_due_ns(const struct placement *placement)
{
    (void)placement;
    return NEVER_NS;
}

void placement_sample(struct placement *placement, int64_t now_ns)
{
    (void)placement, (void)now_ns;
}

void placement_mark(struct placement *placement, int id, const char *label)
{
    (void)placement, (void)id, (void)label;
}

int placement_record(struct placement *placement, struct record *record)
{
    (void)placement, (void)record;
    return 0;
}
