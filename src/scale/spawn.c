/* Running a launcher. */
#include "scale/spawn.h"

#include "base/clock.h"
#include "base/escape.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    CANNOT_START = 127,
    QUOTED_LINES = 30,
    LAST_READS = 512, /* more than a pipe holds; what the launcher left behind may write forever */
};

static const int64_t GRACE_NS = 10 * SECOND_NS;

static int signal_fd = -1, stop_signal;
static sigset_t inherited_mask;

int spawn_catch_signals(void)
{
    static const int stops[] = {SIGHUP, SIGINT, SIGPIPE, SIGQUIT, SIGTERM};
    sigset_t caught;
    sigemptyset(&caught);
    sigaddset(&caught, SIGCHLD);
    signal(SIGCHLD, SIG_DFL);
    for (size_t i = 0; i < sizeof stops / sizeof *stops; i++) {
        struct sigaction action;
        if (sigaction(stops[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&caught, stops[i]);
    }
    sigprocmask(SIG_BLOCK, &caught, &inherited_mask);
    signal_fd = signalfd(-1, &caught, SFD_CLOEXEC | SFD_NONBLOCK);
    return signal_fd < 0 ? -1 : 0;
}

/* Returns whether a signal to stop has come since the last call. */
static bool take_signals(void)
{
    bool stop = false;
    for (struct signalfd_siginfo info; read(signal_fd, &info, sizeof info) == sizeof info;) {
        if (info.ssi_signo != SIGCHLD) {
            stop_signal = (int)info.ssi_signo;
            stop = true;
        }
    }
    return stop;
}

bool spawn_interrupted(void)
{
    take_signals();
    return stop_signal != 0;
}

void spawn_release_signal(void)
{
    if (!stop_signal)
        return;
    signal(stop_signal, SIG_DFL);
    raise(stop_signal);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
}

/* A terminal's Ctrl-C must not reach the launcher too: at a second signal, Open MPI's exits and
 * leaves its ranks running. */
static void exec_child(char **words, int output_fd)
{
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
    dup2(output_fd, STDOUT_FILENO);
    dup2(output_fd, STDERR_FILENO);
    close(STDIN_FILENO);
    if (open("/dev/null", O_RDONLY) == STDIN_FILENO)
        execv(words[0], words);
    dprintf(STDERR_FILENO, "cannot run %s: %s\n", words[0], strerror(errno));
    _exit(CANNOT_START);
}

void spawn_start(struct spawn *spawn, const struct command *command)
{
    int ends[2] = {-1, -1};
    spawn->start_ns = clock_now_ns();
    errno = ENOMEM;
    spawn->pid = command->broken || pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    if (spawn->pid == 0)
        exec_child(command->words, ends[1]);
    if (spawn->pid > 0) {
        setpgid(spawn->pid, spawn->pid);
    } else {
        snprintf(spawn->tail, sizeof spawn->tail, "cannot start a process: %s\n", strerror(errno));
        spawn->exited = true;
        spawn->status = CANNOT_START;
    }
    spawn->output_fd = ends[0];
    if (ends[0] >= 0) {
        close(ends[1]);
        fcntl(ends[0], F_SETFL, O_NONBLOCK);
    }
}

static void close_output(struct spawn *spawn)
{
    if (spawn->output_fd >= 0)
        close(spawn->output_fd);
    spawn->output_fd = -1;
}

/* Reads what output is ready, and returns whether there was any. */
static bool take_output(struct spawn *spawn)
{
    char chunk[1 << 16];
    ssize_t length = spawn->output_fd < 0 ? -1 : read(spawn->output_fd, chunk, sizeof chunk);
    if (length == 0)
        close_output(spawn);
    if (length <= 0)
        return false;
    if (spawn->echo) {
        fwrite(chunk, 1, (size_t)length, stdout);
        fflush(stdout);
    }
    size_t room = sizeof spawn->tail - 1, old = strlen(spawn->tail);
    size_t added = (size_t)length < room ? (size_t)length : room;
    size_t kept = old + added > room ? room - added : old;
    memmove(spawn->tail, spawn->tail + old - kept, kept);
    for (const char *c = chunk + length - added; c < chunk + length; c++)
        spawn->tail[kept++] = *c ? *c : '?';
    spawn->tail[kept] = '\0';
    return true;
}

static bool has_exited(struct spawn *spawn)
{
    int status;
    if (!spawn->exited && waitpid(spawn->pid, &status, WNOHANG) == spawn->pid) {
        spawn->end_ns = clock_now_ns();
        spawn->exited = true;
        spawn->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
        for (int reads = 0; reads < LAST_READS && take_output(spawn);)
            reads++;
    }
    return spawn->exited;
}

enum spawn_end spawn_wait(struct spawn *spawn, int64_t limit_ns, const char *text)
{
    int64_t start_ns = clock_now_ns();
    for (;;) {
        if (take_signals())
            return SPAWN_INTERRUPTED;
        if (has_exited(spawn))
            return SPAWN_EXITED;
        take_output(spawn);
        if (text && strstr(spawn->tail, text))
            return SPAWN_PRINTED;
        int64_t left_ns = limit_ns - (clock_now_ns() - start_ns);
        if (left_ns <= 0)
            return SPAWN_TIMED_OUT;
        struct pollfd events[] = {{signal_fd, POLLIN, 0}, {spawn->output_fd, POLLIN, 0}};
        struct timespec span = clock_span(left_ns);
        ppoll(events, 2, &span, NULL);
    }
}

void spawn_finish(struct spawn *spawn)
{
    if (!has_exited(spawn)) {
        kill(-spawn->pid, SIGTERM);
        kill(-spawn->pid, SIGCONT); /* it may have stopped to ask the terminal for a password */
        spawn_wait(spawn, GRACE_NS, NULL);
        kill(-spawn->pid, SIGKILL);
        spawn_wait(spawn, GRACE_NS, NULL);
    }
    close_output(spawn);
}

enum spawn_end spawn_run(struct spawn *spawn, const struct command *command, int64_t limit_ns)
{
    spawn_start(spawn, command);
    enum spawn_end end = spawn_wait(spawn, limit_ns, NULL);
    spawn_finish(spawn);
    return end;
}

void spawn_quote(const struct spawn *spawn)
{
    char text[sizeof spawn->tail], *rest, *lines[QUOTED_LINES];
    size_t count = 0;
    memcpy(text, spawn->tail, sizeof text);
    for (char *line = strtok_r(text, "\r\n", &rest); line; line = strtok_r(NULL, "\r\n", &rest))
        lines[count++ % QUOTED_LINES] = line;
    for (size_t i = count > QUOTED_LINES ? count - QUOTED_LINES : 0; i < count; i++) {
        fputs("  | ", stderr);
        escape_controls(stderr, lines[i % QUOTED_LINES]);
        putc('\n', stderr);
    }
}
