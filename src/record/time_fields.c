/* The fields of a node's thread time and moments, and of the efficiencies. */
#include "record/field_rows.h"
#include "record/field_tables.h"
#include "record/record.h"

/* clang-format off */

/*        type    member             JSON key                 CSV column  unit     merge */

#define ITEM struct record_thread_time
TABLE(thread_time, NULL,
    FIELD(FIGURE, seconds,           "seconds",               NULL,       SECONDS, FULL),
    FIELD(FIGURE, mpi_cpu_seconds,   "mpi_cpu_seconds",       NULL,       SECONDS, FULL),
    FIELD(FIGURE, openmp_seconds,    "openmp_seconds",        NULL,       SECONDS, FULL),
    FIELD(FIGURE, system_seconds,    "system_seconds",        NULL,       SECONDS, FULL),
    FIELD(FIGURE, asleep_seconds,    "asleep_seconds",        NULL,       SECONDS, FULL),
    FIELD(FIGURE, openmp_asleep_seconds, "openmp_asleep_seconds", NULL,   SECONDS, FULL),
    FIELD(FIGURE, queued_seconds,    "queued_seconds",        NULL,       SECONDS, FULL),
    FIELD(FIGURE, finalize_seconds,  "finalize_seconds",      NULL,       SECONDS, MIN),
    FIELD(RANK,   busiest_rank,      "busiest_rank",          NULL,       NONE,    KEEP,
          .presence = OPTIONAL, .none = -1),
    FIELD(FIGURE, busiest_stalled_seconds, "busiest_stalled_seconds", NULL, SECONDS, KEEP),
    FIELD(FIGURE, busiest_io_bytes,  "busiest_io_bytes",      NULL,       BYTES,   KEEP));
#undef ITEM

#define ITEM struct record_moments
TABLE(moments, NULL,
    FIELD(INT,    level,             "level",                 NULL,       NONE,    KEEP,
          .most = MOMENTS_TOP_LEVEL),
    FIELD(COUNT,  first_slot,        "first_slot",            NULL,       NONE,    KEEP),
    FIELD(TEXT,   busy,              "busy",                  NULL,       NONE,    KEEP),
    FIELD(TEXT,   functions,         "functions",             NULL,       NONE,    KEEP,
          .presence = OPTIONAL));
#undef ITEM

#define ITEM struct efficiency
TABLE(efficiency, NULL,
    FIELD(FIGURE, parallel,          "parallel",       "parallel_efficiency", SHARE, KEEP),
    FIELD(FIGURE, load_balance,      "load_balance",          AS_KEY,     SHARE,   KEEP),
    FIELD(FIGURE, communication,     "communication", "communication_efficiency", SHARE, KEEP));
#undef ITEM

/* clang-format on */
