/* What the launcher's environment variables say about this rank and its job. */
#include "launch/launcher.h"

#include "base/clock.h"
#include "base/number.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

enum trait {
    JOB_IS_ID = 1 << 0,       /* the job variables hold the id that users know */
    JOB_IS_SHARED = 1 << 1,   /* they are the same on all nodes */
    PROXY_KNOWS_JOB = 1 << 2, /* the rank's parent has the launcher's address in its arguments */
    ENDS_ON_FAILURE = 1 << 3, /* this and the next three are as in struct launcher */
    SIGNALS_DESCENDANTS = 1 << 4,
    AWAITS_OUTPUT = 1 << 5,
    MAY_NEED_PMIX_ABORT = 1 << 6,
};

/* An outer launcher's variables are inherited, as with mpirun in a Slurm job, so all fields come
 * from the first family whose marker and rank are set. */
static const struct family {
    const char *name, *marker, *rank, *size, *local_rank, *local_size;
    const char *nodes;  /* the number of nodes */
    const char *node;   /* if local_size is a list over the nodes, the index into it */
    const char *job[2]; /* identify the job; with none, the PMI server's pid does */
    unsigned traits;
} families[] = {
    /* clang-format off */
    {"Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE", "OMPI_MCA_orte_num_nodes", NULL,
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}, JOB_IS_SHARED | ENDS_ON_FAILURE},
    {"Hydra", "MPI_LOCALRANKID", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS",
     NULL, NULL, {NULL, NULL}, PROXY_KNOWS_JOB | AWAITS_OUTPUT},
    {"Hydra", "MPI_LOCALRANKID", "PMI_ID", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS",
     NULL, NULL, {"PMI_PORT", NULL}, PROXY_KNOWS_JOB | AWAITS_OUTPUT},
    {"Flux", "FLUX_TASK_RANK", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID", NULL,
     "FLUX_JOB_NNODES", NULL, {"FLUX_JOB_ID", NULL}, JOB_IS_ID},
    {"srun", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID",
     "SLURM_STEP_TASKS_PER_NODE", "SLURM_STEP_NUM_NODES", "SLURM_NODEID",
     {"SLURM_JOB_ID", "SLURM_STEP_ID"}, JOB_IS_ID | SIGNALS_DESCENDANTS | MAY_NEED_PMIX_ABORT},
    {"PALS", "PALS_RANKID", "PALS_RANKID", NULL, "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE", NULL, NULL,
     {"PALS_APID", NULL}, JOB_IS_ID},
    {"PMIx", "PMIX_RANK", "PMIX_RANK", "MPI_WATTMETER_SIZE", NULL, "MPI_WATTMETER_LOCAL_SIZE",
     NULL, NULL, {"PMIX_NAMESPACE", NULL}, JOB_IS_SHARED},
    {"PMI", "PMI_RANK", "PMI_RANK", "PMI_SIZE", NULL, NULL, NULL, NULL, {NULL, NULL}, 0},
    /* clang-format on */
};

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value ? value : "";
}

static int number_variable(const char *name, int otherwise)
{
    uint64_t number;
    return number_parse(variable(name), INT_MAX - 1, &number) ? (int)number : otherwise;
}

/* The ranks on node NODE, from a list such as "4(x2),3"; 0 if it does not say. */
static int slurm_local_size(const char *list, int node)
{
    for (int ranks = number_take(&list, ""); ranks >= 0; ranks = number_take(&list, ",")) {
        bool repeats = strncmp(list, "(x", 2) == 0;
        int nodes = repeats ? number_take(&list, "(x") : 1;
        if (node < 0 || nodes < 0 || (repeats && *list++ != ')'))
            break;
        if (node < nodes)
            return ranks;
        node -= nodes;
    }
    return 0;
}

/* FNV-1a. */
static uint64_t hash_text(uint64_t hash, const char *text)
{
    for (const char *c = text; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 0x100000001b3;
    return hash;
}

static uint64_t hash_both(const char *first, const char *second)
{
    return hash_text(hash_text(hash_text(0xcbf29ce484222325, first), " "), second);
}

/* The key is hashed, since socket names are short and anyone can list them. */
void launcher_name_socket(char name[CHANNEL_NAME_SIZE], const char *key)
{
    struct utsname names;
    uname(&names);
    snprintf(name, CHANNEL_NAME_SIZE, "mpi_wattmeter.%u.%016" PRIx64, geteuid(),
             hash_both(names.nodename, key));
}

static void name_socket(struct launcher *launcher, const struct family *family)
{
    /* Hydra exports no job id, but one proxy serves the job's ranks on a node. */
    pid_t server = 0;
    int64_t nonce = 0;
    if (!family || launcher->local_size == 1) { /* no other wrapper will come */
        server = getpid();
        nonce = clock_now_ns(); /* containers may share a network but not process ids */
    } else if (!*variable(family->job[0])) {
        server = launcher->pmi_fd >= 0 ? channel_peer(launcher->pmi_fd) : getppid();
    }
    char key[1024];
    snprintf(key, sizeof key, "%d %" PRId64 " %d %s %s", server, nonce, launcher->size,
             family ? variable(family->job[0]) : "", family ? variable(family->job[1]) : "");
    launcher_name_socket(launcher->socket_name, key);
}

/* Joins those of the three pieces that are not empty. */
static void make_id(char id[CHANNEL_JOB_ID_SIZE], const char *job, const char *step,
                    const char *suffix)
{
    snprintf(id, CHANNEL_JOB_ID_SIZE, "%.48s%s%.16s%s%.48s", job, *step ? "." : "", step,
             *job && *suffix ? "." : "", suffix);
    while (*(id += strspn(id, LAUNCHER_ID_CHARACTERS)))
        *id = '_';
}

static void name_job(struct launcher *launcher, const struct family *family)
{
    char suffix[48] = "";
    const char *job = variable("SLURM_JOB_ID"), *step = "";
    bool is_unique = false;
    if (family && family->traits & JOB_IS_ID && *variable(family->job[0])) {
        job = variable(family->job[0]);
        step = variable(family->job[1]);
        /* A shell or a script that srun started may run many wrappers in one step. */
        is_unique = number_variable("SLURM_TASK_PID", getpid()) == getpid() || !*step;
    }
    int restarts = number_variable("SLURM_RESTART_COUNT", 0); /* a requeued job keeps its id */
    if (!is_unique) {
        struct tm local;
        time_t now = time(NULL);
        size_t length = strftime(suffix, sizeof suffix, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
        snprintf(suffix + length, sizeof suffix - length, "-%d", getpid());
    } else if (restarts > 0 && *step) {
        snprintf(suffix, sizeof suffix, "r%d", restarts);
    }
    make_id(launcher->job_id, job, step, suffix);
    if (is_unique)
        memcpy(launcher->shared_id, launcher->job_id, sizeof launcher->shared_id);
}

/* Returns the address at which the parent, if it is Hydra's proxy, reaches mpiexec, for the caller
 * to free; or NULL. */
static char *read_control_port(void)
{
    char path[32], *word = NULL;
    size_t size = 0;
    snprintf(path, sizeof path, "/proc/%d/cmdline", getppid());
    FILE *arguments = fopen(path, "re");
    if (!arguments)
        return NULL;
    bool found = false, has_value = false;
    while (!has_value && getdelim(&word, &size, '\0', arguments) > 0) {
        has_value = found;
        found = strcmp(word, "--control-port") == 0;
    }
    fclose(arguments);
    if (!has_value)
        free(word);
    return has_value ? word : NULL;
}

/* Makes an id that all nodes arrive at without a message, from mpiexec's address or the PMIx
 * namespace. Those recur, so the date is added. Only a wrapper that leads its process group does
 * so: any other was started by a script, which may run several under the same variables. */
static void derive_shared_id(struct launcher *launcher, const struct family *family)
{
    if ((launcher->size > 0 && launcher->local_size == launcher->size) || getpgrp() != getpid())
        return;
    char *port = family->traits & PROXY_KNOWS_JOB ? read_control_port() : NULL;
    const char *key = port ? port : family->traits & JOB_IS_SHARED ? variable(family->job[0]) : "";
    if (*key) {
        char suffix[48];
        struct tm utc;
        time_t now = time(NULL);
        uint64_t hash = hash_both(key, variable(family->job[1]));
        size_t length = strftime(suffix, sizeof suffix, "%Y%m%d", gmtime_r(&now, &utc));
        snprintf(suffix + length, sizeof suffix - length, "-%08" PRIx32,
                 (uint32_t)(hash ^ (hash >> 32)));
        make_id(launcher->shared_id, variable("SLURM_JOB_ID"), "", suffix);
    }
    free(port);
}

/* PMI_FD is still set if a parent has closed the descriptor, so check that it is a socket. */
static int find_pmi_fd(void)
{
    struct stat status;
    int fd = number_variable("PMI_FD", -1);
    return fd >= 0 && fstat(fd, &status) == 0 && S_ISSOCK(status.st_mode) ? fd : -1;
}

static const struct family *find_family(void)
{
    for (size_t i = 0; i < sizeof families / sizeof *families; i++)
        if (getenv(families[i].marker) && number_variable(families[i].rank, -1) >= 0)
            return &families[i];
    return NULL;
}

void launcher_detect(struct launcher *launcher)
{
    *launcher =
        (struct launcher){.name = "none", .size = 1, .local_size = 1, .nodes = 1, .pmi_fd = -1};
    const struct family *family = find_family();
    if (family) {
        launcher->name = family->name;
        launcher->rank = number_variable(family->rank, 0);
        launcher->size = number_variable(family->size, 0);
        launcher->local_rank = number_variable(family->local_rank, -1);
        launcher->local_size = family->node ? slurm_local_size(variable(family->local_size),
                                                               number_variable(family->node, -1))
                                            : number_variable(family->local_size, 0);
        int per_node = launcher->local_size > 0 ? launcher->local_size : 1;
        launcher->nodes = number_variable(family->nodes, launcher->size / per_node);
        launcher->pmi_fd = find_pmi_fd();
        launcher->ends_on_failure = family->traits & ENDS_ON_FAILURE;
        launcher->signals_descendants = family->traits & SIGNALS_DESCENDANTS;
        launcher->awaits_output = family->traits & AWAITS_OUTPUT;
        launcher->needs_pmix_abort = family->traits & MAY_NEED_PMIX_ABORT && getenv("PMIX_RANK");
        derive_shared_id(launcher, family);
    }
    name_socket(launcher, family);
    name_job(launcher, family);
}

bool launcher_is_command(const char *program)
{
    static const char *const commands[] = {"aprun",   "jsrun", "mpiexec", "mpirun",
                                           "orterun", "prun",  "prterun", "srun"};
    const char *name = basename(program);
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++) {
        size_t length = strlen(commands[i]);
        /* Such as mpirun.mpich and mpiexec.hydra; but srun.sh is a user's script. */
        if (strncmp(name, commands[i], length) == 0 &&
            (!name[length] || (name[length] == '.' && name[0] == 'm')))
            return true;
    }
    return false;
}

bool launcher_is_job_id(const char *id)
{
    size_t length = strspn(id, LAUNCHER_ID_CHARACTERS);
    return length > 0 && length < CHANNEL_JOB_ID_SIZE && !id[length];
}
