/* Finding the records of many jobs. */
#include "record/search.h"

#include "base/spool.h"
#include "base/utc.h"
#include "record/json.h"

#include <errno.h>
#include <fnmatch.h>
#include <fts.h>
#include <pwd.h>
#include <search.h>
#include <sys/stat.h>
#include <unistd.h>

struct record *search_read(const struct search *search, const char *path)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    struct record_error cause;
    struct record *record = file ? record_skim_file(file, &cause) : NULL;
    if (!record)
        search->skip(search->context, path, file ? cause.text : strerror(errno));
    if (file && file != stdin)
        fclose(file);
    return record;
}

/* A record may claim to be anyone's. */
static void name_owner(struct record *record, uid_t owner)
{
    const struct passwd *entry = getpwuid(owner);
    free(record->user);
    if ((entry ? asprintf(&record->user, "%s", entry->pw_name)
               : asprintf(&record->user, "%u", owner)) < 0)
        record->user = NULL;
}

/* STATUS is NULL for stdin. */
static int visit_file(const struct search *search, const char *path, const struct stat *status,
                      bool in_spool)
{
    bool is_stream = !status || !S_ISREG(status->st_mode);
    struct search_file file = {path, is_stream ? utc_now() : (double)status->st_mtime, is_stream};
    struct record *record = search_read(search, path);
    if (record && status && in_spool && status->st_uid != geteuid())
        name_owner(record, status->st_uid);
    return record ? search->take(search->context, record, &file) : 0;
}

struct directory {
    dev_t device;
    ino_t inode;
};

static int by_inode(const void *left, const void *right)
{
    const struct directory *a = left, *b = right;
    return a->device != b->device ? ORDER(a->device, b->device) : ORDER(a->inode, b->inode);
}

/* Steps over a directory that is hidden, as a file system's snapshots are, or is in SEEN. */
static int enter(FTS *tree, FTSENT *entry, void **seen)
{
    if (entry->fts_level > 0 && *entry->fts_name == '.')
        return fts_set(tree, entry, FTS_SKIP);
    struct directory *key = malloc(sizeof *key), **known = NULL;
    if (key) {
        *key = (struct directory){entry->fts_statp->st_dev, entry->fts_statp->st_ino};
        known = tsearch(key, seen, by_inode);
    }
    if (known && *known == key)
        return 0;
    free(key);
    return known ? fts_set(tree, entry, FTS_SKIP) : -1;
}

static bool is_named(const FTSENT *entry, const char *pattern)
{
    return fnmatch(pattern, entry->fts_name, FNM_PERIOD | FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

static int visit_entry(const struct search *search, const FTSENT *entry)
{
    const char *cause = NULL;
    if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
        (entry->fts_info == FTS_NS && entry->fts_errno != ENOENT))
        cause = strerror(entry->fts_errno);
    else if (!is_named(entry, "*.json"))
        cause =
            is_named(entry, "*.json.@(gz|bz2|xz|zst)") ? "it is compressed; unpack it first" : NULL;
    else if (entry->fts_info == FTS_F)
        return visit_file(search, entry->fts_path, entry->fts_statp, entry->fts_number);
    else if (entry->fts_info == FTS_SLNONE || entry->fts_info == FTS_NS)
        cause = "it has gone, or is a link that leads nowhere";
    else /* opening a pipe could wait for ever */
        cause = "it is not a regular file";
    if (cause)
        search->skip(search->context, entry->fts_path, cause);
    return 0;
}

/* Under a spool, a user sees only their own entries. Root sees all, but follows no other's link.
 * Notes in fts_number whether ENTRY is under one. */
static bool is_out_of_sight(FTSENT *entry)
{
    const FTSENT *parent = entry->fts_parent;
    entry->fts_number = entry->fts_level > 0 && (parent->fts_number || spool_is(parent->fts_statp));
    struct stat own;
    return entry->fts_number && lstat(entry->fts_accpath, &own) == 0 && own.st_uid != geteuid() &&
           (geteuid() != 0 || S_ISLNK(own.st_mode));
}

/* Others' records cannot be read, as a rule. One that can may have been meant for the sum. */
static void pass_over(const struct search *search, FTS *tree, FTSENT *entry)
{
    bool is_candidate =
        entry->fts_info == FTS_D ? *entry->fts_name != '.' : is_named(entry, "*.json");
    if (is_candidate && access(entry->fts_accpath, R_OK) == 0)
        search->skip(search->context, entry->fts_path,
                     "it is another user's, in a directory that others can write to");
    fts_set(tree, entry, FTS_SKIP);
}

static int by_name(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static int visit_tree(const struct search *search, char *path)
{
    FTS *tree = fts_open((char *[]){path, NULL}, FTS_LOGICAL, by_name);
    if (!tree)
        return -1;
    void *seen = NULL;
    int result = 0;
    for (FTSENT *entry; result == 0;) {
        if (!(entry = fts_read(tree))) {
            result = errno ? -1 : 0;
            break;
        }
        if (entry->fts_info != FTS_DP && is_out_of_sight(entry))
            pass_over(search, tree, entry);
        else if (entry->fts_info == FTS_D)
            result = enter(tree, entry, &seen);
        else if (entry->fts_info != FTS_DP && entry->fts_info != FTS_DC)
            result = visit_entry(search, entry);
    }
    int error = errno;
    tdestroy(seen, free);
    fts_close(tree);
    errno = error;
    return result;
}

int search_records(const struct search *search, char *path)
{
    struct stat status;
    if (strcmp(path, "-") == 0)
        return visit_file(search, path, NULL, false);
    if (stat(path, &status) < 0)
        return -1;
    return S_ISDIR(status.st_mode) ? visit_tree(search, path)
                                   : visit_file(search, path, &status, false);
}
