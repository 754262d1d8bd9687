/* The key store of Hydra, MPICH's launcher, by the PMI-1 wire protocol on the library's own
 * connection. Hydra answers each line with one line, and does not mind being greeted twice. */
#include "channel/channel.h"
#include "channel/launch_mark.h"
#include "hook/backend/key_store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    LINE_SIZE = 1024
};

static int fd = -1; /* until Hydra has been greeted */
static long own_rank, job_size;
static char space[256]; /* the name of the job's store */
static bool has_put;

/* Sends a line, and returns what follows WANTED in the reply, until the next call; or NULL. */
__attribute__((format(printf, 2, 3))) static char *ask(const char *wanted, const char *format, ...)
{
    static char line[LINE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    ssize_t length = vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (TEMP_FAILURE_RETRY(send(fd, line, (size_t)length, MSG_NOSIGNAL)) != length)
        return NULL;
    for (length = 0; length == 0 || line[length - 1] != '\n';) {
        ssize_t got =
            TEMP_FAILURE_RETRY(recv(fd, line + length, sizeof line - 1 - (size_t)length, 0));
        if (got <= 0)
            return NULL;
        length += got;
    }
    line[length] = '\0';
    char *found = strstr(line, wanted);
    return found ? found + strlen(wanted) : NULL;
}

/* Variables can be inherited or imitated, and another server would hang the rank. From a
 * PID namespace the server cannot be seen, and the variables must show Hydra and no launcher
 * within. */
static bool leads_to_hydra(int connection)
{
    pid_t server = channel_peer(connection);
    if (server == 0)
        return getenv("MPI_LOCALRANKID") && !getenv("PMI_JOBID") && !getenv("FLUX_TASK_RANK") &&
               !getenv("PALS_RANKID");
    char path[32], name[32] = "";
    snprintf(path, sizeof path, "/proc/%d/comm", server);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool is_read = read(file, name, sizeof name - 1) > 0;
    close(file);
    return is_read && strcmp(name, "hydra_pmi_proxy\n") == 0;
}

static bool put(char value)
{
    return ask(" rc=0", "cmd=put kvsname=%s key=mpi_wattmeter-%ld value=%c\n", space, own_rank,
               value) != NULL;
}

static void open_store(char value)
{
    const char *rank = getenv("PMI_RANK"), *size = getenv("PMI_SIZE");
    int connection = launch_mark_pmi_fd();
    if (!rank || !size || connection < 0 || !leads_to_hydra(connection))
        return;
    own_rank = strtol(rank, NULL, 10);
    job_size = strtol(size, NULL, 10);
    fd = connection;
    if (!ask(" rc=0", "cmd=init pmi_version=1 pmi_subversion=1\n"))
        return;
    const char *name = ask(" kvsname=", "cmd=get_my_kvsname\n");
    if (!name)
        return;
    snprintf(space, sizeof space, "%.*s", (int)strcspn(name, " \n"), name);
    has_put = put(value);
}

static char get(int rank)
{
    static const char value[] = " value=";
    const char *rest = ask(" rc=0", "cmd=get kvsname=%s key=mpi_wattmeter-%d\n", space, rank);
    if (!rest || !(rest = strstr(rest, value)))
        return 0;
    return rest[strlen(value)];
}

static bool is_shared(int size)
{
    /* A library that cannot talk to Hydra runs each rank as a job of its own. Hydra would take the
     * exit of a rank that has greeted it and not said goodbye for a failure. */
    if (fd >= 0 && size == 1 && job_size > 1)
        ask("", "cmd=finalize\n");
    /* If the library speaks PMI-2, the proxy may keep a key back, from its own ranks too. */
    return has_put && size == job_size && get((int)own_rank) != 0;
}

static void replace(char value)
{
    put(value);
}

const struct key_store key_store_hydra = {open_store, is_shared, get, replace};
