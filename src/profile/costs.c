/* Adding samples up by function, by line, by rank and by stack. */
#include "profile/costs.h"

#include "base/array.h"
#include "record/profile_stacks.h"

#include <math.h>
#include <stdio.h>

/* The first frame of a stack that was too deep to follow, or led through code without tables. */
#define UNKNOWN_CALLERS "[unknown callers]"

enum {
    NO_FRAME = -1,
    OTHER_FUNCTION = -1,
    UNKNOWN_FUNCTION = -2,
};

/* Its key is the name and the object, each with a NUL. */
struct function {
    enum code_kind kind;
    struct code_cost self, total;
    double squares;       /* of the samples' seconds in SELF */
    uint64_t last_sample; /* in TOTAL, to which a recursive function adds only once */
    bool lacks_ranks;     /* rank_seconds had no room for it */
};

struct line_key {
    int function, file, line;
};

struct rank_key {
    int function, rank;
};

struct frame_key {
    int caller, function;
};

/* Its key is a frame_key. */
struct frame {
    struct code_cost self, overflow; /* the latter is of callees that had no room */
};

void costs_init(struct costs *costs)
{
    *costs = (struct costs){.functions = INTERN_EMPTY(sizeof(struct function), 8192),
                            .files = INTERN_EMPTY(0, 4096),
                            .lines = INTERN_EMPTY(sizeof(double), 32768),
                            .rank_seconds = INTERN_EMPTY(sizeof(double), 65536),
                            .frames = INTERN_EMPTY(sizeof(struct frame), 32768)};
}

void costs_clear(struct costs *costs)
{
    intern_clear(&costs->functions);
    intern_clear(&costs->files);
    intern_clear(&costs->lines);
    intern_clear(&costs->rank_seconds);
    intern_clear(&costs->frames);
}

static struct function *function_at(const struct costs *costs, int number)
{
    return intern_value(&costs->functions, number);
}

struct code_step costs_add_place(struct costs *costs, struct code_name name, uint64_t address)
{
    char key[2 * UNWINDER_NAME_SIZE];
    int length = snprintf(key, sizeof key, "%.*s%c%.*s", UNWINDER_NAME_SIZE - 1, name.function, 0,
                          UNWINDER_NAME_SIZE - 1, name.object ? name.object : "");
    struct code_step step = {intern_add(&costs->functions, key, (size_t)length + 1), -1, address};
    if (step.function < 0)
        return step;
    function_at(costs, step.function)->kind = name.kind;
    if (!name.file || name.line <= 0)
        return step;
    struct line_key line = {step.function,
                            intern_add(&costs->files, name.file, strlen(name.file) + 1), name.line};
    if (line.file >= 0)
        step.line = intern_add(&costs->lines, &line, sizeof line);
    return step;
}

struct code_name costs_name_of(const struct costs *costs, struct code_step step)
{
    if (step.function < 0)
        return (struct code_name){.kind = CODE_OTHER};
    struct code_name name = {.function = intern_key(&costs->functions, step.function),
                             .kind = function_at(costs, step.function)->kind};
    const char *object = name.function + strlen(name.function) + 1;
    name.object = *object ? object : NULL;
    if (step.line >= 0) {
        const struct line_key *line = intern_key(&costs->lines, step.line);
        name.file = intern_key(&costs->files, line->file);
        name.line = line->line;
    }
    return name;
}

static void add_cost(struct code_cost *sum, const struct code_sample *sample)
{
    sum->seconds += sample->seconds;
    sum->joules += sample->joules;
}

static void add_self(struct costs *costs, const struct code_sample *sample)
{
    struct code_step step = sample->steps[sample->depth - 1];
    if (step.function < 0) {
        add_cost(&costs->overflow, sample);
        return;
    }
    struct function *function = function_at(costs, step.function);
    add_cost(&function->self, sample);
    function->squares += sample->seconds * sample->seconds;
    if (step.line >= 0)
        *(double *)intern_value(&costs->lines, step.line) += sample->seconds;
    struct rank_key key = {step.function, sample->rank};
    int number = intern_add(&costs->rank_seconds, &key, sizeof key);
    if (number >= 0)
        *(double *)intern_value(&costs->rank_seconds, number) += sample->seconds;
    function->lacks_ranks |= number < 0;
}

/* Frame 0 is the root, which is not shown. */
static void add_stack(struct costs *costs, const struct code_sample *sample)
{
    int frame = intern_add(&costs->frames, &(struct frame_key){NO_FRAME, UNKNOWN_FUNCTION},
                           sizeof(struct frame_key));
    if (frame < 0)
        return;
    for (int i = sample->whole ? 0 : -1; i < (int)sample->depth; i++) {
        struct frame_key key = {frame, i < 0 ? UNKNOWN_FUNCTION : sample->steps[i].function};
        int callee =
            key.function == OTHER_FUNCTION ? -1 : intern_add(&costs->frames, &key, sizeof key);
        if (callee < 0) {
            add_cost(&((struct frame *)intern_value(&costs->frames, frame))->overflow, sample);
            return;
        }
        frame = callee;
    }
    add_cost(&((struct frame *)intern_value(&costs->frames, frame))->self, sample);
}

void costs_add_sample(struct costs *costs, const struct code_sample *sample)
{
    costs->samples++;
    add_cost(&costs->sum, sample);
    add_self(costs, sample);
    add_stack(costs, sample);
    for (size_t i = 0; i < sample->depth; i++) {
        if (sample->steps[i].function < 0)
            continue;
        struct function *function = function_at(costs, sample->steps[i].function);
        if (function->last_sample != costs->samples)
            add_cost(&function->total, sample);
        function->last_sample = costs->samples;
    }
}

/* What a sampled second, or a sampled joule, is in the record. */
struct scale {
    double seconds, joules, estimated_joules;
};

static struct record_cost scaled(struct code_cost cost, struct scale scale)
{
    return (struct record_cost){cost.seconds * scale.seconds, cost.joules * scale.joules,
                                cost.joules * scale.estimated_joules};
}

int costs_copy_text(char **to, const char *text)
{
    return text && !(*to = strdup(text)) ? -1 : 0;
}

/* What the other tables know of a function. */
struct function_facts {
    int line, ranks, most_rank;
    double line_seconds, least_seconds, most_seconds;
};

static struct function_facts *gather_facts(const struct costs *costs)
{
    struct function_facts *all = calloc(costs->functions.count + 1, sizeof *all);
    for (int i = 0; all && i < (int)costs->lines.count; i++) {
        struct function_facts *facts =
            &all[((const struct line_key *)intern_key(&costs->lines, i))->function];
        double seconds = *(double *)intern_value(&costs->lines, i);
        if (seconds > facts->line_seconds) {
            facts->line = i;
            facts->line_seconds = seconds;
        }
    }
    for (int i = 0; all && i < (int)costs->rank_seconds.count; i++) {
        const struct rank_key *key = intern_key(&costs->rank_seconds, i);
        struct function_facts *facts = &all[key->function];
        double seconds = *(double *)intern_value(&costs->rank_seconds, i);
        facts->least_seconds = facts->ranks++ ? fmin(facts->least_seconds, seconds) : seconds;
        if (seconds > facts->most_seconds) {
            facts->most_rank = key->rank;
            facts->most_seconds = seconds;
        }
    }
    return all;
}

static int record_function(const struct costs *costs, int number, struct function_facts facts,
                           struct scale scale, struct record_profile *profile)
{
    const struct function *function = function_at(costs, number);
    if (function->total.seconds == 0)
        return 0;
    struct code_name name =
        costs_name_of(costs, (struct code_step){.function = number,
                                                .line = facts.line_seconds ? facts.line : -1});
    struct record_function *row = profile_add_function(profile, name.function, name.kind);
    if (!row)
        return -1;
    row->line = name.line;
    row->line_seconds = name.line ? facts.line_seconds * scale.seconds : NAN;
    row->self = scaled(function->self, scale);
    row->total = scaled(function->total, scale);
    /* A binomial error, with one sample more, so that it is not 0 for a share of 0 or 1. */
    double typical = costs->sum.seconds / (double)costs->samples;
    double rest = fmax(1 - function->self.seconds / costs->sum.seconds, 0);
    row->spread.error_seconds =
        1.96 * sqrt(function->squares * rest + typical * typical) * scale.seconds;
    if (!function->lacks_ranks) {
        row->spread.least_seconds =
            facts.ranks < profile->ranks ? 0 : facts.least_seconds * scale.seconds;
        row->spread.most_seconds = facts.most_seconds * scale.seconds;
        row->spread.most_rank = facts.ranks ? facts.most_rank : -1;
    }
    return costs_copy_text(&row->object, name.object) | costs_copy_text(&row->file, name.file);
}

static int record_sum(struct record_profile *profile, const char *name, enum code_kind kind,
                      struct record_cost cost)
{
    struct record_function *row = profile_add_function(profile, name, kind);
    if (row)
        row->self = row->total = cost;
    return row ? 0 : -1;
}

static int record_functions(const struct costs *costs, struct scale scale,
                            struct record_profile *profile)
{
    struct function_facts *facts = gather_facts(costs);
    int failed = facts ? 0 : -1;
    for (int i = 0; i < (int)costs->functions.count && !failed; i++)
        failed = record_function(costs, i, facts[i], scale, profile);
    free(facts);
    if (costs->overflow.seconds > 0)
        failed |= record_sum(profile, PROFILE_OTHER, CODE_OTHER, scaled(costs->overflow, scale));
    return failed;
}

/* A frame on its way into the record. */
struct branch {
    const char *name;
    enum code_kind kind;
    int caller; /* the frame that it hangs from */
    int shown;  /* as what its own callees know it: the first frame with its path of names */
    struct record_cost self;
};

static int by_caller_and_name(const void *left, const void *right)
{
    const struct branch *a = left, *b = right;
    int order = ORDER(a->caller, b->caller);
    return order ? order : profile_compare_names(a->name, b->name);
}

static bool absorb_branch(void *kept, void *item)
{
    bool same = by_caller_and_name(kept, item) == 0;
    if (same)
        profile_cost_add(&((struct branch *)kept)->self, ((struct branch *)item)->self);
    return same;
}

/* Functions of one name in two objects are one frame in the record. So each frame is shown as the
 * first whose caller is shown alike and whose name is the same. A caller comes before its callees.
 */
static int list_branches(const struct costs *costs, struct scale scale, struct branch *branches,
                         size_t *count)
{
    struct intern paths = INTERN_EMPTY(0, costs->frames.count);
    int *shown = calloc(costs->frames.count, sizeof *shown), failed = shown ? 0 : -1;
    for (int i = 0; i < (int)costs->frames.count && !failed; i++) {
        const struct frame_key *key = intern_key(&costs->frames, i);
        const struct frame *frame = intern_value(&costs->frames, i);
        struct code_name name = costs_name_of(costs, (struct code_step){key->function, .line = -1});
        if (!name.function)
            name = (struct code_name){UNKNOWN_CALLERS, .kind = CODE_APPLICATION};
        int caller = i ? shown[key->caller] : NO_FRAME;
        char path[UNWINDER_NAME_SIZE + 16];
        int length = snprintf(path, sizeof path, "%d %s", caller, name.function);
        failed = (shown[i] = intern_add(&paths, path, (size_t)length)) < 0 ? -1 : 0;
        if (i > 0)
            branches[(*count)++] = (struct branch){name.function, name.kind, caller, shown[i],
                                                   scaled(frame->self, scale)};
        if (frame->overflow.seconds > 0)
            branches[(*count)++] = (struct branch){PROFILE_OTHER, CODE_OTHER, shown[i], NO_FRAME,
                                                   scaled(frame->overflow, scale)};
    }
    free(shown);
    intern_clear(&paths);
    return failed;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as a stack, which is bounded */
static int record_callees(const struct branch *branches, size_t count, int caller, int depth,
                          struct record_profile *profile)
{
    size_t first = 0;
    for (size_t past = count; first < past;) {
        size_t middle = (first + past) / 2;
        if (branches[middle].caller < caller)
            first = middle + 1;
        else
            past = middle;
    }
    for (const struct branch *next = branches + first;
         next != branches + count && next->caller == caller; next++) {
        struct record_frame *frame = profile_add_frame(profile, next->name, depth, next->kind);
        if (!frame)
            return -1;
        frame->self = next->self;
        if (record_callees(branches, count, next->shown, depth + 1, profile) < 0)
            return -1;
    }
    return 0;
}

static int record_stacks(const struct costs *costs, struct scale scale, struct record_cost rest,
                         struct record_profile *profile)
{
    struct branch *branches = calloc(2 * costs->frames.count + 1, sizeof *branches);
    if (!branches)
        return -1;
    size_t count = 0;
    branches[count++] = (struct branch){PROFILE_UNSAMPLED, CODE_UNSAMPLED, 0, NO_FRAME, rest};
    int failed = list_branches(costs, scale, branches, &count);
    ARRAY_FOLD(branches, count, by_caller_and_name, absorb_branch);
    failed = failed ? failed : record_callees(branches, count, 0, 0, profile);
    free(branches);
    return failed;
}

/* By chance, the samples may stand for a little more than there was. They never count for more. */
static double shrink(double sampled, double whole)
{
    return isnan(whole) ? NAN : sampled > whole ? whole / sampled : 1;
}

int costs_record(const struct costs *costs, struct record_cost whole,
                 struct record_profile *profile)
{
    profile->samples = costs->samples;
    if (costs->samples == 0 || !(whole.seconds > 0))
        return 0;
    struct scale scale = {shrink(costs->sum.seconds, whole.seconds),
                          shrink(costs->sum.joules, whole.joules),
                          shrink(costs->sum.joules, whole.estimated_joules)};
    struct record_cost sampled = scaled(costs->sum, scale);
    struct record_cost rest = {whole.seconds - sampled.seconds, whole.joules - sampled.joules,
                               whole.estimated_joules - sampled.estimated_joules};
    return record_functions(costs, scale, profile) |
           record_sum(profile, PROFILE_UNSAMPLED, CODE_UNSAMPLED, rest) |
           record_stacks(costs, scale, rest, profile);
}
