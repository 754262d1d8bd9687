/* Trampolines for the application's callbacks. An error handler gets no argument that could say
 * which it is, so each distinct function takes one trampoline of a fixed set. */
#include "hook/backend/callbacks.h"

#include "hook/backend/abi.h"
#include "hook/backend/session.h"
#include "hook/backend/thread.h"

#include <pthread.h>

#define EIGHT(X, high)                                                                             \
    X(high##0) X(high##1) X(high##2) X(high##3) X(high##4) X(high##5) X(high##6) X(high##7)
#define OCTAL_INDICES(X)                                                                           \
    EIGHT(X, 00) EIGHT(X, 01) EIGHT(X, 02) EIGHT(X, 03) EIGHT(X, 04) EIGHT(X, 05)

static struct callback {
    word function;
    enum callback_kind kind;
} callbacks[060];

/* The handler may never return, so it runs as if the thread had left MPI. */
static int run_handler(hook_function handler, const word *words)
{
    struct thread *thread = mpi_wattmeter_thread.own;
    if (!thread)
        return forward_words(handler, words);
    uint32_t call = thread->slot->call, open_call = thread->slot->open_call;
    thread->slot->call = thread->slot->open_call = CALL_NONE;
    int result = forward_words(handler, words);
    thread->slot->call = call;
    thread->slot->open_call = open_call;
    if (call != CALL_NONE)
        thread_fail_call(thread->slot);
    return result;
}

/* Open MPI does not tell a Fortran callback which communicator it is for. But one that MPI_Finalize
 * runs, other than through another callback, is for MPI_COMM_SELF. */
static bool failed_for_self(enum callback_kind kind, const word *words, int result)
{
    if (kind == CALLBACK_FORTRAN_DELETE)
        return *(const int *)words[4] != MPI_SUCCESS;
    return result != MPI_SUCCESS && (MPI_Comm)abi_handle(words[0]) == abi.self;
}

static int run(const struct callback *callback, const word *words)
{
    static _Thread_local int depth;
    if (callback->kind == CALLBACK_ERROR)
        return run_handler((hook_function)callback->function, words);
    depth++;
    int result = forward_words((hook_function)callback->function, words);
    if (--depth == 0 && failed_for_self(callback->kind, words, result))
        session_callback_failed();
    return result;
}

#define DEFINE(index)                                                                              \
    static int trampoline_##index(WORDS(a, b, c, d, e, f))                                         \
    {                                                                                              \
        return run(&callbacks[index], (word[MOST_WORDS]){a, b, c, d, e, f});                       \
    }
OCTAL_INDICES(DEFINE)

#define LIST(index) (hook_function) trampoline_##index,
static const hook_function trampolines[] = {OCTAL_INDICES(LIST)};
_Static_assert(sizeof trampolines / sizeof *trampolines == sizeof callbacks / sizeof *callbacks,
               "each callback needs a trampoline");

word callbacks_wrap(word function, enum callback_kind kind)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    word wrapped = function;
    pthread_mutex_lock(&lock);
    /* With another tool behind the hook, a trampoline comes back through the call's PMPI name. */
    for (size_t i = 0; function && i < sizeof callbacks / sizeof *callbacks; i++) {
        if (!callbacks[i].function)
            callbacks[i] = (struct callback){function, kind};
        if ((word)trampolines[i] == function ||
            (callbacks[i].function == function && callbacks[i].kind == kind)) {
            wrapped = (word)trampolines[i];
            break;
        }
    }
    pthread_mutex_unlock(&lock);
    return wrapped;
}
