/* Where the wrapper's records go: stdout, the -o files, and a node's part. */
#ifndef CLI_SINK_H
#define CLI_SINK_H

#include "cli/options.h"
#include "launch/job.h"

struct output {
    const struct options *options;
    bool lost; /* a file could not be written, so the report is printed in spite of -q */
};

/* Returns 0 if the -o files can be written, or else refuses the job and returns the status. */
int output_check(const struct options *options, const struct launcher *launcher);

/* Whether anything that will be written shows single ranks or pairs. */
bool output_needs_detail(const struct options *options);

/* OUTPUT must outlive the sink. */
struct job_sink output_sink(struct output *output);

#endif
