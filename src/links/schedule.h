/* Who is tested with whom, and when: a round-robin tournament. In a round no member has two
 * partners, and any two members meet in exactly one round. Members count from 0. */
#pragma once

enum {
    SCHEDULE_NOBODY = -1
};

struct schedule {
    int members;
    int all_rounds; /* for all pairs to meet: members - 1, or members if that is odd */
    int rounds;     /* that are run; fewer than all make a sample */
};

/* For two members or more. MOST_ROUNDS is 0 for no limit. */
struct schedule schedule_make(int members, int most_rounds);

/* With an odd number of members, one has nobody in each round. */
int schedule_partner(const struct schedule *schedule, int round, int member);

/* The number of ordered pairs that meet. */
long schedule_links(const struct schedule *schedule);
