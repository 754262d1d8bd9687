/* Stand-ins for functions of the application that the library calls from within MPI. */
#ifndef HOOK_BACKEND_CALLBACKS_H
#define HOOK_BACKEND_CALLBACKS_H

#include "hook/hook.h"

enum callback_kind {
    CALLBACK_ERROR,          /* its calls count, although the one that failed has not returned */
    CALLBACK_DELETE,         /* of a communicator's attribute; session.c hears if it fails */
    CALLBACK_FORTRAN_DELETE, /* the same, as Open MPI calls one in Fortran */
};

/* Returns the function to give to the library, which is FUNCTION itself if no stand-in is left. */
word callbacks_wrap(word function, enum callback_kind kind);

#endif
