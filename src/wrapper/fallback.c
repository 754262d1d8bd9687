/* The report of a node whose sampler has been lost. */
#include "wrapper/fallback.h"

#include "base/figure.h"
#include "base/log.h"
#include "base/utc.h"
#include "record/identity.h"
#include "record/load.h"
#include "record/merge.h"
#include "record/origin.h"
#include "sampler/meeting.h"
#include "sampler/store.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

/* The first wrapper to bind this socket reports. It stays bound until that wrapper exits. */
bool fallback_claim(const struct channel_ticket *ticket, const char *part)
{
    char name[CHANNEL_NAME_SIZE];
    snprintf(name, sizeof name, "%.58s.lost", ticket->name);
    if (channel_listen(name) < 0 && errno == EADDRINUSE)
        return false;
    if (part && fork() == 0) { /* the file system may hang, and the program must get its signals */
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        meeting_withdraw(part);
        _exit(0);
    }
    return true;
}

static struct record *make_empty_record(const struct job *job, const char *host, double seconds)
{
    const struct launcher *launcher = &job->launcher;
    int ranks = launcher->local_size > 0 ? launcher->local_size : 1;
    struct record *record =
        record_create(launcher->job_id, launcher->size ? launcher->size : ranks);
    struct record_node *node = record ? record_add_node(record, host, "") : NULL;
    for (char **word = job->command; node && *word; word++)
        if (record_add_word(record, *word) < 0)
            node = NULL;
    for (const char *const *tag = job->tags; node && tag && *tag; tag++)
        if (record_add_tag(record, *tag) < 0)
            node = NULL;
    if (!node || origin_record(record, utc_now() - seconds) < 0) {
        record_destroy(record);
        return NULL;
    }
    record->detailed = false;
    node->first_rank = launcher->rank;
    node->ranks = ranks;
    node->complete = false;
    node->seconds = figure_round(seconds);
    return record;
}

void fallback_report(const struct job *job, char *part, double seconds)
{
    const char *host = job->launcher.host;
    struct load_error error;
    struct record *record = part ? load_job(&part, 1, true, &error) : NULL;
    bool has_part = record != NULL;
    for (size_t i = 0; has_part && i < record->node_count; i++)
        record->nodes[i].live.expires_unix_seconds = NAN; /* the program has ended since */
    if (!has_part)
        record = make_empty_record(job, host, seconds);
    if (!record ||
        record_add_note(record, host, "sampler-lost",
                        "the sampling process was killed or ran out of memory, %s",
                        has_part ? "so this is its last checkpoint" : "and left no checkpoint") <
            0 ||
        record_settle(record) < 0 || job->sink.write(job->sink.context, record, NULL) < 0)
        log_error("the sampler of %s was lost, and there is no report: %s", host, strerror(errno));
    if (has_part)
        store_mention_part(part, true);
    record_destroy(record);
}
