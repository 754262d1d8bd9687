/* What the launcher's environment variables say about this rank and its job. */
#include "launch/launcher.h"

#include "sample/clock.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#define ID_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789._+@:-"

/* An outer launcher's variables are inherited, as with mpirun in a Slurm job, so all fields come
 * from the first family whose marker and rank are set. */
static const struct family {
    const char *name, *marker, *rank, *size, *local_rank, *local_size;
    const char *job[2]; /* tell the job from others; with none, the PMI server does */
    bool job_is_id;     /* users know the job by these */
} families[] = {
    /* clang-format off */
    {"Open MPI", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_orte_precondition_transports"}, false},
    {"Hydra", "MPI_LOCALRANKID", "PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS",
     {NULL, NULL}, false},
    {"Hydra", "MPI_LOCALRANKID", "PMI_ID", "PMI_SIZE", "MPI_LOCALRANKID", "MPI_LOCALNRANKS",
     {"PMI_PORT", NULL}, false},
    {"Flux", "FLUX_TASK_RANK", "FLUX_TASK_RANK", "FLUX_JOB_SIZE", "FLUX_TASK_LOCAL_ID", NULL,
     {"FLUX_JOB_ID", NULL}, true},
    {"srun", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID",
     "SLURM_STEP_TASKS_PER_NODE", {"SLURM_JOB_ID", "SLURM_STEP_ID"}, true},
    {"PALS", "PALS_RANKID", "PALS_RANKID", NULL, "PALS_LOCAL_RANKID", "PALS_LOCAL_SIZE",
     {"PALS_APID", NULL}, true},
    {"PMIx", "PMIX_RANK", "PMIX_RANK", NULL, NULL, NULL, {"PMIX_NAMESPACE", NULL}, false},
    {"PMI", "PMI_RANK", "PMI_RANK", "PMI_SIZE", NULL, NULL, {NULL, NULL}, false},
    /* clang-format on */
};

static const char *variable(const char *name)
{
    const char *value = name ? getenv(name) : NULL;
    return value ? value : "";
}

/* Steps *TEXT over a number and returns it, or returns -1. */
static int take_number(const char **text)
{
    if (!isdigit((unsigned char)**text))
        return -1;
    char *end;
    long number = strtol(*text, &end, 10);
    *text = end;
    return number < INT_MAX ? (int)number : -1;
}

static int number_variable(const char *name, int otherwise)
{
    const char *text = variable(name);
    int number = take_number(&text);
    return number >= 0 && !*text ? number : otherwise;
}

/* The ranks on node NODE, from a list such as "4(x2),3"; 0 if it does not say. */
static int slurm_local_size(const char *list, int node)
{
    for (;;) {
        int ranks = take_number(&list), nodes = 1;
        if (strncmp(list, "(x", 2) == 0) {
            list += 2;
            nodes = take_number(&list);
            if (*list++ != ')')
                return 0;
        }
        if (ranks < 0 || nodes < 0 || node < 0)
            return 0;
        if (node < nodes)
            return ranks;
        node -= nodes;
        if (*list++ != ',')
            return 0;
    }
}

static void name_socket(struct launcher *launcher, const struct family *family)
{
    /* Hydra exports no job id, but one proxy serves the job's ranks on a node. */
    pid_t server = 0;
    int64_t nonce = 0;
    if (!family || launcher->local_size == 1) { /* there is nobody to meet */
        server = getpid();
        nonce = clock_now_ns(); /* containers may share a network but not process ids */
    } else if (!*variable(family->job[0])) {
        server = launcher->pmi_fd >= 0 ? channel_peer(launcher->pmi_fd) : getppid();
    }
    struct utsname names;
    char key[1024];
    uname(&names);
    snprintf(key, sizeof key, "%s %d %" PRId64 " %d %s %s", names.nodename, server, nonce,
             launcher->size, family ? variable(family->job[0]) : "",
             family ? variable(family->job[1]) : "");
    uint64_t hash =
        0xcbf29ce484222325; /* FNV-1a: socket names are short, and anyone can list them */
    for (const char *c = key; *c; c++)
        hash = (hash ^ (unsigned char)*c) * 0x100000001b3;
    snprintf(launcher->socket_name, sizeof launcher->socket_name, "mpi_wattmeter.%u.%016" PRIx64,
             geteuid(), hash);
}

static void name_job(struct launcher *launcher, const struct family *family)
{
    char *id = launcher->job_id, stamp[48] = "";
    const char *job = variable("SLURM_JOB_ID"), *step = "";
    bool is_unique = false;
    if (family && family->job_is_id && *variable(family->job[0])) {
        job = variable(family->job[0]);
        step = variable(family->job[1]);
        /* A shell or a script that srun started may run many wrappers in one step. */
        is_unique = number_variable("SLURM_TASK_PID", getpid()) == getpid() || !*step;
    }
    if (!is_unique) {
        struct tm local;
        time_t now = time(NULL);
        size_t length = strftime(stamp, sizeof stamp, "%Y%m%d-%H%M%S", localtime_r(&now, &local));
        snprintf(stamp + length, sizeof stamp - length, "-%d", getpid());
    }
    snprintf(id, sizeof launcher->job_id, "%.48s%s%.16s%s%s", job, *step ? "." : "", step,
             *job && *stamp ? "." : "", stamp);
    while (*(id += strspn(id, ID_CHARACTERS)))
        *id = '_';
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
    *launcher = (struct launcher){.name = "none", .size = 1, .local_size = 1, .pmi_fd = -1};
    const struct family *family = find_family();
    if (family) {
        bool slurm = strcmp(family->name, "srun") == 0;
        launcher->name = family->name;
        launcher->rank = number_variable(family->rank, 0);
        launcher->size = number_variable(family->size, 0);
        launcher->local_rank = number_variable(family->local_rank, -1);
        launcher->local_size = slurm ? slurm_local_size(variable(family->local_size),
                                                        number_variable("SLURM_NODEID", -1))
                                     : number_variable(family->local_size, 0);
        launcher->pmi_fd = number_variable("PMI_FD", -1);
        launcher->ends_on_failure = strcmp(family->name, "Open MPI") == 0;
        launcher->signals_descendants = slurm;
        launcher->needs_pmix_abort = slurm && getenv("PMIX_RANK");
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
    size_t length = strspn(id, ID_CHARACTERS);
    return length > 0 && length < CHANNEL_JOB_ID_SIZE && !id[length];
}
