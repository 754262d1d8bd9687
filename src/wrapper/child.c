/* The program's process: its start, its signals and its end. */
#include "wrapper/child.h"

#include "base/log.h"
#include "base/proc.h"
#include "wrapper/orphans.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void run_program(const struct child *child, char **command, pid_t wrapper,
                                  sighandler_t on_child, int error_fd)
{
    /* The wrapper cannot pass SIGKILL on, so the kernel must kill the program when it dies. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != wrapper)
        _exit(128 + SIGKILL);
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
    /* vfork, because fork's copy of the address space is a tenth of the wrapper's cost. There is no
     * signal handler, and run_program changes nothing in the shared memory but errno. */
    /* NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    pid_t pid = vfork();
    if (pid == 0)
        run_program(child, command, wrapper, on_child, error_pipe[1]);
    /* NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork) */
    child->pid = pid;
    if (child->pid < 0)
        error = errno;
    close(error_pipe[1]);
    if (child->pid > 0 && read(error_pipe[0], &error, sizeof error) > 0)
        waitpid(child->pid, NULL, 0);
    close(error_pipe[0]);
    return error;
}

/* A program such as timeout(1) starts a process group. Without the wrapper it would lead the
 * rank's group already, and the launcher's SIGKILL would reach its children. So have the kernel
 * kill that group, if it exists, when either end of this pipe closes at the wrapper's death. */
static void arm_kill_pipe(struct child *child)
{
    if (pipe2(child->kill_pipe, O_CLOEXEC) < 0)
        return;
    for (int i = 0; i < 2; i++)
        if (fcntl(child->kill_pipe[i], F_SETOWN, -child->pid) == 0 &&
            fcntl(child->kill_pipe[i], F_SETSIG, SIGKILL) == 0)
            fcntl(child->kill_pipe[i], F_SETFL, O_ASYNC);
}

static void disarm_kill_pipe(const struct child *child)
{
    for (int i = 0; i < 2; i++)
        fcntl(child->kill_pipe[i], F_SETFL, 0);
}

int child_start(struct child *child, char **command, bool signals_descendants)
{
    *child = (struct child){.signals_descendants = signals_descendants, .kill_pipe = {-1, -1}};
    child->adopts_orphans = orphans_adopt(command);
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_BLOCK, &signals, &child->inherited_mask);
    child->signal_fd = signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK);
    int error = child->signal_fd < 0 ? errno : spawn(child, command);
    if (error) {
        sigprocmask(SIG_SETMASK, &child->inherited_mask, NULL);
        errno = error;
        return -1;
    }
    witness_start(&child->witness, command);
    arm_kill_pipe(child);
    return 0;
}

static void reap(struct child *child, int options)
{
    int status;
    if (child->exited || proc_wait(child->pid, &status, options, &child->totals) != child->pid)
        return;
    child->stopped = WIFSTOPPED(status) && WSTOPSIG(status) != SIGSTOP;
    if (WIFSTOPPED(status) || WIFCONTINUED(status))
        return;
    if (WIFEXITED(status)) /* after a normal exit, its background processes may live on */
        disarm_kill_pipe(child);
    child->exited = true;
    child->status = status;
}

static void reap_all(struct child *child)
{
    bool had_exited = child->exited;
    reap(child, WNOHANG | WUNTRACED | WCONTINUED);
    if (child->adopts_orphans && !had_exited)
        orphans_reap(child->exited ? 0 : child->pid, child->witness.pid, &child->totals);
}

static bool is_stop(int number)
{
    return number == SIGTSTP || number == SIGTTIN || number == SIGTTOU;
}

static void raise_default(int number)
{
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    raise(number);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    sigprocmask(SIG_BLOCK, &only, NULL);
}

/* The program may catch a request to stop, so the wrapper stops only once the program has. */
static void stop_with_child(const struct child *child)
{
    sigset_t pending;
    if (child->stop_signal && child->stopped && sigpending(&pending) == 0 &&
        !sigismember(&pending, SIGCONT))
        raise_default(child->stop_signal);
}

/* SEEN is whether the witness got the signal too. If so the child has had it, unless it went to the
 * rank's process group and the child has left that for one of its own. */
static void pass_on(const struct child *child, int number, bool seen)
{
    /* A stop or a SIGCONT is dropped if the opposite has come since. */
    if (child->stop_signal ? number == SIGCONT : is_stop(number))
        return;
    if (!seen)
        kill(child->pid, number);
    else if (!child->signals_descendants && getpgid(child->pid) == child->pid)
        killpg(child->pid, number);
    else
        return;
    log_verbose(1, "passed on signal %d", number);
}

int child_take_signal(struct child *child)
{
    struct signalfd_siginfo info;
    if (read(child->signal_fd, &info, sizeof info) != sizeof info)
        return 0;
    int number = (int)info.ssi_signo;
    if (is_stop(number) || number == SIGCONT)
        child->stop_signal = number == SIGCONT ? 0 : number;
    if (number == SIGCHLD)
        reap_all(child);
    else if (!child->exited && (pid_t)info.ssi_pid != getpid() && /* not our own SIGPIPE */
             !witness_ask(&child->witness, number))
        pass_on(child, number, false);
    stop_with_child(child);
    return number;
}

void child_hear_witness(struct child *child)
{
    bool seen;
    int number = witness_take_answer(&child->witness, &seen);
    if (number > 0)
        pass_on(child, number, seen);
    else
        witness_stop(&child->witness);
}

int child_hand_on_status(const struct child *child)
{
    if (!WIFSIGNALED(child->status))
        return WEXITSTATUS(child->status);
    int number = WTERMSIG(child->status);
    prctl(PR_SET_DUMPABLE, 0); /* a core of ours would overwrite the program's */
    raise_default(number);
    return 128 + number;
}
