/* Writing files in a forked copy of the sampler. */
#include "sampler/writer.h"

#include "base/clock.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static void perform(writer_task *task, const void *context, struct job_problem *problem)
{
    if (task(context, problem))
        problem->text[0] = '\0';
}

/* The copy holds the sampler's sockets, so it must not outlive it. */
static _Noreturn void perform_in_copy(writer_task *task, const void *context, pid_t sampler, int fd)
{
    struct job_problem problem;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != sampler)
        _exit(1);
    perform(task, context, &problem);
    _exit(write(fd, problem.text, strlen(problem.text) + 1) < 0);
}

void writer_start(struct writer *writer, writer_task *task, const void *context)
{
    int fds[2];
    pid_t sampler = getpid();
    writer->fd = -1;
    if (pipe2(fds, O_CLOEXEC) == 0) {
        writer->pid = fork();
        if (writer->pid == 0)
            perform_in_copy(task, context, sampler, fds[1]);
        close(fds[1]);
        if (writer->pid > 0)
            writer->fd = fds[0];
        else
            close(fds[0]);
    }
    if (writer->fd < 0)
        perform(task, context, &writer->problem);
}

static bool await_answer(int fd, struct node *node, int64_t deadline_ns)
{
    for (;;) {
        int64_t due_ns = clock_sooner(node_due_ns(node), deadline_ns);
        struct timespec timeout = clock_span(due_ns - clock_now_ns());
        if (ppoll(&(struct pollfd){fd, POLLIN, 0}, 1, &timeout, NULL) > 0)
            return true;
        if (clock_now_ns() >= deadline_ns)
            return false;
        node_work(node);
    }
}

const char *writer_finish(struct writer *writer, struct node *node, int64_t deadline_ns)
{
    char *text = writer->problem.text;
    if (writer->fd >= 0) {
        bool answered = await_answer(writer->fd, node, deadline_ns);
        if (!answered)
            kill(writer->pid, SIGKILL);
        if (!answered || read(writer->fd, text, sizeof writer->problem.text) <= 0)
            snprintf(text, sizeof writer->problem.text, "cannot write the files: %s",
                     answered ? "the writing process was killed" : "the file system has stalled");
        close(writer->fd);
        writer->fd = -1;
        /* A killed process can stay stuck in a hung file system, so it is not waited for. */
        waitpid(writer->pid, NULL, answered ? 0 : WNOHANG);
    }
    return *text ? text : NULL;
}
