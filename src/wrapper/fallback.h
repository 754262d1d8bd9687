/* The report of a node whose sampler has been lost. */
#pragma once

#include "launch/job.h"

/* Whether this wrapper is the one of its node to report for the sampler of TICKET.
 * All of them ask when they notice the loss. That one withdraws the node from the meeting at PART,
 * unless it is NULL, so that the other nodes still report. */
bool fallback_claim(const struct channel_ticket *ticket, const char *part);

/* Prints the checkpoint at PART with a note. Where PART is NULL or cannot be read, the report has
 * only the note and the run's SECONDS. */
void fallback_report(const struct job *job, char *part, double seconds);
