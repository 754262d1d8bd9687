/* Which GPUs a job was given. */
#include "energy/gpu_access.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/number.h"
#include "base/proc.h"
#include "base/sysfs.h"

#include <ctype.h>
#include <stdio.h>
#include <unistd.h>

enum variable {
    CUDA,
    ROCR,
    HIP,
    LEVEL_ZERO,
    VARIABLES
};

static const char *const variable_names[VARIABLES] = {
    "CUDA_VISIBLE_DEVICES=", "ROCR_VISIBLE_DEVICES=", "HIP_VISIBLE_DEVICES=", "ZE_AFFINITY_MASK="};
static const char BUS_ORDER[] = "CUDA_DEVICE_ORDER=PCI_BUS_ID";

enum {
    GENERATIONS = 8 /* of scripts and tools between a wrapper and its MPI program */
};

/* A process is looked at again when its age has grown fourfold, up to this. */
static const int64_t FIRST_REVIEW_NS = 50 * MILLISECOND_NS, LAST_REVIEW_NS = 60 * SECOND_NS;

struct claim {
    pid_t process, ancestors[GENERATIONS];
    bool superseded;
    char *view;
    char *values[VARIABLES]; /* each NULL if it is not set */
    bool bus_order;
    int64_t since_ns, review_ns;
};

static int list_files(FILE *out, const char *root, const char *directory, const char *pattern)
{
    char path[PATH_MAX];
    struct sysfs_list files;
    int result = sysfs_list(&files, sysfs_path(path, "%s/dev/%s", root, directory), pattern);
    /* access(2) heeds a device cgroup, and unlike open(2) it wakes no GPU. */
    for (size_t i = 0; i < files.count; i++) {
        const char *name = files.entries[i]->d_name;
        bool may = access(sysfs_path(path, "%s/dev/%s%s", root, directory, name), R_OK) == 0;
        fprintf(out, "%s%s%s%s ", ftell(out) ? "" : " ", may ? "" : "!", directory, name);
    }
    sysfs_list_clear(&files);
    return result;
}

char *grants_take_view(const char *root)
{
    char path[PATH_MAX], *view = NULL;
    size_t length;
    FILE *out = open_memstream(&view, &length);
    if (!out)
        return NULL;
    int failed = list_files(out, root, "dri/", "renderD*");
    if (access(sysfs_path(path, "%s/proc/driver/nvidia", root), F_OK) == 0)
        failed |= list_files(out, root, "", "nvidia[0-9]*");
    if (fclose(out) == 0 && !failed)
        return view;
    free(view);
    return NULL;
}

static bool may_open(const char *view, const char *file, size_t length)
{
    for (const char *word = view; (word = strchr(word, ' ')); word++)
        if (strncmp(word + 1, file, length) == 0 && word[1 + length] == ' ')
            return true;
    return false;
}

size_t grants_count_nvidia(const char *view, const char *other)
{
    size_t count = 0;
    for (const char *word = view; (word = strstr(word, " nvidia")); word++)
        count += !other || !may_open(other, word + 1, strcspn(word + 1, " "));
    return count;
}

static void forget_values(struct claim *claim)
{
    for (int i = 0; i < VARIABLES; i++) {
        free(claim->values[i]);
        claim->values[i] = NULL;
    }
    claim->bus_order = false;
}

void grants_clear(struct grants *grants)
{
    for (size_t i = 0; i < grants->claim_count; i++) {
        forget_values(&grants->claims[i]);
        free(grants->claims[i].view);
    }
    free(grants->claims);
    free(grants->view);
    *grants = (struct grants){0};
}

static void note_setting(struct claim *claim, const char *setting)
{
    claim->bus_order |= strcmp(setting, BUS_ORDER) == 0;
    for (int i = 0; i < VARIABLES; i++) {
        size_t length = strlen(variable_names[i]);
        if (!claim->values[i] && strncmp(setting, variable_names[i], length) == 0)
            claim->values[i] = strdup(setting + length);
    }
}

/* A process that has ended, or is in the middle of an exec, shows none and changes nothing. */
static bool read_environment(struct claim *claim)
{
    char path[PATH_MAX], *setting = NULL;
    FILE *file = fopen(sysfs_path(path, "/proc/%d/environ", claim->process), "re");
    if (!file)
        return false;
    size_t size = 0, count = 0;
    while (getdelim(&setting, &size, '\0', file) > 0) {
        if (count++ == 0)
            forget_values(claim);
        note_setting(claim, setting);
    }
    free(setting);
    fclose(file);
    return count > 0;
}

/* News of the two may come in either order. */
static void relate(struct claim *elder, struct claim *younger)
{
    for (int i = 0; i < GENERATIONS; i++) {
        if (younger->ancestors[i] != elder->process)
            continue;
        elder->superseded = true;
        if (!younger->view && elder->view)
            younger->view = strdup(elder->view);
    }
}

static struct claim *find_claim(struct grants *grants, pid_t process)
{
    for (size_t i = 0; i < grants->claim_count; i++)
        if (grants->claims[i].process == process)
            return &grants->claims[i];
    struct claim *claim = ARRAY_APPEND(grants->claims, grants->claim_count);
    if (!claim)
        return NULL;
    claim->process = process;
    for (int i = 0; i < GENERATIONS && process > 1; i++)
        process = claim->ancestors[i] = proc_parent(process);
    for (char **setting = environ; *setting; setting++) /* until its own can be read */
        note_setting(claim, *setting);
    return claim;
}

void grants_follow(struct grants *grants, pid_t process, char *view, int64_t now_ns)
{
    struct claim *claim = process > 0 ? find_claim(grants, process) : NULL;
    if (!claim) {
        free(view);
        return;
    }
    if (view) {
        free(claim->view);
        claim->view = view;
    }
    for (size_t i = 0; i < grants->claim_count; i++) {
        relate(&grants->claims[i], claim);
        relate(claim, &grants->claims[i]);
    }
    claim->since_ns = now_ns;
    claim->review_ns = now_ns + (read_environment(claim) ? FIRST_REVIEW_NS : MILLISECOND_NS);
    grants->review_ns = now_ns;
    grants->changed = true;
}

void grants_review(struct grants *grants, int64_t now_ns)
{
    if (now_ns < grants->review_ns)
        return;
    grants->review_ns = NEVER_NS;
    for (size_t i = 0; i < grants->claim_count; i++) {
        struct claim *claim = &grants->claims[i];
        if (now_ns >= claim->review_ns) {
            int64_t age_ns = now_ns - claim->since_ns;
            grants->changed |= !claim->superseded && read_environment(claim);
            claim->review_ns = age_ns < LAST_REVIEW_NS ? now_ns + 3 * age_ns : NEVER_NS;
        }
        grants->review_ns = clock_sooner(grants->review_ns, claim->review_ns);
    }
}

/* Some of the node's GPUs, as one process numbers them. */
struct choice {
    const struct gpu **gpus, **spare; /* each with room for all */
    size_t count;
    bool unsure;
};

/* WORD is a number or the start of a UUID. An old name for a MIG instance holds its GPU's UUID. */
static const struct gpu *find_gpu(const struct choice *choice, const char *word)
{
    if (isdigit((unsigned char)*word)) {
        int index = number_take(&word, "");
        return index >= 0 && (size_t)index < choice->count ? choice->gpus[index] : NULL;
    }
    if (strncmp(word, "MIG-GPU-", strlen("MIG-GPU-")) == 0)
        word += strlen("MIG-");
    char name[SENSOR_NAME_SIZE];
    snprintf(name, sizeof name, " %.*s", (int)strcspn(word, ",/ "), word);
    for (size_t i = 0; i < choice->count && strlen(name) > strlen(" GPU-"); i++)
        if (strcasestr(choice->gpus[i]->names, name))
            return choice->gpus[i];
    return NULL;
}

static bool names_none(const char *list)
{
    if (!list)
        return false;
    list += strspn(list, " ");
    return !isdigit((unsigned char)*list) && strncasecmp(list, "GPU-", 4) != 0 &&
           strncmp(list, "MIG-", 4) != 0;
}

/* As the runtimes do, stops at the first word that names no GPU. */
static void narrow(struct choice *choice, const char *list)
{
    if (!list)
        return;
    size_t kept = 0;
    for (const char *word = list; word && kept < choice->count; word = strchr(word, ',')) {
        word += strspn(word, ", ");
        const struct gpu *gpu = find_gpu(choice, word);
        if (gpu ? gpu->split : strncmp(word, "MIG-", 4) == 0 || (*word && choice->gpus[0]->split)) {
            choice->unsure = true;
            return;
        }
        if (!gpu)
            break;
        choice->spare[kept++] = gpu;
    }
    memcpy(choice->gpus, choice->spare, kept * sizeof(void *));
    choice->count = kept;
}

/* By default CUDA puts the fastest GPU first, which only CUDA can tell. */
static bool order_matters(const struct choice *choice, const struct claim *claim)
{
    const char *list = claim->values[CUDA];
    bool mixed = false;
    for (size_t i = 1; i < choice->count; i++)
        mixed |= choice->gpus[i]->model != choice->gpus[0]->model;
    return mixed && !claim->bus_order && list && isdigit((unsigned char)*list);
}

static const char *view_of(const struct grants *grants, const struct claim *claim)
{
    return claim->view ? claim->view : grants->view;
}

/* NVIDIA's files are made when they are first needed, and some virtual machines have none. */
static bool is_visible(const char *view, const struct gpu *gpu)
{
    return !*gpu->file || may_open(view, gpu->file, strlen(gpu->file)) ||
           (gpu->vendor == GPU_NVIDIA && !strstr(view, "nvidia"));
}

static void apply_variables(struct choice *choice, const struct claim *claim,
                            enum gpu_vendor vendor)
{
    char *const *values = claim->values;
    size_t visible = choice->count;
    if (vendor == GPU_NVIDIA) {
        bool unsure = order_matters(choice, claim);
        narrow(choice, values[CUDA]);
        choice->unsure |= unsure && choice->count < visible;
    } else if (vendor == GPU_AMD) {
        narrow(choice, values[ROCR]);
        narrow(choice, values[HIP] ? values[HIP] : values[CUDA]);
    } else if (visible > 1 && values[LEVEL_ZERO] && *values[LEVEL_ZERO]) {
        narrow(choice, values[LEVEL_ZERO]);
    }
}

bool grants_match(const struct grants *grants, const struct gpu *gpus, size_t count, bool *given)
{
    const struct gpu **room = calloc(2 * count + 1, sizeof(void *));
    struct choice choice = {room, room ? room + count : NULL, 0, !room};
    for (size_t i = 0; i < count; i++)
        given[i] = !room || grants->claim_count == 0;
    for (size_t i = 0; i < grants->claim_count && room; i++) {
        const struct claim *claim = &grants->claims[i];
        for (enum gpu_vendor vendor = 1; vendor < GPU_VENDORS && !claim->superseded; vendor++) {
            choice.count = 0;
            for (size_t j = 0; j < count; j++)
                if (gpus[j].vendor == vendor && is_visible(view_of(grants, claim), &gpus[j]))
                    choice.gpus[choice.count++] = &gpus[j];
            apply_variables(&choice, claim, vendor);
            for (size_t j = 0; j < choice.count; j++)
                given[choice.gpus[j] - gpus] = true;
        }
    }
    free(room);
    return choice.unsure;
}

static void add_to_outline(struct grants_outline *outline, const char *view, char *const *values)
{
    bool nvidia_files = strstr(view, " nvidia"), denied = strchr(view, '!');
    bool nvidia = !names_none(values[CUDA]) && (nvidia_files || !strstr(view, "nvidia"));
    bool other = !names_none(values[ROCR]) && !names_none(values[values[HIP] ? HIP : CUDA]) &&
                 (!denied || strstr(view, " dri"));
    outline->some |= other || (nvidia && nvidia_files);
    outline->some_nvidia |= nvidia;
    outline->nvidia_files |= nvidia && nvidia_files;
    outline->narrowed &= denied || values[CUDA] || values[ROCR] || values[HIP];
}

struct grants_outline grants_outline(const struct grants *grants)
{
    bool unknown = grants->claim_count == 0;
    struct grants_outline outline = {.some = unknown, .some_nvidia = unknown, .narrowed = !unknown};
    for (size_t i = 0; i < grants->claim_count; i++)
        if (!grants->claims[i].superseded)
            add_to_outline(&outline, view_of(grants, &grants->claims[i]), grants->claims[i].values);
    return outline;
}
