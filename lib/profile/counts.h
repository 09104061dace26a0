/*
 * Instrumentation counts: a reading, a difference of readings, or a sum. Only what is not zero is
 * held, and each cell says how it merges, so counts add up without knowledge of their program.
 */
#pragma once

#include "base/buffer.h"
#include "base/reader.h"

/* Of one value site; the rarest are dropped. It is the most that LLVM's files can hold. */
#define COUNTS_MAX_SITE_VALUES 255

/* The values are stored. */
enum cell_rule {
	CELL_SUM = 0,
	CELL_BITS = 1,	/* merges by OR */
	CELL_FIRST = 2, /* a time of first execution; the least wins */
	CELL_VALUE = 3, /* how often a site saw `value`; a slot may have many */
};

struct cell {
	uint32_t slot;
	uint16_t rule;
	uint16_t rank; /* a value's place in the program's own list; not stored */
	uint64_t value;
	uint64_t count;
};

/* Sorted by slot, rule and value. A zeroed one is empty. Running out of memory sets `failed`. */
struct counts {
	VEC(struct cell) cells;
	bool failed;
};

struct cell_range {
	const struct cell *first;
	size_t count;
};

void counts_free(struct counts *counts);
/* Ignores a zero count. Unless cells come in order, call counts_sort() after the last. */
void counts_append(struct counts *counts, struct cell cell);
void counts_sort(struct counts *counts);
void counts_add(struct counts *sum, const struct counts *more);

int cell_compare(const struct cell *left, const struct cell *right);
/* The cells of `count` slots. */
struct cell_range counts_range(const struct counts *counts, uint32_t slot, uint32_t count);
/* A slot's own number, or 0. */
uint64_t counts_get(const struct counts *counts, uint32_t slot);
/* Copies at most `limit` of a site's values, in the program's order. Returns how many. */
size_t counts_site(const struct counts *counts, uint32_t slot, size_t limit,
		   struct cell values[COUNTS_MAX_SITE_VALUES]);

void counts_encode(const struct counts *counts, struct buffer *out);
/* Into empty counts. Damage makes `in` fail. */
void counts_decode(struct reader *in, struct counts *counts);
