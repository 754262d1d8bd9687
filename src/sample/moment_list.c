/* A node's list of moments. */
#include "sample/moment_list.h"

#include "base/clock.h"

#include <sys/param.h>

/* A glance that is later than this, or than its slot is long, is no longer of that moment. */
static const int64_t MOST_DELAY_NS = 20 * MILLISECOND_NS;

static const struct moment MISSED = {.busy = MOMENTS_UNKNOWN, .rank = -1, .function = -1};

void moment_list_init(struct moment_list *list)
{
    list->due_ns = NEVER_NS;
    list->count = 0;
}

static int64_t slot_ns(const struct moment_list *list)
{
    return INT64_C(1) << (MOMENTS_SLOT_BITS + list->level);
}

/* A slot of the next level keeps the moment of one of its halves, if that has come yet. */
static void halve(struct moment_list *list)
{
    uint64_t first = list->first_slot, end = first + list->count;
    list->level++;
    list->first_slot = first / 2;
    for (list->count = 0;; list->count++) {
        uint64_t half =
            moments_descend(list->first_slot + list->count, list->level, list->level - 1);
        if (half >= end)
            break;
        list->moments[list->count] = half < first ? MISSED : list->moments[half - first];
    }
}

static void schedule(struct moment_list *list)
{
    list->due_ns =
        moments_unix_ns(list->first_slot + list->count, list->level) - list->unix_offset_ns;
}

static void append(struct moment_list *list, struct moment moment)
{
    list->moments[list->count++] = moment;
    if (list->count == MOMENTS_MOST)
        halve(list);
    schedule(list);
}

void moment_list_begin(struct moment_list *list, int64_t now_ns, int64_t unix_now_ns,
                       int64_t shortest_ns)
{
    if (list->due_ns != NEVER_NS)
        return;
    for (list->level = 0; slot_ns(list) < shortest_ns && list->level < MOMENTS_TOP_LEVEL / 2;)
        list->level++;
    list->unix_offset_ns = unix_now_ns - now_ns;
    list->first_slot = (uint64_t)(unix_now_ns / slot_ns(list) + 1);
    schedule(list);
}

void moment_list_add(struct moment_list *list, int64_t now_ns, double busy_share, int rank)
{
    while (now_ns - list->due_ns > MIN(MOST_DELAY_NS, slot_ns(list)))
        append(list, MISSED);
    struct moment seen = MISSED;
    if (!isnan(busy_share))
        seen = (struct moment){now_ns, 0, (int)ceil(busy_share * (MOMENTS_DIGITS - 1)), rank, -1};
    while (list->due_ns <= now_ns)
        append(list, seen);
}

/* Time in the C library is its caller's doing: "memcpy" would tell nobody what to even out. */
static bool is_own_code(struct code_name name)
{
    static const char *const libraries[] = {"libc.so", "libc-", "libm.so", "libm-", "[vdso]"};
    for (size_t i = 0; name.object && i < sizeof libraries / sizeof *libraries; i++)
        if (strncmp(name.object, libraries[i], strlen(libraries[i])) == 0)
            return false;
    return name.kind == CODE_APPLICATION;
}

void moment_list_add_stack(struct moment_list *list, const struct costs *costs,
                           const struct code_sample *sample)
{
    size_t depth = sample->depth;
    while (depth > 0 && !is_own_code(costs_name_of(costs, sample->steps[depth - 1])))
        depth--;
    int function = sample->steps[(depth ? depth : sample->depth) - 1].function;
    list->costs = costs;
    for (struct moment *moment = list->moments; moment < list->moments + list->count; moment++) {
        if (moment->rank == sample->rank &&
            (moment->function < 0 || llabs(sample->time_ns - moment->time_ns) <
                                         llabs(moment->stack_ns - moment->time_ns))) {
            moment->function = function;
            moment->stack_ns = sample->time_ns;
        }
    }
}

static int find_place(const struct moment_list *list, int function,
                      const struct record_profile *profile)
{
    if (function < 0)
        return MOMENTS_UNKNOWN;
    struct code_name name = costs_name_of(list->costs, (struct code_step){function, -1, 0});
    for (size_t i = 0; i < profile->function_count && i < MOMENTS_DIGITS; i++)
        if (profile_function_is(&profile->functions[i], name.function, name.object))
            return (int)i;
    return MOMENTS_UNKNOWN;
}

int moment_list_record(const struct moment_list *list, size_t most, struct record_node *node)
{
    struct moment_list kept = *list;
    while (kept.count > most)
        halve(&kept);
    if (kept.count == 0)
        return 0;
    char busy[MOMENTS_MOST + 1] = "", functions[MOMENTS_MOST + 1] = "";
    bool any = false;
    for (size_t i = 0; i < kept.count; i++) {
        int place = find_place(list, kept.moments[i].function, &node->profile);
        busy[i] = moments_character(kept.moments[i].busy);
        functions[i] = moments_character(place);
        any |= place != MOMENTS_UNKNOWN;
    }
    node->moments = (struct record_moments){kept.level, kept.first_slot, strdup(busy),
                                            any ? strdup(functions) : NULL};
    return node->moments.busy && (node->moments.functions || !any) ? 0 : -1;
}
