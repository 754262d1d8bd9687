/* Which run a report is of and how it ended, in words. */
#include "report/job_sentences.h"

#include "base/amount.h"
#include "base/utc.h"
#include "record/ranklist.h"

#include <signal.h>

enum {
    MOST_COMMANDS = 8,
    LONGEST_COMMAND = 160, /* in bytes; a longer one is cut between words */
    LONGEST_RANK_LIST = 40,
    SIGNAL_STATUS = 128, /* what a shell adds to the number of a fatal signal */
};

/* A sentence that is a list of the facts that are known. */
struct facts {
    FILE *stream;
    char *text;
    size_t length;
};

/* Adds VALUE, unless it is NULL, after SEPARATOR and LABEL. */
static void add(struct facts *facts, const char *separator, const char *label, const char *value)
{
    if (!value)
        return;
    if (!facts->stream) {
        facts->stream = open_memstream(&facts->text, &facts->length);
        separator = "";
    }
    if (facts->stream)
        fprintf(facts->stream, "%s%s%s", separator, label, value);
}

/* Writes nothing if no fact was known, and leaves FACTS empty. */
static void finish(struct facts *facts, struct sentence_writer writer, const char *lead)
{
    if (facts->stream && fclose(facts->stream) == 0)
        sentence_write(writer, false, "%s%s", lead, facts->text);
    free(facts->text);
    *facts = (struct facts){0};
}

void job_sentence_failure(struct sentence_writer writer, const char *lead,
                          const struct totals *totals)
{
    if (totals->status <= 0)
        return;
    char who[32] = "the program", cause[64] = "";
    int number = totals->status - SIGNAL_STATUS;
    if (totals->failed_rank >= 0)
        snprintf(who, sizeof who, "rank %d", totals->failed_rank);
    if (number > 0 && number <= SIGSYS)
        snprintf(cause, sizeof cause, " (%s)", strsignal(number));
    sentence_write(writer, true, "%s%s ended with status %d%s; these are not a good run's figures",
                   lead, who, totals->status, cause);
}

static void add_command(struct facts *facts, const struct record_command *command)
{
    uint64_t ranks = ranklist_count(command->rank_list);
    if (strlen(command->rank_list) > LONGEST_RANK_LIST)
        add(facts, "", "", amount_counted(ranks, "rank").text);
    else
        add(facts, "", ranks == 1 ? "rank " : "ranks ", command->rank_list);
    size_t length = 0, shown = 0;
    for (; shown < command->word_count && length < LONGEST_COMMAND; shown++) {
        add(facts, shown ? " " : ": ", "", command->words[shown]);
        length += 1 + strlen(command->words[shown]);
    }
    add(facts, " ", "", shown < command->word_count ? "..." : NULL);
}

void job_sentences_identity(struct sentence_writer writer, const char *lead,
                            const struct record *record)
{
    struct facts facts = {0};
    size_t commands = record->distinct_command_count;
    for (size_t i = 0; commands > 1 && i < commands && i < MOST_COMMANDS; i++) {
        add_command(&facts, &record->distinct_commands[i]);
        finish(&facts, writer, lead);
    }
    if (commands > MOST_COMMANDS)
        sentence_write(writer, false, "%sand further commands on higher ranks", lead);
    add(&facts, ", ", "started ", record->start);
    add(&facts, ", ", "user ", record->user);
    add(&facts, ", ", "account ", record->account);
    add(&facts, ", ", "name ", record->name);
    add(&facts, ", ", "batch job ", record->batch_id);
    add(&facts, " ", "step ", record->step_id);
    add(&facts, ", ", "array ", record->array_id);
    add(&facts, " ", "task ", record->array_task);
    finish(&facts, writer, lead);
    for (size_t i = 0; i < record->tag_word_count; i += 2) {
        add(&facts, ", ", i ? "" : "tags ", record->tag_words[i]);
        add(&facts, "=", "", record->tag_words[i + 1]);
    }
    finish(&facts, writer, lead);
}

void job_sentence_software(struct sentence_writer writer, const char *lead,
                           const struct record *record)
{
    struct facts facts = {0};
    add(&facts, ", ", "", record->mpi_library);
    add(&facts, ", ", "measured by version ", record->version);
    finish(&facts, writer, lead);
}

/* Less than this is what loading any program reads. */
static const char *if_much(const struct amount *amount, double bytes)
{
    return bytes >= 1e7 ? amount->text : NULL;
}

void job_sentence_resources(struct sentence_writer writer, const char *lead,
                            const struct proc_resources *resources)
{
    struct facts facts = {0};
    struct amount read = amount_of(resources->read_bytes, "B"),
                  written = amount_of(resources->written_bytes, "B");
    if (resources->peak_memory_bytes > 0) {
        add(&facts, "", "each up to ", amount_of(resources->peak_memory_bytes, "B").text);
        add(&facts, " ", "", "of memory");
    }
    if (resources->threads > 0)
        add(&facts, " and ", facts.stream ? "" : "each up to ",
            amount_counted((uint64_t)resources->threads, "working thread").text);
    const char *much_read = if_much(&read, resources->read_bytes);
    const char *much_written = if_much(&written, resources->written_bytes);
    add(&facts, "; ", "together they read ", much_read);
    add(&facts, much_read ? " and " : "; ", much_read ? "wrote " : "together they wrote ",
        much_written);
    add(&facts, " ", "", much_read || much_written ? "(files, pipes and sockets)" : NULL);
    finish(&facts, writer, lead);
}

/* Adds the range over the nodes of the figure at OFFSET in their processors. */
static void add_range(struct facts *facts, const char *label, const struct record_node *nodes,
                      size_t count, size_t offset, int decimals, const char *unit)
{
    double least = NAN, most = NAN;
    size_t known = 0;
    for (size_t i = 0; i < count; i++) {
        double figure = *(const double *)((const char *)&nodes[i].processor + offset);
        least = fmin(least, figure);
        most = fmax(most, figure);
        known += !isnan(figure);
    }
    if (known == 0)
        return;
    char from[32], to[32];
    snprintf(from, sizeof from, "%.*f", decimals, least);
    snprintf(to, sizeof to, "%.*f", decimals, most);
    add(facts, "; ", label, from);
    add(facts, " to ", "", strcmp(from, to) != 0 ? to : NULL);
    add(facts, " ", "", unit);
    add(facts, " on ", "", known < count ? amount_counted(known, "node").text : NULL);
}

void job_sentence_processors(struct sentence_writer writer, const char *lead,
                             const struct record_node *nodes, size_t count)
{
    struct facts facts = {0};
#define AT(member) offsetof(struct record_processor, member)
    add_range(&facts, "ran at ", nodes, count, AT(ghz), 2, "GHz");
    add_range(&facts, "can do ", nodes, count, AT(max_ghz), 2, "GHz");
    add_range(&facts, "", nodes, count, AT(instructions_per_cycle), 2, "instructions a cycle");
    add_range(&facts, "a socket is capped at ", nodes, count, AT(socket_cap_watts), 0, "W");
    add_range(&facts, "a node is capped at ", nodes, count, AT(node_cap_watts), 0, "W");
#undef AT
    finish(&facts, writer, lead);
}

void job_sentence_node(struct sentence_writer writer, const char *lead,
                       const struct record_node *node)
{
    struct facts facts = {0};
    struct utc start = utc_format(node->start_unix_seconds);
    if (!*start.text)
        return;
    add(&facts, "", "", node->host);
    add(&facts, ": ", "started ", start.text);
    add(&facts, ", ", "", node->cpu_model);
    add(&facts, ", ", "", node->cores ? amount_counted(node->cores, "core").text : NULL);
    add(&facts, ", ", "Linux ", node->kernel);
    finish(&facts, writer, lead);
}

const char *job_words_rating(const char *source)
{
    if (source && strcmp(source, "option") == 0)
        return " by --tdp";
    if (source && strcmp(source, "powercap") == 0)
        return " by powercap's limits";
    return source && strcmp(source, "table") == 0 ? " by the processor's name" : "";
}

void job_sentence_node_error(struct sentence_writer writer, const char *lead,
                             const struct totals *totals)
{
    if (totals->node_error_joules > 0 && totals->node_joules > 0)
        sentence_write(writer, false, "%smay be off by %s (%.0f%%), since it moves in steps", lead,
                       amount_of(totals->node_error_joules, "J").text,
                       ceil(100 * totals->node_error_joules / totals->node_joules));
}

void job_sentence_estimate(struct sentence_writer writer, const char *lead,
                           const struct record *record, const struct totals *totals)
{
    double least = NAN, most = NAN;
    const char *source = NULL;
    for (size_t i = 0; i < record->node_count; i++) {
        const struct record_node *node = &record->nodes[i];
        if (isnan(node->tdp_watts))
            continue;
        least = fmin(least, node->tdp_watts);
        most = fmax(most, node->tdp_watts);
        const char *own = job_words_rating(node->tdp_source);
        source = !source || strcmp(source, own) == 0 ? own : "";
    }
    if (!source || isnan(totals->estimated_low_joules + totals->estimated_high_joules))
        return;
    char from[32] = "";
    if (least < most)
        snprintf(from, sizeof from, "%g to ", least);
    sentence_write(writer, false, "%slikely %s to %s, for sockets rated %s%g W%s", lead,
                   amount_of(totals->estimated_low_joules, "J").text,
                   amount_of(totals->estimated_high_joules, "J").text, from, most, source);
}

const char *job_words_rest(const struct totals *totals)
{
    return totals->suspended_seconds > 0 ? "the suspension or to other work" : "other work";
}
