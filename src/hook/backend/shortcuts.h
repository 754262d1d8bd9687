/* Shortcuts: the fast path for frequent calls, in as few instructions as possible. */
#pragma once

#include "hook/hook.h"

/* They count whatever the mode, so calls must go to them only while threads are counting. */
extern HIDDEN hook_table shortcuts;

/* Call it once the host is known, before they are used. */
void shortcuts_prepare(void);
