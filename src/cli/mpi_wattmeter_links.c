/* mpi_wattmeter_links: checks the command line, and execs the link test for the launcher's MPI. */
#include "config.h"

#include "cli/links_options.h"
#include "launch/refusal.h"
#include "wrapper/installation.h"

#include <errno.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The builds that may work under LAUNCHER, likeliest first. Open MPI speaks only PMIx, and MPICH
 * usually only PMI; what srun offers depends on its --mpi option. */
static const char *const *likely_builds(const struct launcher *launcher)
{
    static const char *const hydra[] = {"mpich", "standard", NULL},
                             *const open_mpi[] = {"openmpi", "standard", NULL},
                             *const pmix[] = {"openmpi", "mpich", "standard", NULL},
                             *const other[] = {"mpich", "standard", "openmpi", NULL};
    if (strcmp(launcher->name, "Hydra") == 0)
        return hydra;
    if (strcmp(launcher->name, "Open MPI") == 0)
        return open_mpi;
    return getenv("PMIX_RANK") && strcmp(launcher->name, "PALS") != 0 ? pmix : other;
}

/* Returns only if it fails. */
static int exec_test(const struct links_options *options, const struct launcher *launcher,
                     char **argv)
{
    const char *const chosen[] = {options->mpi, NULL};
    const char *const *builds = options->mpi ? chosen : likely_builds(launcher);
    char *hook = installation_find_hook(), path[PATH_MAX];
    if (!hook)
        return refusal_announce(launcher, STATUS_REFUSED,
                                "the link test is not in %s, from this program's directory",
                                HOOK_DIR_FROM_BIN);
    const char *directory = dirname(hook);
    int error = ENOENT;
    for (const char *const *build = builds; *build && error == ENOENT; build++) {
        snprintf(path, sizeof path, "%s/mpi_wattmeter_links.%s", directory, *build);
        execv(path, argv);
        error = errno;
    }
    free(hook);
    if (error != ENOENT)
        return refusal_announce(launcher, STATUS_REFUSED, "cannot run %s: %s", path,
                                strerror(error));
    return refusal_announce(launcher, STATUS_REFUSED,
                            "the link test was not built for %s; choose another with --mpi, or "
                            "configure with MPICC set to that MPI's compiler",
                            builds[0]);
}

int main(int argc, char **argv)
{
    struct launcher launcher;
    struct links_options options;
    launcher_detect(&launcher);
    int status = links_options_parse(&options, argc, argv);
    /* On bad usage, every rank exits by itself before MPI_Init. Killing the job instead would make
     * srun's status that of the kill. */
    if (status > 0)
        status = exec_test(&options, &launcher, argv);
    else if (launcher.rank != 0)
        status = 0;
    else if (status == 0)
        status = outputs_print(options.parser.help ? links_options_help : PACKAGE_STRING "\n");
    else
        status = outputs_refuse(options.parser.error);
    free(options.parser.outputs);
    return status;
}
