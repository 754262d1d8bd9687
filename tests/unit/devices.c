/* Which of a node's devices count, so that no energy is counted twice. */
#include "energy/devices.h"
#include "unit.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>

enum {
    MOST_SENSORS = 8,
    ALL = INT_MAX
};

/* A sensor is SOURCE/DEVICE, then "@" and its socket or "*" if it is pooled, then "#" and its index
 * if it is an NVIDIA GPU. A last "~" says that its device's figure is integrated from power, "?"
 * that it is faulty, and "!" that there is none.
 *
 * USES has a word for each device. A "?" after them says that others' GPUs may have been counted.
 */
static const struct {
    const char *sensors, *uses;
    int sockets_with_sensor;
    int sockets;              /* that the machine is known to have */
    const char *visible_gpus; /* CUDA_VISIBLE_DEVICES */
} nodes[] = {
    /* Sensors of one thing make one device; only components are added. */
    {"pkg/p0@0 pkg/p0@0 pkg/p1@1 ram/p0@0", "counted counted counted", 2, 0, NULL},
    {"pkg/p0@0 cores/p0@0 psys/platform node/node", "counted shown shown shown", 1, 0, NULL},
    /* Dies replace their socket if any of them is measured. */
    {"pkg/p0@0 pkg/p0-die-0@0 pkg/p0-die-1@0! pkg/p1@1", "redundant counted counted counted", 2, 0,
     NULL},
    {"pkg/p0@0 pkg/p0-die-0@0! pkg/p0-die-1@0!", "counted redundant redundant", 1, 0, NULL},
    {"ram/p0@0 pkg/p0-die-0@0", "counted counted", 1, 0, NULL},
    /* A pool replaces single sockets only if it measures better. */
    {"pkg/p0@0 pkg/p1@1 pkg/all*", "counted counted redundant", 2, 2, NULL},
    {"pkg/p0@0 pkg/p1@1? pkg/all*", "redundant redundant counted", ALL, 2, NULL},
    {"pkg/p0@0 pkg/p1@1! pkg/all*?", "counted counted redundant", 2, 2, NULL},
    {"pkg/p0@0 pkg/p1@1~ pkg/all*", "redundant redundant counted", ALL, 2, NULL},
    {"pkg/p0@0 pkg/all*", "redundant counted", ALL, 2, NULL},
    {"pkg/p0@0! pkg/all*!", "redundant counted", ALL, 1, NULL},
    /* A pool of GPUs does so only if the job has each of them. */
    {"accel/a#0~ accel/b#1~ accel/x* accel/y*", "redundant redundant counted counted", 0, 0, NULL},
    {"accel/a#0~ accel/b#1~ accel/x* accel/y*", "foreign counted redundant redundant", 0, 0, "1"},
    {"accel/a#0~ accel/x* accel/y*", "counted redundant redundant", 0, 0, NULL},
    /* GPUs that cannot be told apart all count, unless the job has none. */
    {"accel/x* accel/y*", "counted counted", 0, 0, NULL},
    {"accel/x* accel/y*", "counted counted ?", 0, 0, "0"},
    {"accel/x* accel/y*", "foreign foreign", 0, 0, ""},
    /* A GPU with two sensors has one number. */
    {"accel/a#0 accel/a#0 accel/b#1 accel/b#1", "foreign counted", 0, 0, "1"},
    {"accel/a#0 accel/b#1", "counted counted ?", 0, 0, "MIG-unknown"},
    /* A module contains what is on its socket, if it is the job's and is measured. */
    {"module/m0@0 module/a@0#0 accel/a@0#0 pkg/p0@0 pkg/p1@1",
     "counted contained contained counted", 2, 0, NULL},
    {"module/a@0#0 module/b@1#1 pkg/p0@0 pkg/p1@1", "foreign counted counted contained", 2, 0, "1"},
    {"module/a@0#0! accel/a@0#0 pkg/p0@0", "counted counted counted", 1, 0, NULL},
    {"module/x* pkg/all* ram/p0@0 node/node", "counted contained contained shown", ALL, 0, NULL},
    {"module/a@0#0 pkg/all*", "counted contained", 1, 0, NULL},
    /* One that was not given counts for the job's CPUs, unless they have a sensor of their own. */
    {"module/a@0#0 module/b@1#1 pkg/p0@0! pkg/p1@1", "counted foreign contained counted", 2, 0, ""},
    {"module/a@0#0 pkg/all*", "foreign counted", ALL, 0, ""},
    /* A pool would lie in the job's module, and so lose the socket of another's. */
    {"module/a@0#0 module/b@1#1 pkg/p0@0~ pkg/p1@1~ pkg/all*",
     "foreign counted counted contained redundant", 2, 0, "1"},
    /* Identified GPUs outrank modules and GPUs that are not. */
    {"module/m0@0 accel/a#0 pkg/p0@0", "redundant counted counted", 1, 0, NULL},
    {"module/a@0#0 accel/x*", "counted redundant", 1, 0, NULL},
};

static struct sensor parse_sensor(const char *word)
{
    struct sensor sensor = {.socket = -1, .pooled = strchr(word, '*')};
    const char *device = strchr(word, '/') + 1, *socket = strchr(word, '@'),
               *gpu = strchr(word, '#');
    char source[32];
    snprintf(source, sizeof source, "energy-%.*s", (int)strcspn(word, "/"), word);
    sensor.source = (enum source)source_find(source);
    snprintf(sensor.device, sizeof sensor.device, "%.*s", (int)strcspn(device, "@*#~?!"), device);
    if (socket)
        sensor.socket = socket[1] - '0';
    if (gpu)
        sensor.gpu = (struct gpu){.vendor = GPU_NVIDIA, .order = gpu[1] - '0'};
    return sensor;
}

/* VISIBLE_GPUS may be NULL. The devices last until the next call. */
static struct devices choose(const char *line, int sockets, const char *visible_gpus)
{
    static struct sensor sensors[MOST_SENSORS];
    struct devices devices = {.sockets = sockets};
    char text[128], *rest = text;
    snprintf(text, sizeof text, "%s", line);
    for (struct sensor *sensor = sensors; rest; sensor++) {
        const char *word = strsep(&rest, " ");
        *sensor = parse_sensor(word);
        ck_assert_int_eq(devices_add(&devices, sensor, 0), 0);
        struct device *device = &devices.items[devices.count - 1];
        device->quality = strchr(word, '?') ? QUALITY_FAULTY : QUALITY_GOOD;
        if (strchr(word, '!'))
            device->quality = QUALITY_NONE;
        device->integrated = strchr(word, '~');
    }
    /* A process that does not exist is taken to have this one's variables. */
    struct gpu_access access = {.root = "/nonexistent", .files = strdup("")};
    clearenv();
    setenv(visible_gpus ? "CUDA_VISIBLE_DEVICES" : "OTHER", visible_gpus ? visible_gpus : "", 1);
    gpu_access_add_process(&access, INT_MAX, NULL, 0);
    devices_apply_access(&devices, &access);
    gpu_access_clear(&access);
    devices_choose(&devices);
    return devices;
}

static const char *name_use(const struct device *device)
{
    if (device_is_counted(device))
        return "counted";
    if (device_is_shown(device))
        return device->use == READING_CONTAINED ? "contained" : "shown";
    return device->redundant ? "redundant" : "foreign";
}

START_TEST(each_device_gets_the_use_that_counts_nothing_twice)
{
    struct devices devices = choose(nodes[_i].sensors, nodes[_i].sockets, nodes[_i].visible_gpus);
    for (int round = 0; round < 2; round++) { /* choosing again changes nothing */
        char uses[128] = "", *end = uses;
        EACH_DEVICE (device, &devices)
            end += sprintf(end, "%s%s", end == uses ? "" : " ", name_use(device));
        sprintf(end, "%s", devices.gpus_unsure ? " ?" : "");
        ck_assert_str_eq(uses, nodes[_i].uses);
        ck_assert_int_eq(devices_sockets_with(&devices, SOURCE_PKG), nodes[_i].sockets_with_sensor);
        devices_choose(&devices);
    }
    devices_clear(&devices);
}
END_TEST

static const struct {
    const char *sensors, *visible_gpus;
    bool measured;
} cpus[] = {
    {"pkg/p0@0?", NULL, true},
    {"pkg/p0@0! ram/p0@0 cores/p0@0 node/node accel/a#0", NULL, false},
    {"module/a@0#0", NULL, true},
    {"module/a@0#0", "", true},
    {"module/a@0#0!", "", false},
};

START_TEST(the_cpus_are_measured_only_by_a_socket_or_module_that_counts)
{
    struct devices devices = choose(cpus[_i].sensors, 0, cpus[_i].visible_gpus);
    ck_assert_int_eq(devices_measure_cpus(&devices), cpus[_i].measured);
    devices_clear(&devices);
}
END_TEST

START_TEST(a_pool_gives_way_again_when_the_sockets_recover)
{
    struct devices devices = choose("pkg/p0@0! pkg/all*", 1, NULL);
    ck_assert_str_eq(name_use(&devices.items[0]), "redundant");
    devices.items[0].quality = QUALITY_GOOD;
    devices_choose(&devices);
    ck_assert_str_eq(name_use(&devices.items[0]), "counted");
    ck_assert_str_eq(name_use(&devices.items[1]), "redundant");
    devices_clear(&devices);
}
END_TEST

UNIT_GROUP(devices)
{
    tcase_add_loop_test(tests, each_device_gets_the_use_that_counts_nothing_twice, 0, COUNT(nodes));
    tcase_add_loop_test(tests, the_cpus_are_measured_only_by_a_socket_or_module_that_counts, 0,
                        COUNT(cpus));
    tcase_add_test(tests, a_pool_gives_way_again_when_the_sockets_recover);
}
