/* Demangling. C++ is left to its runtime library, which is loaded when first needed. */
#include "profile/unwinder/demangle.h"

#include <dlfcn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MOST_SYMBOL = 4096
};

typedef char *cxa_demangle(const char *symbol, char *room, size_t *size, int *status);

static char *demangle_cxx(const char *symbol)
{
    static cxa_demangle *function;
    static bool tried;
    if (!tried) {
        void *library = dlopen("libstdc++.so.6", RTLD_LAZY);
        function = library ? (cxa_demangle *)dlsym(library, "__cxa_demangle") : NULL;
        tried = true;
    }
    int status;
    return function ? function(symbol, NULL, NULL, &status) : NULL;
}

static bool is_lower_case(const char *text, size_t length)
{
    return length > 0 && *text >= 'a' && *text <= 'z' &&
           strspn(text, "abcdefghijklmnopqrstuvwxyz0123456789_") >= length;
}

/* Returns NULL unless SYMBOL is PREFIX, a module's name, INFIX, a procedure's name and SUFFIX. */
static char *demangle_module(const char *symbol, const char *prefix, const char *infix,
                             const char *suffix)
{
    if (strncmp(symbol, prefix, strlen(prefix)) != 0)
        return NULL;
    const char *module = symbol + strlen(prefix), *gap = strstr(module, infix);
    const char *procedure = gap ? gap + strlen(infix) : "";
    size_t length = strlen(procedure) - strlen(suffix);
    char *name;
    if (strlen(procedure) <= strlen(suffix) || strcmp(procedure + length, suffix) != 0 ||
        !is_lower_case(module, (size_t)(gap - module)) || !is_lower_case(procedure, length) ||
        asprintf(&name, "%.*s::%.*s", (int)(gap - module), module, (int)length, procedure) < 0)
        return NULL;
    return name;
}

static char *demangle_fortran(const char *symbol)
{
    if (strcmp(symbol, "MAIN__") == 0 || strcmp(symbol, "_QQmain") == 0)
        return strdup("MAIN");
    char *name = demangle_module(symbol, "__", "_MOD_", "");
    if (!name)
        name = demangle_module(symbol, "", "_mp_", "_");
    if (!name)
        name = demangle_module(symbol, "_QM", "P", "");
    size_t length = strlen(symbol);
    if (!name && is_lower_case(symbol, length) && symbol[length - 1] == '_')
        name = strndup(symbol, length - 1);
    return name;
}

/* Cuts only between characters. */
void demangle_abridge(const char *text, char *name, size_t size)
{
    size_t length = strlen(text);
    if (length < size) {
        memcpy(name, text, length + 1);
        return;
    }
    size_t head = (size - 4) * 3 / 4, tail = length - (size - 4 - head);
    while (head > 0 && (text[head] & 0xc0) == 0x80)
        head--;
    while ((text[tail] & 0xc0) == 0x80)
        tail++;
    snprintf(name, size, "%.*s...%s", (int)head, text, text + tail);
}

void demangle(const char *symbol, char *name, size_t size)
{
    /* What follows a dot marks a copy, as in solve.isra.0 and solve._omp_fn.1, and what follows an
     * at sign is a version. A few names begin with a dot. */
    char base[MOST_SYMBOL];
    snprintf(base, sizeof base, "%.*s",
             (int)(*symbol == '.' ? strlen(symbol) : strcspn(symbol, ".@")), symbol);
    char *plain = strncmp(base, "_Z", 2) == 0 ? demangle_cxx(base) : demangle_fortran(base);
    demangle_abridge(plain ? plain : base, name, size);
    free(plain);
}
