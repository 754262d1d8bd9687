/* Which GPUs a job was given, by its files and its variables. */
#include "energy/gpu_access.h"
#include "base/clock.h"
#include "unit.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

/* A process that does not exist is taken to have this one's variables. */
#define NO_PROCESS INT_MAX

enum {
    GPUS = 3
};

static const struct gpu nvidia[GPUS] = {
    {GPU_NVIDIA, 1, false, 7, "nvidia0", " GPU-aa00"},
    {GPU_NVIDIA, 2, false, 7, "nvidia1", " GPU-bb11 MIG-dd33"},
    {GPU_NVIDIA, 3, false, 7, "nvidia10", " GPU-cc22"},
};
static const struct gpu mixed_models[GPUS] = {
    {GPU_NVIDIA, 1, false, 7, "nvidia0", " GPU-aa00"},
    {GPU_NVIDIA, 2, false, 8, "nvidia1", " GPU-bb11"},
    {GPU_NVIDIA, 3, false, 7, "nvidia10", " GPU-cc22"},
};
static const struct gpu amd[GPUS] = {
    {GPU_AMD, 128, false, 7, "dri/renderD128", " GPU-aa00"},
    {GPU_AMD, 129, false, 7, "dri/renderD129", " GPU-bb11"},
    {GPU_AMD, 130, false, 7, "dri/renderD130", " GPU-cc22"},
};
static const struct gpu three_vendors[GPUS] = {
    {GPU_NVIDIA, 1, false, 7, "nvidia0", ""},
    {GPU_AMD, 128, false, 7, "dri/renderD128", ""},
    {GPU_INTEL, 129, true, 7, "dri/renderD129", ""},
};
static const struct gpu intel[GPUS] = {
    {GPU_INTEL, 128, true, 7, "dri/renderD128", ""},
    {GPU_INTEL, 129, true, 7, "dri/renderD129", ""},
    {GPU_INTEL, 130, true, 7, "dri/renderD130", ""},
};

#define NVIDIA_FILES " nvidia0 nvidia1 nvidia10 "
#define DRI_FILES " dri/renderD128 dri/renderD129 dri/renderD130 "
#define CUDA "CUDA_VISIBLE_DEVICES="
#define ROCR "ROCR_VISIBLE_DEVICES="
#define HIP "HIP_VISIBLE_DEVICES="

/* Adds a process with FILES and with SETTINGS, which ";" separates. */
static void add(struct gpu_access *access, const char *files, const char *settings)
{
    static char text[128];
    clearenv();
    snprintf(text, sizeof text, "PATH=/bin;%s", settings);
    for (char *rest = text, *setting; (setting = strsep(&rest, ";")) && *setting;)
        putenv(setting);
    gpu_access_add_process(access, NO_PROCESS - (pid_t)access->process_count, strdup(files), 0);
}

/* The indexes of the GPUs that are given, and "?" if that is unsure. */
static const char *match(const struct gpu_access *access, const struct gpu *gpus)
{
    static char text[GPUS + 2];
    bool given[GPUS], unsure = gpu_access_match(access, gpus, GPUS, given);
    char *end = text;
    for (int i = 0; i < GPUS; i++)
        if (given[i])
            *end++ = (char)('0' + i);
    snprintf(end, 2, "%s", unsure ? "?" : "");
    return text;
}

static const struct {
    const struct gpu *gpus;
    const char *files, *settings, *given;
} matches[] = {
    {nvidia, NVIDIA_FILES, "", "012"},
    {nvidia, NVIDIA_FILES, CUDA "2,0", "02"},
    {nvidia, NVIDIA_FILES, CUDA "1, 2", "12"},
    /* A list ends at the first word that names no GPU. */
    {nvidia, NVIDIA_FILES, CUDA "1,3,2", "1"},
    {nvidia, NVIDIA_FILES, CUDA "", ""},
    {nvidia, NVIDIA_FILES, CUDA "-1", ""},
    {nvidia, NVIDIA_FILES, CUDA "NoDevFiles", ""},
    /* UUIDs, whole or begun, of GPUs and of MIG instances. */
    {nvidia, NVIDIA_FILES, CUDA "GPU-CC,GPU-aa00", "02"},
    {nvidia, NVIDIA_FILES, CUDA "GPU-", ""},
    {nvidia, NVIDIA_FILES, CUDA "MIG-dd33", "1"},
    {nvidia, NVIDIA_FILES, CUDA "MIG-GPU-cc22/1/0", "2"},
    {nvidia, NVIDIA_FILES, CUDA "MIG-unknown", "012?"},
    /* Numbers count only the GPUs that may be opened. */
    {nvidia, " !nvidia0 !nvidia1 nvidia10 ", "", "2"},
    {nvidia, " !nvidia0 nvidia1 nvidia10 ", CUDA "0", "1"},
    {nvidia, " !nvidia0 !nvidia1 !nvidia10 ", CUDA "0", ""},
    /* NVIDIA's files may not have been made yet; AMD's always are. */
    {nvidia, "", CUDA "1", "1"},
    {amd, "", "", ""},
    /* CUDA's order of unlike GPUs is unknown. */
    {mixed_models, NVIDIA_FILES, CUDA "0", "0?"},
    {mixed_models, NVIDIA_FILES, CUDA "0;CUDA_DEVICE_ORDER=PCI_BUS_ID", "0"},
    {mixed_models, NVIDIA_FILES, CUDA "GPU-bb11", "1"},
    {mixed_models, NVIDIA_FILES, CUDA "2,1,0", "012"},
    /* HIP numbers the GPUs that ROCR leaves, and falls back on CUDA's variable. */
    {amd, DRI_FILES, ROCR "2,0", "02"},
    {amd, DRI_FILES, ROCR "2,0;" HIP "0", "2"},
    {amd, DRI_FILES, ROCR "2,1;" CUDA "1", "1"},
    {amd, DRI_FILES, HIP "0;" CUDA "1", "0"},
    /* A number may name a tile of one of Intel's. */
    {intel, DRI_FILES, "ZE_AFFINITY_MASK=1", "012?"},
    {intel, DRI_FILES, "ZE_AFFINITY_MASK=", "012"},
    {intel, " !dri/renderD128 dri/renderD129 ", "ZE_AFFINITY_MASK=0", "1"},
    /* A variable binds only its own vendor's GPUs. */
    {three_vendors, " nvidia0" DRI_FILES, ROCR "", "02"},
    {three_vendors, " nvidia0" DRI_FILES, CUDA ";" HIP "0", "12"},
};

START_TEST(a_process_has_the_gpus_that_its_files_and_variables_leave)
{
    struct gpu_access access = {0};
    add(&access, matches[_i].files, matches[_i].settings);
    ck_assert_str_eq(match(&access, matches[_i].gpus), matches[_i].given);
    gpu_access_clear(&access);
}
END_TEST

START_TEST(a_job_has_every_gpu_until_its_processes_are_known_and_then_theirs)
{
    struct gpu_access access = {0};
    ck_assert_str_eq(match(&access, nvidia), "012");
    struct gpu_access_summary summary = gpu_access_summary(&access);
    ck_assert(summary.some && summary.allowed[GPU_NVIDIA] && !summary.narrowed);
    add(&access, " nvidia0 !nvidia1 !nvidia10 ", CUDA "0");
    add(&access, " !nvidia0 !nvidia1 nvidia10 ", CUDA "0");
    ck_assert_str_eq(match(&access, nvidia), "02");
    ck_assert(gpu_access_summary(&access).narrowed);
    add(&access, NVIDIA_FILES, "");
    ck_assert(!gpu_access_summary(&access).narrowed);
    gpu_access_clear(&access);
}
END_TEST

/* For a vendor: 0 if it is ruled out, 1 if it is allowed, and 2 if a file may be opened too. */
static const struct {
    const char *files, *settings;
    bool some, narrowed;
    int nvidia, amd;
} summaries[] = {
    {"", "", true, false, 1, 1},
    {NVIDIA_FILES, "", true, false, 2, 1},
    {NVIDIA_FILES, CUDA "1", true, true, 2, 1},
    {NVIDIA_FILES, CUDA "", false, true, 0, 0},
    {" nvidia0 !nvidia1 ", "", true, true, 2, 0},
    {" !nvidia0 !nvidia1 ", "", false, true, 0, 0},
    {DRI_FILES, ROCR "GPU-aa", true, true, 1, 2},
    {DRI_FILES, ROCR "-1", false, true, 1, 0},
    {DRI_FILES, CUDA ";" HIP "0", true, true, 0, 2},
    {" !dri/renderD128 ", "", false, true, 1, 0},
};

START_TEST(a_summary_tells_what_the_job_may_have_without_knowing_the_gpus)
{
    struct gpu_access access = {0};
    add(&access, summaries[_i].files, summaries[_i].settings);
    struct gpu_access_summary found = gpu_access_summary(&access);
    ck_assert_int_eq(found.some, summaries[_i].some);
    ck_assert_int_eq(found.narrowed, summaries[_i].narrowed);
    ck_assert_int_eq(found.allowed[GPU_NVIDIA] + found.opens_file[GPU_NVIDIA],
                     summaries[_i].nvidia);
    ck_assert_int_eq(found.allowed[GPU_AMD] + found.opens_file[GPU_AMD], summaries[_i].amd);
    gpu_access_clear(&access);
}
END_TEST

START_TEST(files_are_counted_by_vendor_and_against_another_list)
{
    const char *files = " dri/renderD128 nvidia0 nvidia1 !nvidia2 ";
    ck_assert_uint_eq(gpu_files_count(files, GPU_NVIDIA, ""), 2);
    ck_assert_uint_eq(gpu_files_count(files, GPU_AMD, ""), 1);
    ck_assert_uint_eq(gpu_files_count(files, GPU_NVIDIA, " nvidia0 !nvidia1 nvidia10 "), 1);
    ck_assert(gpu_files_exist(" !nvidia2 ", GPU_NVIDIA));
    ck_assert(!gpu_files_exist(" !nvidia2 ", GPU_AMD));
}
END_TEST

/* A script with GPU 0, which at a word of its input execs with GPU 1. It writes a line whenever its
 * variables can be read, and ends with its input. */
struct script {
    pid_t pid;
    int input, output;
};

static void await_line(const struct script *script)
{
    ck_assert_int_eq(read(script->output, &(char){0}, 1), 1);
}

static struct script start_script(void)
{
    static char padding[100000] = "PADDING="; /* so that the environment takes many reads */
    memset(padding + 8, 'x', sizeof padding - 9);
    int input[2], output[2];
    ck_assert(pipe2(input, O_CLOEXEC) == 0 && pipe2(output, O_CLOEXEC) == 0);
    struct script script = {fork(), input[1], output[0]};
    if (script.pid == 0) {
        dup2(input[0], STDIN_FILENO);
        dup2(output[1], STDOUT_FILENO);
        execle("/bin/sh", "sh", "-c",
               "echo; read x && export " CUDA "1 && exec /bin/sh -c 'echo; read x'", NULL,
               (const char *[]){padding, CUDA "0", NULL});
        _exit(1);
    }
    close(input[0]);
    close(output[1]);
    await_line(&script);
    return script;
}

/* _i is whether the child is added before its parent. */
START_TEST(a_child_replaces_its_parent_and_inherits_its_files)
{
    struct gpu_access access = {.files = strdup(NVIDIA_FILES)};
    struct script script = start_script();
    if (_i)
        gpu_access_add_process(&access, script.pid, NULL, 0);
    gpu_access_add_process(&access, getpid(), strdup(" !nvidia0 nvidia1 nvidia10 "), 0);
    if (!_i)
        gpu_access_add_process(&access, script.pid, NULL, 0);
    ck_assert_str_eq(match(&access, nvidia), "1");
    close(script.input);
    gpu_access_clear(&access);
}
END_TEST

START_TEST(a_variable_that_a_script_sets_is_seen_at_the_next_recheck)
{
    struct gpu_access access = {.files = strdup(NVIDIA_FILES)};
    struct script script = start_script();
    gpu_access_add_process(&access, script.pid, NULL, 0);
    access.changed = false;
    ck_assert_int_eq(write(script.input, "\n", 1), 1);
    await_line(&script);
    gpu_access_recheck(&access, 49 * MILLISECOND_NS);
    ck_assert_str_eq(match(&access, nvidia), "0");
    ck_assert(!access.changed);
    gpu_access_recheck(&access, 50 * MILLISECOND_NS);
    ck_assert_str_eq(match(&access, nvidia), "1");
    ck_assert(access.changed);
    ck_assert_int_eq(access.recheck_ns, 200 * MILLISECOND_NS);
    gpu_access_recheck(&access, 60 * SECOND_NS);
    ck_assert_int_eq(access.recheck_ns, NEVER_NS);
    close(script.input);
    gpu_access_clear(&access);
}
END_TEST

START_TEST(a_process_that_ends_while_its_variables_are_read_keeps_them)
{
    struct gpu_access access = {.files = strdup(NVIDIA_FILES)};
    struct script script = start_script();
    gpu_access_add_process(&access, script.pid, NULL, 0);
    close(script.input);
    do
        gpu_access_add_process(&access, script.pid, NULL, 0);
    while (waitpid(script.pid, NULL, WNOHANG) == 0);
    ck_assert_str_eq(match(&access, nvidia), "0");
    gpu_access_clear(&access);
}
END_TEST

UNIT_GROUP(gpu_access)
{
    tcase_add_loop_test(tests, a_process_has_the_gpus_that_its_files_and_variables_leave, 0,
                        COUNT(matches));
    tcase_add_test(tests, a_job_has_every_gpu_until_its_processes_are_known_and_then_theirs);
    tcase_add_loop_test(tests, a_summary_tells_what_the_job_may_have_without_knowing_the_gpus, 0,
                        COUNT(summaries));
    tcase_add_test(tests, files_are_counted_by_vendor_and_against_another_list);
    tcase_add_loop_test(tests, a_child_replaces_its_parent_and_inherits_its_files, 0, 2);
    tcase_add_test(tests, a_variable_that_a_script_sets_is_seen_at_the_next_recheck);
    tcase_add_loop_test(tests, a_process_that_ends_while_its_variables_are_read_keeps_them, 0, 5);
}
