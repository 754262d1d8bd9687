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
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

/* How long the job's end may wait for a file; much less once a file has taken that long. The
 * hooks, which may be waiting too, give up after a minute. */
static const int64_t TIMEOUT_NS = 40 * SECOND_NS, SHORT_TIMEOUT_NS = 2 * SECOND_NS;

/* What a writer is to do. Each task uses only some of the arguments. */
struct task {
    void (*run)(struct store *store, const struct task *task); /* sets store->problem */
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
    *store = (struct store){.job = job, .node = node, .writer_fd = -1, .claim = -1};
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

static void remove_part(struct store *store, const struct task *task)
{
    char directory[PATH_MAX];
    (void)task;
    unlink(store->part);
    rmdir(directory_of_part(store->part, directory));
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

static void write_part(struct store *store, const struct task *task)
{
    const struct job_sink *sink = &store->job->sink;
    int result = -1;
    errno = ENOMEM;
    if (task->record && store->attempt) {
        result = write_in_directory(sink, task->record, store->attempt);
        if (result < 0 && errno == ENOENT) /* another node has removed the empty directory */
            result = write_in_directory(sink, task->record, store->attempt);
    }
    if (result < 0)
        snprintf(store->problem.text, sizeof store->problem.text, "cannot write %.512s: %s",
                 store->attempt ? store->attempt : "this node's part", strerror(errno));
    else if (store->part && strcmp(store->part, store->attempt) != 0)
        remove_part(store, task); /* the old one, written before the job's id was agreed */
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

static void write_checkpoint(struct store *store, const struct task *task)
{
    struct record *record = node_record(store->node, task->facts);
    bool marked = record && mark_as_checkpoint(record, task->cause) == 0;
    write_part(store, &(struct task){.record = marked ? record : NULL});
    record_destroy(record);
}

static void write_files(struct store *store, const struct task *task)
{
    const struct job_sink *sink = &store->job->sink;
    sink->save(sink->context, task->record, task->again, &store->problem);
}

/* The writer holds the sampler's sockets, so it must not outlive it. */
static _Noreturn void run_writer(struct store *store, const struct task *task, pid_t sampler,
                                 int fd)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != sampler)
        _exit(1);
    task->run(store, task);
    _exit(write(fd, store->problem.text, strlen(store->problem.text) + 1) < 0);
}

/* If no process can be made, the task is carried out here. */
static void start_writer(struct store *store, struct task task)
{
    int fds[2];
    pid_t sampler = getpid();
    store->problem.text[0] = '\0';
    if (pipe2(fds, O_CLOEXEC) == 0) {
        store->writer = fork();
        if (store->writer == 0)
            run_writer(store, &task, sampler, fds[1]);
        close(fds[1]);
        if (store->writer > 0)
            store->writer_fd = fds[0];
        else
            close(fds[0]);
    }
    if (store->writer_fd < 0)
        task.run(store, &task);
}

/* Samples the node until the writer is done, and returns false if that takes too long. */
static bool await_writer(const struct store *store)
{
    int64_t deadline_ns = clock_now_ns() + (store->stalled ? SHORT_TIMEOUT_NS : TIMEOUT_NS);
    for (;;) {
        int64_t due_ns = clock_sooner(node_due_ns(store->node), deadline_ns);
        struct timespec timeout = clock_span(due_ns - clock_now_ns());
        if (ppoll(&(struct pollfd){store->writer_fd, POLLIN, 0}, 1, &timeout, NULL) > 0)
            return true;
        if (clock_now_ns() >= deadline_ns)
            return false;
        node_work(store->node);
    }
}

static const char *finish_writer(struct store *store)
{
    char *text = store->problem.text;
    if (store->writer_fd >= 0) {
        bool answered = await_writer(store);
        store->stalled |= !answered;
        if (!answered)
            kill(store->writer, SIGKILL);
        if (!answered || read(store->writer_fd, text, sizeof store->problem.text) <= 0)
            snprintf(text, sizeof store->problem.text, "cannot write the files: %s",
                     answered ? "the writing process was killed" : "the file system has stalled");
        close(store->writer_fd);
        store->writer_fd = -1;
        /* A killed process can stay stuck in a hung file system, so it is not waited for. */
        waitpid(store->writer, NULL, answered ? 0 : WNOHANG);
    }
    const char *problem = *text ? text : NULL;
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
    energy_catch_up(store->node->energy);
    start_writer(store, (struct task){write_checkpoint, .facts = facts, .cause = cause});
    if (store->writer_fd < 0)
        store_await_checkpoint(store);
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
    start_writer(store, (struct task){write_files, record, .again = again});
    return finish_writer(store);
}

const char *store_part(struct store *store, const struct record *record)
{
    store_await_checkpoint(store);
    store->attempt = part_path(store, record->id);
    start_writer(store, (struct task){write_part, .record = record});
    return finish_writer(store);
}

void store_remove_part(struct store *store)
{
    store_await_checkpoint(store);
    if (!store->part)
        return;
    start_writer(store, (struct task){.run = remove_part});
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
