/* Keeping stored records from being overwritten by mistake. */
#include "report/overwrite.h"

#include "base/file.h"
#include "format/output.h"
#include "record/json.h"
#include "record/merge.h"

#include <dirent.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_file(int directory, const char *path, const struct stat *file)
{
    struct stat status;
    return fstatat(directory, path, &status, 0) == 0 && status.st_dev == file->st_dev &&
           status.st_ino == file->st_ino;
}

static bool is_input(const char *input, const struct stat *file)
{
    bool found = is_file(AT_FDCWD, strcmp(input, "-") == 0 ? "/dev/stdin" : input, file);
    DIR *directory = opendir(input);
    if (!directory)
        return found;
    for (struct dirent *entry; !found && (entry = readdir(directory));)
        found = output_format(entry->d_name) == OUTPUT_JSON &&
                is_file(dirfd(directory), entry->d_name, file);
    closedir(directory);
    return found;
}

static bool has_file(char *const *inputs, size_t count)
{
    struct stat status;
    for (size_t i = 0; i < count; i++)
        if (stat(inputs[i], &status) == 0 && S_ISREG(status.st_mode))
            return true;
    return false;
}

/* Whether PATH holds a record with something that RECORD lacks. One of another job counts only if
 * OF_ANY_JOB is set. */
static bool would_lose_record(const char *path, const struct record *record, bool of_any_job)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    struct record_error error;
    /* Its detail is of interest only if RECORD has none. */
    struct record *old = record_read_file(file, record && !record->detailed, &error);
    fclose(file);
    bool lost = old && (!record || output_format(path) != OUTPUT_JSON || old->detailed ||
                        !record_holds(record, old));
    if (lost && record && !of_any_job)
        lost = strcmp(old->id, record->id) == 0;
    record_destroy(old);
    return lost;
}

const char *overwrite_check(const char *path, char *const *inputs, size_t input_count,
                            const struct record *record)
{
    struct stat file;
    const char *problem = file_check(path);
    if (problem || stat(path, &file) < 0 || !S_ISREG(file.st_mode))
        return problem;
    for (size_t i = 0; i < input_count; i++)
        if (is_input(inputs[i], &file))
            return "it is one of the records to be read";
    /* With "-o *.json", the shell makes the first record the output, so any job's is protected if
     * an input is a file. Merging a directory of parts may replace an older job's file, as the
     * wrapper would have. */
    if (would_lose_record(path, record, has_file(inputs, input_count)))
        return "it holds a record that would be lost; remove it first, or give -o another name";
    return NULL;
}
