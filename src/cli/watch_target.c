/* Finding a job's parts by its id. */
#include "cli/watch_target.h"

#include "record/load.h"

#include <fnmatch.h>
#include <glob.h>
#include <stdio.h>
#include <sys/stat.h>

#define PREFIX "mpi_wattmeter."
#define SUFFIX ".parts"

bool watch_is_parts(const char *path)
{
    return fnmatch("*" SUFFIX "*(/)", path, FNM_EXTMATCH) == 0;
}

/* Lists what matches PATTERN in DIRECTORY, whose own name is no pattern. globfree follows. */
static size_t list(const char *directory, const char *pattern, glob_t *found)
{
    char text[3 * PATH_MAX], *end = text;
    for (const char *c = directory; *c && c < directory + PATH_MAX; *end++ = *c++)
        if (strchr("*?[\\", *c))
            *end++ = '\\';
    snprintf(end, PATH_MAX, "%s%s", end > text && end[-1] == '/' ? "" : "/", pattern);
    *found = (glob_t){0};
    return glob(text, 0, NULL, found) == 0 ? found->gl_pathc : 0;
}

bool watch_has_records(const char *directory)
{
    glob_t found;
    bool any = list(directory, "*.json", &found) > 0;
    globfree(&found);
    return any;
}

/* What follows ID in the directory's name, or NULL. */
static const char *after_id(const char *parts, const char *id)
{
    const char *name = basename(parts) + strlen(PREFIX);
    return strncmp(name, id, strlen(id)) == 0 ? name + strlen(id) : NULL;
}

bool watch_is_whole_job(const char *parts, const char *id)
{
    const char *rest = after_id(parts, id);
    return rest && strcmp(rest, SUFFIX) == 0;
}

/* An array's tasks have ids of their own, which only their records connect with "ARRAY_TASK". */
static bool is_array_task(const struct record *record, const char *id)
{
    char name[256];
    if (!record || !record->array_id || !record->array_task)
        return false;
    snprintf(name, sizeof name, "%s_%s", record->array_id, record->array_task);
    return strcmp(name, id) == 0 || strcmp(record->array_id, id) == 0;
}

static enum watch_found judge(char *parts, const char *id)
{
    const char *rest = id ? after_id(parts, id) : SUFFIX;
    bool is_named = rest && (*rest == '.' || *rest == '-');
    if (!is_named && !strchr(id, '_'))
        return WATCH_NONE;
    struct load_error error;
    struct record *record = load_job(&parts, 1, false, &error);
    bool runs = !record && id && !watch_has_records(parts); /* before its first checkpoint */
    for (size_t i = 0; record && i < record->node_count; i++)
        runs |= live_is_current(&record->nodes[i]);
    bool counts = is_named || is_array_task(record, id);
    record_destroy(record);
    return !counts ? WATCH_NONE : runs ? WATCH_RUNNING : WATCH_ENDED;
}

struct candidate {
    char *path;
    double changed;
};

static int by_newest(const void *left, const void *right)
{
    const struct candidate *a = left, *b = right;
    return a->changed != b->changed ? ORDER(b->changed, a->changed) : strverscmp(b->path, a->path);
}

/* Each checkpoint changes the directory, so a running job is among the first that are tried. */
static enum watch_found choose(const glob_t *found, const char *id, const char *seen,
                               enum watch_found best, char parts[PATH_MAX])
{
    struct candidate *candidates = calloc(found->gl_pathc + 1, sizeof *candidates);
    size_t count = 0;
    for (size_t i = 0; candidates && i < found->gl_pathc; i++) {
        struct stat status;
        char *path = found->gl_pathv[i];
        if ((!seen || strcmp(path, seen) != 0) && stat(path, &status) == 0)
            candidates[count++] = (struct candidate){path, (double)status.st_mtime};
    }
    ARRAY_SORT(candidates, count, by_newest);
    for (size_t i = 0; i < count && best != WATCH_RUNNING; i++) {
        enum watch_found state = judge(candidates[i].path, id);
        if (state > best) {
            best = state;
            snprintf(parts, PATH_MAX, "%s", candidates[i].path);
        }
    }
    free(candidates);
    return best;
}

enum watch_found watch_find(const char *directory, int depth, const char *id, const char *seen,
                            char parts[PATH_MAX])
{
    enum watch_found best = WATCH_NONE;
    for (int level = 0; level <= depth && best != WATCH_RUNNING; level++) {
        char pattern[64];
        glob_t found;
        snprintf(pattern, sizeof pattern, "%.*s" PREFIX "*" SUFFIX, 2 * level, "*/*/*/*/");
        if (list(directory, pattern, &found) > 0)
            best = choose(&found, id, seen, best, parts);
        globfree(&found);
    }
    return best;
}
