/* Which of the GPUs' files under /dev a process may open. */
#pragma once

#include "sensors/sensor.h"

/* A file list names the GPUs' files under /dev, each between spaces, and after a "!" if it may not
 * be opened: " nvidia0 !nvidia1 dri/renderD128 ". Returns the calling process's list, which is ""
 * if there is no such file, or NULL if memory runs out. The caller frees it. */
char *gpu_files_list(const char *root);

/* Whether FILES has any file of the kind that VENDOR's GPUs have, even one that is denied. */
bool gpu_files_exist(const char *files, enum gpu_vendor vendor);

/* How many files of that kind may be opened according to FILES, but not according to OTHER. */
size_t gpu_files_count(const char *files, enum gpu_vendor vendor, const char *other);

/* Whether FILES lets the first LENGTH bytes of FILE, such as "nvidia0", be opened. */
bool gpu_files_allow(const char *files, const char *file, size_t length);
