#include "pgo/compiler.h"

#define MAX_VERSION 63

/* Such as "Debian clang version 19.1.7 (3)" and "GNU C17 12.2.0 -mthumb -O2". */
struct compiler compiler_of(const char *producer)
{
	const char *clang = producer ? strstr(producer, "clang ") : NULL;
	const char *gcc =
		producer && !strncmp(producer, "GNU ", 4) && strncmp(producer, "GNU AS", 6)
			? strchr(producer + 4, ' ')
			: NULL;

	if (gcc)
		return (struct compiler){ COMPILER_GCC, (unsigned)strtoul(gcc, NULL, 10) };
	return (struct compiler){ clang ? COMPILER_CLANG : COMPILER_UNKNOWN, 0 };
}

bool compiler_choose(struct compiler *wanted, const struct run_counts *counts,
		     struct debug_info *info, struct error *error)
{
	double votes[COMPILER_UNKNOWN][MAX_VERSION + 1] = { 0 }, most = 0;
	struct compiler best = *wanted;

	vec_for_each(function, &counts->functions) {
		struct compiler maker = compiler_of(debug_info_producer(info, function->start));

		if (maker.kind == COMPILER_UNKNOWN ||
		    (wanted->kind != COMPILER_UNKNOWN && maker.kind != wanted->kind))
			continue;

		double *vote = &votes[maker.kind][MIN(maker.version, MAX_VERSION)];

		if ((*vote += function->samples) > most) {
			most = *vote;
			best = maker;
		}
	}
	*wanted = (struct compiler){ best.kind, wanted->version ?: best.version };
	if (wanted->kind == COMPILER_UNKNOWN)
		return fail(error,
			    "neither clang nor GCC made the sampled code; choose with --format");
	return wanted->kind == COMPILER_CLANG || wanted->version ||
	       fail(error,
		    "GCC did not make the sampled code, and its versions need different files; give one with --gcc-version");
}
