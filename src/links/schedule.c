/* Who is tested with whom, and when. */
#include "links/schedule.h"

struct schedule schedule_make(int members, int most_rounds)
{
    int all = members % 2 ? members : members - 1;
    return (struct schedule){members, all, most_rounds && most_rounds < all ? most_rounds : all};
}

/* The circle method. An odd number of members form a circle, and each is paired with its mirror
 * image in that round's axis. The one on the axis gets the extra member, if there is one. */
int schedule_partner(const struct schedule *schedule, int round, int member)
{
    long circle = schedule->all_rounds;
    /* Axes half a circle apart pair nearly the same members, so a sample spreads the sum of the
     * partners' numbers, and finds the axis from that. */
    long sum = round * circle / schedule->rounds;
    long axis = (sum % 2 ? sum + circle : sum) / 2;
    if (member == circle)
        return (int)axis;
    if (member == axis)
        return circle < schedule->members ? (int)circle : SCHEDULE_NOBODY;
    return (int)((sum - member + circle) % circle);
}

long schedule_links(const struct schedule *schedule)
{
    return (long)schedule->rounds * (schedule->members - schedule->members % 2);
}
