/* The launchers that a sweep can start jobs with. */
#include "scale/launchers.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/log.h"
#include "scale/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static const int64_t VERSION_NS = 30 * SECOND_NS;
static const size_t LIBRARY_NAMES_BYTES = 16 << 20; /* they are near the start of an executable */

static const char *const usual_names[] = {"mpirun",
                                          "mpiexec",
                                          "mpirun.mpich",
                                          "mpiexec.mpich",
                                          "mpiexec.hydra",
                                          "mpirun.openmpi",
                                          "mpiexec.openmpi",
                                          "srun",
                                          "aprun",
                                          "flux",
                                          "prun"};

struct clue {
    const char *text;
    enum starter_kind kind;
};

/* clang-format off */
static const struct clue
    file_names[] = {{"mpiexec.hydra", STARTER_HYDRA}, {"orterun", STARTER_OPEN_MPI},
                    {"prterun", STARTER_OPEN_MPI}, {"prun", STARTER_PRUN}, {"srun", STARTER_SRUN},
                    {"aprun", STARTER_APRUN}, {"flux", STARTER_FLUX}, {NULL, STARTER_OTHER}},
    versions[] = {{"HYDRA", STARTER_HYDRA}, {"Intel(R) MPI", STARTER_HYDRA},
                  {"Open MPI", STARTER_OPEN_MPI}, {"OpenRTE", STARTER_OPEN_MPI},
                  {NULL, STARTER_OTHER}},
    libraries[] = {{"libmpich.so.12", STARTER_HYDRA}, {"libmpi.so.12", STARTER_HYDRA},
                   {"libmpichfort.so.12", STARTER_HYDRA}, {"libmpifort.so.12", STARTER_HYDRA},
                   {"libmpi.so.40", STARTER_OPEN_MPI}, {"libmpi_mpifh.so.40", STARTER_OPEN_MPI},
                   {NULL, STARTER_OTHER}},
    families[] = {{"hydra", STARTER_HYDRA}, {"mpich", STARTER_HYDRA}, {"openmpi", STARTER_OPEN_MPI},
                  {NULL, STARTER_OTHER}};
/* clang-format on */

static enum starter_kind kind_named(const struct clue *clue, const char *name)
{
    while (clue->text && strcasecmp(clue->text, name) != 0)
        clue++;
    return clue->kind;
}

static enum starter_kind kind_by_version(const char *path)
{
    struct command command = {0};
    struct spawn spawn = {0};
    command_add(&command, "%s", path);
    command_add(&command, "--version");
    spawn_run(&spawn, &command, VERSION_NS);
    command_clear(&command);
    const struct clue *clue = versions;
    while (clue->text && !strstr(spawn.tail, clue->text))
        clue++;
    return clue->kind;
}

static enum starter_kind kind_of(const char *path)
{
    enum starter_kind kind = kind_named(file_names, basename(path));
    char *target = realpath(path, NULL);
    if (kind == STARTER_OTHER && target)
        kind = kind_named(file_names, basename(target));
    free(target);
    return kind == STARTER_OTHER ? kind_by_version(path) : kind;
}

static bool is_listed(const struct starters *starters, const char *path)
{
    struct stat file, other;
    for (size_t i = 0; i < starters->count; i++)
        if (stat(path, &file) == 0 && stat(starters->starters[i].path, &other) == 0 &&
            file.st_dev == other.st_dev && file.st_ino == other.st_ino)
            return true;
    return false;
}

/* Outside an allocation, srun and flux would queue a job for every run. Other packages have
 * commands called prun, but no DVM. */
static bool is_at_home(const struct starter *starter)
{
    if (starter->kind == STARTER_SRUN || starter->kind == STARTER_FLUX)
        return getenv(starter->kind == STARTER_SRUN ? "SLURM_JOB_ID" : "FLUX_URI");
    if (starter->kind != STARTER_PRUN)
        return true;
    struct command dvm = {0};
    starter_add_tool(starter, "prte", &dvm);
    bool has_dvm = !dvm.broken && access(dvm.words[0], X_OK) == 0;
    command_clear(&dvm);
    return has_dvm;
}

enum wish {
    WISH_ANY = -2,
    WISH_AT_HOME = -1, /* the others are of enum starter_kind */
};

/* Returns 1 if NAME is now listed, 0 if it is missing or not as wished, and -1 with errno. */
static int consider(struct starters *starters, const char *name, int wish)
{
    struct starter starter = {.path = command_find(name)}, *added = NULL;
    if (!starter.path)
        return 0;
    bool listed = is_listed(starters, starter.path);
    if (!listed || wish >= 0)
        starter.kind = kind_of(starter.path);
    bool wished = wish == WISH_ANY ||
                  (wish == WISH_AT_HOME ? is_at_home(&starter) : (int)starter.kind == wish);
    if (wished && !listed && (added = ARRAY_APPEND(starters->starters, starters->count)))
        *added = starter;
    else
        free(starter.path);
    return wished && !listed && !added ? -1 : wished;
}

static int find_named(struct starters *starters, const char *name)
{
    enum starter_kind family = kind_named(families, name);
    int found = family == STARTER_OTHER ? consider(starters, name, WISH_ANY) : 0;
    for (size_t i = 0; family != STARTER_OTHER && !found && i < COUNT_OF(usual_names); i++)
        found = consider(starters, usual_names[i], (int)family);
    if (found <= 0)
        log_error("cannot use the launcher '%s': %s", name,
                  found               ? strerror(errno)
                  : strchr(name, '/') ? "no such program"
                                      : "not on PATH");
    return found > 0 ? 0 : -1;
}

int starters_find(struct starters *starters, char *const *names)
{
    for (char *const *name = names; name && *name; name++)
        if (find_named(starters, *name) < 0)
            return -1;
    for (size_t i = 0; !names && i < COUNT_OF(usual_names); i++) {
        if (consider(starters, usual_names[i], WISH_AT_HOME) < 0) {
            log_error("%s", strerror(errno));
            return -1;
        }
    }
    if (!starters->count)
        log_error("no launcher is on PATH: load an MPI's module, or name one with --launcher; "
                  "srun and flux are taken by themselves only inside an allocation");
    return starters->count ? 0 : -1;
}

/* Returns the kind of launcher that belongs to the one MPI library that the file names. */
static enum starter_kind kind_by_library(const char *program)
{
    char *path = command_find(program);
    int fd = path ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    free(path);
    if (fd < 0)
        return STARTER_OTHER;
    size_t length = (size_t)lseek(fd, 0, SEEK_END);
    length = length < LIBRARY_NAMES_BYTES ? length : LIBRARY_NAMES_BYTES;
    void *file = mmap(NULL, length, PROT_READ, MAP_PRIVATE, fd, 0);
    close(fd);
    if (file == MAP_FAILED)
        return STARTER_OTHER;
    bool named[STARTER_OTHER] = {false};
    for (const struct clue *clue = libraries; clue->text; clue++)
        named[clue->kind] |= memmem(file, length, clue->text, strlen(clue->text) + 1) != NULL;
    munmap(file, length);
    if (named[STARTER_HYDRA] == named[STARTER_OPEN_MPI])
        return STARTER_OTHER;
    return named[STARTER_HYDRA] ? STARTER_HYDRA : STARTER_OPEN_MPI;
}

static bool fits(const struct starter *starter, enum starter_kind own)
{
    enum starter_kind kind = starter->kind == STARTER_PRUN ? STARTER_OPEN_MPI : starter->kind;
    return own == STARTER_OTHER || kind == own ||
           (kind != STARTER_HYDRA && kind != STARTER_OPEN_MPI);
}

void starters_keep_fitting(struct starters *starters, const char *program)
{
    enum starter_kind own = kind_by_library(program);
    size_t count = 0;
    for (size_t i = 0; i < starters->count; i++)
        count += fits(&starters->starters[i], own);
    if (count == 0)
        return;
    for (size_t i = 0, kept = 0; i < starters->count; i++) {
        if (fits(&starters->starters[i], own))
            starters->starters[kept++] = starters->starters[i];
        else
            free(starters->starters[i].path);
    }
    starters->count = count;
}

void starters_clear(struct starters *starters)
{
    for (size_t i = 0; i < starters->count; i++)
        free(starters->starters[i].path);
    free(starters->starters);
}

const char *starter_name(const struct starter *starter)
{
    return basename(starter->path);
}

bool starter_is_scheduled(const struct starter *starter)
{
    return starter->kind == STARTER_SRUN || starter->kind == STARTER_APRUN ||
           starter->kind == STARTER_FLUX;
}

bool starter_takes_hosts(const struct starter *starter)
{
    return starter->kind == STARTER_HYDRA || starter->kind == STARTER_OPEN_MPI ||
           starter->kind == STARTER_PRUN || starter->kind == STARTER_SRUN;
}

void starter_add_tool(const struct starter *starter, const char *tool, struct command *command)
{
    command_add(command, "%.*s%s", (int)(starter_name(starter) - starter->path), starter->path,
                tool);
}

void starter_add_hosts(const struct starter *starter, struct size size, const struct hosts *hosts,
                       struct command *command)
{
    if (!hosts->count)
        return;
    char *list = NULL;
    size_t length;
    FILE *stream = open_memstream(&list, &length);
    bool is_srun = starter->kind == STARTER_SRUN;
    int room = 0;
    for (size_t i = 0; stream && i < hosts->count && room < size.ranks; i++) {
        int slots = size.ranks_per_node ? size.ranks_per_node : hosts->hosts[i].slots;
        fprintf(stream, "%s%s", i ? "," : "", hosts->hosts[i].name);
        if (!is_srun)
            fprintf(stream, ":%d", slots);
        room += slots;
    }
    command->broken |= !stream || fclose(stream) != 0;
    command_add(command, is_srun                          ? "--nodelist"
                         : starter->kind == STARTER_HYDRA ? "-hosts"
                                                          : "--host");
    command_add(command, "%s", list ? list : "");
    free(list);
}

static void add_count(struct command *command, const char *option, int count)
{
    if (count == 0)
        return;
    command_add(command, "%s", option);
    command_add(command, "%d", count);
}

void starter_add_job(const struct starter *starter, struct size size, const struct hosts *hosts,
                     struct command *command)
{
    command_add(command, "%s", starter->path);
    if (starter->kind == STARTER_FLUX)
        command_add(command, "run");
    starter_add_hosts(starter, size, hosts, command);
    switch (starter->kind) {
    case STARTER_HYDRA:
        add_count(command, "-ppn", size.ranks_per_node);
        break;
    case STARTER_OPEN_MPI:
    case STARTER_PRUN:
        if (size.ranks_per_node) {
            command_add(command, "--map-by");
            command_add(command, "ppr:%d:node", size.ranks_per_node);
        }
        break;
    case STARTER_SRUN:
        /* Without this, the other ranks of a failed run would wait for ever. */
        command_add(command, "--kill-on-bad-exit=1");
        add_count(command, "--ntasks-per-node", size.ranks_per_node);
        add_count(command, "-N", size.nodes);
        break;
    case STARTER_FLUX:
        add_count(command, "-N", size.nodes);
        break;
    case STARTER_APRUN:
        add_count(command, "-N", size.ranks_per_node);
        break;
    case STARTER_OTHER:
        break;
    }
    add_count(command, "-n", size.ranks);
}
