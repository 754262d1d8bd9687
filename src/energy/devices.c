/* A node's sockets and devices, and the rules by which none of their energy is counted twice. */
#include "energy/devices.h"

#include "base/array.h"

#include <limits.h>
#include <math.h>

#define EACH_PART(each, set)                                                                       \
    for (struct part * (each) = (set)->items; (each) != (set)->items + (set)->count; (each)++)

static const struct sensor *sensor_of(const struct part *part, size_t index)
{
    return part->failover.members[index].meter.sensor;
}

static bool measures(const struct sensor *sensor, enum source source, const struct part *part)
{
    if (source != part->source || sensor->pooled != part->pooled)
        return false;
    if (source == SOURCE_MODULE && !part->pooled)
        return sensor->socket == part->socket;
    return strcmp(sensor->device, sensor_of(part, 0)->device) == 0;
}

static bool has_gpu(enum source source)
{
    return source == SOURCE_ACCEL || source == SOURCE_MODULE;
}

int parts_add(struct parts *parts, struct sensor *sensor, int64_t start_ns)
{
    enum source source = (enum source)source_find(sensor->source);
    struct part *found = NULL;
    EACH_PART (part, parts)
        if (measures(sensor, source, part))
            found = part;
    if (!found) {
        found = ARRAY_APPEND(parts->items, parts->count);
        if (!found)
            return -1;
        *found = (struct part){.source = source,
                               .socket = sensor->socket,
                               .pooled = sensor->pooled,
                               .given = true,
                               .live_joules = NAN};
        failover_start(&found->failover, start_ns);
    }
    found->named |= has_gpu(source) && sensor->gpu.vendor != GPU_NONE;
    if (failover_add(&found->failover, sensor) == 0)
        return 0;
    parts->count -= found->failover.count == 0;
    return -1;
}

void parts_clear(struct parts *parts)
{
    EACH_PART (part, parts)
        failover_clear(&part->failover);
    free(parts->items);
    *parts = (struct parts){0};
}

static int by_order(const void *left, const void *right)
{
    const struct gpu *a = left, *b = right;
    return a->vendor != b->vendor ? ORDER(a->vendor, b->vendor) : ORDER(a->order, b->order);
}

/* Returns each GPU that any sensor knows of once, in order. */
static struct gpu *list_gpus(const struct parts *parts, size_t *count)
{
    struct gpu *gpus = NULL;
    *count = 0;
    EACH_PART (part, parts) {
        for (size_t i = 0; i < part->failover.count; i++) {
            const struct gpu *gpu = &sensor_of(part, i)->gpu;
            struct gpu *added = gpu->vendor == GPU_NONE ? NULL : ARRAY_APPEND(gpus, *count);
            if (added)
                *added = *gpu;
        }
    }
    ARRAY_SORT(gpus, *count, by_order);
    size_t kept = 0;
    for (size_t i = 0; i < *count; i++)
        if (!kept || by_order(&gpus[kept - 1], &gpus[i]) != 0)
            gpus[kept++] = gpus[i];
    *count = kept;
    return gpus;
}

void parts_grant(struct parts *parts, const struct grants *grants)
{
    size_t count;
    struct gpu *gpus = list_gpus(parts, &count);
    bool *given = calloc(count + 1, sizeof *given);
    parts->outline = grants_outline(grants);
    parts->gpus_matched = given && !grants_match(grants, gpus, count, given);
    EACH_PART (part, parts) {
        if (!has_gpu(part->source) || !given)
            continue;
        part->given = !part->named && parts->outline.some;
        for (size_t i = 0; i < part->failover.count; i++)
            for (size_t j = 0; j < count; j++)
                part->given |= given[j] && by_order(&sensor_of(part, i)->gpu, &gpus[j]) == 0;
    }
    free(given);
    free(gpus);
}

static bool is_die(const struct part *part)
{
    return strstr(sensor_of(part, 0)->device, "-die-");
}

/* Where one plugin tells a socket's dies apart and another does not, the dies are preferred. */
static void choose_dies(struct parts *parts, struct part *socket)
{
    bool measured = false;
    EACH_PART (die, parts)
        if (die->source == socket->source && die->socket == socket->socket && is_die(die))
            measured |= die->quality != QUALITY_NONE;
    socket->spare |= measured;
    EACH_PART (die, parts)
        if (die->source == socket->source && die->socket == socket->socket && is_die(die))
            die->spare |= !measured;
}

/* The pooled parts of one source, or the others. */
struct group {
    size_t count;
    enum quality quality;
    bool integrated, given; /* any; all */
};

static struct group find_group(const struct parts *parts, enum source source, bool pooled)
{
    struct group group = {.given = true};
    EACH_PART (part, parts) {
        if (part->source != source || part->pooled != pooled || part->spare)
            continue;
        bool alike = group.count++ == 0 || part->quality == group.quality;
        group.quality = alike ? part->quality : QUALITY_FAULTY;
        group.integrated |= part->integrated;
        group.given &= part->given;
    }
    return group;
}

/* Pooled parts take the place of all the single ones if they are better. They cannot leave out a
 * GPU, so for that the job must have every one. */
static void choose_pool(struct parts *parts, enum source source)
{
    struct group pool = find_group(parts, source, true), singles = find_group(parts, source, false);
    if (pool.count == 0 || singles.count == 0)
        return;
    if (!has_gpu(source) && singles.quality == QUALITY_GOOD && (int)singles.count < parts->sockets)
        singles.quality = QUALITY_FAULTY;
    bool better = pool.quality > singles.quality || singles.quality == QUALITY_NONE ||
                  (pool.quality == QUALITY_GOOD && singles.integrated);
    if (has_gpu(source) && (!singles.given || singles.count != pool.count))
        better = false;
    /* Nor can they leave out the sockets that lie in modules. */
    if (!has_gpu(source) && singles.quality != QUALITY_NONE &&
        find_group(parts, SOURCE_MODULE, false).count > 0)
        better = false;
    EACH_PART (part, parts)
        part->spare |= part->source == source && part->pooled != better;
}

/* What is known of single GPUs outranks sensors that may span other jobs' GPUs too. */
static void prefer_named_gpus(struct parts *parts)
{
    bool named = false, named_module = false;
    EACH_PART (part, parts) {
        named |= part->named;
        named_module |= part->named && part->source == SOURCE_MODULE;
    }
    EACH_PART (part, parts) {
        if (part->source == SOURCE_MODULE)
            part->spare |= named && !part->named;
        else if (part->source == SOURCE_ACCEL)
            part->spare |= named_module && !part->named;
    }
}

static bool contains(const struct part *module, const struct part *part)
{
    if (module->source != SOURCE_MODULE || !part_is_counted(module) ||
        module->quality == QUALITY_NONE || part->source == SOURCE_MODULE)
        return false;
    return module->pooled || part->pooled || (part->socket >= 0 && part->socket == module->socket);
}

void parts_choose(struct parts *parts)
{
    EACH_PART (part, parts) {
        part->spare = false;
        part->use = part->given ? READING_COUNTED : READING_FOREIGN;
    }
    EACH_PART (part, parts)
        if (part->socket >= 0 && !is_die(part))
            choose_dies(parts, part);
    prefer_named_gpus(parts);
    for (enum source source = 0; source < SOURCE_COUNT; source++)
        choose_pool(parts, source);
    parts->gpus_unsure = false;
    bool any_named = false;
    EACH_PART (part, parts) {
        any_named |= part->named;
        EACH_PART (module, parts)
            if (part_is_counted(part) && contains(module, part))
                part->use = READING_CONTAINED;
    }
    EACH_PART (part, parts)
        if (has_gpu(part->source) && part_is_counted(part))
            parts->gpus_unsure |= any_named ? !parts->gpus_matched : parts->outline.narrowed;
}

bool part_is_shown(const struct part *part)
{
    return !part->spare && part->use != READING_FOREIGN;
}

bool part_is_counted(const struct part *part)
{
    return !part->spare && part->use == READING_COUNTED &&
           source_role(part->source) == ROLE_COMPONENT;
}

bool parts_measure(const struct parts *parts, enum source source)
{
    EACH_PART (part, parts)
        if (part->source == source && part_is_counted(part) && part->quality != QUALITY_NONE)
            return true;
    return false;
}

static bool stands_for(const struct part *part, enum source source)
{
    return part_is_shown(part) && (part->source == source || part->source == SOURCE_MODULE);
}

int parts_sockets_with(const struct parts *parts, enum source source)
{
    int count = 0;
    EACH_PART (part, parts) {
        if (!stands_for(part, source))
            continue;
        if (part->pooled && part->use == READING_COUNTED)
            return INT_MAX;
        const struct part *first = parts->items;
        while (first != part && (first->socket != part->socket || !stands_for(first, source)))
            first++;
        count += first == part && !part->pooled;
    }
    return count;
}
