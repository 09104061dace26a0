#include "counter_files/warnings.h"

#include <inttypes.h>

#include "counter_files/names.h"
#include "counters/llvm_layout.h"

/* Fewer calls than this are no evidence of anything. */
#define MANY 1000
/* A main loop is entered once by each of a few threads. */
#define FEW 8
#define PROMOTION_REMEDY "build with '-mllvm -do-counter-promotion=false'"

struct summary {
	uint32_t counter_count;
	uint64_t least, most, sum; /* of the counters that are not zero */
	uint64_t busiest_site;
};

static struct summary summarise(const struct counters *counters,
				const struct counted_function *function)
{
	struct counter_run run = shape_run(&counters->shape, function, RUN_COUNTERS);
	struct cell_range cells =
		counts_range(&counters->counts, function->slot + 1, function->slot_count - 1);
	struct summary summary = { .counter_count = run.count, .least = UINT64_MAX };

	for (const struct cell *cell = cells.first; cells.count--; cell++) {
		if (cell->rule == CELL_VALUE)
			summary.busiest_site = MAX(summary.busiest_site, cell->count);
		if (cell->rule != CELL_SUM)
			continue;
		summary.least = MIN(summary.least, cell->count);
		summary.most = MAX(summary.most, cell->count);
		summary.sum += cell->count;
	}
	return summary;
}

/*
 * Clang keeps a loop's counts in registers until the loop ends, and the file does not say whether
 * it was told not to. Value sites always count in memory, so one that outruns its function proves
 * it. Otherwise the sign is a program in which no function is seen to loop.
 */
static void warn_of_promotion(const struct counters *counters, const struct function_names *names,
			      const struct notices *notices)
{
	const struct counter_shape *shape = &counters->shape;
	uint64_t busiest = 0, longest_loop = 0;
	bool has_main = false, main_branches = false;

	for (size_t i = 0; i < shape->functions.count; i++) {
		struct summary summary = summarise(counters, &shape->functions.items[i]);
		bool is_main = !strcmp(function_name(names, i), "main");

		if (summary.busiest_site > 2 * summary.sum + MANY) {
			notice(notices,
			       "counter promotion hides a loop in %s: a call in it ran %" PRIu64
			       " times, and its counters show %" PRIu64 "; " PROMOTION_REMEDY,
			       function_name(names, i), summary.busiest_site, summary.most);
			return;
		}
		busiest = MAX(busiest, summary.most);
		if (is_main || summary.least <= FEW)
			longest_loop = MAX(longest_loop, summary.most);
		has_main |= is_main;
		main_branches |= is_main && summary.counter_count > 1;
	}
	if (has_main && (main_branches || busiest >= MANY) &&
	    longest_loop <= MAX(busiest / MANY, 1))
		notice(notices,
		       "the counts of %s show no main loop. Counter promotion hides a loop until it ends; " PROMOTION_REMEDY,
		       shape->path);
}

static void warn_of_damage(const struct counters *counters, const struct function_names *names,
			   const struct notices *notices)
{
	const struct counter_shape *shape = &counters->shape;
	char ident[32];

	for (size_t i = 0; i < shape->functions.count; i++) {
		const struct counted_function *function = &shape->functions.items[i];

		if (!counts_get(&counters->counts, function->slot))
			continue;
		snprintf(ident, sizeof(ident), "function %" PRIu64, function->id);
		notice(notices, "%s in %s has impossible counts, %s",
		       *function_name(names, i) ? function_name(names, i) : ident, shape->path,
		       counters_leave_out(counters, function)
			       ? "and is left out; something has overwritten them"
			       : "at some readings, and only the others are counted");
	}
}

bool harvest_warn(const struct harvest_request *request, const struct harvest *harvest,
		  struct error *error)
{
	vec_for_each(counters, &harvest->objects) {
		const struct counter_shape *shape = &counters->shape;
		CLEANUP(function_names_free) struct function_names names = { 0 };
		bool is_damaged = false, has_vtables = false;
		/* Over a period, a loop that began before it looks like any other function. */
		bool may_promote = (shape->version & LLVM_FLAG_IR) && shape->counter_size == 8 &&
				   !harvest->is_period;

		vec_for_each(function, &shape->functions) {
			is_damaged |= counts_get(&counters->counts, function->slot) > 0;
			has_vtables |= shape->family == FAMILY_LLVM &&
				       shape_run(shape, function, RUN_LLVM_VTABLES).count;
		}
		if (has_vtables)
			notice(request->notices,
			       "the vtable profiles of %s are left empty; its call targets are kept",
			       shape->path);
		if (!is_damaged && !may_promote)
			continue;
		if (!function_names_read(shape, request, &names, error))
			return false;
		warn_of_damage(counters, &names, request->notices);
		if (may_promote)
			warn_of_promotion(counters, &names, request->notices);
	}
	return true;
}
