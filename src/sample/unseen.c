/* Finding out why the hook has seen no MPI_Init in a rank. */
#include "sample/unseen.h"

#include "base/clock.h"
#include "base/proc.h"

#include <string.h>

/* Before this age, the rank is probably still a script. */
static const int64_t FIRST_LOOK_NS = 200 * MILLISECOND_NS, LONGEST_PAUSE_NS = 60 * SECOND_NS;

struct libraries {
    bool has_mpi, has_hook;
};

static void take_library(void *context, const char *name)
{
    struct libraries *seen = context;
    seen->has_hook |= strstr(name, "mpi_wattmeter_hook.so") == name;
    seen->has_mpi |= strstr(name, "libmpi") == name && strstr(name, "libmpi_wattmeter") != name &&
                     strstr(name, "libmpiseq") != name; /* MUMPS's serial stubs */
}

static enum unseen_cause read_libraries(pid_t process)
{
    struct libraries seen = {0};
    if (proc_list_mappings(process, take_library, &seen) < 0)
        return UNSEEN_UNKNOWN;
    return !seen.has_mpi ? UNSEEN_NO_LIBRARY : seen.has_hook ? UNSEEN_BYPASSED : UNSEEN_NO_HOOK;
}

pid_t unseen_look(struct unseen *unseen, pid_t root, int64_t age_ns)
{
    if (unseen->cause > UNSEEN_NO_LIBRARY || root <= 0 || age_ns < FIRST_LOOK_NS ||
        age_ns < unseen->due_ns)
        return 0;
    unseen->due_ns = age_ns + clock_sooner(age_ns / 2, LONGEST_PAUSE_NS);
    pid_t busiest = proc_busiest(root, &(double){0});
    enum unseen_cause cause = read_libraries(busiest);
    if (cause > unseen->cause)
        unseen->cause = cause;
    return busiest;
}

const char *unseen_explain(const struct unseen *unseen)
{
    static const char *const texts[] = {
        [UNSEEN_UNKNOWN] = "no call of MPI_Init was seen: the program uses no MPI, links it "
                           "statically, or was started with another LD_PRELOAD",
        [UNSEEN_NO_LIBRARY] = "no call of MPI_Init was seen: the program uses no MPI, or links it "
                              "statically",
        [UNSEEN_BYPASSED] =
            "the program loaded an MPI library, but no call of MPI_Init was seen: it never "
            "started MPI, opened it by dlmopen or by dlopen with RTLD_DEEPBIND, or lost "
            "MPI_WATTMETER_CHANNEL from its environment",
        [UNSEEN_NO_HOOK] =
            "the MPI program ran without the library that mpi_wattmeter puts in LD_PRELOAD; a "
            "script must add to that variable, not replace it, and a container needs the "
            "variable and that library's folder",
        [UNSEEN_NESTED] = "the program ran under a second mpi_wattmeter, whose report has the "
                          "traffic",
    };
    return texts[unseen->cause];
}
