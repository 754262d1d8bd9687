/* The text report's lines on traffic. */
#include "report/text_sections.h"

enum {
    MOST_PAIRS = 3
};

struct amount text_pair_name(const struct record_pair *pair)
{
    struct amount name;
    if (pair->dst == RECORD_OUTSIDE)
        snprintf(name.text, sizeof name.text, "%d->outside", pair->src);
    else if (pair->src == RECORD_OUTSIDE)
        snprintf(name.text, sizeof name.text, "outside->%d", pair->dst);
    else
        snprintf(name.text, sizeof name.text, "%d->%d", pair->src, pair->dst);
    return name;
}

static void write_heaviest(const struct text_report *report)
{
    struct record_pair pairs[RECORD_HEAVIEST_PAIRS];
    size_t count = totals_heaviest(report->record, pairs);
    for (size_t i = 0; i < count && i < MOST_PAIRS; i++) {
        fprintf(report->out, "%s%s %s",
                i ? ", " : TEXT_INDENT "heaviest pairs: ", text_pair_name(&pairs[i]).text,
                amount_of((double)pairs[i].sent.bytes, "B").text);
        if (pairs[i].kind != PAIR_P2P)
            fprintf(report->out, " (%s)", record_kind_names[pairs[i].kind]);
    }
    fputs(count ? "\n" : "", report->out);
}

/* A job may have collectives or MPI-IO and no message between a pair, so each has its own total. */
void text_traffic(const struct text_report *report)
{
    const struct totals *totals = &report->diagnosis->totals;
    FILE *out = report->out;
    if (totals->observed_ranks == 0) {
        fputs("Traffic:  not observed\n", out);
        return;
    }
    const char *label = "Traffic:  ";
    if (totals->observed_ranks < report->record->job_ranks) {
        fprintf(out, "%sonly of the %s that could be observed, out of %s\n", label,
                amount_counted((uint64_t)totals->observed_ranks, "rank").text,
                amount_count((uint64_t)report->record->job_ranks).text);
        label = TEXT_INDENT;
    }
    bool any = totals->sent.messages > 0;
    if (any) {
        double bytes = (double)totals->sent.bytes;
        fprintf(out, "%s%s in %s between pairs of ranks", label, amount_of(bytes, "B").text,
                amount_counted(totals->sent.messages, "message").text);
        double seconds = totals_running_seconds(totals);
        if (seconds > 0)
            fprintf(out, ", %s", amount_of(bytes / seconds, "B/s").text);
        putc('\n', out);
        write_heaviest(report);
    }
    for (int i = 0; i < CALL_GROUPS; i++) {
        struct record_traffic group = report->diagnosis->job_usage.groups[i];
        if (group.messages > 0)
            fprintf(out, "%s%s: %s in %s\n", any ? TEXT_INDENT : label, call_group_names[i].title,
                    amount_of((double)group.bytes, "B").text,
                    amount_counted(group.messages, "call").text);
        any |= group.messages > 0;
    }
    if (!any)
        fprintf(out, "%snone\n", label);
}
