/* The program's process: its start, its signals and its end. */
#include "launch/child.h"

#include "launch/log.h"
#include "launch/witness.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

/* Job control keeps its default action, so that wrapper and child stop and continue together. */
static sigset_t handled_signals(void)
{
    sigset_t signals;
    sigfillset(&signals);
    sigdelset(&signals, SIGTSTP);
    sigdelset(&signals, SIGTTIN);
    sigdelset(&signals, SIGTTOU);
    sigdelset(&signals, SIGCONT);
    return signals;
}

static _Noreturn void run_program(const struct child *child, char **command, pid_t wrapper,
                                  sighandler_t on_child, int error_fd)
{
    /* SIGKILL cannot be passed on. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != wrapper)
        raise(SIGKILL);
    signal(SIGCHLD, on_child);
    sigprocmask(SIG_SETMASK, &child->inherited_mask, NULL);
    execvp(command[0], command);
    int error = errno;
    _exit(write(error_fd, &error, sizeof error) < 0 ? 126 : 127);
}

/* Returns 0 once the program runs, or the errno of the failure. */
static int spawn(struct child *child, char **command)
{
    int error_pipe[2], error = 0;
    if (pipe2(error_pipe, O_CLOEXEC) < 0)
        return errno;
    sighandler_t on_child = signal(SIGCHLD, SIG_DFL); /* if ignored, there is no status to get */
    pid_t wrapper = getpid();
    child->pid = fork();
    if (child->pid == 0)
        run_program(child, command, wrapper, on_child, error_pipe[1]);
    if (child->pid < 0)
        error = errno;
    close(error_pipe[1]);
    if (child->pid > 0 && read(error_pipe[0], &error, sizeof error) > 0)
        waitpid(child->pid, NULL, 0);
    close(error_pipe[0]);
    return error;
}

int child_start(struct child *child, char **command)
{
    *child = (struct child){0};
    sigset_t signals = handled_signals();
    sigprocmask(SIG_BLOCK, &signals, &child->inherited_mask);
    child->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    int error = child->signal_fd < 0 ? errno : spawn(child, command);
    if (error) {
        sigprocmask(SIG_SETMASK, &child->inherited_mask, NULL);
        errno = error;
        return -1;
    }
    child->witness = witness_create(command);
    return 0;
}

static void dismiss_witness(struct child *child)
{
    witness_destroy(child->witness);
    child->witness = NULL;
}

static void reap(struct child *child, int options)
{
    struct rusage usage;
    if (child->exited || wait4(child->pid, &child->status, options, &usage) != child->pid)
        return;
    child->exited = true;
    child->cpu_seconds = (double)(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
                         (double)(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) * 1e-6;
    dismiss_witness(child);
}

static void pass_on(const struct child *child, int number)
{
    log_verbose(1, "passing on signal %d", number);
    kill(child->pid, number);
}

int child_take_signal(struct child *child)
{
    struct signalfd_siginfo info;
    if (read(child->signal_fd, &info, sizeof info) != sizeof info)
        return 0;
    int number = (int)info.ssi_signo;
    if (number == SIGCHLD) {
        reap(child, WNOHANG);
    } else if (!child->exited && (pid_t)info.ssi_pid != getpid()) { /* not our own SIGPIPE */
        /* A child that has left the process group is not reached by signals to that group. */
        if (getpgid(child->pid) != getpgrp() || witness_ask(child->witness, number) < 0)
            pass_on(child, number);
    }
    return number;
}

int child_relay_fd(const struct child *child)
{
    return witness_fd(child->witness);
}

void child_relay(struct child *child)
{
    int number = witness_take_missed(child->witness);
    if (number > 0)
        pass_on(child, number);
    else
        dismiss_witness(child);
}

void child_kill(struct child *child)
{
    if (!child->exited)
        kill(child->pid, SIGKILL);
    reap(child, 0);
    sigprocmask(SIG_SETMASK, &child->inherited_mask, NULL);
}

int child_hand_on_status(const struct child *child)
{
    if (!WIFSIGNALED(child->status))
        return WEXITSTATUS(child->status);
    int number = WTERMSIG(child->status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    prctl(PR_SET_DUMPABLE, 0); /* a core of ours would overwrite the program's */
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}
