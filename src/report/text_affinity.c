/* The affinity map. */
#include "report/text.h"

void report_affinity(const struct record *record, FILE *out)
{
    (void)record, (void)out;
}
