/* Where the wrapper's records go: stdout, the -o files, and a node's part. */
#ifndef CLI_SINK_H
#define CLI_SINK_H

#include "cli/options.h"
#include "launch/job.h"

/* OPTIONS must outlive the sink. */
struct job_sink sink_create(const struct options *options);

#endif
