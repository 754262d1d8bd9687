/* Where a run's time went, in shares from 0 to 1. Each table and chart of a sweep that shows them
 * follows this one list. */
#pragma once

#include "analysis/breakdown.h"
#include "format/chart.h"

/* The time inside MPI, and then a share for each enum time_use that is told. */
enum share {
    SHARE_MPI,
    SHARE_FIRST_USE,
    SHARE_COUNT = SHARE_FIRST_USE + USES_TOLD
};

/* Its names in CSV and JSON, in text, and on a page; where one is NULL, it is left out. The shares
 * that have a title add up to 1, and are at most STACK_LAYERS. */
extern const struct share_label {
    const char *key, *heading, *title;
    enum chart_colour colour;
} breakdown_labels[SHARE_COUNT];

/* A share that RECORD does not tell is NAN. */
void breakdown_take(const struct record *record, double shares[SHARE_COUNT]);
