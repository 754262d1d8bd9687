/* Where the wrapper's records go: stdout, the -o files, and a node's part. */
#ifndef CLI_SINK_H
#define CLI_SINK_H

#include "cli/options.h"
#include "launch/job.h"

/* Returns 0 if the -o files can be written, or else refuses the job and returns the status. */
int sink_check(const struct options *options, const struct launcher *launcher);

/* Whether anything that will be written shows single ranks or pairs. */
bool sink_needs_detail(const struct options *options);

/* OPTIONS must outlive the sink. */
struct job_sink sink_create(const struct options *options);

#endif
