/* Following a process's mappings, and opening the very files that are mapped. */
#include "profile/unwinder/maps.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/proc_ids.h"
#include "profile/intern.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#define DELETED " (deleted)"

enum {
    MOST_OBJECTS = 4096,
    MOST_MAPPINGS = 4096,
    MOST_AVOIDED = 16,
};

volatile uint64_t maps_reading;

static uint64_t avoided[MOST_AVOIDED];
static size_t avoided_count;

void maps_avoid(uint64_t inode)
{
    if (inode && avoided_count < MOST_AVOIDED)
        avoided[avoided_count++] = inode;
}

void maps_clear(struct maps *maps)
{
    while (maps->count > 0)
        free(maps->mappings[--maps->count].path);
    free(maps->mappings);
    maps->mappings = NULL;
}

/* A part that is left over is found again by reading the maps. */
static bool drop_overlapped(void *item, void *context)
{
    const struct mapping *old = item, *new = context;
    bool overlaps = old->start < new->end &&new->start < old->end;
    if (overlaps)
        free(old->path);
    return overlaps;
}

void maps_add(struct maps *maps, struct mapping mapping)
{
    ARRAY_DROP(maps->mappings, maps->count, drop_overlapped, &mapping);
    size_t length = strlen(mapping.path), mark = strlen(DELETED);
    if (length > mark && strcmp(mapping.path + length - mark, DELETED) == 0)
        length -= mark;
    char *path = maps->count < MOST_MAPPINGS ? strndup(mapping.path, length) : NULL;
    struct mapping *added = path ? ARRAY_APPEND(maps->mappings, maps->count) : NULL;
    mapping.path = path;
    if (added)
        *added = mapping;
    else
        free(path);
}

/* A line is: start-end permissions offset device inode path. Returns false unless it is code. */
static bool parse_line(char *line, struct mapping *mapping)
{
    mapping->start = strtoull(line, &line, 16);
    mapping->end = strtoull(line + (*line != 0), &line, 16);
    if (strnlen(line, 6) < 6 || line[3] != 'x')
        return false;
    mapping->offset = strtoull(line + 5, &line, 16);
    line += *line != 0;
    mapping->inode = strtoull(line + strcspn(line, " "), &line, 10);
    mapping->path = line + strspn(line, " ");
    mapping->path[strcspn(mapping->path, "\n")] = '\0';
    return true;
}

static struct mapping *find_mapping(const struct maps *maps, uint64_t address)
{
    for (size_t i = 0; i < maps->count; i++)
        if (address >= maps->mappings[i].start && address < maps->mappings[i].end)
            return &maps->mappings[i];
    return NULL;
}

void maps_read(struct maps *maps)
{
    char path[32], *line = NULL;
    size_t size = 0;
    snprintf(path, sizeof path, "/proc/%d/maps", proc_shown_id(maps->process));
    FILE *file = fopen(path, "re");
    while (file && getline(&line, &size, file) > 0) {
        struct mapping mapping = {0};
        if (!parse_line(line, &mapping))
            continue;
        const struct mapping *known = find_mapping(maps, mapping.start);
        if (!known || known->start != mapping.start || known->end != mapping.end ||
            known->inode != mapping.inode || known->offset != mapping.offset)
            maps_add(maps, mapping);
    }
    free(line);
    if (file)
        fclose(file);
}

void maps_verify(struct maps *maps, uint64_t address)
{
    const struct mapping *mapping = find_mapping(maps, address);
    char link[96], path[PATH_MAX] = "";
    if (mapping) {
        snprintf(link, sizeof link, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
                 proc_shown_id(maps->process), mapping->start, mapping->end);
        if (readlink(link, path, sizeof path - 1) > 0 && strcmp(path, mapping->path) == 0)
            return;
    }
    maps_read(maps);
}

/* The path is as the process sees it, which differs in a container. By now it may lead to a rebuilt
 * file, so the inode must match; the kernel still has the executable that was. */
static int open_mapped(const struct mapping *mapping, const char *root, pid_t process,
                       struct stat *status)
{
    char inside[PATH_MAX + 32], executable[32];
    snprintf(inside, sizeof inside, "%s%s", root, mapping->path);
    snprintf(executable, sizeof executable, "/proc/%d/exe", proc_shown_id(process));
    for (size_t i = 0; i < avoided_count; i++)
        if (avoided[i] == mapping->inode)
            return -1;
    const char *const paths[] = {inside, mapping->path, executable};
    for (size_t i = 0; i < sizeof paths / sizeof *paths; i++) {
        if (stat(paths[i], status) < 0 || status->st_ino != mapping->inode ||
            !S_ISREG(status->st_mode))
            continue;
        int fd = open(paths[i], O_RDONLY | O_NONBLOCK | O_CLOEXEC);
        if (fd >= 0 && fstat(fd, status) == 0 && status->st_ino == mapping->inode)
            return fd;
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

static const struct object *find_object(const struct mapping *mapping, pid_t process)
{
    static struct intern objects = {.value_size = sizeof(struct object *), .most = MOST_OBJECTS};
    char root[32], key[NAME_MAX + 128];
    snprintf(root, sizeof root, "/proc/%d/root", proc_shown_id(process));
    bool is_file = *mapping->path == '/' && mapping->inode;
    bool is_vdso = strcmp(mapping->path, "[vdso]") == 0;
    const char *name = is_file || is_vdso ? basename(mapping->path) : "[generated code]";
    struct stat status;
    int fd = is_file ? open_mapped(mapping, root, process, &status) : -1;
    if (fd < 0)
        status = (struct stat){0};
    /* Each rank's container may give the same file a device of its own, so that is left out. */
    snprintf(key, sizeof key, "%ju %jd %jd.%ld %s", (uintmax_t)status.st_ino,
             (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
             name);
    int number = intern_add(&objects, key, strlen(key));
    struct object **object = number < 0 ? NULL : intern_value(&objects, number);
    if (object && !*object && (*object = malloc(sizeof **object))) {
        **object = (struct object){strdup(name), mapping->inode, NULL};
        maps_reading = mapping->inode;
        if (fd >= 0 || is_vdso)
            (*object)->binary = binary_open(fd, root, is_vdso ? NULL : mapping->path);
    } else if (fd >= 0) {
        close(fd);
    }
    return object && *object && (*object)->name ? *object : NULL;
}

const struct object *maps_find(struct maps *maps, uint64_t address, uint64_t *offset)
{
    struct mapping *mapping = find_mapping(maps, address);
    if (!mapping && clock_now_ns() >= maps->retry_ns) {
        maps_read(maps);
        mapping = find_mapping(maps, address);
        maps->patience_ns =
            mapping ? 0 : clock_sooner(2 * maps->patience_ns + 50 * MILLISECOND_NS, 60 * SECOND_NS);
        maps->retry_ns = clock_now_ns() + maps->patience_ns;
    }
    if (!mapping)
        return NULL;
    if (!mapping->object)
        mapping->object = find_object(mapping, maps->process);
    *offset = address - mapping->start + mapping->offset;
    return mapping->object;
}
