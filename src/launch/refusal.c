/* Ending a job that cannot start. */
#include "launch/refusal.h"

#include "base/clock.h"
#include "base/log.h"

#include <dlfcn.h>
#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* Launchers drop output that is still in the pipe when they end a job. */
static const int64_t DRAIN_NS = 100 * MILLISECOND_NS;
enum {
    PMI_TIMEOUT_MS = 1000
};

/* No reply is awaited: the launcher would kill this rank meanwhile, and lose its status. */
void refusal_abort_pmi(int fd, int status)
{
    char line[64];
    snprintf(line, sizeof line, "cmd=abort exitcode=%d\n", status);
    send(fd, line, strlen(line), MSG_NOSIGNAL);
}

static void pmi_abort(int fd, int status)
{
    char line[256] = "cmd=init pmi_version=1 pmi_subversion=1\n";
    if (send(fd, line, strlen(line), MSG_NOSIGNAL) > 0 &&
        poll(&(struct pollfd){fd, POLLIN, 0}, 1, PMI_TIMEOUT_MS) > 0)
        recv(fd, line, sizeof line, 0);
    refusal_abort_pmi(fd, status);
}

static void pmix_abort(int status)
{
    void *pmix = dlopen("libpmix.so.2", RTLD_NOW | RTLD_GLOBAL);
    if (!pmix)
        return;
    int (*init)(void *, void *, size_t) = dlsym(pmix, "PMIx_Init");
    int (*abort_job)(int, const char *, void *, size_t) = dlsym(pmix, "PMIx_Abort");
    if (init && abort_job && init(NULL, NULL, 0) == 0)
        abort_job(status, "mpi_wattmeter refused to start", NULL, 0);
}

static struct {
    char **command, **environment;
    struct sigaction on_child;
} waiver;

/* setenv replaces pointers in the array, but leaves the strings. */
void refusal_waive(char **command)
{
    size_t count = 0;
    while (environ[count])
        count++;
    waiver.command = command;
    waiver.environment = calloc(count + 1, sizeof *environ);
    if (waiver.environment)
        memcpy(waiver.environment, environ, count * sizeof *environ);
    sigaction(SIGCHLD, NULL, &waiver.on_child);
}

void refusal_run_bare(const char *cause)
{
    log_verbose(1, "not measured: %s", cause);
    sigaction(SIGCHLD, &waiver.on_child, NULL);
    execvpe(*waiver.command, waiver.command, waiver.environment ? waiver.environment : environ);
    int error = errno;
    log_silence(false);
    log_error("cannot run '%s': %s", *waiver.command, strerror(error));
    _exit(error == ENOENT ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN);
}

int refusal_announce(const struct launcher *launcher, int status, const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        text = NULL;
    va_end(arguments);
    if (waiver.command)
        refusal_run_bare(text ? text : format);
    if (launcher->rank != 0)
        clock_sleep(launcher->local_rank == 0 ? 2 * SECOND_NS : 3 * SECOND_NS);
    if (text)
        log_error("%s", text);
    free(text);
    return refusal_end_job(launcher, status);
}

/* A command that is typed into a rank's shell, as under "srun --pty bash", has the rank's
 * variables. A launcher gives a rank pipes, or makes it the leader of its terminal's session. */
static bool is_typed_at_shell(void)
{
    return (tcgetpgrp(STDIN_FILENO) >= 0 || tcgetpgrp(STDERR_FILENO) >= 0) &&
           getpgrp() != getsid(0);
}

int refusal_end_job(const struct launcher *launcher, int status)
{
    /* Open MPI ends the job by itself when a rank fails. Hydra and srun must be told. */
    if (launcher->size != 1 && (launcher->pmi_fd >= 0 || launcher->needs_pmix_abort) &&
        !is_typed_at_shell()) {
        clock_sleep(DRAIN_NS);
        if (launcher->pmi_fd >= 0)
            pmi_abort(launcher->pmi_fd, status);
        else
            pmix_abort(status);
    }
    return status;
}
