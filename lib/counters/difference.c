#include "counters/difference.h"

/* A larger count may be about to carry, and its lower half is then zero for a moment. */
#define MAX_SMALL_COUNT (UINT64_C(1) << 31)

static struct cell_range cells_of(const struct counts *counts,
				  const struct counted_function *function)
{
	return counts_range(counts, function->slot + 1, function->slot_count - 1);
}

/* The count that goes with `wanted`, or 0. Cells must be asked for in order. */
static uint64_t next_match(struct cell_range *range, const struct cell *wanted)
{
	for (; range->count && cell_compare(range->first, wanted) < 0; range->count--)
		range->first++;
	return range->count && !cell_compare(range->first, wanted) ? range->first->count : 0;
}

bool counts_were_reset(const struct counter_shape *shape, const struct counts *earlier,
		       const struct counts *later)
{
	vec_for_each(function, &shape->functions) {
		struct cell_range before = cells_of(earlier, function),
				  now = cells_of(later, function);
		bool is_damaged = counts_get(later, function->slot);

		for (size_t i = 0; !is_damaged && i < before.count; i++)
			if (before.first[i].rule == CELL_SUM &&
			    before.first[i].count < MAX_SMALL_COUNT &&
			    !next_match(&now, &before.first[i]))
				return true;
	}
	return false;
}

static void subtract_function(struct cell_range before, struct cell_range now, bool may_have_run,
			      struct counts *difference)
{
	size_t first = difference->cells.count;

	for (size_t i = 0; i < now.count; i++) {
		struct cell cell = now.first[i];
		uint64_t old = next_match(&before, &cell);

		if (cell.rule == CELL_SUM || cell.rule == CELL_VALUE) {
			cell.count -= MIN(cell.count, old);
			may_have_run |= cell.count > 0;
		} else {
			may_have_run |= cell.count != old;
		}
		counts_append(difference, cell);
	}
	if (!may_have_run)
		difference->cells.count = first;
}

void counts_subtract(const struct counter_shape *shape, const struct counts *earlier,
		     const struct counts *later, struct counts *difference)
{
	vec_for_each(function, &shape->functions) {
		counts_append(difference,
			      (struct cell){ .slot = function->slot,
					     .count = counts_get(later, function->slot) });
		subtract_function(cells_of(earlier, function), cells_of(later, function),
				  shape->counter_size == 1, difference);
	}
}
