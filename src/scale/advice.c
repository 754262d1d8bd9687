/* Which size of a program is the fastest and which the most frugal. */
#include "scale/advice.h"

#include <string.h>

struct size_name advice_size_name(int ranks, int nodes)
{
    struct size_name name;
    int length = snprintf(name.text, sizeof name.text, "%d rank%s", ranks, plural(ranks));
    if (nodes)
        snprintf(name.text + length, sizeof name.text - (size_t)length, " on %d node%s", nodes,
                 plural(nodes));
    return name;
}

static struct spread spread_in(const struct figures *figures, bool of_energy)
{
    return of_energy ? figures->joules : figures->seconds;
}

/* The point with the least median, other than EXCEPT; the smallest of equals. */
static int least(const struct series *series, const struct figures *figures, bool of_energy,
                 int except)
{
    int best = -1;
    for (int i = 0; i < (int)series->point_count; i++)
        if (i != except && figures[i].good_runs &&
            (best < 0 || spread_in(&figures[i], of_energy).median <
                             spread_in(&figures[best], of_energy).median))
            best = i;
    return best;
}

/* The first point with a good run whose joules cannot be compared with point ONE's, or -1. */
static int unlike(const struct series *series, const struct figures *figures, int one)
{
    if (!figures[one].covers)
        return one;
    for (int i = 0; i < (int)series->point_count; i++)
        if (figures[i].good_runs &&
            (!figures[i].covers || strcmp(figures[i].covers, figures[one].covers) != 0))
            return i;
    return -1;
}

struct advice advice_choose(const struct series *series, const struct figures *figures)
{
    struct advice advice = {least(series, figures, false, -1), -1};
    if (advice.fastest >= 0 && unlike(series, figures, advice.fastest) < 0)
        advice.most_frugal = least(series, figures, true, -1);
    return advice;
}

static struct size_name name_of(const struct series *series, const struct figures *figures, int i)
{
    return advice_size_name(series->points[i].size.ranks, figures[i].nodes);
}

static void say_best(const struct series *series, const struct figures *figures, int best,
                     bool of_energy, struct sentence_writer writer)
{
    struct spread own = spread_in(&figures[best], of_energy);
    int next = least(series, figures, of_energy, best);
    char doubt[128] = "";
    if (next >= 0 && spread_in(&figures[next], of_energy).least <= own.most)
        snprintf(doubt, sizeof doubt, " Its runs overlap those of %s.",
                 name_of(series, figures, next).text);
    const char *title = !of_energy                                ? "Fastest"
                        : figures[best].basis == ENERGY_ESTIMATED ? "Most frugal, by estimate"
                                                                  : "Most frugal";
    sentence_write(writer, false, "%s: %s, %.3f %s.%s", title, name_of(series, figures, best).text,
                   own.median, of_energy ? "J" : "s", doubt);
}

void advice_say(const struct series *series, const struct figures *figures,
                struct sentence_writer writer)
{
    struct advice advice = advice_choose(series, figures);
    int fastest = advice.fastest;
    if (fastest < 0) {
        sentence_write(writer, true, "No run succeeded.");
        return;
    }
    say_best(series, figures, fastest, false, writer);
    int odd = unlike(series, figures, fastest);
    if (odd >= 0 && !figures[odd].covers) {
        sentence_write(writer, true,
                       "No size is named most frugal: the energy of %s is missing, incomplete, or "
                       "from different sensors in each run.",
                       name_of(series, figures, odd).text);
    } else if (odd >= 0) {
        sentence_write(writer, true, "No size is named most frugal: %s has %s, but %s has %s.",
                       name_of(series, figures, fastest).text, figures[fastest].covers,
                       name_of(series, figures, odd).text, figures[odd].covers);
    } else {
        say_best(series, figures, advice.most_frugal, true, writer);
        if (figures[fastest].basis == ENERGY_ESTIMATED)
            sentence_write(writer, true,
                           "The joules are estimated from CPU time, since no sensor could be read; "
                           "mpi_wattmeter --list says why.");
        else
            sentence_write(writer, false, "The joules are %s, of the whole of each node in use.",
                           figures[fastest].covers);
    }
}
