/* The kinds of energy figure, and which of them may be added together. */
#ifndef RECORD_SOURCE_H
#define RECORD_SOURCE_H

/* In alphabetical order of their names, which is the order of every report. */
enum source {
    SOURCE_ACCEL,
    SOURCE_CORES,
    SOURCE_GPU,
    SOURCE_MODULE,
    SOURCE_NODE,
    SOURCE_PKG,
    SOURCE_PSYS,
    SOURCE_RAM,
    SOURCE_ESTIMATE,
    SOURCE_COUNT
};

enum source_role {
    ROLE_COMPONENT,  /* overlaps no other component; together they are the job's joules */
    ROLE_OVERLAP,    /* lies inside a component or spans several: shown, never added */
    ROLE_WHOLE_NODE, /* shown beside the total */
    ROLE_ESTIMATE,   /* shown beside the total, and never called a measurement */
};

const char *source_name(enum source source);
const char *source_description(enum source source);
enum source_role source_role(enum source source);

/* Returns the source called NAME, or -1. */
int source_find(const char *name);

#endif
