#include "counter_files/units.h"

/* NULL for the discarded copy of an inline function, and where nothing is known. */
static const struct counted_function *counted(const struct counters *counters,
					      const struct counted_unit *unit, uint32_t number)
{
	const struct counted_function *function =
		&counters->shape.functions.items[unit->first_function + number];

	return function->run_count && !counters_leave_out(counters, function) ? function : NULL;
}

bool units_match(const struct counters *left, const struct counted_unit *left_unit,
		 const struct counters *right, const struct counted_unit *right_unit)
{
	if (left_unit->version != right_unit->version || left_unit->stamp != right_unit->stamp ||
	    left_unit->function_count != right_unit->function_count)
		return false;
	for (uint32_t i = 0; i < left_unit->function_count; i++) {
		const struct counted_function *a = counted(left, left_unit, i),
					      *b = counted(right, right_unit, i);

		if (a && b &&
		    (a->id != b->id || a->hash != b->hash || a->slot_count != b->slot_count))
			return false;
	}
	return true;
}

static void add_function(struct counter_shape *sum, const struct counter_shape *shape,
			 const struct counted_function *function)
{
	shape_add_function(sum,
			   (struct counted_function){ .id = function->id, .hash = function->hash });
	for (uint32_t i = 0; i < function->run_count; i++) {
		const struct counter_run *run = &shape->runs.items[function->first_run + i];

		shape_add_run(sum, run->kind, run->rule, run->count);
	}
}

static void add_counts(struct counters *sum, const struct counters *counters,
		       const struct counted_unit *unit)
{
	CLEANUP(counts_free) struct counts moved = { 0 };

	for (uint32_t i = 0; i < unit->function_count; i++) {
		const struct counted_function *function = counted(counters, unit, i);

		if (!function)
			continue;

		struct cell_range cells =
			counts_range(&counters->counts, function->slot, function->slot_count);

		for (size_t at = 0; at < cells.count; at++) {
			struct cell cell = cells.first[at];

			cell.slot += sum->shape.functions.items[i].slot - function->slot;
			counts_append(&moved, cell);
		}
	}
	counts_add(&sum->counts, &moved);
	sum->counts.failed |= moved.failed;
}

bool units_add(struct counters *sum, const struct counters *left,
	       const struct counted_unit *left_unit, const struct counters *right,
	       const struct counted_unit *right_unit)
{
	struct counted_unit unit = *left_unit;

	unit.first_function = 0;
	sum->shape.family = FAMILY_GCC;
	sum->shape.path = strdup(left->shape.path);
	for (uint32_t i = 0; i < unit.function_count; i++) {
		if (counted(left, left_unit, i))
			add_function(&sum->shape, &left->shape, counted(left, left_unit, i));
		else if (counted(right, right_unit, i))
			add_function(&sum->shape, &right->shape, counted(right, right_unit, i));
		else
			shape_add_function(&sum->shape, (struct counted_function){ 0 });
	}
	if (!sum->shape.path || !vec_push(&sum->shape.units, unit) || shape_failed(&sum->shape))
		return false;
	add_counts(sum, left, left_unit);
	add_counts(sum, right, right_unit);
	return !sum->counts.failed;
}
