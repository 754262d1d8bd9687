/* The start, the pauses and the end of a rank's measurement. */
#pragma once

#include "hook/hook.h"

/* Whether several threads may be inside MPI at once. */
extern HIDDEN atomic_bool session_is_concurrent;

/* These surround each call that starts, ends or pauses MPI or a session. They may change errno. */
void session_before(enum call call, const word *words);
void session_after(enum call call, const word *words, bool succeeded);

/* A delete callback has failed. If MPI_Finalize ran it, the library will run no more of them. */
void session_callback_failed(void);
