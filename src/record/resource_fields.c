/* The fields of what ranks used besides the CPU, and of how the processor ran them. */
#include "record/field_rows.h"
#include "record/field_tables.h"
#include "record/record.h"

/* clang-format off */

/*        type    member                 JSON key                  CSV column unit    merge */

#define ITEM struct proc_resources
TABLE(resources, NULL,
    FIELD(FIGURE, peak_memory_bytes,     "peak_memory_bytes",      AS_KEY,    BYTES,  MAX),
    FIELD(FIGURE, threads,               "threads",                AS_KEY,    EVENTS, MAX),
    FIELD(FIGURE, read_bytes,            "read_bytes",             AS_KEY,    BYTES,  SUM),
    FIELD(FIGURE, written_bytes,         "written_bytes",          AS_KEY,    BYTES,  SUM),
    FIELD(FIGURE, storage_read_bytes,    "storage_read_bytes",     AS_KEY,    BYTES,  SUM),
    FIELD(FIGURE, storage_written_bytes, "storage_written_bytes",  AS_KEY,    BYTES,  SUM));
#undef ITEM

#define ITEM struct record_processor
TABLE(processor, NULL,
    FIELD(FIGURE, ghz,                   "cpu_ghz",                AS_KEY,    NONE,   MAX),
    FIELD(FIGURE, max_ghz,               "cpu_max_ghz",            AS_KEY,    NONE,   MAX),
    FIELD(FIGURE, socket_cap_watts,      "socket_cap_watts",       AS_KEY,    WATTS,  MIN),
    FIELD(FIGURE, node_cap_watts,        "node_cap_watts",         AS_KEY,    WATTS,  MIN),
    FIELD(FIGURE, instructions_per_cycle, "instructions_per_cycle", AS_KEY,   NONE,   MAX));
#undef ITEM

/* clang-format on */
