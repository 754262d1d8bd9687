/* Starts and ends MPI in the way that its argument names, and keeps its own count of its traffic.
 * It exits with 77 if the library cannot do that. */
#include "expect.h"

#include <errno.h>
#include <unistd.h>

static char *program;

static void begin(void)
{
    MPI_Init(NULL, NULL);
    take_place(WORLD);
    pass_on(5, WORLD);
}

static void end(void)
{
    pass_on(6, WORLD);
    MPI_Finalize();
    expect_call("MPI_Finalize", 0);
    write_expected();
}

static void at_exit(void)
{
    begin();
    REQUIRE(atexit(end) == 0);
}

static int fail_to_delete(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    return rank == 1 ? MPI_ERR_OTHER : MPI_SUCCESS;
}

/* Open MPI finalizes all the same, but runs no more callbacks on that rank. */
static void failing_callback(void)
{
    int key;
    begin();
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, fail_to_delete, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    end();
}

static void *wait_for_rank_0(void *unused)
{
    MPI_Comm comm;
    if (rank == 0)
        sleep(1);
    MPI_Comm_dup(WORLD, &comm);
    MPI_Comm_free(&comm);
    return unused;
}

/* Rank 1 waits for a second, in a thread that is not its first. */
static void wait_in_thread(void)
{
    pthread_t thread;
    int provided;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &provided);
    take_place(WORLD);
    pass_on(5, WORLD);
    REQUIRE(pthread_create(&thread, NULL, wait_for_rank_0, NULL) == 0);
    pthread_join(thread, NULL);
    end();
}

static void spawn(void)
{
    char text[16] = "";
    MPI_Comm children;
    begin();
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    if (MPI_Comm_spawn(program, (char *[]){"child", NULL}, 1, MPI_INFO_NULL, 0, WORLD, &children,
                       MPI_ERRCODES_IGNORE) != MPI_SUCCESS) {
        MPI_Finalize();
        exit(77);
    }
    MPI_Sendrecv_replace(text, 9, MPI_CHAR, 0, 0, 0, 0, children, MPI_STATUS_IGNORE);
    expect(-1, 9);
    MPI_Alltoall(text, 3, MPI_CHAR, text + 8, 3, MPI_CHAR, children);
    expect_pair(rank, -1, "collective", 3);
    MPI_Comm_disconnect(&children);
    end();
}

static void child(void)
{
    char text[2][4 * MOST_RANKS] = {""};
    MPI_Comm parents;
    MPI_Init(NULL, NULL);
    MPI_Comm_get_parent(&parents);
    MPI_Comm_remote_size(parents, &size);
    for (int i = 0; i < size; i++)
        MPI_Sendrecv_replace(text, 9, MPI_CHAR, i, 0, i, 0, parents, MPI_STATUS_IGNORE);
    MPI_Alltoall(text[0], 3, MPI_CHAR, text[1], 3, MPI_CHAR, parents);
    MPI_Comm_disconnect(&parents);
    MPI_Finalize();
}

/* Prints what the hook must leave as it would be without it. */
static void state(void)
{
    int provided;
    char line[256];
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    take_place(WORLD);
    pass_on(5, WORLD);
    printf("level %d, slept with %d\n", provided, usleep(300000));
    FILE *status = fopen("/proc/self/status", "r");
    while (fgets(line, sizeof line, status))
        if (strstr(line, "Threads:") || strstr(line, "SigCgt:") || strstr(line, "SigBlk:"))
            fputs(line, stdout);
    fclose(status);
    errno = EDOM;
    MPI_Allgather(&rank, 1, MPI_INT, &provided, 1, MPI_INT, MPI_COMM_SELF);
    printf("errno %d\n", errno);
    end();
}

#ifdef MPI_SESSION_NULL
static MPI_Session open_session(MPI_Comm *comm)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, comm);
    MPI_Group_free(&group);
    take_place(*comm);
    return session;
}

static void close_session(MPI_Session session, MPI_Comm comm)
{
    MPI_Comm reversed;
    char text[8] = "";
    pass_on(7, comm);
    MPI_Comm_split(comm, 0, -rank, &reversed);
    MPI_Sendrecv_replace(text, 8, MPI_CHAR, size - 1 - next, 0, size - 1 - previous, 0, reversed,
                         MPI_STATUS_IGNORE);
    expect(next, 8);
    MPI_Comm_free(&reversed);
    MPI_Comm_free(&comm);
    MPI_Session_finalize(&session);
    expect_call("MPI_Session_finalize", 0);
}

/* The first session ends first. */
static void sessions(void)
{
    MPI_Comm first_comm, second_comm;
    MPI_Session first = open_session(&first_comm), second = open_session(&second_comm);
    close_session(first, first_comm);
    close_session(second, second_comm);
    int initialized;
    MPI_Initialized(&initialized);
    REQUIRE(!initialized);
    write_expected();
}

/* Rank 0 ends its session only once rank 1 has ended its own. */
static void sessions_in_turn(void)
{
#ifndef OPEN_MPI
    exit(77); /* MPICH itself waits for all ranks at the end of the last session */
#endif
    MPI_Comm comm;
    MPI_Session session = open_session(&comm);
    pass_on(7, comm);
    MPI_Comm_disconnect(&comm);
    while (rank == 0 && access("ended", F_OK) != 0)
        usleep(10000);
    MPI_Session_finalize(&session);
    if (rank == 1)
        REQUIRE(fclose(fopen("ended", "w")) == 0);
}

static void session_and_world(void)
{
    MPI_Comm comm;
    MPI_Session session = open_session(&comm);
    pass_on(4, comm);
    begin();
    close_session(session, comm);
    end();
}
#else
static void sessions(void)
{
    exit(77);
}
#define sessions_in_turn sessions
#define session_and_world sessions
#endif

int main(int argc, char **argv)
{
    static const struct {
        const char *name;
        void (*run)(void);
    } ways[] = {{"atexit", at_exit},
                {"wait", wait_in_thread},
                {"failing-callback", failing_callback},
                {"spawn", spawn},
                {"child", child},
                {"state", state},
                {"sessions", sessions},
                {"sessions-in-turn", sessions_in_turn},
                {"session-and-world", session_and_world}};
    REQUIRE(argc == 2);
    program = argv[0];
    for (int i = 0; i < COUNT(ways); i++)
        if (strcmp(argv[1], ways[i].name) == 0)
            ways[i].run();
    return 0;
}
