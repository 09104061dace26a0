#include "counters/reading.h"

#include "base/digest.h"
#include "base/reader.h"
#include "counters/gcc_read.h"

/* LLVM's own limit. At 1 GHz, a counter that rose with every cycle would need two years. */
#define MAX_POSSIBLE_COUNT (UINT64_C(1) << 56)

uint64_t region_hash(const struct region *region, uint64_t number)
{
	return digest_bytes(DIGEST_START, region->path, strlen(region->path)) + number;
}

bool read_value_list(const struct memory *memory, unsigned word_size, uint64_t node, uint32_t slot,
		     struct counts *counts)
{
	for (uint16_t rank = 0; node && rank < COUNTS_MAX_SITE_VALUES; rank++) {
		uint8_t bytes[24];
		struct reader in = reader_of(bytes, 16 + word_size);
		struct cell cell = { .slot = slot, .rule = CELL_VALUE, .rank = rank };

		if (!memory_read(memory, node, bytes, in.left))
			return false;
		cell.value = reader_u64(&in);
		cell.count = reader_u64(&in);
		node = reader_integer(&in, word_size);
		counts_append(counts, cell);
	}
	return !node;
}

/* GCC's averages are sums of values, which may be anything. */
static bool is_possible(const struct counters *counters, const struct counted_function *function,
			const struct cell *cell)
{
	if (cell->count <= MAX_POSSIBLE_COUNT || cell->rule == CELL_BITS ||
	    cell->rule == CELL_FIRST)
		return true;

	struct counter_run averages = shape_run(&counters->shape, function, RUN_GCC_AVERAGE);

	return counters->shape.family == FAMILY_GCC && cell->slot - averages.slot < averages.count;
}

void finish_function(struct counters *counters, bool is_whole)
{
	struct counts *counts = &counters->counts;

	if (counters->shape.failed)
		return;

	const struct counted_function *function =
		&counters->shape.functions.items[counters->shape.functions.count - 1];
	size_t first = counts->cells.count;

	for (; first && counts->cells.items[first - 1].slot >= function->slot; first--)
		is_whole &= is_possible(counters, function, &counts->cells.items[first - 1]);
	if (is_whole)
		return;
	counts->cells.count = first;
	counts_append(counts, (struct cell){ .slot = function->slot, .count = 1 });
}

bool finish_reading(struct counters *counters, struct error *error)
{
	counts_sort(&counters->counts);
	return (!shape_failed(&counters->shape) && !counters->counts.failed) || fail_memory(error);
}
