/* Writing a page into memory and looking at it. */
#pragma once

#include "unit.h"

#include <stdio.h>
#include <string.h>

static char page[4 << 20];

static inline FILE *open_page(void)
{
    page[0] = '\0';
    return fmemopen(page, sizeof page, "w");
}

static inline int times_in_page(const char *piece)
{
    int times = 0;
    for (const char *at = page; (at = strstr(at, piece)); at++)
        times++;
    return times;
}

#define ASSERT_HAS(piece) ck_assert_msg(strstr(page, piece), "not in the page: %s", piece)
#define ASSERT_LACKS(piece)                                                                        \
    ck_assert_msg(!strstr(page, piece), "in the page: %.80s", strstr(page, piece))
