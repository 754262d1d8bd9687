/* Trampolines for the application's callbacks, so that the hook sees the library call them. */
#pragma once

#include "hook/hook.h"

enum callback_kind {
    CALLBACK_ERROR,          /* its calls count, although the one that failed has not returned */
    CALLBACK_DELETE,         /* of a communicator's attribute; session.c hears if it fails */
    CALLBACK_FORTRAN_DELETE, /* the same, as Open MPI calls one in Fortran */
};

/* Returns the trampoline to give to the library, or FUNCTION itself if none is left. */
word callbacks_wrap(word function, enum callback_kind kind);
