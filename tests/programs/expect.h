/* A test program's own count of its traffic. Rank R writes it to the file expected.R, as lines of
 *
 *   pair SRC DST KIND MESSAGES BYTES     where -1 is a process outside the world
 *   size RANK BIN MESSAGES 0
 *   call RANK NAME COUNT BYTES           only for the functions that the program keeps count of */
#pragma once

#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define WORLD MPI_COMM_WORLD
#define REQUIRE(condition) require(condition, #condition)
#define COUNT(array) ((int)(sizeof(array) / sizeof *(array)))

enum {
    MOST_RANKS = 16,
    MOST_LINES = 512,
    ROOM = 1 << 16
};

static int rank, size, next, previous;

static inline void require(int holds, const char *text)
{
    if (!holds) {
        fprintf(stderr, "rank %d: failed: %s\n", rank, text);
        exit(1);
    }
}

static inline void take_place(MPI_Comm world)
{
    MPI_Comm_rank(world, &rank);
    MPI_Comm_size(world, &size);
    REQUIRE(size <= MOST_RANKS);
    next = (rank + 1) % size;
    previous = (rank + size - 1) % size;
}

static struct line {
    char subject[64];
    long long count, bytes;
} lines[MOST_LINES];

static inline void add_to_line(const char *subject, long long bytes)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    struct line *line = lines;
    while (line->count && strcmp(line->subject, subject) != 0)
        REQUIRE(++line < lines + MOST_LINES - 1);
    snprintf(line->subject, sizeof line->subject, "%s", subject);
    line->count++;
    line->bytes += bytes;
    pthread_mutex_unlock(&lock);
}

static inline void expect_pair(int src, int dst, const char *kind, long long bytes)
{
    char subject[64];
    int bin = 0;
    while (bytes >> bin)
        bin++;
    snprintf(subject, sizeof subject, "pair %d %d %s", src, dst, kind);
    add_to_line(subject, bytes);
    snprintf(subject, sizeof subject, "size %d %d", rank, bin);
    add_to_line(subject, 0);
}

static inline void expect(int world_rank, long long bytes)
{
    expect_pair(rank, world_rank, "p2p", bytes);
}

static inline void expect_call(const char *name, long long bytes)
{
    char subject[64];
    snprintf(subject, sizeof subject, "call %d %.40s", rank, name);
    add_to_line(subject, bytes);
}

static inline void write_expected(void)
{
    char name[32];
    snprintf(name, sizeof name, "expected.%d", rank);
    FILE *file = fopen(name, "w");
    REQUIRE(file != NULL);
    for (const struct line *line = lines; line->count; line++)
        fprintf(file, "%s %lld %lld\n", line->subject, line->count, line->bytes);
    REQUIRE(fclose(file) == 0);
}

static inline void await(MPI_Request *request)
{
    MPI_Wait(request, MPI_STATUS_IGNORE);
}

/* Sends COUNT characters to the next rank of the world, which COMM must have in its order. */
static inline void pass_on(int count, MPI_Comm comm)
{
    char text[256] = "";
    MPI_Sendrecv_replace(text, count, MPI_CHAR, next, 0, previous, 0, comm, MPI_STATUS_IGNORE);
    expect(next, count);
}
