/* What mpi_wattmeter needs when a site puts it in front of every program. */
#include "cli/site.h"

#include "base/array.h"
#include "base/file.h"
#include "format/output.h"
#include "scale/command.h"
#include "wrapper/installation.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <glob.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static const char HANDED_VARIABLE[] = "MPI_WATTMETER_SITE_OUTPUT";

/* Our processes count against the user's limit, so below this they might take one that the program
 * needs. Likewise for descriptors, of which the sampler needs several for each rank. */
enum {
    LEAST_PER_NODE = 128,
    LEAST_PER_RANK = 8,
};

/* How long a job's start waits for the directories of its files, and then for a stuck prober. */
enum {
    PROBE_TIMEOUT_MS = 3000,
    KILL_TIMEOUT_MS = 200,
};

bool site_is_disabled(void)
{
    static const char *const noes[] = {"", "0", "no", "off", "false"};
    const char *value = getenv(SITE_DISABLE_VARIABLE);
    for (size_t i = 0; value && i < sizeof noes / sizeof *noes; i++)
        if (strcasecmp(value, noes[i]) == 0)
            return false;
    return value;
}

/* DIRECTORIES are separated by colons, and may be NULL. The caller frees the result. */
static char *find_in(const char *directories, const char *name)
{
    char *found = NULL;
    while (!found && directories && *(directories += strspn(directories, ":"))) {
        char path[PATH_MAX];
        int length = (int)strcspn(directories, ":");
        snprintf(path, sizeof path, "%.*s/%s", length, directories, name);
        found = command_find(path);
        directories += length;
    }
    return found;
}

/* Its order is that of mpirun --path, then PATH, then the working directory. */
void site_locate_program(const struct launcher *launcher, char **argv, char **program)
{
    char *name = *program;
    if (strcmp(launcher->name, "Open MPI") != 0 || strchr(name, '/'))
        return;
    char *path = find_in(getenv("OMPI_exec_path"), name), *on_path = command_find(name);
    if (!path && !on_path)
        path = find_in(".", name);
    if (path) {
        *program = path;
        execv((const char *)getauxval(AT_EXECFN), argv); /* NOLINT(performance-no-int-to-ptr) */
        *program = name;
    }
    free(path);
    free(on_path);
}

/* srun starts these for mpirun, and the ranks that they start are the job. */
static bool is_daemon(const char *program)
{
    static const char *const daemons[] = {"hydra_bstrap_proxy", "hydra_pmi_proxy", "orted",
                                          "pmi_proxy", "prted"};
    for (size_t i = 0; i < sizeof daemons / sizeof *daemons; i++)
        if (strcmp(basename(program), daemons[i]) == 0)
            return true;
    return false;
}

/* A library that has been cut short kills the process that loads it. A back end that merely fails
 * to load costs only the traffic. */
static bool load_hook(void)
{
    char *hook = installation_find_hook(), pattern[PATH_MAX];
    glob_t libraries;
    if (!hook || strpbrk(hook, " :") || !dlopen(hook, RTLD_NOW | RTLD_GLOBAL))
        return false;
    snprintf(pattern, sizeof pattern, "%.*smpi_wattmeter_*.so", (int)(basename(hook) - hook), hook);
    if (glob(pattern, GLOB_NOSORT, NULL, &libraries) == 0)
        for (size_t i = 0; i < libraries.gl_pathc; i++)
            dlopen(libraries.gl_pathv[i], RTLD_NOW);
    return true;
}

/* Writes a byte to ANSWER if the hook loads. It closes the rank's descriptors, on which the
 * launcher would wait if it stayed stuck. */
static _Noreturn void probe_files(const struct parser *parser, const struct launcher *launcher,
                                  int answer)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        close(fd);
    if (launcher->pmi_fd >= 0)
        close(launcher->pmi_fd);
    for (size_t i = 0; i < parser->output_count; i++) {
        char path[PATH_MAX + 1];
        file_check(output_path(path, parser->outputs[i], launcher->job_id));
    }
    _exit(!load_hook() || write(answer, "", 1) < 0);
}

/* Only a child can be given up on, or can crash. Its end of the pipe closes when it exits. */
static const char *find_bad_file(const struct parser *parser, const struct launcher *launcher)
{
    static const char silence[] =
        "a file's directory does not answer, or there is no process to spare";
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return silence;
    pid_t prober = fork();
    if (prober == 0)
        probe_files(parser, launcher, ends[1]);
    close(ends[1]);
    struct pollfd end = {ends[0], POLLIN, 0};
    bool has_answered = prober > 0 && poll(&end, 1, PROBE_TIMEOUT_MS) > 0;
    bool has_hook = has_answered && end.revents & POLLIN;
    if (prober > 0 && !has_answered)
        kill(prober, SIGKILL);
    if (prober > 0 && poll(&end, 1, KILL_TIMEOUT_MS) > 0)
        waitpid(prober, NULL, 0);
    close(ends[0]);
    if (!has_answered)
        return silence;
    return has_hook ? NULL : "the hook is missing or damaged, or cannot be preloaded from its path";
}

const char *site_find_obstacle(const struct options *options, const struct launcher *launcher)
{
    rlim_t least = LEAST_PER_NODE + LEAST_PER_RANK * (rlim_t)launcher->local_size;
    struct rlimit limit;
    if (is_daemon(*options->parser.operands))
        return "the program is a launcher's daemon";
    if (getrlimit(RLIMIT_NPROC, &limit) == 0 && limit.rlim_cur < least)
        return "the limit on processes is low";
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 &&
        (limit.rlim_cur < LEAST_PER_NODE || limit.rlim_max < least))
        return "the limit on open files is low";
    return find_bad_file(&options->parser, launcher);
}

bool site_hand_over(const struct options *options)
{
    const struct parser *parser = &options->parser;
    if (strcmp(basename(*parser->operands), "mpi_wattmeter") != 0)
        return false;
    if (parser->output_count > 0)
        setenv(HANDED_VARIABLE, parser->outputs[0], 0);
    return true;
}

/* A user's --job-id may recur, so the site's file is then named by the launcher's id. */
bool site_take_over(struct options *options, const struct launcher *launcher)
{
    static char name[PATH_MAX + 1];
    struct parser *parser = &options->parser;
    const char *handed = getenv(HANDED_VARIABLE);
    if (!handed)
        return false;
    bool is_new = *handed;
    for (size_t i = 0; i < parser->output_count; i++)
        is_new &= strcmp(parser->outputs[i], handed) != 0;
    if (options->job_id)
        output_path(name, handed, launcher->job_id);
    else
        snprintf(name, sizeof name, "%s", handed);
    unsetenv(HANDED_VARIABLE);
    const char **slot = is_new ? ARRAY_APPEND(parser->outputs, parser->output_count) : NULL;
    if (slot)
        *slot = name;
    return slot;
}
