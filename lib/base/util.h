/* Small macros and the clean-up attributes that make early returns safe. */
#pragma once

#include <dirent.h>
#include <errno.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <unistd.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))
#define UNUSED __attribute__((unused))
#define CLEANUP(function) __attribute__((cleanup(function)))

/* Defines DESTRUCTORp(), so that "CLEANUP(DESTRUCTORp) TYPE *x" frees x at the end of its scope. */
#define DEFINE_CLEANUP(type, destructor)                 \
	static inline void destructor##p(type **pointer) \
	{                                                \
		int saved_errno = errno;                 \
		if (*pointer)                            \
			destructor(*pointer);            \
		errno = saved_errno;                     \
	}

DEFINE_CLEANUP(FILE, fclose)
DEFINE_CLEANUP(DIR, closedir)

static inline void freep(void *pointer)
{
	free(*(void **)pointer);
}

static inline void closep(const int *fd)
{
	int saved_errno = errno;

	if (*fd >= 0)
		close(*fd);
	errno = saved_errno;
}

/* Hands over what a CLEANUP variable owns. */
#define TAKE(pointer)                                   \
	({                                              \
		__typeof__(pointer) taken_ = (pointer); \
		(pointer) = NULL;                       \
		taken_;                                 \
	})

static inline int take_fd(int *fd)
{
	int taken = *fd;

	*fd = -1;
	return taken;
}

/* The sign of a - b, for qsort() comparators. */
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
