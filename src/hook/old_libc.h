/* Lets the hook and its back ends load under glibc 2.17, as in an old container, whatever built
 * them. It is included before each of their sources. old_libs.c does the rest, and
 * tests/containers.test checks the result. */
#pragma once

/* musl lacks the checking variants, and its loader ends a program whose preload needs one. */
#undef _FORTIFY_SOURCE

#include <stdlib.h>

/* The version of glibc's first symbols on this architecture. */
#if defined __x86_64__
#define OLD_LIBC_VERSION "GLIBC_2.2.5"
#elif defined __aarch64__ || (defined __powerpc64__ && defined __LITTLE_ENDIAN__)
#define OLD_LIBC_VERSION "GLIBC_2.17"
#endif

#if defined __GLIBC__ && defined OLD_LIBC_VERSION
#define USE_OLD(symbol, old) __asm__(".symver " #symbol ", " #old "@" OLD_LIBC_VERSION)

/* The headers of glibc 2.38 rename these, for C23's binary numbers. */
USE_OLD(__isoc23_strtol, strtol);
USE_OLD(__isoc23_strtoul, strtoul);
#endif

/* This came with glibc 2.26. A size that overflows makes realloc fail. */
static inline void *old_reallocarray(void *array, size_t count, size_t size)
{
    size_t bytes;
    return realloc(array, __builtin_mul_overflow(count, size, &bytes) ? (size_t)-1 / 2 : bytes);
}
#define reallocarray old_reallocarray
