/* What mpi_wattmeter needs when a site puts it in front of every program. */
#include "cli/site.h"

#include "base/array.h"
#include "format/output.h"
#include "scale/command.h"
#include "wrapper/installation.h"

#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/resource.h>
#include <unistd.h>

static const char HANDED_VARIABLE[] = "MPI_WATTMETER_SITE_OUTPUT";

/* Our processes count against the user's limit, so below this they might take one that the program
 * needs. Likewise for descriptors, of which the sampler needs several for each rank. */
enum {
    LEAST_PER_NODE = 128,
    LEAST_PER_RANK = 8,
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

static bool has_hook(void)
{
    char *hook = installation_find_hook();
    bool is_usable = hook && access(hook, R_OK) == 0 && !strpbrk(hook, " :");
    free(hook);
    return is_usable;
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
    return has_hook() ? NULL : "the hook library is missing, or cannot be preloaded from its path";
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
