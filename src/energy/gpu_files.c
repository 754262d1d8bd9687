/* Which of the GPUs' files under /dev a process may open. */
#include "energy/gpu_files.h"

#include "base/sysfs.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int list_files(FILE *out, const char *root, const char *directory, const char *pattern)
{
    char path[PATH_MAX];
    struct sysfs_list list;
    int result = sysfs_list(&list, sysfs_path(path, "%s/dev/%s", root, directory), pattern);
    /* access(2) heeds a device cgroup, and unlike open(2) it wakes no GPU. */
    for (size_t i = 0; i < list.count; i++) {
        const char *name = list.entries[i]->d_name;
        bool may = access(sysfs_path(path, "%s/dev/%s%s", root, directory, name), R_OK) == 0;
        fprintf(out, "%s%s%s%s ", ftell(out) ? "" : " ", may ? "" : "!", directory, name);
    }
    sysfs_list_clear(&list);
    return result;
}

char *gpu_files_list(const char *root)
{
    char path[PATH_MAX], *files = NULL;
    size_t length;
    FILE *out = open_memstream(&files, &length);
    if (!out)
        return NULL;
    int failed = list_files(out, root, "dri/", "renderD*");
    if (access(sysfs_path(path, "%s/proc/driver/nvidia", root), F_OK) == 0)
        failed |= list_files(out, root, "", "nvidia[0-9]*");
    if (fclose(out) == 0 && !failed)
        return files;
    free(files);
    return NULL;
}

bool gpu_files_allow(const char *files, const char *file, size_t length)
{
    for (const char *word = files; (word = strchr(word, ' ')); word++)
        if (strncmp(word + 1, file, length) == 0 && word[1 + length] == ' ')
            return true;
    return false;
}

/* How the names of VENDOR's files begin, with the space before them. */
static const char *file_prefix(enum gpu_vendor vendor)
{
    return vendor == GPU_NVIDIA ? " nvidia" : " dri";
}

bool gpu_files_exist(const char *files, enum gpu_vendor vendor)
{
    return strstr(files, file_prefix(vendor) + 1);
}

size_t gpu_files_count(const char *files, enum gpu_vendor vendor, const char *other)
{
    size_t count = 0;
    for (const char *word = files; (word = strstr(word, file_prefix(vendor))); word++)
        count += !gpu_files_allow(other, word + 1, strcspn(word + 1, " "));
    return count;
}
