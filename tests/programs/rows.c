/* Makes each call of calls.def that can run in a loop, with arguments chosen by their names. From
 * round to round it changes the communicator, peer, count and datatype. It needs an even number of
 * ranks. Rank 0 prints a line for each loop, and for each row that it leaves out.
 *
 *   rows steady       for bench/calls: after some rounds to warm up, calls go through measured()
 *   rows shortcuts    also remakes handles, pauses, makes calls that fail, and uses PMPI names
 *   rows general      the same, but each call is a new thread's first, which takes no shortcut
 *
 * A second argument asks for MPI_THREAD_MULTIPLE. */
#include "rows_handles.h"

#include <dlfcn.h>
#include <fnmatch.h>
#include <stdint.h>

typedef intptr_t word;
#define TEXT(...) #__VA_ARGS__

static const struct row {
    const char *name, *shape, *form, *parameters;
} rows[] = {
#define ROW(name, shape, form, width, parameters, ...) {#name, #shape, #form, TEXT parameters},
#include "../../src/channel/calls.def"
};

/* What must come before and after the calls whose names match. The first match holds. */
static const struct company {
    const char *names, *before, *after;
} companies[] = {
    {"@(Bsend_init*|Start*|Cancel|Request_get_status*|*_set_*|*_flush_buffer)", NULL, NULL},
    {"@(Comm_@(idup|create*|split_type)|Win_create*|File_@(close|get_*))", NULL, NULL},
    {"*[Ss]endrecv*", "", ""},
    {"*[Ss]end?(_*)", "Irecv Barrier", ""},
    {"@(Recv|Irecv|Recv_init)?(_c)", "Isend", ""},
    {"@(Mrecv|Imrecv)*", "Isend Mprobe", ""},
    {"@(Probe|Iprobe)", "Isend", "Recv"},
    {"@(Mprobe|Improbe)", "Isend Probe", "Mrecv"},
    {"@(*[Pp]ut*|Get*|Rget*|*ccumulate*|Fetch*|Compare*|Win_flush*|Win_sync)", "Win_lock_all",
     "Win_unlock_all"},
    {"Win_lock", "", "Win_unlock"},
    {"Win_unlock", "Win_lock", ""},
    {"Win_lock_all", "", "Win_unlock_all"},
    {"Win_unlock_all", "Win_lock_all", ""},
    {"Win_post", "", "Win_wait"},
    {"Win_@(wait|test)", "Win_post", ""},
    {"Win_start", "", "Win_complete"},
    {"Win_complete", "Win_start", ""},
    {"*", "", ""},
};

/* MPICH 4.0 crashes in MPI_Isendrecv with MPI_PROC_NULL or a derived datatype, and fails at the
 * second start of other persistent collectives than these. */
#if defined MPICH_NUMVERSION && MPICH_NUMVERSION < 40100000
#define FRAGILE "Isendrecv*"
#define RESTARTABLE "@(*[Ss]end|Recv|Barrier|Bcast|Allreduce|Alltoall*|Neighbor*)_init*"
#else
#define FRAGILE ""
#define RESTARTABLE "*"
#endif

enum variant {
    USUAL,
    ALONE, /* in communicators of one rank, so that arrays have no other element */
    IN_PLACE,
    NO_PEER,
    NO_OP,
    START,
    STARTALL,
    FAILING,
    VARIANTS
};
static const char *const variant_names[VARIANTS] = {"usual", "alone", "in-place", "no-peer",
                                                    "no-op", "start", "startall", "failing"};

enum {
    ROUNDS = PLACES * TYPES,
    SLOT = 8, /* elements that each block has room for */
    MOST_WORDS = 13
};

static MPI_File file;
static void *library;
static bool general;

/* Of the round that is under way. */
static enum variant variant;
static int round_number;
static const struct place *place;
static MPI_Request pending[4], inactive;
static MPI_Comm made_comm;
static int pending_count;

static bool matches(const char *text, const char *pattern)
{
    return fnmatch(pattern, text, FNM_EXTMATCH) == 0;
}

/* Whether NAME is one of the words in LIST. */
static bool among(const char *name, const char *list)
{
    size_t length = strlen(name);
    for (const char *at = list; (at = strstr(at, name)); at++)
        if ((at == list || at[-1] == ' ') && strchr(", ", at[length]))
            return true;
    return false;
}

static bool has(const struct row *row, const char *parameter)
{
    return among(parameter, row->parameters);
}

/* The count between two ranks, which is the same both ways. */
static int between(int a, int b)
{
    return variant == FAILING ? -1 : steady + (abs(a + b) + round_number) % 5;
}

static MPI_Datatype type_between(const struct row *row, int a, int b)
{
    bool is_basic = has(row, "op") || has(row, "compare") || matches(row->name, FRAGILE);
    return (is_basic ? basic : derived)[(abs(a + b) + round_number) % TYPES];
}

static bool is_array(const struct row *row, const char *name)
{
    if (strcmp(row->shape, "REDUCE_SCATTERV") == 0)
        return true;
    bool receives = strncmp(name, "recv", 4) == 0;
    return has(row, receives ? "recvdispls" : "displs") &&
           (strstr(name, "type") == NULL || strchr(row->shape, 'W'));
}

/* Fills in the array called NAME. Each name has one, which is changed in place. */
static word array(const struct row *row, const char *name)
{
    static union {
        int narrow[MOST_RANKS];
        int64_t wide[MOST_RANKS];
        MPI_Datatype types[MOST_RANKS];
    } arrays[3];
    bool is_types = strstr(name, "type"), is_displs = strstr(name, "displs");
    bool to_neighbors = matches(row->shape, "NEIGHBOR*"), in_bytes = strchr(row->shape, 'W');
    bool wide = matches(row->name, "*_c") || (is_displs && in_bytes && to_neighbors);
    int other = matches(row->shape, "@(ALLTOALL|NEIGHBOR)?") ? place->own : 0;
    __typeof__(*arrays) *filled = &arrays[is_types + 2 * is_displs];
    for (int i = 0; i < (to_neighbors ? place->degree : place->size); i++) {
        int peer = to_neighbors ? place->neighbors[i] : i;
        int value = is_displs ? i * SLOT * (in_bytes ? 8 : 1) : between(peer, other);
        if (is_types)
            filled->types[i] = type_between(row, variant == IN_PLACE ? -other : peer, other);
        else if (wide)
            filled->wide[i] = value;
        else
            filled->narrow[i] = value;
    }
    return (word)filled;
}

static int root(void)
{
    if (place->is_inter)
        return rank % 2 ? 0 : place->own == 0 ? MPI_ROOT : MPI_PROC_NULL;
    return steady ? 0 : round_number / PLACES % place->size;
}

/* Sets *VALUE to an argument that describes data. Returns false if NAME is no such parameter. */
static bool data_argument(const struct row *row, const char *name, bool is_company, word *value)
{
    static int64_t buffers[3][MOST_RANKS * SLOT];
    bool to_root = matches(row->shape, "@(GATHER?(V)|REDUCE)");
    if (among(name, "buf compare")) {
        bool in_place =
            variant == IN_PLACE && !place->is_inter && (!to_root || root() == place->own);
        *value = in_place ? (word)MPI_IN_PLACE : (word)buffers[is_company];
    } else if (among(name, "recvbuf")) {
        *value = (word)buffers[2];
    } else if (!among(name,
                      "count recvcount targetcount type recvtype targettype displs recvdispls")) {
        return false;
    } else if (is_array(row, name) && !(has(row, "op") && among(name, "type"))) {
        *value = array(row, name);
    } else if (strstr(name, "count")) {
        *value = has(row, "requests") ? 1 : between(matches(row->shape, "*V") ? place->own : 0, 0);
    } else if (among(name, "recvtype") && has(row, "win") && !steady && round_number % 2) {
        *value = (word)twins[round_number % TYPES];
    } else {
        *value = (word)type_between(row, 0, 0);
    }
    /* What the library ignores must not count. */
    bool ignored = variant == NO_OP || (variant == IN_PLACE && !place->is_inter &&
                                        !has(row, "op") && (!to_root || root() == place->own));
    if (ignored && among(name, "count"))
        *value = 0;
    return true;
}

/* Returns false if it knows no parameter of that NAME. */
static bool argument(const struct row *row, const char *name, bool is_company, word *value)
{
    static int64_t results[8];
    static MPI_Message matched;
    int partner =
        place->is_inter ? place->own : (place->own ^ (round_number / 5 % 2)) % place->size;
    bool makes_request = has(row, "comm") || has(row, "type");
    const struct {
        const char *names;
        word value;
    } values[] = {
        {"comm", (word)place->comm},
        {"win", (word)windows[round_number % COUNT(windows)]},
        {"file", (word)file},
        {"dest source", variant == NO_PEER ? MPI_PROC_NULL : partner},
        {"target", variant == NO_PEER ? MPI_PROC_NULL : round_number / 2 % size},
        {"root", root()},
        {"op", (word)(variant == NO_OP     ? MPI_NO_OP
                      : variant == FAILING ? MPI_OP_NULL
                                           : MPI_SUM)},
        {"tag recvtag disp offset hints color key", 0},
        {"kind", MPI_LOCK_SHARED},
        {"group", (word)MPI_GROUP_EMPTY},
        {"info", (word)MPI_INFO_NULL},
        {"status", (word)MPI_STATUS_IGNORE},
        {"statuses", (word)MPI_STATUSES_IGNORE},
        {"flag index outcount indices", (word)results},
        {"matched", (word)&matched},
        {"newcomm", (word)&made_comm},
        {"request requests",
         (word)(!makes_request || *row->form == 'L' ? &inactive : &pending[pending_count])},
    };
    for (int i = 0; i < COUNT(values); i++) {
        if (among(name, values[i].names)) {
            *value = values[i].value;
            pending_count += *value == (word)&pending[pending_count];
            return true;
        }
    }
    return data_argument(row, name, is_company, value);
}

struct invocation {
    int (*function)(word, ...);
    word words[MOST_WORDS];
    int result;
};

static void *invoke(void *data)
{
    struct invocation *in = data;
    const word *w = in->words;
    in->result = in->function(w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10],
                              w[11], w[12]);
    return NULL;
}

/* callgrind counts within the first of these, and writes its counts after the second. */
void measured(struct invocation *in);
void end_of_loop(const struct row *row);

__attribute__((noinline)) void measured(struct invocation *in)
{
    invoke(in);
}

__attribute__((noinline)) void end_of_loop(const struct row *row)
{
    if (rank == 0)
        printf("loop %s %s %s %s %d\n", row->name, row->shape, row->form, variant_names[variant],
               ROUNDS);
}

/* Returns why the call cannot be made, or NULL. */
static const char *prepare(const struct row *row, bool is_company, struct invocation *in)
{
    char name[48];
    snprintf(name, sizeof name, "%sMPI_%s", !steady && round_number % 5 > 2 ? "P" : "", row->name);
    if (!dlsym(library, name))
        return "absent";
    *in = (struct invocation){.function = dlsym(RTLD_DEFAULT, name)};
    int length, at = 0;
    for (const char *next_name = row->parameters;
         sscanf(next_name, " %40[a-z0-9]%n", name, &length) == 1;
         next_name += length + !!next_name[length])
        if (!argument(row, name, is_company, &in->words[at++]))
            return "unsupported";
    return NULL;
}

static const struct row *find_row(const char *name)
{
    const struct row *row = rows;
    while (strcmp(row->name, name) != 0)
        REQUIRE(++row < rows + COUNT(rows));
    return row;
}

static void call(const struct row *row, bool is_company, bool is_measured)
{
    struct invocation in;
    pthread_t thread;
    require(!prepare(row, is_company, &in), row->name);
    if (general && !is_company)
        REQUIRE(!pthread_create(&thread, NULL, invoke, &in) && !pthread_join(thread, NULL));
    else if (is_measured)
        measured(&in);
    else
        invoke(&in);
    require((in.result != MPI_SUCCESS) == (variant == FAILING), row->name);
}

static void call_each(const char *names)
{
    char name[48];
    for (int length; variant != FAILING && sscanf(names, "%47s%n", name, &length) == 1;
         names += length)
        call(find_row(name), true, false);
}

/* A split collective's other half, or else NAMES. */
static void accompany(const struct row *row, const char *half, const char *other, const char *names)
{
    char name[48];
    const char *end = strstr(row->name, half);
    snprintf(name, sizeof name, "%.*s%s", end ? (int)(end - row->name) : 0, row->name, other);
    call_each(end ? name : names);
}

static void complete(void)
{
    while (pending_count > 0) {
        pending_count--;
        if (variant != FAILING)
            await(&pending[pending_count]);
    }
    if (made_comm != MPI_COMM_NULL)
        MPI_Comm_free(&made_comm);
}

/* A persistent request is started twice, since only the second start can take a shortcut. */
static void run_round(const struct row *row, const struct company *company, bool is_measured)
{
    bool starts = variant == START || variant == STARTALL;
    if (*row->form == 'L')
        call(row, false, is_measured && !starts);
    for (int i = 0; i < (starts ? 2 : *row->form != 'L'); i++) {
        accompany(row, "_end", "_begin", company->before);
        call(starts ? find_row(variant == START ? "Start" : "Startall") : row, false,
             is_measured && i == starts);
        accompany(row, "_begin", "_end", company->after);
        await(&inactive);
        complete();
    }
    if (*row->form == 'L')
        MPI_Request_free(&inactive);
}

static bool applies(const struct row *row)
{
    bool now = *row->form == 'N', has_array = matches(row->shape, "*[VW]");
    switch (variant) {
    case ALONE:
        return now && has_array;
    case IN_PLACE:
        return now && matches(row->shape, "@(ALL*|GATHER*|SUPPLY|REDUCE*)");
    case NO_PEER:
        return (has(row, "dest") || has(row, "disp")) && !matches(row->name, FRAGILE);
    case NO_OP:
        return has(row, "win") && has(row, "recvbuf") && has(row, "op");
    case START:
    case STARTALL:
        return !now && matches(row->name, RESTARTABLE);
    case FAILING:
        return now && !steady && !has_array && has(row, "count") && !matches(row->shape, "PLAIN");
    default:
        return true;
    }
}

static void run_loop(const struct row *row, const struct company *company)
{
    static int rounds_so_far;
    for (round_number = 0; round_number < (steady ? 2 : 1) * ROUNDS; round_number++) {
        if (!steady && ++rounds_so_far % 211 == 0) {
            free_handles();
            make_handles(rounds_so_far / 211);
        }
        place = &(variant == ALONE ? lonely : places)[round_number % PLACES];
        if (place->is_inter && (variant == FAILING || matches(row->name, "*@([Ss]can|eighbor)*")))
            continue;
        bool pauses = !steady && rounds_so_far % 23 == 0;
        if (pauses)
            MPI_Pcontrol(0);
        run_round(row, company, round_number >= ROUNDS);
        if (pauses)
            MPI_Pcontrol(1);
    }
    end_of_loop(row);
}

static void run_row(const struct row *row)
{
    const struct company *company = companies;
    struct invocation unused;
    while (!matches(row->name, company->names))
        company++;
    variant = USUAL;
    place = places;
    const char *obstacle = prepare(row, false, &unused);
    pending_count = 0;
    if (!obstacle && !company->before)
        obstacle = "unsupported";
    if (obstacle && rank == 0)
        printf("%s %s\n", obstacle, row->name);
    for (; !obstacle && variant < VARIANTS; variant++)
        if (applies(row))
            run_loop(row, company);
}

int main(int argc, char **argv)
{
    static char buffered[ROOM];
    int level = argc > 2 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED, provided;
    setenv("OMPI_MCA_osc", "sm", 0); /* the default crashes in a swap with oneself */
    setlinebuf(stdout);
    MPI_Init_thread(&argc, &argv, level, &provided);
    take_place(WORLD);
    Dl_info owner;
    REQUIRE(argc >= 2 && size % 2 == 0 && provided >= level);
    REQUIRE(dladdr(dlsym(RTLD_DEFAULT, "PMPI_Comm_rank"), &owner));
    library = dlopen(owner.dli_fname, RTLD_LAZY);
    steady = strcmp(argv[1], "steady") == 0;
    general = strcmp(argv[1], "general") == 0;
    inactive = MPI_REQUEST_NULL;
    made_comm = MPI_COMM_NULL;
    MPI_Buffer_attach(buffered, sizeof buffered);
    REQUIRE(MPI_File_open(WORLD, "rows.data", MPI_MODE_CREATE | MPI_MODE_RDWR, MPI_INFO_NULL,
                          &file) == MPI_SUCCESS);
    MPI_File_set_size(file, 1 << 20); /* Open MPI never ends a nonblocking read past the end */
    make_handles(0);
    for (int i = 0; i < COUNT(rows); i++)
        run_row(&rows[i]);
    free_handles();
    MPI_File_close(&file);
    MPI_Finalize();
    return 0;
}
