/* The files that a node's sampler writes. */
#include "sampler/store.h"

#include "base/clock.h"
#include "base/escape.h"
#include "base/log.h"
#include "record/merge.h"
#include "record/totals.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

/* How long the job's end may wait for a file; much less once a file has taken that long. The
 * hooks, which may be waiting too, give up after a minute. */
static const int64_t TIMEOUT_NS = 40 * SECOND_NS, SHORT_TIMEOUT_NS = 2 * SECOND_NS;

/* The arguments of a writer's task. */
struct write_args {
    const struct store *store;
    const struct record *record;
    const struct node_job *facts;
    const char *cause;
    bool again;
};

/* A launcher that knows one machine by two names starts two samplers there. Returns false for the
 * second, whose part then needs another name. */
static bool claim_host(struct store *store)
{
    char socket_name[CHANNEL_NAME_SIZE];
    if (!job_is_spread(store->job) || !*store->job->launcher.shared_id)
        return true;
    launcher_name_socket(socket_name, store->job->launcher.shared_id);
    store->claim = channel_listen(socket_name);
    return store->claim >= 0 || errno != EADDRINUSE;
}

void store_init(struct store *store, const struct job *job, struct node *node)
{
    *store = (struct store){.job = job, .node = node, .writer.fd = -1, .claim = -1};
    struct utsname names;
    uname(&names);
    if (claim_host(store))
        snprintf(store->name, sizeof store->name, "%s.json", names.nodename);
    else
        snprintf(store->name, sizeof store->name, "%s.%d.json", names.nodename, job->launcher.rank);
    for (char *c = store->name; (c = strchr(c, '/'));)
        *c = '_';
}

void store_clear(struct store *store)
{
    store_await_checkpoint(store);
    free(store->part);
    if (store->claim >= 0)
        close(store->claim);
}

static char *part_path(const struct store *store, const char *id)
{
    const struct job_sink *sink = &store->job->sink;
    char *directory = sink->parts_directory(sink->context, id), *path;
    if (!directory || asprintf(&path, "%s/%s", directory, store->name) < 0)
        path = NULL;
    free(directory);
    return path;
}

static const char *directory_of_part(const char *path, char directory[PATH_MAX])
{
    snprintf(directory, PATH_MAX, "%.*s", (int)(strrchr(path, '/') - path), path);
    return directory;
}

bool store_has_part(const struct store *store, const char *id)
{
    char *path = part_path(store, id);
    bool exists = path && access(path, F_OK) == 0;
    free(path);
    return exists;
}

static bool remove_part(const void *context, struct job_problem *problem)
{
    const struct write_args *args = context;
    char directory[PATH_MAX];
    (void)problem;
    unlink(args->store->part);
    rmdir(directory_of_part(args->store->part, directory));
    return true;
}

static int write_in_directory(const struct job_sink *sink, const struct record *record,
                              const char *path)
{
    char directory[PATH_MAX];
    if (mkdir(directory_of_part(path, directory), ACCESSPERMS) < 0 && errno != EEXIST)
        return -1;
    if (sink->write(sink->context, record, path) == 0)
        return 0;
    int error = errno;
    rmdir(directory);
    errno = error;
    return -1;
}

static bool write_part(const void *context, struct job_problem *problem)
{
    const struct write_args *args = context;
    const struct store *store = args->store;
    const struct job_sink *sink = &store->job->sink;
    int result = -1;
    errno = ENOMEM;
    if (args->record && store->attempt) {
        result = write_in_directory(sink, args->record, store->attempt);
        if (result < 0 && errno == ENOENT) /* another node has removed the empty directory */
            result = write_in_directory(sink, args->record, store->attempt);
    }
    if (result < 0)
        snprintf(problem->text, sizeof problem->text, "cannot write %.512s: %s",
                 store->attempt ? store->attempt : "this node's part", strerror(errno));
    else if (store->part && strcmp(store->part, store->attempt) != 0)
        remove_part(args, problem); /* the old one, written before the job's id was agreed */
    return result == 0;
}

static int mark_as_checkpoint(struct record *record, const char *cause)
{
    struct record_node *node = record->nodes;
    node->complete = false;
    node->lower_bound |= !isnan(totals_node_role(node, ROLE_COMPONENT));
    if (record_add_note(record, node->host, "checkpoint",
                        "the figures are those of a checkpoint; any later work is left out") < 0 ||
        (*cause && record_add_note(record, node->host, "ended-by", "%s", cause) < 0))
        return -1;
    return record_settle(record);
}

static bool write_checkpoint(const void *context, struct job_problem *problem)
{
    struct write_args args = *(const struct write_args *)context;
    struct record *record = node_record(args.store->node, args.facts);
    args.record = record && mark_as_checkpoint(record, args.cause) == 0 ? record : NULL;
    bool written = write_part(&args, problem);
    record_destroy(record);
    int fd = written ? open(args.store->attempt, O_RDONLY | O_NONBLOCK | O_CLOEXEC) : -1;
    if (fd >= 0) { /* it must survive a crash of the node */
        fsync(fd);
        close(fd);
    }
    return written;
}

static bool write_files(const void *context, struct job_problem *problem)
{
    const struct write_args *args = context;
    const struct job_sink *sink = &args->store->job->sink;
    return sink->save(sink->context, args->record, args->again, problem);
}

static const char *finish_writer(struct store *store)
{
    int64_t deadline_ns = clock_now_ns() + (store->stalled ? SHORT_TIMEOUT_NS : TIMEOUT_NS);
    const char *problem = writer_finish(&store->writer, store->node, deadline_ns);
    store->stalled |= problem && clock_now_ns() >= deadline_ns;
    if (store->attempt && !problem) {
        free(store->part);
        store->part = store->attempt;
    } else {
        free(store->attempt);
    }
    store->attempt = NULL;
    return problem;
}

void store_checkpoint(struct store *store, const struct node_job *facts, const char *cause)
{
    if (store->attempt || !(store->attempt = part_path(store, facts->id)))
        return;
    node_sample_sensors(store->node);
    energy_prepare_copy(store->node->energy);
    writer_start(&store->writer, write_checkpoint,
                 &(struct write_args){store, .facts = facts, .cause = cause});
    if (store->writer.fd < 0)
        store_await_checkpoint(store);
}

int store_fd(const struct store *store)
{
    return store->writer.fd;
}

/* A failure is likely to recur on all nodes, so only rank 0's sampler reports it, and only once. */
void store_await_checkpoint(struct store *store)
{
    if (!store->attempt)
        return;
    const char *problem = finish_writer(store);
    if (problem && !store->warned && node_find_rank(store->node, 0))
        log_error("no checkpoint: %s", problem);
    else
        log_verbose(1, "checkpoint: %s", problem ? problem : store->part);
    store->warned |= problem != NULL;
}

const char *store_files(struct store *store, const struct record *record, bool again)
{
    store_await_checkpoint(store);
    writer_start(&store->writer, write_files, &(struct write_args){store, record, .again = again});
    return finish_writer(store);
}

const char *store_part(struct store *store, const struct record *record)
{
    store_await_checkpoint(store);
    store->attempt = part_path(store, record->id);
    writer_start(&store->writer, write_part, &(struct write_args){store, .record = record});
    return finish_writer(store);
}

void store_remove_part(struct store *store)
{
    store_await_checkpoint(store);
    if (!store->part)
        return;
    writer_start(&store->writer, remove_part, &(struct write_args){.store = store});
    finish_writer(store);
    free(store->part);
    store->part = NULL;
}

void store_mention_part(const char *path, bool can_be_merged)
{
    char directory[PATH_MAX], *word = NULL;
    size_t length;
    FILE *stream = open_memstream(&word, &length);
    if (!stream)
        return;
    fputs(*path == '-' ? "./" : "", stream); /* or it would be taken for an option */
    escape_shell_word(stream, directory_of_part(path, directory));
    if (fclose(stream) == 0)
        log_error("this node's part is in %s; %s: mpi_wattmeter_report %s", path,
                  can_be_merged ? "for the job's report, run"
                                : "the nodes had no id in common, which --job-id gives; for this "
                                  "node's report, run",
                  word);
    free(word);
}
