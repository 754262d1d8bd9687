/* Watching a running job. */
#include "cli/watch_command.h"

#include "base/clock.h"
#include "base/log.h"
#include "cli/outputs.h"
#include "cli/watch_target.h"
#include "launch/refusal.h"
#include "record/totals.h"
#include "record/watchers.h"
#include "report/render.h"

#include <errno.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

/* A job shows itself with its first checkpoint, after 5 seconds. A node may take ANSWER_NS to hear
 * of a watcher and write the next. */
static const int64_t APPEAR_NS = 10 * SECOND_NS, ANSWER_NS = 30 * SECOND_NS;
static const int64_t GLANCE_NS = 500 * MILLISECOND_NS;

enum {
    SEARCH_DEPTH = 2,   /* as for -o runs/%j.json, and for the user's directory in a spool */
    RESTS_PER_LOAD = 4, /* so that thousands of parts do not keep the file system busy */
};

struct watch {
    const struct report_command *command;
    watch_reporter *report;
    char *const *inputs;
    size_t input_count;
    struct watcher watcher; /* its parts are empty if the inputs lie elsewhere */
    char *found;            /* those parts, as the one input of a job that was searched for */
    bool has_shown;
};

static volatile sig_atomic_t interruption;

static void note_signal(int number)
{
    interruption = number;
}

/* The watcher's entry is to go first. A second signal ends the process at once. */
static void catch_signals(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    struct sigaction old, action = {.sa_handler = note_signal, .sa_flags = (int)SA_RESETHAND};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(numbers[i], &action, NULL);
}

static bool is_handed_over(const struct watch *watch, char path[PATH_MAX])
{
    return *watch->watcher.parts &&
           access(watchers_record_path(watch->watcher.parts, path), F_OK) == 0;
}

/* The job hands its record over before it removes any part, so that is looked for afterwards. */
static struct record *load(const struct watch *watch, bool detail, struct load_error *error)
{
    char path[PATH_MAX];
    struct record *record = load_job(watch->inputs, watch->input_count, detail, error);
    if (!is_handed_over(watch, path))
        return record;
    record_destroy(record);
    return load_job(&(char *){path}, 1, detail, error);
}

/* How many lines fit on the screen; 0 if stdout is none, and the views are to follow each other. */
static int screen_lines(void)
{
    struct winsize size;
    const char *terminal = getenv("TERM");
    if (!terminal || strcmp(terminal, "dumb") == 0 || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
        return 0;
    return size.ws_row > 1 ? size.ws_row - 1 : INT_MAX;
}

static int show(struct watch *watch, const struct record *record)
{
    char *text = NULL;
    size_t length;
    int lines = screen_lines();
    FILE *view = open_memstream(&text, &length);
    if (!view)
        return outputs_refuse(strerror(errno));
    fputs(lines ? "\033[H\033[2J" : watch->has_shown ? "\n" : "", view);
    struct record priced = *record;
    if (watch->command->report.co2_g_per_kwh > 0)
        priced.co2_g_per_kwh = watch->command->report.co2_g_per_kwh;
    int failed = report_view(&priced, &watch->command->report, view);
    failed |= fclose(view);
    for (char *c = text; !failed && lines && (c = strchr(c, '\n')); c++)
        if (--lines == 0)
            c[1] = '\0';
    int status = failed ? outputs_refuse(strerror(errno)) : 0;
    if (!failed && (fputs(text, stdout) < 0 || fflush(stdout) != 0) && !interruption)
        status = outputs_print("");
    free(text);
    watch->has_shown = true;
    return status;
}

static void rest(const struct watch *watch, int64_t until_ns)
{
    char path[PATH_MAX];
    for (int64_t now_ns;
         !interruption && (now_ns = clock_now_ns()) < until_ns && !is_handed_over(watch, path);)
        clock_sleep(clock_sooner(until_ns - now_ns, GLANCE_NS));
}

/* After a failure, the last checkpoints of killed nodes may look current for minutes. So the job
 * has ended unless a node answers. *RAN_NS is when it was last known to run. */
static bool goes_on(const struct record *record, int64_t *ran_ns)
{
    struct totals totals;
    totals_compute(record, &totals);
    if (totals.running)
        *ran_ns = clock_now_ns();
    for (size_t i = 0; i < record->node_count; i++)
        if (live_is_current(&record->nodes[i]))
            return clock_now_ns() < *ran_ns + ANSWER_NS;
    return false;
}

static bool is_yet_to_write(const struct watch *watch, int64_t ran_ns)
{
    const char *parts = watch->watcher.parts;
    return !watch->has_shown && access(parts, F_OK) == 0 && !watch_has_records(parts) &&
           clock_now_ns() < ran_ns + ANSWER_NS;
}

static int conclude(struct watch *watch)
{
    struct report_command command = *watch->command;
    command.inputs = (char **)watch->inputs;
    command.input_count = watch->input_count;
    command.report.after_program = watch->has_shown;
    struct load_error error;
    struct record *record = load(
        watch,
        render_needs_detail(&command.report, command.parser.outputs, command.parser.output_count),
        &error);
    const char *parts = watch->watcher.parts;
    if (record || !*parts || watch_has_records(parts))
        return watch->report(&command, record, &error);
    if (watch->has_shown)
        log_error("the job has ended and removed its parts; its report is in its own output");
    else
        log_error("there is no checkpoint in '%s'; see the job's --checkpoint", parts);
    return STATUS_REFUSED;
}

/* Shows one launch until it ends, and then reports it. */
static int follow(struct watch *watch)
{
    int64_t interval_ns = watch->command->watch_ns, ran_ns = clock_now_ns();
    int status = 0;
    watch->has_shown = false;
    for (bool runs = true; runs && status == 0 && !interruption;) {
        int64_t began_ns = clock_now_ns();
        struct load_error error;
        struct record *record = load(watch, false, &error);
        runs = record ? goes_on(record, &ran_ns) : is_yet_to_write(watch, ran_ns);
        int64_t pause_ns = RESTS_PER_LOAD * (clock_now_ns() - began_ns);
        pause_ns = !record ? GLANCE_NS : pause_ns > interval_ns ? pause_ns : interval_ns;
        if (runs && *watch->watcher.parts)
            watchers_renew(&watch->watcher, record ? pause_ns : interval_ns);
        if (runs && record && !watch->command->parser.quiet)
            status = show(watch, record);
        watch->has_shown |= runs && record;
        record_destroy(record);
        if (runs && status == 0)
            rest(watch, began_ns + pause_ns);
    }
    if (status == 0 && !interruption)
        status = conclude(watch);
    watchers_leave(&watch->watcher);
    return status;
}

/* Looks until a running job is found, or for APPEAR_NS. With no SEEN, one that has ended will do.
 */
static bool await_job(const char *directory, int depth, const char *id, const char *seen,
                      char parts[PATH_MAX])
{
    int64_t until_ns = clock_now_ns() + APPEAR_NS;
    for (bool is_first = true; !interruption; is_first = false) {
        enum watch_found found = watch_find(directory, depth, id, seen, parts);
        if (found == WATCH_RUNNING || (found == WATCH_ENDED && id && !seen))
            return true;
        if (clock_now_ns() >= until_ns)
            break;
        if (is_first && isatty(STDERR_FILENO))
            log_error("waiting a moment for %s", seen ? "a further step" : "a first checkpoint");
        clock_sleep(2 * GLANCE_NS);
    }
    return false;
}

/* A batch job's steps are followed in turn. */
static int follow_job(struct watch *watch, const char *id, const char *directory)
{
    char *parts = watch->watcher.parts, seen[PATH_MAX], beside[PATH_MAX];
    watch->found = parts;
    watch->inputs = &watch->found;
    watch->input_count = 1;
    if (!await_job(directory, SEARCH_DEPTH, id, NULL, parts)) {
        if (!interruption)
            log_error("no running job%s%.200s has its parts in '%s' or just below; they lie "
                      "beside its first -o file, or else where it was started",
                      id ? " " : "", id ? id : "", directory);
        return STATUS_REFUSED;
    }
    for (;;) {
        int status = follow(watch);
        if (status != 0 || !id || !watch->has_shown || watch_is_whole_job(parts, id))
            return status;
        memcpy(seen, parts, sizeof seen);
        snprintf(beside, sizeof beside, "%.*s", (int)(basename(seen) - seen), seen);
        if (!await_job(beside, 0, id, seen, parts))
            return 0;
    }
}

static bool is_directory(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

/* Whether WORD stands for records, and not for an id or for a directory to search. */
static bool names_records(const char *word)
{
    if (is_directory(word))
        return watch_is_parts(word);
    return strchr(word, '/') || watch_is_parts(word) || output_format(word) == OUTPUT_JSON;
}

static int follow_operands(struct watch *watch)
{
    char *const *words = watch->inputs, *parts = watch->watcher.parts;
    size_t count = watch->input_count;
    if (count > 0 && names_records(*words)) {
        if (access(*words, F_OK) < 0)
            return conclude(watch); /* which names the cause */
        int length = is_directory(*words) ? PATH_MAX - 1 : (int)(basename(*words) - *words);
        snprintf(parts, PATH_MAX, "%.*s", length, *words);
        if (!watch_is_parts(parts))
            *parts = '\0';
        return follow(watch);
    }
    if (count > 2 || (count == 2 && !is_directory(words[1])))
        return outputs_refuse("--watch takes one job: its parts, or its id and a directory");
    if (count == 1 && is_directory(*words) && strspn(*words, "0123456789_") < strlen(*words))
        return follow_job(watch, NULL, *words);
    return follow_job(watch, count > 0 ? *words : NULL, count == 2 ? words[1] : ".");
}

int watch_command_run(const struct report_command *command, watch_reporter *report)
{
    struct watch watch = {command, report, command->inputs, .input_count = command->input_count};
    catch_signals();
    int status = follow_operands(&watch);
    if (interruption)
        raise(interruption);
    return status;
}
