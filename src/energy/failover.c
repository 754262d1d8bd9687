/* The energy of one socket or device, from the best of the sensors that measure it. */
#include "energy/failover.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* Readings this close count as simultaneous, and a stretch this short as no loss: many sensors
 * are no finer. Nor is this share of a run, which is less than any sensor's own error. */
static const int64_t INSTANT_NS = 100000000;
static const double NEGLIGIBLE_SHARE = 0.005;

/* The longest time between two sensors' readings that is bridged at the latest power. */
static const int64_t BRIDGE_NS = 2000000000;

/* A counter that crawls at less than this share of the device's power is broken. */
static const double CRAWL_SHARE = 0.1;

/* A backup that supplies no more than this share of a figure is not worth a mention. */
static const double TRIFLE_SHARE = 0.05;

int gauge_add(struct gauge *gauge, struct sensor *sensor)
{
    struct gauge_member *members = reallocarray(gauge->members, gauge->count + 1, sizeof *members);
    if (!members)
        return -1;
    gauge->members = members;
    size_t place = gauge->count++;
    for (; place > 0 && members[place - 1].meter.sensor->power && !sensor->power; place--)
        members[place] = members[place - 1];
    members[place] = (struct gauge_member){0};
    meter_init(&members[place].meter, sensor, gauge->start_ns);
    gauge->lead += gauge->count > 1 && gauge->lead >= place;
    if (members[gauge->lead].meter.error && !sensor->error)
        gauge->lead = place;
    return 0;
}

void gauge_clear(struct gauge *gauge)
{
    free(gauge->members);
    *gauge = (struct gauge){0};
}

void gauge_start(struct gauge *gauge, int64_t start_ns)
{
    gauge->start_ns = start_ns;
    for (size_t i = 0; i < gauge->count; i++)
        meter_init(&gauge->members[i].meter, gauge->members[i].meter.sensor, start_ns);
}

static double seconds_between(int64_t from_ns, int64_t to_ns)
{
    return (double)(to_ns - from_ns) * 1e-9;
}

/* The member's idea of the gauge's joules, and the time up to which it has one. */
static double view(const struct gauge_member *member)
{
    return meter_joules(&member->meter) + member->offset_joules;
}

static int64_t view_ns(const struct gauge_member *member)
{
    return member->meter.sensor->power ? member->meter.read_ns : member->meter.advanced_ns;
}

static double mean_watts(const struct meter *meter)
{
    return meter->joules / seconds_between(meter->begun_ns, meter->read_ns);
}

static bool crawls(const struct gauge *gauge, const struct meter *counter)
{
    for (size_t i = 0; i < gauge->count && !counter->sensor->power; i++) {
        const struct meter *power = &gauge->members[i].meter;
        if (power->sensor->power && mean_watts(counter) < CRAWL_SHARE * mean_watts(power))
            return true;
    }
    return false;
}

static struct doubt member_doubt(const struct gauge *gauge, const struct gauge_member *member)
{
    const struct meter *meter = &member->meter;
    struct doubt doubt = meter_doubt(meter);
    if (!doubt.code && meter->read_ns - meter->begun_ns > BRIDGE_NS && crawls(gauge, meter))
        return (struct doubt){"sensor-stuck", "advanced far too slowly for the power"};
    return doubt;
}

/* The first sound member. Failing that, all figures are too low, so the highest is best. */
static struct gauge_member *find_best(const struct gauge *gauge, const struct gauge_member *except)
{
    struct gauge_member *best = NULL;
    for (struct gauge_member *member = gauge->members; member < gauge->members + gauge->count;
         member++) {
        if (member == except || isnan(view(member)))
            continue;
        if (!member_doubt(gauge, member).code)
            return member;
        if (!best || view(member) > view(best))
            best = member;
    }
    return best;
}

/* A member that begins late takes what came before from the others. */
static void join(const struct gauge *gauge, struct gauge_member *member)
{
    const struct gauge_member *other = find_best(gauge, member);
    int64_t begun_ns = member->meter.begun_ns;
    member->joined = true;
    member->missed_ns = begun_ns - gauge->start_ns;
    if (!other || other->meter.begun_ns >= begun_ns)
        return;
    bool bridged = begun_ns - view_ns(other) <= BRIDGE_NS;
    double bridge_joules =
        bridged ? other->meter.watts * seconds_between(view_ns(other), begun_ns) : 0;
    member->offset_joules = member->next_offset_joules = fmax(view(other) + bridge_joules, 0);
    member->missed_ns = other->missed_ns + (bridged ? 0 : begun_ns - view_ns(other));
}

static void keep_in_step(struct gauge_member *backup, const struct gauge_member *lead)
{
    int64_t behind_ns = view_ns(lead) - view_ns(backup);
    if (behind_ns < -INSTANT_NS || behind_ns > BRIDGE_NS)
        return;
    backup->offset_joules = backup->next_offset_joules;
    backup->next_offset_joules =
        view(lead) - backup->meter.joules - backup->meter.watts * (double)behind_ns * 1e-9;
    backup->in_step_joules = backup->meter.joules;
    backup->missed_ns = lead->missed_ns;
}

static void settle(struct gauge *gauge)
{
    struct gauge_member *const end = gauge->members + gauge->count;
    for (struct gauge_member *member = gauge->members; member < end; member++)
        if (member->meter.started && !member->joined)
            join(gauge, member);
    const struct gauge_member *lead = find_best(gauge, NULL);
    bool right = lead && !meter_doubt(&lead->meter).code && !crawls(gauge, &lead->meter);
    for (struct gauge_member *member = gauge->members; member < end; member++) {
        if (right && member > lead && member->fresh && !meter_doubt(&member->meter).code)
            keep_in_step(member, lead);
        member->fresh = false;
        if (!lead && member->meter.started)
            lead = member;
    }
    if (lead)
        gauge->lead = (size_t)(lead - gauge->members);
}

bool gauge_take(struct gauge *gauge, const struct sensor *sensor, int error, uint64_t count,
                int64_t read_ns)
{
    for (size_t i = 0; i < gauge->count; i++) {
        if (gauge->members[i].meter.sensor == sensor) {
            meter_update(&gauge->members[i].meter, error, count, read_ns);
            gauge->members[i].fresh = true;
            return true;
        }
    }
    return false;
}

/* A backup is read only so that it loses no wrap: each reading of RAPL interrupts a core. */
bool gauge_sample(struct gauge *gauge, int64_t now_ns, bool all)
{
    bool any = false;
    for (size_t i = 0; i < gauge->count; i++) {
        struct gauge_member *member = &gauge->members[i];
        struct sensor *sensor = member->meter.sensor;
        bool needed = i <= gauge->lead || meter_doubt(gauge_meter(gauge)).code;
        int64_t period_ns = needed ? sensor->period_ns : meter_period_ns(sensor) / 4;
        bool due = all ? now_ns != member->tried_ns : now_ns - member->tried_ns >= period_ns;
        if (!sensor->slow && !sensor->error && (due || !member->meter.started)) {
            uint64_t count = 0;
            int error = sensor->plugin->read(sensor, &count) < 0 ? errno : 0;
            meter_update(&member->meter, error, count, now_ns);
            member->tried_ns = now_ns;
            member->fresh = true;
        }
        any |= member->fresh;
    }
    if (any)
        settle(gauge);
    return any;
}

const struct meter *gauge_meter(const struct gauge *gauge)
{
    return &gauge->members[gauge->lead].meter;
}

const struct meter *gauge_readable_meter(const struct gauge *gauge)
{
    for (size_t i = 0; i < gauge->count; i++)
        if (!gauge->members[i].meter.error)
            return &gauge->members[i].meter;
    return NULL;
}

/* The time from a slow sensor's last reading to END_NS, if its rate may be taken to hold that long.
 * It is negative for a reading that was asked for then and came a little later. */
static int64_t held_ns(const struct meter *meter, int64_t end_ns, int64_t longest_ns)
{
    int64_t span_ns = end_ns - meter->read_ns;
    bool holds = meter->sensor->slow && meter->started && !meter->error &&
                 end_ns > meter->begun_ns &&
                 (meter->sensor->power || meter->advanced_ns == meter->read_ns);
    return holds && span_ns >= -BRIDGE_NS && span_ns <= longest_ns ? span_ns : 0;
}

static int64_t overdue_ns(const struct meter *meter)
{
    return meter->sensor->period_ns + BRIDGE_NS;
}

static int64_t recorded_ns(const struct meter *meter, int64_t end_ns)
{
    return held_ns(meter, end_ns, meter->sensor->power ? overdue_ns(meter) : INSTANT_NS);
}

double gauge_forecast(const struct gauge *gauge, int64_t now_ns)
{
    const struct meter *meter = gauge_meter(gauge);
    return view(&gauge->members[gauge->lead]) +
           meter->watts * seconds_between(0, held_ns(meter, now_ns, overdue_ns(meter)));
}

double gauge_joules(const struct gauge *gauge, int64_t end_ns)
{
    const struct meter *meter = gauge_meter(gauge);
    return view(&gauge->members[gauge->lead]) +
           meter->watts * seconds_between(0, recorded_ns(meter, end_ns));
}

bool gauge_is_integrated(const struct gauge *gauge)
{
    const struct gauge_member *lead = &gauge->members[gauge->lead];
    double trifle_joules = TRIFLE_SHARE * view(lead);
    if (lead->meter.sensor->power && lead->meter.joules - lead->in_step_joules > trifle_joules)
        return true;
    bool has_power = false;
    for (size_t i = 0; i < gauge->count; i++) {
        const struct meter *meter = &gauge->members[i].meter;
        if (!meter->sensor->power && meter_joules(meter) >= view(lead) - trifle_joules)
            return false;
        has_power |= meter->sensor->power && meter->joules > 0;
    }
    return has_power;
}

struct doubt gauge_doubt(const struct gauge *gauge, int64_t end_ns)
{
    const struct gauge_member *lead = &gauge->members[gauge->lead];
    struct doubt doubt = member_doubt(gauge, lead);
    if (doubt.code)
        return doubt;
    if (lead->meter.sensor->caveat)
        return (struct doubt){"sensor-unit", lead->meter.sensor->caveat};
    if (end_ns < lead->meter.read_ns)
        end_ns = lead->meter.read_ns;
    int64_t missed_ns =
        lead->missed_ns + end_ns - lead->meter.read_ns - recorded_ns(&lead->meter, end_ns);
    if (missed_ns > INSTANT_NS &&
        (double)missed_ns > NEGLIGIBLE_SHARE * (double)(end_ns - gauge->start_ns))
        return (struct doubt){"sensor-lost", "gave no reading at the start or the end of the run"};
    return doubt;
}

const struct meter *gauge_failed_meter(const struct gauge *gauge, struct doubt *doubt)
{
    for (size_t i = 0; i < gauge->lead; i++) {
        const struct gauge_member *member = &gauge->members[i];
        *doubt = member_doubt(gauge, member);
        /* A counter that only missed its last reading has done its work. */
        if (member->meter.started && doubt->code &&
            !(member->meter.error && view(member) >= (1 - TRIFLE_SHARE) * gauge_joules(gauge, 0)))
            return &member->meter;
    }
    return NULL;
}
