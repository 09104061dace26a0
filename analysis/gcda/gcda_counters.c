#include "gcda/gcda_counters.h"

#include "gcda/whole_counts.h"

/* From gcc/gcov-counter.def. */
#define RUN_GCC_FREQUENT_VALUES 3
#define RUN_GCC_TARGETS 4

static void add_arcs(struct counters *counters, const struct noted_function *function,
		     const uint64_t *counts)
{
	uint32_t counted = 0;

	vec_for_each(arc, &function->arcs)
		counted += arc->is_counted;

	uint32_t slot = shape_add_run(&counters->shape, RUN_COUNTERS, CELL_SUM, counted);

	for (size_t i = 0; i < function->arcs.count; i++)
		if (function->arcs.items[i].is_counted)
			counts_append(&counters->counts,
				      (struct cell){ .slot = slot++, .count = counts[i] });
}

static bool is_at(const struct seen_target *target, uint32_t function, struct source_point point)
{
	return target->function == function && !compare_points(target->point, point);
}

/* The calls of a site divide as those that were seen there. */
static void add_site(struct counters *counters, const struct evidence *evidence,
		     struct call_place site, uint32_t slot, uint64_t calls)
{
	double seen = 0;

	vec_for_each(target, &evidence->targets)
		seen += is_at(target, site.function, site.point) ? target->count : 0;
	if (seen <= 0)
		return;
	counts_append(&counters->counts, (struct cell){ .slot = slot, .count = calls });
	vec_for_each(target, &evidence->targets)
		if (is_at(target, site.function, site.point))
			counts_append(&counters->counts,
				      (struct cell){ .slot = slot,
						     .rule = CELL_VALUE,
						     .value = evidence->notes->functions
								      .items[target->callee]
								      .ident,
						     .count = (uint64_t)((double)calls *
									 target->count / seen) });
}

static void add_targets(struct counters *counters, const struct evidence *evidence, uint32_t number,
			const uint64_t *counts)
{
	const struct noted_function *function = &evidence->notes->functions.items[number];
	uint32_t sites = 0;

	vec_for_each(call, &function->calls)
		sites += call->callee == INDIRECT_CALLEE;
	if (!sites)
		return;

	/*
	 * GCC 12 crashes if it has the targets and not the frequent values. It checks the length of
	 * neither, so each gets enough empty sites for all statements whose values are counted.
	 */
	uint32_t enough = MAX(function->value_sites, sites);

	shape_add_run(&counters->shape, RUN_GCC_FREQUENT_VALUES, CELL_VALUE, enough);

	uint32_t slot = shape_add_run(&counters->shape, RUN_GCC_TARGETS, CELL_VALUE, enough);

	vec_for_each(call, &function->calls) {
		if (call->callee != INDIRECT_CALLEE)
			continue;

		uint64_t calls = block_runs(function, counts, call->block);

		if (calls)
			add_site(counters, evidence, (struct call_place){ number, call->point },
				 slot, calls);
		slot++;
	}
}

bool gcda_counters_fill(struct counters *counters, const struct evidence *evidence,
			const struct arc_counts *counts)
{
	const struct notes *notes = evidence->notes;
	struct counter_shape *shape = &counters->shape;

	shape->family = FAMILY_GCC;
	vec_for_each(unit, &notes->units) {
		struct counted_unit head = { unit->version,
					     unit->stamp,
					     unit->checksum,
					     (uint32_t)shape->names.count,
					     (uint32_t)shape->functions.count,
					     (uint32_t)unit->members.count };

		buffer_string(&shape->names, notes_name(notes, unit->path));
		shape->failed |= !vec_push(&shape->units, head);
		vec_for_each(member, &unit->members) {
			const struct noted_function *function =
				&notes->functions.items[member->function];

			shape_add_function(shape,
					   (struct counted_function){ .id = member->ident,
								      .hash = function->hash });
			add_arcs(counters, function, counts->functions[member->function]);
			add_targets(counters, evidence, member->function,
				    counts->functions[member->function]);
		}
	}
	counts_sort(&counters->counts);
	return !shape_failed(shape) && !counters->counts.failed;
}
