/* The few calls of libslurm that are used. Nothing of Slurm's is included or linked. */
#include "sensors/slurm_api.h"

#include "base/sysfs.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Slurm's "no value", in each width. */
#define NO_VALUE_16 0xfffeU
#define NO_VALUE_32 0xfffffffeU
#define NO_VALUE_64 0xfffffffffffffffeU

/* The start of a structure that is private to Slurm, alike in all known versions. */
struct accounting {
    pid_t process;
    uint64_t system_seconds;
    uint32_t system_us;
    uint64_t user_seconds;
    uint32_t user_us, frequency;
    struct {
        uint32_t mean_watts;
        uint64_t base_joules, joules;
    } energy;
};

/* The starts of two public ones. */
struct node_reply {
    struct accounting *accounting;
    uint32_t tasks;
};

struct reply {
    void *nodes; /* a list of struct node_reply */
};

#define CALLS(X)                                                                                   \
    X(long, slurm_api_version, (void))                                                             \
    X(void, slurm_init, (const char *))                                                            \
    X(void *, slurm_hostlist_create, (const char *))                                               \
    X(int, slurm_hostlist_find, (void *, const char *))                                            \
    X(void, slurm_hostlist_destroy, (void *))                                                      \
    X(int, slurm_job_step_stat, (void *, const char *, uint16_t, struct reply **))                 \
    X(void *, slurm_list_peek, (void *))                                                           \
    X(void, slurm_job_step_stat_response_msg_free, (void *))

// NOLINTNEXTLINE(bugprone-macro-parentheses): the arguments are types
#define POINTER(result, name, parameters) result(*name) parameters;
static struct {
    CALLS(POINTER)
    int version;
} api;

/* Slurm's plugins link back to the library, so its symbols must be global. */
static void *open_library(const char *path)
{
    return dlopen(path, RTLD_LAZY | RTLD_GLOBAL);
}

static void *open_match(const char *pattern)
{
    glob_t found;
    if (glob(pattern, 0, NULL, &found) != 0)
        return NULL;
    void *library = open_library(found.gl_pathv[0]);
    globfree(&found);
    return library;
}

/* Tries libslurmfull.so, which slurmd itself uses, under each directory of a search path. */
static void *search(const char *directories, const char *marker, const char *below)
{
    void *library = NULL;
    for (const char *next = directories; next && *next && !library; next += *next == ':') {
        char path[PATH_MAX];
        int length = (int)strcspn(next, ":");
        if (*next == '/' && access(sysfs_path(path, "%.*s/%s", length, next, marker), F_OK) == 0)
            library = open_match(sysfs_path(path, "%.*s/%s/libslurmfull.so", length, next, below));
        next += length;
    }
    return library;
}

/* libslurm.so comes last: some nodes lack it, and some keep an older one for old programs. */
static void *find_library(const struct slurm_conf *conf)
{
    void *library = search(conf->plugin_dir, ".", ".");
    if (!library)
        library = search(getenv("PATH"), "srun", "../lib*/slurm");
    if (!library)
        library = search("/usr:/usr/local", ".", "lib*/slurm");
    if (!library)
        library = search("/usr/lib", ".", "*/slurm-wlm");
    for (int version = SLURM_26_05; version >= SLURM_22_05 && !library; version--) {
        char name[32];
        snprintf(name, sizeof name, "libslurm.so.%d", version);
        library = open_library(name);
    }
    return library;
}

int slurm_api_load(const struct slurm_conf *conf)
{
    void *library = find_library(conf);
    bool whole = library != NULL;
#define FIND(result, name, parameters)                                                             \
    whole = whole && (api.name = (__typeof__(api.name))dlsym(library, #name));
    CALLS(FIND)
    return api.version = whole ? (int)(api.slurm_api_version() >> 16) : -1;
}

/* With no file named, the library might fetch one from slurmctld. */
void slurm_api_start(const struct slurm_conf *conf)
{
    setenv("SLURM_CONF", conf->path, 1);
    api.slurm_init(conf->path);
}

bool slurm_api_list_has(const char *host_list, const char *node)
{
    void *list = api.slurm_hostlist_create(host_list);
    if (!list)
        return false;
    bool found = api.slurm_hostlist_find(list, node) >= 0;
    api.slurm_hostlist_destroy(list);
    return found;
}

/* With no node named, the library would ask slurmctld for the step's nodes. */
bool slurm_api_ask(const char *node, uint32_t job, uint32_t step, struct slurm_answer *answer)
{
    /* Since 24.11, a step's id starts with a further number, which may be 0. */
    uint32_t numbers[] = {job, NO_VALUE_32, step};
    uint64_t id[3] = {0};
    memcpy(id + (api.version >= SLURM_24_11), numbers, sizeof numbers);
    struct reply *reply = NULL;
    bool answered = api.slurm_job_step_stat(id, node, NO_VALUE_16, &reply) == 0;
    const struct node_reply *own =
        answered && reply && reply->nodes ? api.slurm_list_peek(reply->nodes) : NULL;
    answered = own && own->accounting && own->tasks > 0;
    if (answered)
        *answer = (struct slurm_answer){own->accounting->energy.joules, own->tasks};
    if (reply)
        api.slurm_job_step_stat_response_msg_free(reply);
    return answered && answer->joules != NO_VALUE_32 && answer->joules < NO_VALUE_64;
}
