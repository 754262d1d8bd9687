/* What the preloaded library and its back ends share. Nothing here depends on an MPI's ABI. */
#pragma once

#include "channel/counters.h"

#include <stdbool.h>
#include <stdint.h>

#define EXPORTED __attribute__((visibility("default")))
#define HIDDEN __attribute__((visibility("hidden")))
#define LIKELY(condition) __builtin_expect(!!(condition), 1)
#define UNLIKELY(condition) __builtin_expect(!!(condition), 0)
#define UNPACK(...) __VA_ARGS__

/* Every MPI parameter is an integer or a pointer, and each 64-bit Linux ABI passes one of those
 * in a whole register or stack slot. So calls are handed on as words, whatever the MPI's types,
 * and only the few parameters that are counted get their type back. */
typedef uintptr_t word;
_Static_assert(sizeof(word) == 8, "MPI_Count and MPI_Offset must fit in a word");

/* WORDS(a, b) is "word a, word b". */
#define WORDS(...) WORDS_PICK(__VA_ARGS__, 13, 12, 11, 10, 9, 8, 7, 6, 5, 4, 3, 2, 1, )(__VA_ARGS__)
#define WORDS_PICK(a, b, c, d, e, f, g, h, i, j, k, l, m, count, ...) WORDS_##count
#define WORDS_1(a) word a
#define WORDS_2(a, ...) word a, WORDS_1(__VA_ARGS__)
#define WORDS_3(a, ...) word a, WORDS_2(__VA_ARGS__)
#define WORDS_4(a, ...) word a, WORDS_3(__VA_ARGS__)
#define WORDS_5(a, ...) word a, WORDS_4(__VA_ARGS__)
#define WORDS_6(a, ...) word a, WORDS_5(__VA_ARGS__)
#define WORDS_7(a, ...) word a, WORDS_6(__VA_ARGS__)
#define WORDS_8(a, ...) word a, WORDS_7(__VA_ARGS__)
#define WORDS_9(a, ...) word a, WORDS_8(__VA_ARGS__)
#define WORDS_10(a, ...) word a, WORDS_9(__VA_ARGS__)
#define WORDS_11(a, ...) word a, WORDS_10(__VA_ARGS__)
#define WORDS_12(a, ...) word a, WORDS_11(__VA_ARGS__)
#define WORDS_13(a, ...) word a, WORDS_12(__VA_ARGS__)

typedef void (*hook_function)(void);

/* Calls FUNCTION with a parenthesised list of words. */
#define FORWARD(function, parameters) ((int (*)(WORDS parameters))(function)) parameters

enum {
    MOST_WORDS = 13
};

/* Calls FUNCTION with MOST_WORDS words, of which it takes those that it has parameters for. The
 * call is variadic because some callees are; for words, that changes nothing else. */
static inline int forward_words(hook_function function, const word *w)
{
    return ((int (*)(word, ...))function)(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8],
                                          w[9], w[10], w[11], w[12]);
}

/* Each call has two names. Fortran bindings use either. */
enum name {
    NAME_MPI,
    NAME_PMPI,
    NAME_COUNT
};

typedef hook_function hook_table[CALL_COUNT][NAME_COUNT];

/* A thread's state. It lives in the preloaded library because that is loaded at start-up, and so
 * has thread storage at a fixed offset. Until a thread first counts, its slot is idle_slot, whose
 * call is never 0. So a shortcut's one test of slot->call rules out both that and a nested call. */
struct hook_thread {
    struct counters_thread *slot;
    struct thread *own;            /* the back end's, or NULL */
    struct counters_origin origin; /* of the latest call that took no shortcut */
};

/* In a function that the application's call has reached by jumps alone. */
#define HOOK_ORIGIN()                                                                              \
    ((struct counters_origin){(word)__builtin_return_address(0), (word)__builtin_dwarf_cfa()})

extern EXPORTED _Thread_local struct hook_thread mpi_wattmeter_thread
    __attribute__((tls_model("initial-exec")));

/* The origin of a call that a shortcut is handing to the general path; else 0. It is a variable of
 * its own so that shortcuts keep no register for the address of the other. */
extern EXPORTED _Thread_local struct counters_origin mpi_wattmeter_hook_handed_on
    __attribute__((tls_model("initial-exec")));

/* How the application's API, which is in the preloaded library, gets the rank's traffic so far
 * from the back end: over all its threads and kinds of pair. Any thread may ask. */
struct api_traffic {
    uint64_t (*total_bytes)(void); /* must be cheap: each region's end calls it */
    int (*bytes_to_each)(uint64_t *bytes, int ranks); /* -1 if the world has more ranks */
};

/* What a back end tells that API. */
enum api_event {
    API_STARTED,  /* the rank counts from now on */
    API_PAUSED,   /* MPI_Pcontrol(0) */
    API_RESUMED,  /* MPI_Pcontrol(1) */
    API_FINISHED, /* the application has made its last call */
};

/* What the preloaded library gives its back end. */
struct hook_host {
    hook_table next;    /* where each call would have gone; NULL if the library lacks it */
    hook_table general; /* these pack a call's words and pass them to the back end's hook_general */
    struct counters_thread *idle_slot;
    /* Sends calls to their SHORTCUTS, where they have one; with NULL, all go to hook_general. */
    void (*use_shortcuts)(const hook_table shortcuts);
    void *(*find_function)(const char *name);
    void *(*find_object)(const char *name);
    void (*tell_api)(enum api_event event, const struct api_traffic *traffic);
    /* Set by the back end: returns the trampoline for a Fortran attribute delete callback. */
    word (*wrap_fortran_delete)(word function);
};

/* Carries out any call that the library has. It may change the MOST_WORDS words. */
typedef int hook_general(enum call call, enum name name, word *words);

/* A back end's one export. Returns NULL if it cannot work with this library. */
#define HOOK_BACKEND_SYMBOL "mpi_wattmeter_backend"
typedef hook_general *hook_backend(struct hook_host *host);
