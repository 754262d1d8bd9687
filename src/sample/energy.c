/* A node's energy: its meters, what is wrong with them, and the estimate that stands in. */
#include "sample/energy.h"

#include "record/totals.h"
#include "sample/clock.h"
#include "sample/topology.h"
#include "sensors/meter.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Cloud Carbon Footprint's averages for one virtual CPU, busy and idle. */
static const double BUSY_WATTS = 3.5, IDLE_WATTS = 0.74;

struct energy {
    struct energy_config config;
    struct sensor_set set;
    struct meter *meters; /* one for each sensor */
    int sockets;          /* 0 until they are checked */
};

struct energy *energy_create(const struct energy_config *config)
{
    struct energy *energy = calloc(1, sizeof *energy);
    if (!energy)
        return NULL;
    energy->config = *config;
    if (sensor_set_discover(&energy->set, config->root, config->plugins) == 0)
        energy->meters = calloc(energy->set.count + 1, sizeof *energy->meters);
    if (!energy->meters) {
        energy_destroy(energy);
        return NULL;
    }
    for (size_t i = 0; i < energy->set.count; i++)
        meter_init(&energy->meters[i], &energy->set.sensors[i]);
    return energy;
}

void energy_destroy(struct energy *energy)
{
    if (!energy)
        return;
    sensor_set_clear(&energy->set);
    free(energy->meters);
    free(energy);
}

const struct sensor_set *energy_sensors(const struct energy *energy)
{
    return &energy->set;
}

static enum source source_of(const struct sensor *sensor)
{
    return (enum source)source_find(sensor->source);
}

static int sockets_with(const struct sensor_set *set, enum source source)
{
    int count = 0;
    for (size_t i = 0; i < set->count; i++) {
        size_t first = 0;
        while (first < i && (set->sensors[first].socket != set->sensors[i].socket ||
                             source_of(&set->sensors[first]) != source))
            first++;
        count += first == i && source_of(&set->sensors[i]) == source;
    }
    return count;
}

void energy_check_sockets(struct energy *energy)
{
    if (energy->sockets > 0)
        return;
    energy->sockets = sockets_with(&energy->set, SOURCE_PKG);
    /* Sensors under another root need not be this machine's. */
    int present = energy->sockets > 0 && !*energy->config.root ? topology_socket_count() : 0;
    if (present > energy->sockets)
        energy->sockets = present;
}

/* A source that no socket has is not missing: the report says what it covers. */
static bool lacks_sockets(const struct energy *energy, enum source source)
{
    int count = sockets_with(&energy->set, source);
    return (source == SOURCE_PKG || source == SOURCE_RAM) && count > 0 && count < energy->sockets;
}

void energy_sample(struct energy *energy, int64_t now_ns)
{
    for (size_t i = 0; i < energy->set.count; i++)
        if (!energy->set.sensors[i].error)
            meter_sample(&energy->meters[i], now_ns);
}

int64_t energy_period_ns(const struct energy *energy)
{
    int64_t period_ns = NEVER_NS;
    for (size_t i = 0; i < energy->set.count; i++)
        if (!energy->set.sensors[i].error)
            period_ns = clock_sooner(period_ns, meter_period_ns(&energy->meters[i]));
    return period_ns;
}

double energy_joules(const struct energy *energy)
{
    double sum = NAN;
    for (size_t i = 0; i < energy->set.count; i++)
        if (source_role(source_of(&energy->set.sensors[i])) == ROLE_PART)
            sum = totals_add(sum, meter_joules(&energy->meters[i]));
    return sum;
}

double energy_source_joules(const struct energy *energy, enum source source)
{
    double sum = NAN;
    for (size_t i = 0; i < energy->set.count; i++)
        if (source_of(&energy->set.sensors[i]) == source)
            sum = totals_add(sum, meter_joules(&energy->meters[i]));
    return sum;
}

int energy_lend(const struct energy_config *config, pid_t child)
{
    (void)config, (void)child;
    return -1;
}

void energy_follow(struct energy *energy, pid_t process, int lent)
{
    (void)energy, (void)process, (void)lent;
}

static int explain_plugin(const struct sensor_set *set, const struct sensor_plugin *plugin,
                          struct record *record, const char *host)
{
    size_t found = 0, unreadable = 0;
    const struct sensor *first = NULL;
    for (size_t i = 0; i < set->count; i++) {
        const struct sensor *sensor = &set->sensors[i];
        found += sensor->plugin == plugin;
        if (sensor->plugin == plugin && sensor->error && unreadable++ == 0)
            first = sensor;
    }
    if (found == 0)
        return record_add_note(record, host, "sensor-absent", "%s: %s", plugin->name,
                               plugin->when_absent);
    if (!first)
        return 0;
    bool denied = first->error == EACCES || first->error == EPERM;
    return record_add_note(record, host, "sensor-unreadable",
                           "%s: %zu of %zu sensors cannot be read, such as %s: %s.%s%s",
                           plugin->name, unreadable, found, first->path, strerror(first->error),
                           denied ? " " : "", denied ? plugin->when_denied : "");
}

int energy_explain(const struct energy *energy, struct record *record, const char *host)
{
    int failed = 0;
    for (int i = 0; sensor_plugins[i]; i++)
        if (energy->config.plugins & (1U << i))
            failed |= explain_plugin(&energy->set, sensor_plugins[i], record, host);
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        if (lacks_sockets(energy, source))
            failed |= record_add_note(
                record, host, "socket-missing", "only %d of %d sockets have a sensor for %s",
                sockets_with(&energy->set, source), energy->sockets, source_name(source));
    return failed;
}

static int record_meter(const struct meter *meter, struct record *record)
{
    struct record_node *node = record->nodes;
    const struct sensor *sensor = meter->sensor;
    bool is_part = source_role(source_of(sensor)) == ROLE_PART;
    double joules = meter_joules(meter);
    const char *code, *doubt = meter_doubt(meter, &code);
    node->lower_bound |= doubt && is_part;
    if (record_add_reading(node, source_of(sensor), sensor->device, sensor->plugin->name, joules))
        return -1;
    /* Cores and an integrated GPU stand still when they sleep. */
    if (!doubt || sensor->error || (!is_part && strcmp(code, "sensor-stuck") == 0))
        return 0;
    return record_add_note(record, node->host, code, "%s of %s %s", sensor->source, sensor->device,
                           doubt);
}

static int record_estimate(struct record *record)
{
    struct record_node *node = record->nodes;
    double joules = 0;
    for (size_t i = 0; i < record->rank_count; i++) {
        double busy_seconds = fmax(record->ranks[i].usage.cpu_seconds, 0);
        joules += BUSY_WATTS * busy_seconds + IDLE_WATTS * fmax(node->seconds - busy_seconds, 0);
    }
    if (record_add_reading(node, SOURCE_ESTIMATE, "cpu", "estimate", joules) < 0)
        return -1;
    return record_add_note(record, node->host, "estimate",
                           "estimate-cpu is an estimate, not a measurement: for each rank, "
                           "%g W while it uses a CPU and %g W while it does not",
                           BUSY_WATTS, IDLE_WATTS);
}

int energy_record(const struct energy *energy, struct record *record)
{
    struct record_node *node = record->nodes;
    int failed = energy_explain(energy, record, node->host);
    for (size_t i = 0; i < energy->set.count && !failed; i++)
        failed = record_meter(&energy->meters[i], record);
    if (failed)
        return -1;
    bool has_cpu = !isnan(totals_node_source(node, SOURCE_PKG));
    node->lower_bound |=
        !has_cpu || lacks_sockets(energy, SOURCE_PKG) || lacks_sockets(energy, SOURCE_RAM);
    node->lower_bound &= !isnan(totals_node_role(node, ROLE_PART));
    return !has_cpu && energy->config.estimate ? record_estimate(record) : 0;
}
