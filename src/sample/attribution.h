/* Sharing a node's energy out by CPU time, between the ranks and whatever else was busy. */
#ifndef SAMPLE_ATTRIBUTION_H
#define SAMPLE_ATTRIBUTION_H

/* What has gone to others so far. A zeroed one is empty. */
struct attribution {
    double other_seconds, other_joules;
};

/* Takes in a period in which the node spent JOULES and was busy for BUSY_SECONDS, and the ranks
 * used RANK_SECONDS of CPU time. Returns the joules for each second of that CPU time. */
double attribution_rate(struct attribution *attribution, double joules, double busy_seconds,
                        double rank_seconds);

#endif
