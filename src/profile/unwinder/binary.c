/* A binary's segments and symbols, read with libelf.
 *
 * libdwfl is not used: it would hold each library once for each rank, search symbols linearly, and
 * ask a debuginfod server for debug files. libdw itself never uses the network. */
#include "profile/unwinder/binary.h"

#include "base/array.h"
#include "profile/unwinder/debug_file.h"
#include "profile/unwinder/demangle.h"
#include "profile/unwinder/frames.h"
#include "profile/unwinder/lines.h"

#include <gelf.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct symbol {
    uint64_t address;
    const char *name;
    uint32_t size;
    uint32_t oddness; /* of its aliases, the one with the least is shown */
};

struct binary {
    int fd;
    struct timespec modified;
    char *root, *path;
    Elf *elf, *debug; /* the latter is a separate file, or NULL */
    enum binary_role role;
    Dwarf_CFI *cfi;
    bool has_symbols, has_lines; /* each is read when it is first needed */
    struct symbol *symbols;
    size_t symbol_count;
    struct lines *lines;
    bool was_read; /* since binary_rest */
    struct binary *next;
};

const bool binary_has_libdw = true;

static struct binary *binaries;

/* Calls VISIT for each function or variable that ELF defines in its table of that TYPE. */
static void each_symbol(Elf *elf, GElf_Word type, struct binary *binary,
                        void (*visit)(struct binary *, const GElf_Sym *, const char *name))
{
    for (Elf_Scn *section = NULL; elf && (section = elf_nextscn(elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || header.sh_type != type)
            continue;
        Elf_Data *data = elf_getdata(section, NULL);
        GElf_Sym symbol;
        for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
            const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);
            if (symbol.st_shndx != SHN_UNDEF && name && *name)
                visit(binary, &symbol, name);
        }
    }
}

/* File names vary between vendors, but what a library exports does not. */
static void learn_role(struct binary *binary, const GElf_Sym *symbol, const char *name)
{
    static const struct {
        const char *symbol;
        enum binary_role role;
    } signs[] = {
        {"mpi_wattmeter_thread", BINARY_HOOK},
        {"mpi_wattmeter_backend", BINARY_HOOK},
        {"PMPI_Init", BINARY_MPI},
        {"pmpi_init_", BINARY_MPI},
        {"pmpi_init_f08_", BINARY_MPI},
        {"PyInit_MPI", BINARY_MPI}, /* mpi4py */
        {"GOMP_parallel", BINARY_OPENMP},
        {"__kmpc_fork_call", BINARY_OPENMP},
        {"__libc_start_main", BINARY_C_RUNTIME},
        {"pthread_getattr_np", BINARY_C_RUNTIME},
        {"_rtld_global", BINARY_C_RUNTIME},
    };
    (void)symbol;
    for (size_t i = 0; i < sizeof signs / sizeof *signs; i++)
        if (binary->role != BINARY_HOOK && *name == *signs[i].symbol &&
            strcmp(name, signs[i].symbol) == 0)
            binary->role = signs[i].role;
}

static bool has_segment(Elf *elf, GElf_Word type)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        if (segment.p_type == type)
            return true;
    return false;
}

/* The vDSO is the same in every 64-bit process, so this one's own serves. */
static Elf *open_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    size_t size = header ? header->e_shoff + (size_t)header->e_shnum * header->e_shentsize : 0;
    static char *copy; /* libelf wants one that it may write to */
    copy = header ? malloc(size) : NULL;
    return copy ? elf_memory(memcpy(copy, header, size), size) : NULL;
}

struct binary *binary_open(int fd, const char *root, const char *path)
{
    elf_version(EV_CURRENT);
    Elf *elf = path ? elf_begin(fd, ELF_C_READ_MMAP, NULL) : open_vdso();
    struct binary *binary = gelf_getclass(elf) == ELFCLASS64 ? calloc(1, sizeof *binary) : NULL;
    if (!binary) {
        elf_end(elf);
        close(fd);
        return NULL;
    }
    struct stat status = {0};
    fstat(fd, &status);
    *binary = (struct binary){.fd = fd,
                              .modified = status.st_mtim,
                              .root = strdup(root),
                              .path = path ? strdup(path) : NULL,
                              .elf = elf,
                              .cfi = dwarf_getcfi_elf(elf),
                              .was_read = true,
                              .next = binaries};
    each_symbol(elf, SHT_DYNSYM, binary, learn_role);
    /* A program may have linked any of those statically. The C library can be run too. */
    if (binary->role != BINARY_C_RUNTIME && has_segment(elf, PT_INTERP))
        binary->role = BINARY_APPLICATION;
    if (!path)
        binary->role = BINARY_C_RUNTIME;
    return binaries = binary;
}

enum binary_role binary_role(const struct binary *binary)
{
    return binary->role;
}

uint64_t binary_address(const struct binary *binary, uint64_t offset)
{
    GElf_Phdr segment;
    for (int i = 0; gelf_getphdr(binary->elf, i, &segment); i++)
        if (segment.p_type == PT_LOAD && offset - segment.p_offset < segment.p_filesz)
            return offset - segment.p_offset + segment.p_vaddr;
    return 0;
}

/* Returns false for a file that has been overwritten in place, which is no longer what runs. */
static bool begin_reading(struct binary *binary)
{
    struct stat status = {0};
    fstat(binary->fd, &status);
    binary->was_read = true;
    return status.st_mtim.tv_sec == binary->modified.tv_sec &&
           status.st_mtim.tv_nsec == binary->modified.tv_nsec;
}

static void add_symbol(struct binary *binary, const GElf_Sym *symbol, const char *name)
{
    int type = GELF_ST_TYPE(symbol->st_info);
    if ((type != STT_FUNC && type != STT_GNU_IFUNC) || symbol->st_size == 0)
        return;
    struct symbol *added = ARRAY_APPEND(binary->symbols, binary->symbol_count);
    size_t oddness = 1000 * strspn(name, "_") + strnlen(name, 999);
    if (added)
        *added =
            (struct symbol){symbol->st_value, name, (uint32_t)symbol->st_size, (uint32_t)oddness};
}

static int by_address(const void *left, const void *right)
{
    const struct symbol *a = left, *b = right;
    int order = ORDER(a->address, b->address);
    if (!order)
        order = ORDER(a->oddness, b->oddness);
    return order ? order : strcmp(a->name, b->name);
}

static bool drop_alias(void *kept, void *item)
{
    return ((struct symbol *)kept)->address == ((struct symbol *)item)->address;
}

/* Nothing inside MPI is shown, so its debug files are not needed. */
static void read_symbols(struct binary *binary)
{
    binary->has_symbols = true;
    if (binary->root && binary->path && binary->role != BINARY_MPI)
        binary->debug = debug_file_open(binary->elf, binary->root, binary->path);
    each_symbol(binary->elf, SHT_SYMTAB, binary, add_symbol);
    if (binary->symbol_count == 0)
        each_symbol(binary->debug, SHT_SYMTAB, binary, add_symbol);
    if (binary->symbol_count == 0)
        each_symbol(binary->elf, SHT_DYNSYM, binary, add_symbol);
    ARRAY_FOLD(binary->symbols, binary->symbol_count, by_address, drop_alias);
}

static int compare_address(const void *address, const void *item)
{
    const struct symbol *symbol = item;
    uint64_t wanted = *(const uint64_t *)address;
    return wanted < symbol->address ? -1 : wanted - symbol->address >= symbol->size;
}

const char *binary_symbol(struct binary *binary, uint64_t address)
{
    if (!begin_reading(binary))
        return NULL;
    if (!binary->has_symbols)
        read_symbols(binary);
    const struct symbol *symbol = binary->symbol_count == 0
                                      ? NULL
                                      : bsearch(&address, binary->symbols, binary->symbol_count,
                                                sizeof *symbol, compare_address);
    return symbol ? symbol->name : NULL;
}

/* The runtimes' lines are of no use to users, and cost tens of megabytes to unpack. */
static struct lines *lines_of(struct binary *binary)
{
    if (!binary->has_symbols)
        read_symbols(binary);
    if (!binary->has_lines && binary->role == BINARY_APPLICATION)
        binary->lines = lines_open(binary->debug ? binary->debug : binary->elf);
    binary->has_lines = true;
    return binary->lines;
}

/* Code built without unwind tables may still have them among its debug information. */
struct unwind_rule binary_rule(struct binary *binary, uint64_t address)
{
    if (!begin_reading(binary))
        return (struct unwind_rule){0};
    struct unwind_rule rule = frames_rule(binary->cfi, address);
    if (!rule.known && binary->role == BINARY_APPLICATION && lines_of(binary))
        rule = frames_rule(dwarf_getcfi(lines_dwarf(binary->lines)), address);
    return rule;
}

size_t binary_places(struct binary *binary, uint64_t address,
                     struct binary_place places[BINARY_MOST_INLINED])
{
    const char *symbol = binary_symbol(binary, address);
    *places = (struct binary_place){0};
    if (symbol)
        demangle(symbol, places->function, sizeof places->function);
    return begin_reading(binary) && lines_of(binary) ? lines_find(binary->lines, address, places)
                                                     : 1;
}

/* The mappings are read-only, so the pages come back from the page cache when they are needed. */
static void release_pages(Elf *elf)
{
    size_t size;
    char *image = elf ? elf_rawfile(elf, &size) : NULL;
    if (image && (uintptr_t)image % (uintptr_t)getpagesize() == 0)
        madvise(image, size, MADV_DONTNEED);
}

void binary_rest(void)
{
    for (struct binary *binary = binaries; binary; binary = binary->next) {
        if (binary->was_read && binary->path) {
            release_pages(binary->elf);
            release_pages(binary->debug);
        }
        binary->was_read = false;
    }
}
