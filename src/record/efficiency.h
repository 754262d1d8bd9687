/* The POP model's efficiencies, as TALP defines them for MPI. Time outside MPI is "useful". */
#pragma once

/* Each is from 0 to 1, or NAN. The first is the product of the others. */
struct efficiency {
    double parallel;      /* the mean rank's useful time, over the elapsed time */
    double load_balance;  /* the mean, over the most that a rank had */
    double communication; /* the most, over the elapsed time */
};

struct efficiency efficiency_from(double mean_useful, double most_useful, double elapsed);

struct record_region;

/* Over the ranks that entered it; NAN if too few samples fell into it. */
struct efficiency efficiency_of_region(const struct record_region *region);
