/* Large-count calls over a library that has none. mpi4py makes such a call whenever its symbol
 * resolves, and with the hook it always does. This must work with no back end, too. */
#pragma once

#include "hook/rows.h"

/* Makes the call of ROW through its int twin, FUNCTION. A count that does not fit is an error. */
int narrow_call(const struct row *row, hook_function function, word *words);
