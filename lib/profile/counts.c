#include "profile/counts.h"

void counts_free(struct counts *counts)
{
	vec_free(&counts->cells);
	counts->failed = false;
}

void counts_append(struct counts *counts, struct cell cell)
{
	if (cell.count && !vec_push(&counts->cells, cell))
		counts->failed = true;
}

int cell_compare(const struct cell *left, const struct cell *right)
{
	if (left->slot != right->slot)
		return COMPARE(left->slot, right->slot);
	return COMPARE(left->rule, right->rule) ?: COMPARE(left->value, right->value);
}

static int compare_keys(const void *left, const void *right)
{
	return cell_compare(left, right);
}

static int compare_counts(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;

	return COMPARE(b->count, a->count) ?: COMPARE(a->value, b->value);
}

static int compare_ranks(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;

	return COMPARE(a->rank, b->rank) ?: compare_counts(a, b);
}

static uint64_t merged(enum cell_rule rule, uint64_t a, uint64_t b)
{
	if (rule == CELL_BITS)
		return a | b;
	if (rule == CELL_FIRST)
		return MIN(a, b);
	return a + MIN(b, UINT64_MAX - a);
}

/* Joins the equal keys of sorted cells, and cuts each site down to its most frequent values. */
static void settle(struct counts *counts)
{
	struct cell *cells = counts->cells.items;
	size_t kept = 0;

	for (size_t next = 0; next < counts->cells.count;) {
		size_t first = kept;

		for (cells[kept++] = cells[next++];
		     next < counts->cells.count && cells[next].slot == cells[first].slot &&
		     cells[next].rule == cells[first].rule;
		     next++) {
			struct cell *last = &cells[kept - 1];

			if (cells[next].value == last->value)
				last->count = merged(last->rule, last->count, cells[next].count);
			else
				cells[kept++] = cells[next];
		}
		if (kept - first > COUNTS_MAX_SITE_VALUES) {
			qsort(cells + first, kept - first, sizeof(*cells), compare_counts);
			qsort(cells + first, COUNTS_MAX_SITE_VALUES, sizeof(*cells), compare_keys);
			kept = first + COUNTS_MAX_SITE_VALUES;
		}
	}
	counts->cells.count = kept;
}

void counts_sort(struct counts *counts)
{
	vec_sort(&counts->cells, compare_keys);
	settle(counts);
}

void counts_add(struct counts *sum, const struct counts *more)
{
	size_t own = sum->cells.count, added = more->cells.count;

	if (more->failed || !vec_reserve(&sum->cells, own + added)) {
		sum->failed = true;
		return;
	}

	struct cell *cells = sum->cells.items;

	sum->cells.count = own + added;
	/* From the back, so that it works in place. */
	for (size_t to = own + added; added;) {
		bool takes_own =
			own && cell_compare(&cells[own - 1], &more->cells.items[added - 1]) > 0;

		cells[--to] = takes_own ? cells[--own] : more->cells.items[--added];
	}
	settle(sum);
}

static size_t first_at(const struct counts *counts, uint64_t slot)
{
	size_t low = 0, high = counts->cells.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (counts->cells.items[middle].slot < slot)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct cell_range counts_range(const struct counts *counts, uint32_t slot, uint32_t count)
{
	size_t first = first_at(counts, slot), end = first_at(counts, (uint64_t)slot + count);

	if (end <= first)
		return (struct cell_range){ 0 };
	return (struct cell_range){ counts->cells.items + first, end - first };
}

uint64_t counts_get(const struct counts *counts, uint32_t slot)
{
	struct cell_range range = counts_range(counts, slot, 1);

	return range.count && range.first->rule != CELL_VALUE ? range.first->count : 0;
}

size_t counts_site(const struct counts *counts, uint32_t slot, size_t limit,
		   struct cell values[COUNTS_MAX_SITE_VALUES])
{
	struct cell_range range = counts_range(counts, slot, 1);
	size_t count = 0;

	for (size_t i = 0; i < range.count && count < COUNTS_MAX_SITE_VALUES; i++)
		if (range.first[i].rule == CELL_VALUE)
			values[count++] = range.first[i];
	qsort(values, count, sizeof(*values), compare_counts);
	count = MIN(count, limit);
	qsort(values, count, sizeof(*values), compare_ranks);
	return count;
}

void counts_encode(const struct counts *counts, struct buffer *out)
{
	uint32_t slot = 0;

	out->failed |= counts->failed;
	buffer_varint(out, counts->cells.count);
	vec_for_each(cell, &counts->cells) {
		buffer_varint(out, (uint64_t)(cell->slot - slot) << 2 | cell->rule);
		if (cell->rule == CELL_VALUE)
			buffer_varint(out, cell->value);
		buffer_varint(out, cell->count);
		slot = cell->slot;
	}
}

void counts_decode(struct reader *in, struct counts *counts)
{
	struct cell last = { 0 };

	for (uint32_t i = 0, count = reader_index(in, in->left); i < count && !in->failed; i++) {
		uint64_t step = reader_varint(in);
		struct cell cell = { .slot = last.slot + (uint32_t)(step >> 2), .rule = step & 3 };

		cell.value = cell.rule == CELL_VALUE ? reader_varint(in) : 0;
		cell.count = reader_varint(in);
		if (step >> 2 > UINT32_MAX || (i && cell_compare(&last, &cell) >= 0))
			reader_fail(in);
		if (!in->failed)
			counts_append(counts, cell);
		last = cell;
	}
}
