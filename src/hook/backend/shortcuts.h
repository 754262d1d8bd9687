/* Shortcuts: the fast path for frequent calls, in as few instructions as possible. */
#ifndef HOOK_BACKEND_SHORTCUTS_H
#define HOOK_BACKEND_SHORTCUTS_H

#include "hook/hook.h"

/* They count whatever the mode, so calls must go to them only while threads are counting. */
extern HIDDEN const hook_table shortcuts;

#endif
