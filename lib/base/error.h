/*
 * The one error convention: a function that can fail takes a struct error last and returns false,
 * NULL or -1 after filling it. The message names the cause and, where there is one, the next step.
 */
#pragma once

#include "base/util.h"

struct error {
	int code; /* an errno value, or 0 */
	char message[1024];
};

void error_format(struct error *error, int code, const char *format, ...) PRINTF_LIKE(3, 4);

/* These are macros so that the static analyser sees that they give false. */
#define fail(error, ...) (error_format(error, 0, __VA_ARGS__), false)
/* Appends the text of errno. */
#define fail_errno(error, ...) (error_format(error, errno, __VA_ARGS__), false)
#define fail_memory(error) (error_format(error, ENOMEM, "out of memory"), false)

/* How library code, which never prints, hands remarks to its program. */
struct notices {
	void (*receive)(void *context, const char *message);
	void *context;
	void (*receive_graded)(void *context, double gravity, const char *message); /* instead */
};

/* A remark's gravity is about the percentage of the answer that it puts in doubt. */
#define GRAVITY_ASIDE 0.5
#define GRAVITY_USUAL 10.0
#define GRAVITY_UTMOST 100.0

void notice(const struct notices *notices, const char *format, ...) PRINTF_LIKE(2, 3);
void notice_graded(const struct notices *notices, double gravity, const char *format, ...)
	PRINTF_LIKE(3, 4);
