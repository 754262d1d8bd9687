/* RAPL's CPU models, and the CPUs on which its counters are read. */
#include "sensors/rapl.h"

#include "base/array.h"
#include "base/number.h"
#include "base/sysfs.h"

#include <stdio.h>

/* MODELS has the numbers of Intel's family 6, each as four hexadecimal digits and a space. */
static bool is_one_of(const char *root, const char *models)
{
    for (; *models; models += strlen("0000 ")) {
        char alias[32];
        snprintf(alias, sizeof alias, "ven0000fam0006mod%.4s", models);
        if (sysfs_cpu_is(root, alias))
            return true;
    }
    return false;
}

/* The units are those of Linux's drivers. They disagree about the memory of Broadwell-D. */
struct rapl_model rapl_model_of(const char *root)
{
    if (sysfs_cpu_is_amd(root))
        return (struct rapl_model){.amd = true};
    /* Haswell, Broadwell, Skylake to Cooper Lake, Ice Lake and Ice Lake-D Xeons; Xeon Phi */
    if (is_one_of(root, "003F 004F 0055 006A 006C 0057 0085 "))
        return (struct rapl_model){.intel = true, .memory = RAPL_MEMORY_FIXED_UNIT};
    /* Sandy Bridge, Ivy Bridge, Sapphire Rapids and Emerald Rapids Xeons */
    if (is_one_of(root, "002D 003E 008F 00CF "))
        return (struct rapl_model){.intel = true, .memory = RAPL_MEMORY_USUAL_UNIT};
    /* The unit register of Silvermont and Airmont Atoms means something else. */
    return (struct rapl_model){.intel = sysfs_cpu_is(root, "ven0000fam0006") &&
                                        !is_one_of(root, "0037 004A 004C 004D 005A 005D 0075 ")};
}

static int add_place(struct rapl_places *places, int cpu, bool amd)
{
    static const char topology[] = "/sys/devices/system/cpu/cpu";
    char path[PATH_MAX];
    sysfs_path(path, "%s%s%d/topology/physical_package_id", places->root, topology, cpu);
    struct rapl_place place = {cpu, sysfs_read_index(path, (int)places->count), -1};
    sysfs_path(path, "%s%s%d/topology/die_id", places->root, topology, cpu);
    place.die = amd ? 0 : sysfs_read_index(path, 0);
    bool same_socket = false;
    for (size_t i = 0; i < places->count; i++) {
        if (places->items[i].socket == place.socket && places->items[i].die == place.die)
            return 0;
        same_socket |= places->items[i].socket == place.socket;
    }
    places->has_dies |= same_socket;
    if (!ARRAY_APPEND(places->items, places->count))
        return -1;
    places->items[places->count - 1] = place;
    return 0;
}

int rapl_places_add(struct rapl_places *places, const char *path)
{
    char list[4096];
    if (sysfs_read_text(path, list, sizeof list) < 0)
        return 0;
    bool amd = sysfs_cpu_is_amd(places->root);
    const char *rest = list;
    for (int cpu = number_take(&rest, ""); cpu >= 0; cpu = number_take(&rest, ",")) {
        int last = number_take(&rest, "-");
        do {
            if (add_place(places, cpu, amd) < 0)
                return -1;
        } while (cpu < UINT16_MAX && cpu++ < last);
    }
    return 0;
}

void rapl_places_put(const struct rapl_places *places, size_t index, struct sensor *sensor)
{
    const struct rapl_place *place = &places->items[index];
    sensor_put_on_socket(sensor, place->socket, places->has_dies ? place->die : -1);
}
