/* Uses windows or files, as its argument says, and keeps its own count. */
#include "expect.h"

static char out[ROOM], in[ROOM];

static void expect_rma(const char *name, int sent, int fetched)
{
    if (sent >= 0)
        expect_pair(rank, next, "rma", sent);
    if (fetched >= 0)
        expect_pair(next, rank, "rma", fetched);
    expect_call(name, (sent > 0 ? sent : 0) + (fetched > 0 ? fetched : 0));
}

static void access_window(int target, MPI_Win win)
{
    MPI_Request requests[4];
    MPI_Status statuses[4];
    MPI_Put(out, 1, MPI_INT, target, 0, 1, MPI_INT, win);
    MPI_Put(out, 1, MPI_INT, MPI_PROC_NULL, 0, 1, MPI_INT, win);
    MPI_Get(in, 2, MPI_INT, target, 10, 2, MPI_INT, win);
    MPI_Accumulate(out, 3, MPI_INT, target, 20, 3, MPI_INT, MPI_SUM, win);
    MPI_Get_accumulate(out, 4, MPI_INT, in + 100, 4, MPI_INT, target, 30, 4, MPI_INT, MPI_SUM, win);
    MPI_Get_accumulate(NULL, 0, MPI_DATATYPE_NULL, in + 200, 5, MPI_INT, target, 40, 5, MPI_INT,
                       MPI_NO_OP, win);
    MPI_Fetch_and_op(out, in + 300, MPI_INT, target, 50, MPI_SUM, win);
    MPI_Fetch_and_op(NULL, in + 400, MPI_INT, target, 60, MPI_NO_OP, win);
    MPI_Compare_and_swap(out, out + 8, in + 500, MPI_INT, target, 70, win);
    MPI_Rput(out, 6, MPI_INT, target, 80, 6, MPI_INT, win, &requests[0]);
    MPI_Rget(in + 600, 7, MPI_INT, target, 90, 7, MPI_INT, win, &requests[1]);
    MPI_Raccumulate(out, 8, MPI_INT, target, 100, 8, MPI_INT, MPI_SUM, win, &requests[2]);
    MPI_Rget_accumulate(out, 9, MPI_INT, in + 700, 9, MPI_INT, target, 110, 9, MPI_INT, MPI_SUM,
                        win, &requests[3]);
    MPI_Waitall(4, requests, statuses);
    MPI_Win_flush_all(win);
    expect_rma("MPI_Put", 4, -1);
    expect_rma("MPI_Put", -1, -1);
    expect_rma("MPI_Get", -1, 8);
    expect_rma("MPI_Accumulate", 12, -1);
    expect_rma("MPI_Get_accumulate", 16, 16);
    expect_rma("MPI_Get_accumulate", -1, 20);
    expect_rma("MPI_Fetch_and_op", 4, 4);
    expect_rma("MPI_Fetch_and_op", -1, 4);
    expect_rma("MPI_Compare_and_swap", 8, 4);
    expect_rma("MPI_Rput", 24, -1);
    expect_rma("MPI_Rget", -1, 28);
    expect_rma("MPI_Raccumulate", 32, -1);
    expect_rma("MPI_Rget_accumulate", 36, 36);
}

static int send_on_delete(MPI_Win win, int key, void *value, void *state)
{
    (void)win, (void)key, (void)value, (void)state;
    pass_on(7, WORLD);
    return MPI_SUCCESS;
}

/* The second window has the ranks in reverse, and may get the handle of the first. */
static void windows(void)
{
    int key;
    MPI_Win_create_keyval(MPI_WIN_NULL_COPY_FN, send_on_delete, &key, NULL);
    for (int round = 0; round < 2; round++) {
        MPI_Comm comm;
        MPI_Win win;
        void *memory;
        MPI_Comm_split(WORLD, 0, round ? -rank : rank, &comm);
        MPI_Win_allocate(1024, 4, MPI_INFO_NULL, comm, &memory, &win);
        MPI_Comm_free(&comm);
        MPI_Win_set_attr(win, key, NULL);
        MPI_Win_lock_all(0, win);
        for (int i = 0; i < 2; i++)
            access_window(round ? size - 1 - next : next, win);
        MPI_Win_unlock_all(win);
        MPI_Win_free(&win);
        expect_call("MPI_Win_free", 0);
    }
    MPI_Win_free_keyval(&key);
}

/* Interleaved collective writes make ROMIO send messages, which are not the application's. */
static void files(void)
{
    MPI_File file;
    MPI_Datatype stripes;
    MPI_Type_vector(64, 8, 8 * size, MPI_CHAR, &stripes);
    MPI_Type_commit(&stripes);
    REQUIRE(MPI_File_open(WORLD, "striped", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                          &file) == MPI_SUCCESS);
    MPI_File_set_view(file, 8L * rank, MPI_CHAR, stripes, "native", MPI_INFO_NULL);
    MPI_File_write_all(file, out, 512, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_read_at_all(file, 0, in, 512, MPI_CHAR, MPI_STATUS_IGNORE);
#ifndef OPEN_MPI /* whose ROMIO crashes here, with or without the hook */
    MPI_Request request;
    MPI_File_iwrite_all(file, out, 512, MPI_CHAR, &request);
    await(&request);
    expect_call("MPI_File_iwrite_all", 512);
#endif
    MPI_File_set_view(file, 0, MPI_CHAR, MPI_CHAR, "native", MPI_INFO_NULL);
    MPI_File_write_ordered(file, out, 8, MPI_CHAR, MPI_STATUS_IGNORE);
    MPI_File_close(&file);
    MPI_Type_free(&stripes);
    expect_call("MPI_File_write_all", 512);
    expect_call("MPI_File_read_at_all", 512);
    expect_call("MPI_File_write_ordered", 8);
    pass_on(1, WORLD);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    REQUIRE(argc == 2);
    take_place(WORLD);
    (strcmp(argv[1], "windows") == 0 ? windows : files)();
    MPI_Finalize();
    write_expected();
    return 0;
}
