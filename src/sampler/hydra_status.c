/* Keeping the status of a job that Hydra ends. */
#include "sampler/hydra_status.h"

#include "base/clock.h"
#include "base/log.h"
#include "launch/refusal.h"

#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static const int64_t HOLD_NS = 2 * SECOND_NS;

void hydra_status_init(struct hydra_status *hydra)
{
    *hydra = (struct hydra_status){.failed_fd = -1, .borrowed_fd = -1, .until_ns = NEVER_NS};
}

void hydra_status_open(struct hydra_status *hydra, int status, int pmi_fd)
{
    /* If ORing in SIGKILL changes nothing, Hydra's status is right and its message is better. */
    if (WIFSIGNALED(status) && (WTERMSIG(status) | SIGKILL) == WTERMSIG(status))
        return;
    *hydra = (struct hydra_status){true, status, dup(pmi_fd), -1, clock_now_ns() + HOLD_NS};
}

void hydra_status_borrow(struct hydra_status *hydra, int pmi_fd)
{
    if (hydra->is_wanted && hydra->borrowed_fd < 0)
        hydra->borrowed_fd = dup(pmi_fd);
}

void hydra_status_close_failed(struct hydra_status *hydra)
{
    if (hydra->failed_fd >= 0)
        close(hydra->failed_fd);
    hydra->failed_fd = -1;
}

static void give_up(struct hydra_status *hydra)
{
    hydra_status_close_failed(hydra);
    if (hydra->borrowed_fd >= 0)
        close(hydra->borrowed_fd);
    hydra_status_init(hydra);
}

int64_t hydra_status_review(struct hydra_status *hydra)
{
    if (clock_now_ns() >= hydra->until_ns)
        give_up(hydra);
    return hydra->until_ns;
}

void hydra_status_send(struct hydra_status *hydra, bool cut_short)
{
    int status = hydra->status, fd = hydra->failed_fd >= 0 ? hydra->failed_fd : hydra->borrowed_fd;
    if (fd >= 0 && (status != 0 || !cut_short)) {
        if (WIFSIGNALED(status))
            log_error("a rank was ended by signal %d (%s)", WTERMSIG(status),
                      strsignal(WTERMSIG(status)));
        log_drain();
        refusal_abort_pmi(fd, WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    }
    give_up(hydra);
}
