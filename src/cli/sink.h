/* Where the wrapper's records go: stdout, the -o files, and a node's part. */
#ifndef CLI_SINK_H
#define CLI_SINK_H

#include "cli/options.h"
#include "launch/job.h"

/* Returns 0 if the -o files can be written, or else refuses the job and returns the status. */
int output_check(const struct options *options, const struct launcher *launcher);

/* Whether anything that will be written shows single ranks or pairs. */
bool output_needs_detail(const struct options *options);

/* OPTIONS must outlive the sink. */
struct job_sink output_sink(const struct options *options);

#endif
