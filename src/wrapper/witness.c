/* Telling whether a signal reached the wrapper alone. */
#include "wrapper/witness.h"

#include "base/clock.h"

#include <errno.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* How far apart the deliveries of one signal may be, when a launcher sends them one by one. */
static const int64_t SPREAD_NS = 100 * MILLISECOND_NS;

struct question {
    int64_t number, asked_ns;
};

/* "pkill mpi_wattmeter" must not reach the witness, or the program would never get the signal. */
static void take_new_name(char **command)
{
    static const char name[] = "witness";
    while (command[1])
        command++;
    size_t length = (size_t)(strchr(*command, '\0') - program_invocation_name);
    memset(program_invocation_name, 0, length);
    memcpy(program_invocation_name, name, length < sizeof name ? length : sizeof name);
    prctl(PR_SET_NAME, name);
}

static _Noreturn void answer_questions(int fd)
{
    int64_t seen_ns[NSIG] = {0};
    struct question question;
    while (recv(fd, &question, sizeof question, 0) == sizeof question) {
        int number = (int)question.number;
        sigset_t only;
        sigemptyset(&only);
        sigaddset(&only, number);
        struct timespec timeout = clock_span(SPREAD_NS);
        /* Two signals in quick succession may have merged into one here. */
        if (TEMP_FAILURE_RETRY(sigtimedwait(&only, NULL, &timeout)) == number)
            seen_ns[number] = clock_now_ns();
        int answer[2] = {number, question.asked_ns - seen_ns[number] <= SPREAD_NS};
        send(fd, answer, sizeof answer, MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(struct witness *witness, char **command)
{
    int fds[2];
    witness->fd = -1;
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, fds) < 0)
        return;
    witness->pid = fork();
    if (witness->pid == 0) {
        close(fds[0]); /* so that the witness reads EOF, and exits, however the wrapper ends */
        take_new_name(command);
        answer_questions(fds[1]);
    }
    close(fds[1]);
    if (witness->pid > 0)
        witness->fd = fds[0];
    else
        close(fds[0]);
}

void witness_stop(struct witness *witness)
{
    if (witness->fd < 0)
        return;
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    close(witness->fd);
    witness->fd = -1;
}

bool witness_ask(const struct witness *witness, int number)
{
    struct question question = {number, clock_now_ns()};
    return send(witness->fd, &question, sizeof question, MSG_NOSIGNAL | MSG_DONTWAIT) > 0;
}

int witness_take_answer(const struct witness *witness, bool *seen)
{
    int answer[2];
    if (recv(witness->fd, answer, sizeof answer, 0) != sizeof answer)
        return -1;
    *seen = answer[1];
    return answer[0];
}
