/* The search for separate debug files. */
#include "profile/unwinder/debug_file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define DEBUG_DIRECTORY "/usr/lib/debug"

enum {
    MOST_ID_BYTES = 64
};

struct wanted {
    const unsigned char *id;
    ssize_t id_length; /* above 0 if there is one */
    const char *link;  /* the file's name, or NULL */
    GElf_Word checksum;
};

/* The CRC-32 of zlib. */
static GElf_Word checksum_of(Elf *elf)
{
    GElf_Word table[256], sum = ~0U;
    for (GElf_Word byte = 0; byte < 256; byte++) {
        table[byte] = byte;
        for (int bit = 0; bit < 8; bit++)
            table[byte] = table[byte] >> 1 ^ (table[byte] & 1 ? 0xedb88320U : 0);
    }
    size_t size = 0;
    const unsigned char *bytes = (const unsigned char *)elf_rawfile(elf, &size);
    for (size_t i = 0; bytes && i < size; i++)
        sum = table[(sum ^ bytes[i]) & 0xff] ^ sum >> 8;
    return ~sum;
}

static bool is_wanted(Elf *elf, const struct wanted *wanted)
{
    const void *id;
    if (wanted->id_length <= 0)
        return checksum_of(elf) == wanted->checksum;
    return dwelf_elf_gnu_build_id(elf, &id) == wanted->id_length &&
           memcmp(id, wanted->id, (size_t)wanted->id_length) == 0;
}

/* The descriptor stays open: libdw finds dwz's shared file by its path. */
__attribute__((format(printf, 2, 3))) static Elf *try_path(const struct wanted *wanted,
                                                           const char *format, ...)
{
    char path[PATH_MAX];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(path, sizeof path, format, arguments);
    va_end(arguments);
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0)
        return NULL;
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    if (elf && is_wanted(elf, wanted))
        return elf;
    elf_end(elf);
    close(fd);
    return NULL;
}

static Elf *search_under(const char *root, const char *path, const struct wanted *wanted)
{
    Elf *found = NULL;
    if (wanted->id_length > 1 && wanted->id_length <= MOST_ID_BYTES) {
        char digits[2 * MOST_ID_BYTES + 1];
        for (ssize_t i = 0; i < wanted->id_length; i++)
            sprintf(digits + 2 * i, "%02x", wanted->id[i]);
        found = try_path(wanted, "%s" DEBUG_DIRECTORY "/.build-id/%.2s/%s.debug", root, digits,
                         digits + 2);
    }
    static const char *const places[][2] = {{"", ""}, {"", ".debug/"}, {DEBUG_DIRECTORY, ""}};
    int length = (int)(basename(path) - path);
    for (size_t i = 0; !found && wanted->link && i < sizeof places / sizeof *places; i++)
        if (i > 0 || strcmp(wanted->link, basename(path)) != 0)
            found = try_path(wanted, "%s%s%.*s%s%s", root, places[i][0], length, path, places[i][1],
                             wanted->link);
    return found;
}

Elf *debug_file_open(Elf *elf, const char *root, const char *path)
{
    struct wanted wanted;
    const void *id = NULL;
    wanted.id_length = dwelf_elf_gnu_build_id(elf, &id);
    wanted.id = id;
    wanted.link = dwelf_elf_gnu_debuglink(elf, &wanted.checksum);
    Elf *found = search_under(root, path, &wanted);
    return found ? found : search_under("", path, &wanted);
}
