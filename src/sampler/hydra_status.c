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

void verdict_init(struct verdict *verdict)
{
    *verdict = (struct verdict){.own = -1, .lent = -1, .until_ns = NEVER_NS};
}

void verdict_open(struct verdict *verdict, int status, int pmi_fd)
{
    /* Hydra's own message is better, where SIGKILL's bits do not change the signal. */
    if (WIFSIGNALED(status) && (WTERMSIG(status) | SIGKILL) == WTERMSIG(status))
        return;
    *verdict = (struct verdict){true, status, dup(pmi_fd), -1, clock_now_ns() + HOLD_NS};
}

void verdict_borrow(struct verdict *verdict, int pmi_fd)
{
    if (verdict->is_wanted && verdict->lent < 0)
        verdict->lent = dup(pmi_fd);
}

void verdict_let_go(struct verdict *verdict)
{
    if (verdict->own >= 0)
        close(verdict->own);
    verdict->own = -1;
}

static void give_up(struct verdict *verdict)
{
    verdict_let_go(verdict);
    if (verdict->lent >= 0)
        close(verdict->lent);
    verdict_init(verdict);
}

int64_t verdict_review(struct verdict *verdict)
{
    if (clock_now_ns() >= verdict->until_ns)
        give_up(verdict);
    return verdict->until_ns;
}

void verdict_pass(struct verdict *verdict, bool cut_short)
{
    int status = verdict->status, fd = verdict->own >= 0 ? verdict->own : verdict->lent;
    if (fd >= 0 && (status != 0 || !cut_short)) {
        if (WIFSIGNALED(status))
            log_error("a rank was ended by signal %d (%s)", WTERMSIG(status),
                      strsignal(WTERMSIG(status)));
        log_drain();
        refusal_abort_pmi(fd, WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status));
    }
    give_up(verdict);
}
