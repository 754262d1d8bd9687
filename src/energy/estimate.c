/* A model of the energy of a job's CPUs: a base for each socket, and a part for its busy cores. */
#include "energy/estimate.h"

#include "base/figure.h"

#include <stdio.h>

/* Shares of a socket's rated power: what it draws in any case, and what full load adds. */
struct model {
    double base, busy;
};

/* The first is fitted to two Xeons. The others span published loads of other processors: some
 * reach under 60% of their rating, and some draw over half of it for one rank. */
static const struct model LIKELY = {0.4, 0.5}, LOW = {0.2, 0.35}, HIGH = {0.55, 0.45};

/* With no rating: Cloud Carbon Footprint's averages for one virtual CPU, busy and idle. */
static const double BUSY_WATTS = 3.5, IDLE_WATTS = 0.74;

void estimate_init(struct estimate *estimate, const char *root, double tdp_watts,
                   const char *machine)
{
    *estimate = (struct estimate){.root = root, .tdp_watts = tdp_watts, .cores.machine = machine};
}

void estimate_clear(struct estimate *estimate)
{
    cores_clear(&estimate->cores);
}

/* The base divides by CPU time, but a rank that sleeps still holds a core if one is free. */
static void end_period(struct estimate *estimate)
{
    const struct estimate_load *load = &estimate->load, *last = &estimate->period;
    struct cores *cores = &estimate->cores;
    double seconds = load->seconds - last->seconds, own = load->cpu_seconds - last->cpu_seconds;
    double other = load->other_seconds - last->other_seconds;
    double held = fmin(load->ranks * seconds, cores->count * seconds - other);
    cores_look(cores, load->clock_seconds);
    estimate->busy_joules += own * cores->watts_per_cpu;
    estimate->others_share = other > 0 ? other / (other + fmax(fmax(own, held), 0)) : 0;
    estimate->others_joules += estimate->others_share * cores->watts * seconds;
    if (other < 0)
        estimate->others_joules *= load->other_seconds / last->other_seconds;
    estimate->period = *load;
}

void estimate_update(struct estimate *estimate, const struct estimate_load *load)
{
    if (!estimate->started)
        cores_find(&estimate->cores, estimate->root, estimate->tdp_watts, load->clock_seconds);
    estimate->started = true;
    estimate->load = *load;
    bool is_new = load->clock_seconds > estimate->period.clock_seconds;
    if (load->ends_period && is_new && estimate->cores.watts > 0)
        end_period(estimate);
}

/* Since the last period, all is taken to have gone on as in it. */
static double model_joules(const struct estimate *estimate, struct model model)
{
    const struct estimate_load *load = &estimate->load, *last = &estimate->period;
    const struct cores *cores = &estimate->cores;
    double all = cores->watts * load->seconds;
    double others = estimate->others_joules +
                    estimate->others_share * cores->watts * (load->seconds - last->seconds);
    double busy =
        estimate->busy_joules + cores->watts_per_cpu * (load->cpu_seconds - last->cpu_seconds);
    double held = fmin(fdim(all, load->is_shared ? others : 0), all / (1 + load->twins));
    return model.base * held + model.busy * fmin(busy, all);
}

double estimate_joules(const struct estimate *estimate)
{
    if (estimate->cores.watts > 0)
        return model_joules(estimate, LIKELY);
    return BUSY_WATTS * estimate->load.cpu_seconds + IDLE_WATTS * estimate->load.idle_seconds;
}

static int explain_rated(const struct estimate *estimate, struct record *record)
{
    const struct cores *cores = &estimate->cores;
    char slice[96] = "";
    if (cores->rating.cores > cores->socket_cores)
        snprintf(slice, sizeof slice, "; this virtual machine has %d of a socket's %d cores",
                 cores->socket_cores, cores->rating.cores);
    return record_add_note(record, record->nodes->host, "estimate",
                           "estimate-cpu is an estimate, not a measurement: %g%% of a socket's "
                           "rated %g W, and up to %g%% more as its cores are busy%s%s",
                           100 * LIKELY.base, cores->rating.watts, 100 * LIKELY.busy, slice,
                           estimate->load.is_shared ? "; other work bears its share" : "");
}

int estimate_record(const struct estimate *estimate, struct record *record)
{
    struct record_node *node = record->nodes;
    if (record_add_reading(node, SOURCE_ESTIMATE, "cpu", "estimate", estimate_joules(estimate)) < 0)
        return -1;
    if (estimate->cores.watts == 0)
        return record_add_note(record, node->host, "estimate",
                               "estimate-cpu is an estimate, not a measurement: for each rank, "
                               "%g W while it uses a CPU and %g W while it does not. For a better "
                               "one, give a socket's rated power with --tdp",
                               BUSY_WATTS, IDLE_WATTS);
    node->estimated_low_joules = figure_round(model_joules(estimate, LOW));
    node->estimated_high_joules = figure_round(model_joules(estimate, HIGH));
    node->estimated_base_joules =
        figure_round(LIKELY.base * estimate->cores.watts * estimate->load.seconds);
    node->estimated_busy_joules =
        figure_round(model_joules(estimate, (struct model){.busy = LIKELY.busy}));
    node->tdp_watts = estimate->cores.rating.watts;
    node->tdp_source = strdup(estimate->cores.rating.source);
    return node->tdp_source ? explain_rated(estimate, record) : -1;
}
