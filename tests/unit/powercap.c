/* Finding the zones of machines of several shapes. */
#include "sensors/sensor.h"
#include "tree.h"
#include "unit.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

/* A zone is DIRECTORY=NAME, after "intel-rapl"; with a "!" its counter cannot be read.
 * A sensor is SOURCE/DEVICE@DIRECTORY. */
static const struct {
    const char *vendor, *zones, *sensors;
} machines[] = {
    /* A laptop, whose package is also seen through MMIO. */
    {"0000",
     ":0=package-0 :0:0=core :0:1=uncore :0:2=dram :1=psys -mmio:0=package-0 -mmio:0:0=dram",
     "pkg/package-0@:0 cores/package-0@:0:0 gpu/package-0@:0:1 ram/package-0@:0:2 "
     "psys/platform@:1"},
    /* Only the MMIO twin is readable. */
    {"0000", "!:0=package-0 -mmio:0=package-0", "pkg/package-0@-mmio:0"},
    /* psys takes a number between the sockets. */
    {"0000", ":0=package-0 :0:0=dram :1=psys :2=package-1 :2:0=dram :3=psys-1",
     "pkg/package-0@:0 ram/package-0@:0:0 psys/platform@:1 pkg/package-1@:2 ram/package-1@:2:0"},
    /* Directories count in hexadecimal, and names in decimal. */
    {"0000", ":9=package-9 :a=package-10 :a:0=dram",
     "pkg/package-9@:9 pkg/package-10@:a ram/package-10@:a:0"},
    /* Intel's dies have a counter each. */
    {"0000", ":0=package-0-die-0 :1=package-0-die-1 -mmio:0=package-0",
     "pkg/package-0-die-0@:0 pkg/package-0-die-1@:1"},
    /* AMD's repeat the socket's, and its core zone is one core. */
    {"0002", ":0=package-0-die-0 :0:0=core :1=package-0-die-1 :2=package-1-die-0",
     "pkg/package-0@:0 pkg/package-1@:2"},
    {"0009", ":0=package-0 :0:0=core", "pkg/package-0@:0"},
    /* An unreadable socket is still found. Unknown names are not. */
    {"0000", ":0=package-0 !:1=package-1 :2=package-x :0:0=cache :7:0=dram",
     "pkg/package-0@:0 !pkg/package-1@:1"},
};

START_TEST(each_counter_is_found_once_under_its_name)
{
    char root[TREE_ROOT_SIZE], text[512], directory[64], found[512] = "", *rest = text;
    tree_create(root);
    snprintf(text, sizeof text, "cpu:type:x86,ven%sfam0006", machines[_i].vendor);
    tree_put(root, text, "sys/devices/system/cpu/modalias");
    tree_put(root, "1", "sys/class/powercap/intel-rapl/enabled");
    snprintf(text, sizeof text, "%s", machines[_i].zones);
    for (char *zone; (zone = strsep(&rest, "="));) {
        snprintf(directory, sizeof directory, "class/powercap/intel-rapl%s", zone + (*zone == '!'));
        tree_put(root, strsep(&rest, " "), "sys/%s/name", directory);
        tree_put(root, *zone == '!' ? "" : "12345", "sys/%s/energy_uj", directory);
        tree_put(root, "65712999613", "sys/%s/max_energy_range_uj", directory);
    }

    struct sensor_set set;
    ck_assert_int_eq(sensor_set_discover(&set, root, UINT_MAX), 0);
    tree_remove(root);
    for (size_t i = 0; i < set.count; i++) {
        const struct sensor *sensor = &set.sensors[i];
        const char *zone = strstr(sensor->path, "intel-rapl") + strlen("intel-rapl");
        sprintf(strchr(found, '\0'), "%s%s%s/%s@%.*s", i ? " " : "", sensor->error ? "!" : "",
                source_name(sensor->source) + strlen("energy-"), sensor->device,
                (int)strcspn(zone, "/"), zone);
        ck_assert_uint_eq(sensor->range, 65712999613);
    }
    ck_assert_str_eq(found, machines[_i].sensors);
    sensor_set_clear(&set);
}
END_TEST

/* The count is in 2^-32 J: of 61 uJ for a kernel with the right unit, and else of 15.3 uJ. */
START_TEST(perf_event_blames_the_unit_of_memory_only_for_counts_that_are_too_fine)
{
    static const char pmu[] = "sys/bus/event_source/devices/power";
    char root[TREE_ROOT_SIZE];
    tree_create(root);
    tree_put(root, "cpu:type:x86,ven0000fam0006mod008F", "sys/devices/system/cpu/modalias");
    tree_put(root, "999999", "%s/type", pmu);
    tree_put(root, "0", "%s/cpumask", pmu);
    tree_put(root, "event=0x03", "%s/events/energy-ram", pmu);
    tree_put(root, "2.3283064365386962890625e-10", "%s/events/energy-ram.scale", pmu);
    struct sensor_set set;
    int ends[2];
    ck_assert_int_eq(sensor_set_discover(&set, root, 1U << sensor_plugin_find("perf_event")), 0);
    tree_remove(root);
    ck_assert(set.count == 1 && pipe(ends) == 0);
    uint64_t count = UINT64_C(12345) << (_i ? 16 : 18);
    set.sensors->fd = ends[0];
    ck_assert_int_eq(write(ends[1], &count, sizeof count), sizeof count);
    ck_assert_int_eq(set.sensors->plugin->read(set.sensors, &count), 0);
    ck_assert_int_eq(strstr(set.sensors->caveat, "80275ca9e525") != NULL, _i);
    sensor_set_clear(&set);
}
END_TEST

UNIT_GROUP(powercap)
{
    tcase_add_loop_test(
        tests, perf_event_blames_the_unit_of_memory_only_for_counts_that_are_too_fine, 0, 2);
    tcase_add_loop_test(tests, each_counter_is_found_once_under_its_name, 0, COUNT(machines));
}
