/* Finding the problems in where a node's busy threads are bound. */
#include "placement/placement_judge.h"

#include "base/array.h"

#include <stdarg.h>
#include <stdio.h>

/* N CPUs are crowded at a load of N + SLACK. Two threads that take turns on one CPU and meet at
 * barriers have a load of 1.5. */
static const double SLACK = 0.4;

enum {
    /* A node that uses its hyperthreads may keep a core free for the system. So idle cores are a
     * problem only if there is one for every this many surplus threads. */
    EXCESS_PER_IDLE_CORE = 4,
    LONGEST_LIST = 24,
};

/* Indices of the scratch bitmaps in a workspace. */
enum {
    CROWDED, /* places, which are CPUs or cores */
    IDLE,
    RANKS, /* that have the problem */
    CPUS,
    HOMES,
    OTHER_HOMES,
    SET_COUNT
};

struct workspace {
    const struct topology *topology;
    const struct layout *layout;
    hwloc_bitmap_t *sets;
    hwloc_bitmap_t *places; /* that each thread is allowed */
};

int layout_add_thread(struct layout *layout, int rank, int cpu, double load,
                      hwloc_const_bitmap_t allowed)
{
    hwloc_bitmap_t copy = hwloc_bitmap_dup(allowed);
    struct layout_thread *added = copy ? ARRAY_APPEND(layout->threads, layout->thread_count) : NULL;
    if (!added) {
        hwloc_bitmap_free(copy);
        return -1;
    }
    *added = (struct layout_thread){rank, cpu, load, copy};
    return 0;
}

void layout_clear(struct layout *layout)
{
    for (size_t i = 0; i < layout->thread_count; i++)
        hwloc_bitmap_free(layout->threads[i].allowed);
    free(layout->threads);
    hwloc_bitmap_free(layout->usable);
    hwloc_bitmap_free(layout->resting);
    *layout = (struct layout){0};
}

struct phrase {
    char text[LONGEST_LIST + 16];
};

/* Such as "rank 3" or "CPUs 0-3,8,...". */
static struct phrase name_set(const char *noun, hwloc_const_bitmap_t set)
{
    char list[LONGEST_LIST + 1];
    hwloc_bitmap_list_snprintf(list, sizeof list, set);
    char *cut = strlen(list) == LONGEST_LIST ? strrchr(list, ',') : NULL;
    if (cut)
        *cut = '\0';
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, "%s%s %s%s", noun,
             hwloc_bitmap_weight(set) == 1 ? "" : "s", list, cut ? ",..." : "");
    return phrase;
}

static const char *is_or_are(hwloc_const_bitmap_t set)
{
    return hwloc_bitmap_weight(set) == 1 ? "is" : "are";
}

__attribute__((format(printf, 1, 2))) static char *say(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return length < 0 ? NULL : text;
}

static char *judge_total(const struct workspace *work)
{
    const struct layout *layout = work->layout;
    double load = 0;
    for (size_t i = 0; i < layout->thread_count; i++)
        load += layout->threads[i].load;
    if (load < hwloc_bitmap_weight(layout->usable) + SLACK)
        return NULL;
    return say("more threads than CPUs: %zu busy threads of %d rank%s take turns on %s; run fewer "
               "ranks or threads (OMP_NUM_THREADS), or give the job more CPUs (srun -c N)",
               layout->thread_count, layout->ranks, layout->ranks == 1 ? "" : "s",
               name_set("CPU", layout->usable).text);
}

/* Places are crowded if the load of the threads confined to them exceeds their number. Bindings
 * nest in practice, so only the threads' own sets are tried. Sets the threads' places at LEVEL,
 * CROWDED and RANKS, and returns how many threads are confined there. */
static int find_crowd(const struct workspace *work, enum topology_level level)
{
    const struct layout *layout = work->layout;
    hwloc_bitmap_t *places = work->places, crowded = work->sets[CROWDED];
    for (size_t i = 0; i < layout->thread_count; i++)
        if (topology_homes(work->topology, level, layout->threads[i].allowed, places[i]) < 0)
            return 0;
    hwloc_bitmap_zero(crowded);
    hwloc_bitmap_zero(work->sets[RANKS]);
    for (size_t i = 0; i < layout->thread_count; i++) {
        if (i > 0 && hwloc_bitmap_isequal(places[i], places[i - 1]))
            continue;
        double load = 0;
        for (size_t j = 0; j < layout->thread_count; j++)
            if (hwloc_bitmap_isincluded(places[j], places[i]))
                load += layout->threads[j].load;
        if (load >= hwloc_bitmap_weight(places[i]) + SLACK)
            hwloc_bitmap_or(crowded, crowded, places[i]);
    }
    int held = 0;
    for (size_t i = 0; i < layout->thread_count; i++) {
        if (hwloc_bitmap_isincluded(places[i], crowded)) {
            hwloc_bitmap_set(work->sets[RANKS], (unsigned)layout->threads[i].rank);
            held++;
        }
    }
    return held;
}

/* Sets IDLE to the usable places not in use, and returns how many they are. A thread outside the
 * crowd takes the place where it was seen, or another of its own if that is taken. */
static int find_idle(const struct workspace *work, enum topology_level level)
{
    const struct layout *layout = work->layout;
    hwloc_bitmap_t idle = work->sets[IDLE], open = work->sets[HOMES];
    if (topology_homes(work->topology, level, layout->usable, idle) < 0)
        return 0;
    hwloc_bitmap_andnot(idle, idle, work->sets[CROWDED]);
    for (int cpu = -1; (cpu = hwloc_bitmap_next(layout->resting, cpu)) >= 0;)
        hwloc_bitmap_clr(idle, (unsigned)topology_home(work->topology, level, cpu));
    for (size_t i = 0; i < layout->thread_count; i++) {
        int place = topology_home(work->topology, level, layout->threads[i].cpu);
        hwloc_bitmap_and(open, idle, work->places[i]);
        if (!hwloc_bitmap_isset(open, (unsigned)place))
            place = hwloc_bitmap_first(open);
        if (place >= 0)
            hwloc_bitmap_clr(idle, (unsigned)place);
    }
    return hwloc_bitmap_weight(idle);
}

static char *judge_cpus(const struct workspace *work)
{
    const hwloc_bitmap_t *sets = work->sets;
    int held = find_crowd(work, LEVEL_CPU);
    if (held == 0 || find_idle(work, LEVEL_CPU) == 0)
        return NULL;
    bool threaded = held > hwloc_bitmap_weight(sets[RANKS]);
    return say("%s share a CPU: %d busy threads of %s are bound to %s while %s %s idle; try %s",
               threaded ? "threads" : "ranks", held, name_set("rank", sets[RANKS]).text,
               name_set("CPU", sets[CROWDED]).text, name_set("CPU", sets[IDLE]).text,
               is_or_are(sets[IDLE]),
               threaded ? "N cores for a rank of N threads (Open MPI: --map-by slot:PE=N, MPICH: "
                          "-bind-to core:N, srun -c N) and OMP_PLACES=cores OMP_PROC_BIND=spread"
                        : "mpirun --bind-to core or srun --cpu-bind=cores");
}

/* A core is named by its lowest CPU. */
static char *judge_cores(const struct workspace *work)
{
    const struct layout *layout = work->layout;
    const hwloc_bitmap_t *sets = work->sets;
    int held = find_crowd(work, LEVEL_CORE), excess = held - hwloc_bitmap_weight(sets[CROWDED]);
    int idle = held > 0 ? find_idle(work, LEVEL_CORE) : 0;
    if (idle == 0 || idle * EXCESS_PER_IDLE_CORE < excess)
        return NULL;
    hwloc_bitmap_zero(sets[CPUS]);
    for (size_t i = 0; i < layout->thread_count; i++)
        if (hwloc_bitmap_isincluded(work->places[i], sets[CROWDED]))
            hwloc_bitmap_or(sets[CPUS], sets[CPUS], layout->threads[i].allowed);
    bool threaded = held > hwloc_bitmap_weight(sets[RANKS]);
    return say("%s share a core: %d busy threads of %s are bound to hyperthreads (%s) while %d "
               "core%s %s idle; try %s",
               threaded ? "threads" : "ranks", held, name_set("rank", sets[RANKS]).text,
               name_set("CPU", sets[CPUS]).text, idle, idle == 1 ? "" : "s", is_or_are(sets[IDLE]),
               threaded ? "N cores for a rank of N threads (Open MPI: --map-by slot:PE=N, MPICH: "
                          "-bind-to core:N, srun -c N --hint=nomultithread) and OMP_PLACES=cores"
                        : "mpirun --bind-to core or srun --hint=nomultithread");
}

/* The busy threads of one rank. */
struct rank_threads {
    const struct layout_thread *threads;
    size_t count;
};

/* Sets RANKS to those that have the fault, and returns whether there is any. */
static bool find_ranks(const struct workspace *work,
                       bool (*has_fault)(const struct workspace *, struct rank_threads))
{
    const struct layout *layout = work->layout;
    hwloc_bitmap_zero(work->sets[RANKS]);
    for (size_t first = 0, end = 0; first < layout->thread_count; first = end) {
        int rank = layout->threads[first].rank;
        while (end < layout->thread_count && layout->threads[end].rank == rank)
            end++;
        if (has_fault(work, (struct rank_threads){&layout->threads[first], end - first}))
            hwloc_bitmap_set(work->sets[RANKS], (unsigned)rank);
    }
    return !hwloc_bitmap_iszero(work->sets[RANKS]);
}

/* A rank that has the node to itself is in nobody's way. */
static bool is_unbound(const struct workspace *work, struct rank_threads own)
{
    for (size_t i = 0; i < own.count; i++)
        if (!hwloc_bitmap_isequal(own.threads[i].allowed, work->layout->usable))
            return false;
    return work->layout->ranks > 1;
}

static char *judge_unbound(const struct workspace *work)
{
    const hwloc_bitmap_t *sets = work->sets;
    if (topology_homes(work->topology, LEVEL_CORE, work->layout->usable, sets[HOMES]) < 2 ||
        !find_ranks(work, is_unbound))
        return NULL;
    return say("%s %s unbound, free to move among %s; try mpirun --bind-to core or srun "
               "--cpu-bind=cores, or for N threads a rank --map-by slot:PE=N (Open MPI), "
               "-bind-to core:N (MPICH) or srun -c N",
               name_set("rank", sets[RANKS]).text, is_or_are(sets[RANKS]),
               name_set("CPU", work->layout->usable).text);
}

/* Whether sets[CPUS] lie in one socket, and sets[HOMES] has all of its usable NUMA nodes. */
static bool is_whole_socket(const struct workspace *work)
{
    const struct topology *topology = work->topology;
    const hwloc_bitmap_t *sets = work->sets;
    if (topology_homes(topology, LEVEL_SOCKET, sets[CPUS], sets[OTHER_HOMES]) != 1)
        return false;
    int socket = hwloc_bitmap_first(sets[OTHER_HOMES]);
    for (int cpu = -1; (cpu = hwloc_bitmap_next(work->layout->usable, cpu)) >= 0;)
        if (topology_home(topology, LEVEL_SOCKET, cpu) == socket &&
            !hwloc_bitmap_isset(sets[HOMES], (unsigned)topology_home(topology, LEVEL_NUMA, cpu)))
            return false;
    return true;
}

/* A threaded rank for each socket is a layout that people choose, also where the socket is split
 * into NUMA nodes. Unbound ranks have their own note. */
static bool is_spread(const struct workspace *work, struct rank_threads own)
{
    const hwloc_bitmap_t *sets = work->sets;
    hwloc_bitmap_zero(sets[CPUS]);
    for (size_t i = 0; i < own.count; i++)
        hwloc_bitmap_or(sets[CPUS], sets[CPUS], own.threads[i].allowed);
    return !is_unbound(work, own) &&
           topology_homes(work->topology, LEVEL_NUMA, sets[CPUS], sets[HOMES]) > 1 &&
           !(own.count > 1 && is_whole_socket(work));
}

/* A single process without MPI is spared: the advice to use more ranks would not apply. */
static char *judge_spread(const struct workspace *work)
{
    if ((!work->layout->uses_mpi && work->layout->ranks == 1) || !find_ranks(work, is_spread))
        return NULL;
    return say("%s %s spread over several NUMA nodes, so some memory is remote; try a rank or more "
               "for each NUMA node (mpirun --map-by numa --bind-to numa, srun --cpu-bind=ldoms)",
               name_set("rank", work->sets[RANKS]).text, is_or_are(work->sets[RANKS]));
}

bool judge_is_needed(const struct layout *layout)
{
    return layout->thread_count > 1 || (layout->thread_count == 1 && layout->ranks > 1);
}

/* One mistake gets one note: threads that share a CPU share its core too, and binding does not help
 * a node that has too many threads. */
static void judge_all(const struct workspace *work, char *texts[PROBLEM_COUNT])
{
    texts[PROBLEM_OVERSUBSCRIBED] = judge_total(work);
    texts[PROBLEM_SHARED_CPU] = judge_cpus(work);
    if (!texts[PROBLEM_OVERSUBSCRIBED] && !texts[PROBLEM_SHARED_CPU])
        texts[PROBLEM_SHARED_CORE] = judge_cores(work);
    if (!texts[PROBLEM_OVERSUBSCRIBED])
        texts[PROBLEM_UNBOUND] = judge_unbound(work);
    texts[PROBLEM_NUMA] = judge_spread(work);
}

void judge_layout(const struct topology *topology, const struct layout *layout,
                  char *texts[PROBLEM_COUNT])
{
    memset(texts, 0, PROBLEM_COUNT * sizeof *texts);
    size_t count = SET_COUNT + layout->thread_count, made = 0;
    hwloc_bitmap_t *sets = judge_is_needed(layout) ? calloc(count, sizeof(hwloc_bitmap_t)) : NULL;
    while (sets && made < count && (sets[made] = hwloc_bitmap_alloc()))
        made++;
    if (sets && made == count)
        judge_all(&(struct workspace){topology, layout, sets, sets + SET_COUNT}, texts);
    while (made > 0)
        hwloc_bitmap_free(sets[--made]);
    free(sets);
}
