/* Which size of a program is the fastest and which the most frugal. */
#include "scale/advice.h"

struct amount advice_size_name(int ranks, int nodes)
{
    struct amount name;
    int length = snprintf(name.text, sizeof name.text, "%d rank%s", ranks, plural(ranks));
    if (nodes)
        snprintf(name.text + length, sizeof name.text - (size_t)length, " on %d node%s", nodes,
                 plural(nodes));
    return name;
}

static struct spread spread_in(const struct point *point, bool of_energy)
{
    return of_energy ? point->figures.joules : point->figures.seconds;
}

/* The point with the least median, other than EXCEPT; the smallest of equals. */
static const struct point *least(const struct series *series, bool of_energy,
                                 const struct point *except)
{
    const struct point *best = NULL, *end = series->points + series->point_count;
    for (const struct point *point = series->points; point < end; point++)
        if (point != except && point->figures.good_runs &&
            (!best || spread_in(point, of_energy).median < spread_in(best, of_energy).median))
            best = point;
    return best;
}

/* The first point with a good run whose joules cannot be compared with ONE's, or NULL. */
static const struct point *unlike(const struct series *series, const struct point *one)
{
    if (!one->figures.covers)
        return one;
    for (size_t i = 0; i < series->point_count; i++)
        if (series->points[i].figures.good_runs && !results_comparable(&series->points[i], one))
            return &series->points[i];
    return NULL;
}

struct advice advice_choose(const struct series *series)
{
    struct advice advice = {least(series, false, NULL), NULL};
    if (advice.fastest && !unlike(series, advice.fastest))
        advice.most_frugal = least(series, true, NULL);
    return advice;
}

static struct amount name_of(const struct point *point)
{
    return advice_size_name(point->size.ranks, point->figures.nodes);
}

static void say_best(const struct series *series, const struct point *best, bool of_energy,
                     struct sentence_writer writer)
{
    struct spread own = spread_in(best, of_energy);
    const struct point *next = least(series, of_energy, best);
    char doubt[128] = "";
    if (next && spread_in(next, of_energy).least <= own.most)
        snprintf(doubt, sizeof doubt, " Its runs overlap those of %s.", name_of(next).text);
    const char *title = !of_energy                                ? "Fastest"
                        : best->figures.basis == ENERGY_ESTIMATED ? "Most frugal, by estimate"
                                                                  : "Most frugal";
    sentence_write(writer, false, "%s: %s, %.3f %s.%s", title, name_of(best).text, own.median,
                   of_energy ? "J" : "s", doubt);
}

void advice_say(const struct series *series, struct sentence_writer writer)
{
    struct advice advice = advice_choose(series);
    const struct point *fastest = advice.fastest;
    if (!fastest) {
        sentence_write(writer, true, "No run succeeded.");
        return;
    }
    say_best(series, fastest, false, writer);
    const struct point *odd = unlike(series, fastest);
    if (odd && !odd->figures.covers) {
        sentence_write(writer, true,
                       "No size is named most frugal: the energy of %s is missing, incomplete, or "
                       "from different sensors in each run.",
                       name_of(odd).text);
    } else if (odd) {
        sentence_write(writer, true, "No size is named most frugal: %s has %s, but %s has %s.",
                       name_of(fastest).text, fastest->figures.covers, name_of(odd).text,
                       odd->figures.covers);
    } else if (advice.most_frugal) {
        say_best(series, advice.most_frugal, true, writer);
        if (fastest->figures.basis == ENERGY_ESTIMATED)
            sentence_write(writer, true,
                           "The joules are estimated from CPU time, since no sensor could be read; "
                           "mpi_wattmeter --list says why.");
        else
            sentence_write(writer, false, "The joules are %s, of the whole of each node in use.",
                           fastest->figures.covers);
    }
}
