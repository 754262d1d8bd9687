/* Shortcuts: the fast path for frequent calls, in as few instructions as possible. */
#pragma once

#include "hook/hook.h"

/* They count whatever the mode, so calls must go to them only while threads are counting. */
extern HIDDEN const hook_table shortcuts;
