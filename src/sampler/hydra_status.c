/* Keeping the status of a job that Hydra ends. */
#include "sampler/hydra_status.h"

#include "base/array.h"
#include "base/log.h"
#include "launch/refusal.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    ANSWER_TIMEOUT_MS = 1000
};

void hydra_status_keep(struct hydra_status *hydra, int pmi_fd, bool has_exited)
{
    int *slot = NULL;
    if (pmi_fd >= 0 && has_exited)
        slot = ARRAY_APPEND(hydra->exited, hydra->exited_count);
    else if (pmi_fd >= 0 && hydra->borrowed < 0)
        slot = &hydra->borrowed;
    if (slot)
        *slot = dup(pmi_fd);
}

void hydra_status_show_failure(struct hydra_status *hydra)
{
    while (hydra->exited_count > 0)
        close(hydra->exited[--hydra->exited_count]);
}

void hydra_status_drop(struct hydra_status *hydra)
{
    hydra_status_show_failure(hydra);
    if (hydra->borrowed >= 0)
        close(hydra->borrowed);
    free(hydra->exited);
    *hydra = (struct hydra_status){.borrowed = -1};
}

void hydra_status_send(const struct hydra_status *hydra, int status)
{
    int fd = hydra->exited_count > 0 ? hydra->exited[0] : hydra->borrowed;
    if (fd < 0)
        return;
    if (WIFSIGNALED(status))
        log_error("a rank was ended by signal %d (%s)", WTERMSIG(status),
                  strsignal(WTERMSIG(status)));
    log_drain();
    refusal_abort_pmi(fd, WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
}

/* Hydra fails if it cannot send its answer, so that is awaited. */
void hydra_status_finalize(const struct hydra_status *hydra)
{
    for (size_t i = 0; i < hydra->exited_count; i++) {
        char line[256] = "cmd=finalize\n";
        int fd = hydra->exited[i];
        if (send(fd, line, strlen(line), MSG_NOSIGNAL) < 0)
            continue;
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, ANSWER_TIMEOUT_MS) <= 0)
            return;
        recv(fd, line, sizeof line, MSG_DONTWAIT);
    }
}
