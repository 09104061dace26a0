#include "pgo/sparse.h"

#define NONE UINT32_MAX
/* Added to each pivot, as a share of its diagonal entry, so that rounding never makes one negative.
 */
#define PIVOT_MARGIN 1e-11

struct numbers {
	VEC(uint32_t) all;
};

struct row {
	struct numbers terms;
	/* The rows that it shares an entry with. After elimination: only later ones, by position.
	 */
	struct numbers neighbours;
	double *factors; /* its column of L, by neighbour */
	double pivot;
	uint32_t position; /* in the order of elimination, or NONE */
	uint32_t mark;
	/* While factorising: the list of rows whose next neighbour this is, and its place in one.
	 */
	uint32_t first_waiting, next_waiting, done_count;
};

struct sparse {
	const struct term *terms;
	size_t term_count;
	uint32_t row_count, last_mark;
	struct row *rows;
	uint32_t *order;
	double *factors, *work; /* `work` is by position */
};

void sparse_free(struct sparse *sparse)
{
	if (!sparse)
		return;
	for (uint32_t i = 0; sparse->rows && i < sparse->row_count; i++) {
		vec_free(&sparse->rows[i].terms.all);
		vec_free(&sparse->rows[i].neighbours.all);
	}
	free(sparse->rows);
	free(sparse->order);
	free(sparse->factors);
	free(sparse->work);
	free(sparse);
}

static int compare_terms(const void *left, const void *right)
{
	const struct term *a = left, *b = right;

	return COMPARE(a->column, b->column) ?: COMPARE(a->row, b->row);
}

static int compare_numbers(const void *left, const void *right)
{
	return COMPARE(*(const uint32_t *)left, *(const uint32_t *)right);
}

static const struct term *column_start(const struct sparse *sparse, const struct term *term)
{
	while (term > sparse->terms && term[-1].column == term->column)
		term--;
	return term;
}

#define for_each_in_column(other, sparse, member)                                                 \
	for (const struct term *other = column_start(sparse, member);                             \
	     other < (sparse)->terms + (sparse)->term_count && other->column == (member)->column; \
	     other++)

/* Unless it has the latest mark, which all present neighbours of `row` must have. */
static bool add_neighbour(struct sparse *sparse, struct row *row, uint32_t other)
{
	if (sparse->rows[other].mark == sparse->last_mark)
		return true;
	sparse->rows[other].mark = sparse->last_mark;
	return vec_push(&row->neighbours.all, other);
}

static bool find_neighbours(struct sparse *sparse)
{
	for (uint32_t i = 0; i < sparse->term_count; i++)
		if (!vec_push(&sparse->rows[sparse->terms[i].row].terms.all, i))
			return false;
	for (struct row *row = sparse->rows; row < sparse->rows + sparse->row_count; row++) {
		row->position = NONE;
		row->mark = ++sparse->last_mark;
		vec_for_each(index, &row->terms.all)
			for_each_in_column(
				other, sparse,
				&sparse->terms
					 [*index]) if (!add_neighbour(sparse, row,
								      other->row)) return false;
	}
	return true;
}

/* Takes the row out of the graph, and makes its neighbours neighbours of each other. */
static bool eliminate(struct sparse *sparse, uint32_t number)
{
	const struct numbers *around = &sparse->rows[number].neighbours;

	vec_for_each(neighbour, &around->all) {
		struct row *row = &sparse->rows[*neighbour];
		size_t kept = 0;

		row->mark = ++sparse->last_mark;
		vec_for_each(other, &row->neighbours.all) {
			sparse->rows[*other].mark = sparse->last_mark;
			if (*other != number)
				row->neighbours.all.items[kept++] = *other;
		}
		row->neighbours.all.count = kept;
		vec_for_each(other, &around->all)
			if (!add_neighbour(sparse, row, *other))
				return false;
	}
	return true;
}

/* Each pass takes the rows of about the lowest degree, which is as good as keeping a queue. */
static bool choose_order(struct sparse *sparse)
{
	CLEANUP(freep) uint32_t *left = calloc(sparse->row_count + 1U, sizeof(*left));
	uint32_t done = 0;

	if (!left)
		return false;
	for (uint32_t i = 0; i < sparse->row_count; i++)
		left[i] = i;
	for (size_t limit = 0; done < sparse->row_count;) {
		size_t lowest = SIZE_MAX;

		for (uint32_t i = 0, kept = 0, count = sparse->row_count - done; i < count; i++) {
			struct row *row = &sparse->rows[left[i]];

			if (row->neighbours.all.count > limit) {
				lowest = MIN(lowest, row->neighbours.all.count);
				left[kept++] = left[i];
				continue;
			}
			if (!eliminate(sparse, left[i]))
				return false;
			row->position = done;
			sparse->order[done++] = left[i];
		}
		limit = lowest + lowest / 8;
	}
	return true;
}

static bool lay_out_factor(struct sparse *sparse)
{
	size_t size = 0;

	for (uint32_t i = 0; i < sparse->row_count; i++)
		size += sparse->rows[i].neighbours.all.count;
	sparse->factors = calloc(size + 1, sizeof(double));
	if (!sparse->factors)
		return false;
	size = 0;
	for (uint32_t i = 0; i < sparse->row_count; i++) {
		struct row *row = &sparse->rows[sparse->order[i]];

		vec_for_each(other, &row->neighbours.all)
			*other = sparse->rows[*other].position;
		vec_sort(&row->neighbours.all, compare_numbers);
		row->factors = sparse->factors + size;
		size += row->neighbours.all.count;
	}
	return true;
}

struct sparse *sparse_new(struct term *terms, size_t term_count, uint32_t row_count)
{
	CLEANUP(sparse_freep) struct sparse *sparse = malloc(sizeof(*sparse));

	if (!sparse)
		return NULL;
	if (term_count)
		qsort(terms, term_count, sizeof(*terms), compare_terms);
	*sparse = (struct sparse){
		.terms = terms,
		.term_count = term_count,
		.row_count = row_count,
		.rows = calloc(row_count + 1U, sizeof(struct row)),
		.order = calloc(row_count + 1U, sizeof(uint32_t)),
		.work = calloc(row_count + 1U, sizeof(double)),
	};
	return sparse->rows && sparse->order && sparse->work && find_neighbours(sparse) &&
			       choose_order(sparse) && lay_out_factor(sparse)
		       ? TAKE(sparse)
		       : NULL;
}

static void wait_for_next_neighbour(struct sparse *sparse, uint32_t number)
{
	struct row *row = &sparse->rows[number];

	if (row->done_count == row->neighbours.all.count)
		return;

	struct row *next = &sparse->rows[sparse->order[row->neighbours.all.items[row->done_count]]];

	row->next_waiting = next->first_waiting;
	next->first_waiting = number;
}

/* One column of L·pivots·Lᵀ, from that of A·D·Aᵀ and the earlier columns that reach this row. */
static void factorise_row(struct sparse *sparse, uint32_t number, const double *diagonal,
			  double ridge)
{
	struct row *row = &sparse->rows[number];
	double *work = sparse->work;

	vec_for_each(index, &row->terms.all) {
		const struct term *term = &sparse->terms[*index];

		for_each_in_column(other, sparse,
				   term) if (sparse->rows[other->row].position >= row->position)
			work[sparse->rows[other->row].position] +=
			term->factor * diagonal[term->column] * other->factor;
	}

	double margin = work[row->position] > 0 ? PIVOT_MARGIN * work[row->position] : 1;

	for (uint32_t waiting = row->first_waiting, next; waiting != NONE; waiting = next) {
		struct row *earlier = &sparse->rows[waiting];
		double scale = earlier->factors[earlier->done_count] * earlier->pivot;

		for (size_t i = earlier->done_count++; i < earlier->neighbours.all.count; i++)
			work[earlier->neighbours.all.items[i]] -= scale * earlier->factors[i];
		next = earlier->next_waiting;
		wait_for_next_neighbour(sparse, waiting);
	}
	row->pivot = MAX(work[row->position], 0) + margin + ridge;
	work[row->position] = 0;
	for (size_t i = 0; i < row->neighbours.all.count; i++) {
		row->factors[i] = work[row->neighbours.all.items[i]] / row->pivot;
		work[row->neighbours.all.items[i]] = 0;
	}
	row->done_count = 0;
	wait_for_next_neighbour(sparse, number);
}

void sparse_factorise(struct sparse *sparse, const double *diagonal, double ridge)
{
	for (uint32_t i = 0; i < sparse->row_count; i++) {
		sparse->rows[i].first_waiting = NONE;
		sparse->work[i] = 0;
	}
	for (uint32_t at = 0; at < sparse->row_count; at++)
		factorise_row(sparse, sparse->order[at], diagonal, ridge);
}

void sparse_solve(struct sparse *sparse, double *values)
{
	double *work = sparse->work;

	memset(work, 0, sparse->row_count * sizeof(*work));
	for (uint32_t at = 0; at < sparse->row_count; at++) {
		const struct row *row = &sparse->rows[sparse->order[at]];

		work[at] += values[sparse->order[at]];
		for (size_t i = 0; i < row->neighbours.all.count; i++)
			work[row->neighbours.all.items[i]] -= row->factors[i] * work[at];
	}
	for (uint32_t at = sparse->row_count; at--;) {
		const struct row *row = &sparse->rows[sparse->order[at]];

		work[at] /= row->pivot;
		for (size_t i = 0; i < row->neighbours.all.count; i++)
			work[at] -= row->factors[i] * work[row->neighbours.all.items[i]];
		values[sparse->order[at]] = work[at];
	}
}
