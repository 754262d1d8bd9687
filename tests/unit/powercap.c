/* Finding the zones of machines of several shapes. */
#include "sensors/sensor.h"
#include "unit.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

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

static void put(const char *root, const char *directory, const char *name, const char *text)
{
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/sys/%s/%s", root, directory, name);
    for (char *slash = path + strlen(root); (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    fprintf(file, "%s\n", text);
    fclose(file);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

START_TEST(each_counter_is_found_once_under_its_name)
{
    char root[] = "/tmp/powercap.XXXXXX", text[512], directory[64], found[512] = "", *rest = text;
    ck_assert_ptr_nonnull(mkdtemp(root));
    snprintf(text, sizeof text, "cpu:type:x86,ven%sfam0006", machines[_i].vendor);
    put(root, "devices/system/cpu", "modalias", text);
    put(root, "class/powercap/intel-rapl", "enabled", "1");
    snprintf(text, sizeof text, "%s", machines[_i].zones);
    for (char *zone; (zone = strsep(&rest, "="));) {
        snprintf(directory, sizeof directory, "class/powercap/intel-rapl%s", zone + (*zone == '!'));
        put(root, directory, "name", strsep(&rest, " "));
        put(root, directory, "energy_uj", *zone == '!' ? "" : "12345");
        put(root, directory, "max_energy_range_uj", "65712999613");
    }

    struct sensor_set set;
    ck_assert_int_eq(sensor_set_discover(&set, root, UINT_MAX), 0);
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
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

UNIT_GROUP(powercap)
{
    tcase_add_loop_test(tests, each_counter_is_found_once_under_its_name, 0, COUNT(machines));
}
