/* The hook's dlsym and dladdr, by which a program that looks MPI up at run time finds what it would
 * have found without the hook.
 *
 * A name that only the hook has is not found. A function of the measured MPI is found as its entry
 * point, through any handle, so its calls count; dladdr gives that entry point's destination. */
#include "hook/hook.h"
#include "hook/preload/loader.h"
#include "hook/preload/preload.h"
#include "hook/preload/rivals.h"

#include <errno.h>

/* The hook's function that stands in for NAME of MPI, PMIx or Open MPI, or NULL. */
static void *entry_point(const char *name)
{
    struct object hook = object_of_hook();
    return *name == 'M' || *name == 'P' || *name == 'o' ? object_symbol(&hook, name) : NULL;
}

/* Another preloaded library may stand in for it too. That is not found with dlsym, which would drop
 * a message that the program has yet to read with dlerror. */
EXPORTED int dladdr(const void *address, Dl_info *info)
{
    static void *_Atomic cache;
    if (!cache)
        cache = objects_next_symbol("dladdr");
    int (*next)(const void *, Dl_info *) = cache;
    int result = next(address, info), saved_errno = errno;
    if (result && info->dli_sname && address == entry_point(info->dli_sname)) {
        void *destination = preload_destination(info->dli_sname);
        dlerror();
        result = destination ? next(destination, info) : result;
    }
    errno = saved_errno;
    return result;
}

#if defined __x86_64__ || defined __aarch64__

/* Whether RTLD_NEXT, in the code at CALLER, reaches the hook. */
static bool precedes_hook(const void *caller, const char *name)
{
    struct object user, first;
    return object_of_address(caller, &user) && !*user.path &&
           object_of_symbol(name, true, &first) && first.base == object_of_hook().base;
}

/* dlsym for the name of an entry point. The last look-up leaves dlerror as it should be. */
static void *find_mpi_symbol(void *handle, const char *name, const void *caller)
{
    int saved_errno = errno;
    struct object user;
    void *entry = entry_point(name), *found = loader_symbol(handle, name);
    if (found == entry) {
        bool sees_local = handle == RTLD_DEFAULT && object_of_address(caller, &user);
        handle = RTLD_NEXT;
        found = sees_local ? loader_bare_symbol(&user, name) : loader_symbol(handle, name);
    }
    if (found && found == preload_destination(name))
        found = entry;
    dlerror();
    if (!found)
        loader_symbol(handle, name);
    errno = saved_errno;
    return found;
}

/* A look-up in a handle usually follows its dlopen and precedes its first use, so it is the time to
 * see what has been loaded. That takes a lock which fork does not reset, and dlsym does not need.
 * So it is done only for a handle that leads to MPI's names. */
static void notice_handle(void *handle, dlsym_function *next)
{
    static _Thread_local bool is_busy; /* NEXT may call dlsym, or a malloc that does */
    if (is_busy)
        return;
    int saved_errno = errno;
    is_busy = true;
    void *init = next(handle, "MPI_Init");
    if (init && init != entry_point("MPI_Init"))
        rivals_rebind();
    dlerror();
    is_busy = false;
    errno = saved_errno;
}

/* Returns the function that is to answer a call of dlsym, which may be another stand-in. */
HIDDEN void *choose_dlsym(void *handle, const char *name, const void *caller);
__attribute__((used)) void *choose_dlsym(void *handle, const char *name, const void *caller)
{
    static void *_Atomic next;
    if (!next)
        next = loader_symbol(RTLD_NEXT, "dlsym");
    if (handle != RTLD_DEFAULT && handle != RTLD_NEXT)
        notice_handle(handle, next);
    if (entry_point(name) && (handle != RTLD_NEXT || precedes_hook(caller, name)))
        return (void *)find_mpi_symbol;
    return next;
}

/* dlsym's answer depends on its return address. So ours must jump to the next one, not call it,
 * and C cannot promise that. The return address is passed on as a third argument. */
/* clang-format off */
__asm__(".pushsection .text\n"
        ".globl dlsym\n"
        ".type dlsym, %function\n"
        ".p2align 4\n"
        "dlsym:\n"
        ".cfi_startproc\n"
#ifdef __x86_64__
        "endbr64\n"
        "mov (%rsp), %rdx\n"
        "sub $24, %rsp\n"
        ".cfi_adjust_cfa_offset 24\n"
        "mov %rdi, (%rsp)\n"
        "mov %rsi, 8(%rsp)\n"
        "call choose_dlsym\n"
        "mov (%rsp), %rdi\n"
        "mov 8(%rsp), %rsi\n"
        "add $24, %rsp\n"
        ".cfi_adjust_cfa_offset -24\n"
        "mov (%rsp), %rdx\n"
        "jmp *%rax\n"
#else
        "hint 34\n" /* bti c */
        "stp x29, x30, [sp, -32]!\n"
        ".cfi_adjust_cfa_offset 32\n"
        ".cfi_offset x29, -32\n"
        ".cfi_offset x30, -24\n"
        "stp x0, x1, [sp, 16]\n"
        "mov x2, x30\n"
        "bl choose_dlsym\n"
        "mov x16, x0\n"
        "ldp x0, x1, [sp, 16]\n"
        "ldp x29, x30, [sp], 32\n"
        ".cfi_adjust_cfa_offset -32\n"
        ".cfi_restore x29\n"
        ".cfi_restore x30\n"
        "mov x2, x30\n"
        "br x16\n"
#endif
        ".cfi_endproc\n"
        ".size dlsym, . - dlsym\n"
        ".popsection\n");
/* clang-format on */

#endif
