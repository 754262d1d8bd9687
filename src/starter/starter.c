/* The starter: a preloaded library that puts a site's command in front of each rank, for launchers
 * that have no setting for it. In a rank it replaces the process by
 *
 *     $MPI_WATTMETER_START PROGRAM ARGUMENT...
 *
 * before any of the program's code has run. Anywhere else, or on any failure, it does nothing.
 *
 * It runs before all other libraries have started, and those may replace any of the C library's
 * functions, as AddressSanitizer does strlen. So it calls only syscall and getauxval. */
#include <fcntl.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char COMMAND[] = "MPI_WATTMETER_START=", PRELOAD[] = "LD_PRELOAD=";
static const char OWN_FILE[] = "mpi_wattmeter_starter.so";

/* Only glibc gives a constructor its arguments. */
extern const char *gnu_get_libc_version(void) __attribute__((weak));

/* Returns what follows PREFIX in TEXT, or NULL if it does not start so. */
static const char *after(const char *text, const char *prefix)
{
    while (*prefix)
        if (*text++ != *prefix++)
            return NULL;
    return text;
}

static bool is_same(const char *a, const char *b)
{
    const char *rest = after(a, b);
    return rest && !*rest;
}

/* As stpcpy. */
static char *append(char *end, const char *text)
{
    while ((*end = *text++))
        end++;
    return end;
}

static size_t count_bytes(const char *text)
{
    size_t count = 0;
    while (text[count])
        count++;
    return count;
}

static size_t count_words(char **words)
{
    size_t count = 0;
    while (words[count])
        count++;
    return count;
}

static const char *file_name(const char *path)
{
    for (const char *c = path; *c; c++)
        if (*c == '/')
            path = c + 1;
    return path;
}

/* Cuts the next word off *REST, and returns it or NULL. A space or SEPARATOR ends a word. */
static char *take_word(char **rest, char separator)
{
    while (**rest == ' ' || **rest == separator)
        ++*rest;
    char *word = *rest;
    while (**rest && **rest != ' ' && **rest != separator)
        ++*rest;
    if (**rest)
        *(*rest)++ = '\0';
    return *word ? word : NULL;
}

/* PREFIX is the variable's name and "=". */
static const char *find_value(char **environment, const char *prefix)
{
    const char *value = NULL;
    while (*environment && !value)
        value = after(*environment++, prefix);
    return value;
}

static const char *spell(char digits[16], long pid)
{
    char *first = digits + 15;
    for (*first = '\0'; pid > 0; pid /= 10)
        *--first = (char)('0' + pid % 10);
    return first;
}

static bool is_srun_task(char **environment)
{
    char digits[16];
    const char *task = find_value(environment, "SLURM_TASK_PID=");
    return task && find_value(environment, "SLURM_STEP_NUM_TASKS=") &&
           is_same(task, spell(digits, syscall(SYS_getpid)));
}

static bool is_hydra_rank(char **environment)
{
    if (!find_value(environment, "MPI_LOCALRANKID="))
        return false;
    char digits[16], path[32], parent[32];
    append(append(append(path, "/proc/"), spell(digits, syscall(SYS_getppid))), "/comm");
    long fd = syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    long length = syscall(SYS_read, fd, parent, sizeof parent - 1);
    syscall(SYS_close, fd);
    parent[length > 0 ? length : 0] = '\0';
    return is_same(parent, "hydra_pmi_proxy\n");
}

/* Returns the words that the launcher ran, or NULL if running them again might start another file.
 * For a script, the kernel has put the interpreter and perhaps one argument before them. */
static char **find_command(int argc, char **argv)
{
    const char *file = (const char *)getauxval(AT_EXECFN); /* NOLINT(performance-no-int-to-ptr) */
    struct stat named, running;
    if (argc < 1 || !file || syscall(SYS_newfstatat, AT_FDCWD, file, &named, 0) < 0 ||
        syscall(SYS_newfstatat, AT_FDCWD, "/proc/self/exe", &running, 0) < 0)
        return NULL;
    if (named.st_dev == running.st_dev && named.st_ino == running.st_ino)
        return is_same(*argv, file) || is_same(*argv, file_name(file)) ? argv : NULL;
    for (int i = 1; i <= 2 && i < argc; i++)
        if (is_same(argv[i], file))
            return file_name(file) != file ? argv + i : NULL;
    return NULL;
}

/* Writes the setting of LD_PRELOAD to the libraries in LIST but this one, and returns it. Returns
 * NULL if that leaves none. */
static char *preload_others(char *setting, char *list)
{
    char *end = setting;
    for (char *library; (library = take_word(&list, ':'));)
        if (!is_same(file_name(library), OWN_FILE))
            end = append(append(end, end == setting ? PRELOAD : ":"), library);
    return end == setting ? NULL : setting;
}

/* The new environment has no trace of the starter. Returns only on failure. */
static void start(const char *prefix, const char *preloads, char **command, char **environment)
{
    size_t slots = count_bytes(prefix) + count_words(command) + count_words(environment) + 3;
    size_t bytes = slots * sizeof(char *) + count_bytes(prefix) + 2 * count_bytes(preloads) +
                   sizeof PRELOAD + 2;
    /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
    char **words = (char **)syscall(SYS_mmap, 0L, bytes, (long)(PROT_READ | PROT_WRITE),
                                    (long)(MAP_PRIVATE | MAP_ANONYMOUS), -1L, 0L);
    if (words == MAP_FAILED)
        return;
    char *text = (char *)(words + slots), *list = append(text, prefix) + 1, **next = words;
    char *setting = append(list, preloads) + 1;
    while ((*next = take_word(&text, '\t')))
        next++;
    bool has_prefix = next != words;
    while (*command)
        *next++ = *command++;
    char **settings = ++next;
    for (; *environment; environment++)
        if (!after(*environment, COMMAND) && !after(*environment, PRELOAD))
            *next++ = *environment;
    *next = preload_others(setting, list);
    if (has_prefix)
        syscall(SYS_execve, *words, words, settings);
    syscall(SYS_munmap, words, bytes);
}

__attribute__((constructor)) static void start_rank(int argc, char **argv, char **environment)
{
    if (!gnu_get_libc_version || getauxval(AT_SECURE))
        return;
    const char *prefix = find_value(environment, COMMAND),
               *preloads = find_value(environment, PRELOAD);
    if (!prefix || !preloads || !(is_srun_task(environment) || is_hydra_rank(environment)))
        return;
    char **command = find_command(argc, argv);
    if (command)
        start(prefix, preloads, command, environment);
}
