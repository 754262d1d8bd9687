/* Sharing a node's energy out by CPU time. */
#include "sample/attribution.h"

#include <math.h>

double attribution_rate(struct attribution *attribution, double joules, double busy_seconds,
                        double rank_seconds)
{
    double other_seconds = busy_seconds - rank_seconds;
    if (other_seconds > 0) {
        attribution->other_seconds += other_seconds;
        attribution->other_joules += joules * other_seconds / busy_seconds;
        return joules / busy_seconds;
    }
    /* The ranks cannot have used more CPU time than the node, so the excess is from earlier
     * periods, whose energy went to others and is now taken back. The kernel counts busy time in
     * coarse ticks, and shows the time of a rank's children only when they end. */
    double reclaimed_seconds = fmin(-other_seconds, attribution->other_seconds);
    if (reclaimed_seconds > 0) {
        double reclaimed =
            attribution->other_joules * reclaimed_seconds / attribution->other_seconds;
        attribution->other_seconds -= reclaimed_seconds;
        attribution->other_joules -= reclaimed;
        joules += reclaimed;
    }
    return rank_seconds > 0 ? joules / rank_seconds : 0;
}
