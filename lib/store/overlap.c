#include "store/overlap.h"

#include "base/clock.h"
#include "profile/merge.h"

struct key_sum {
	struct amount all;
	double counted; /* samples that earlier stores gave */
	uint64_t samples_left, samples_seen, samples_given;
};

/* An interval's rows, by event, process, unit, CPU and phase. */
struct sums {
	struct intern keys; /* of the numbers that `overlaps` has for them */
	VEC(struct key_sum) items;
	uint32_t *row_keys;
};

void overlaps_free(struct overlaps *overlaps)
{
	intern_free(&overlaps->recordings);
	intern_free(&overlaps->keys);
	vec_for_each(list, &overlaps->lists)
		vec_free(&list->intervals);
	vec_free(&overlaps->lists);
	vec_free(&overlaps->totals);
}

static void sums_free(struct sums *sums)
{
	intern_free(&sums->keys);
	vec_free(&sums->items);
	free(sums->row_keys);
}

static uint32_t key_of(struct overlaps *overlaps, const struct span *span,
		       const struct profile *profile, const struct row *row)
{
	static const char *const labels[] = { LABEL_PROCESS, LABEL_UNIT, LABEL_CPU };
	CLEANUP(buffer_free) struct buffer key = { 0 };

	buffer_string(&key, profile_string(profile, row->event));
	for (size_t i = 0; i < ARRAY_SIZE(labels); i++)
		buffer_string(&key, profile_label(profile, row->labels, labels[i]) ?: "");
	buffer_string(&key, profile_label(profile, row->labels, LABEL_PHASE) ?: span->phase);
	overlaps->keys.failed |= key.failed;
	return intern_add(&overlaps->keys, key.items, key.count);
}

static bool add_up(struct overlaps *overlaps, const struct span *span,
		   const struct profile *profile, struct sums *sums)
{
	size_t count = profile ? profile->rows.count : 0;

	sums->row_keys = calloc(count + 1, sizeof(*sums->row_keys));
	for (uint32_t id = 0; sums->row_keys && id < count; id++) {
		uint32_t key = key_of(overlaps, span, profile, profile_row(profile, id));
		uint32_t own = intern_add(&sums->keys, &key, sizeof(key));

		if (sums->keys.failed ||
		    (own == sums->items.count && !vec_push(&sums->items, (struct key_sum){ 0 })))
			return false;
		amount_add(&sums->items.items[own].all, profile->amounts.items[id]);
		sums->row_keys[id] = own;
	}
	return sums->row_keys && !overlaps->keys.failed;
}

static struct taken_list *list_for(struct overlaps *overlaps, uint32_t boot,
				   const struct span *span)
{
	uint64_t key[] = { boot, span->recording };
	uint32_t id = intern_add(&overlaps->recordings, key, sizeof(key));

	if (overlaps->recordings.failed ||
	    (id == overlaps->lists.count && !vec_push(&overlaps->lists, (struct taken_list){ 0 })))
		return NULL;
	return &overlaps->lists.items[id];
}

bool overlaps_note(struct overlaps *overlaps, uint32_t boot, size_t store, const struct span *span,
		   const struct profile *profile)
{
	CLEANUP(sums_free) struct sums sums = { 0 };
	struct taken_list *list = list_for(overlaps, boot, span);

	if (!list || !add_up(overlaps, span, profile, &sums))
		return false;

	struct taken_interval *taken =
		vec_insert_sorted(&list->intervals, start, (uint64_t)span->start);

	if (!taken)
		return false;
	*taken = (struct taken_interval){ (uint32_t)store, span->start,
					  span->end,	   (uint32_t)overlaps->totals.count,
					  sums.keys.count, profile };
	list->longest = MAX(list->longest, span->end - span->start);
	for (uint32_t id = 0; id < sums.keys.count; id++) {
		struct taken_total total = { .samples = sums.items.items[id].all.samples };

		memcpy(&total.key, intern_key(&sums.keys, id), sizeof(total.key));
		if (!vec_push(&overlaps->totals, total))
			return false;
	}
	return true;
}

/* Format 1 does not tell recordings apart. Intervals of two that ran at once are staggered. */
static bool is_of_same_recording(const struct taken_interval *taken, const struct span *span)
{
	bool is_nested = COMPARE(taken->start, span->start) * COMPARE(taken->end, span->end) <= 0;
	bool is_rolled_up = MAX(taken->end - taken->start, span->end - span->start) > 2 * MINUTE;

	if (taken->end <= span->start || span->end <= taken->start)
		return false;
	return span->recording || is_nested || is_rolled_up;
}

static void count_against(const struct overlaps *overlaps, const struct taken_interval *taken,
			  const struct span *span, struct sums *sums)
{
	bool holds_span = taken->start <= span->start && span->end <= taken->end;
	bool is_in_span = span->start <= taken->start && taken->end <= span->end;
	double shared = (double)(MIN(taken->end, span->end) - MAX(taken->start, span->start));

	for (uint32_t i = 0; sums->items.count && i < taken->total_count; i++) {
		const struct taken_total *total = &overlaps->totals.items[taken->first_total + i];
		uint32_t own;

		if (!intern_find(&sums->keys, &total->key, sizeof(total->key), &own))
			continue;

		struct key_sum *sum = &sums->items.items[own];

		if (is_in_span || holds_span)
			sum->counted += (double)total->samples;
		else
			sum->counted += (double)sum->all.samples * shared /
					(double)(span->end - span->start);
	}
}

static void drop_loads_in(struct span *span, const struct taken_interval *taken)
{
	size_t kept = 0;

	vec_for_each(load, &span->loads) {
		int64_t middle = load->start + (load->end - load->start) / 2;

		if (middle < taken->start || middle >= taken->end)
			span->loads.items[kept++] = *load;
	}
	span->loads.count = kept;
}

/* The parts of a span that earlier stores have, met in the order of their starts. */
struct cover {
	int64_t time, reached;
	int64_t first_gap, last_gap_end; /* the latter is 0 while there is none */
};

static void extend_cover(struct cover *cover, int64_t start, int64_t end)
{
	if (start > cover->reached) {
		if (!cover->last_gap_end)
			cover->first_gap = cover->reached;
		cover->last_gap_end = start;
	}
	cover->time += MAX(end - MAX(start, cover->reached), 0);
	cover->reached = MAX(cover->reached, end);
}

static struct cover find_cover(const struct overlaps *overlaps, const struct taken_list *list,
			       size_t store, struct span *span, bool has_samples, struct sums *sums)
{
	const struct taken_interval *first =
		vec_floor(&list->intervals, start, (uint64_t)MAX(span->start - list->longest, 0));
	const struct taken_interval *all = list->intervals.items;
	struct cover cover = { .reached = span->start };
	size_t i = first ? (size_t)(first - all) : 0;

	while (i && all[i - 1].start == all[i].start)
		i--;
	for (; i < list->intervals.count && all[i].start < span->end; i++) {
		if (all[i].store == store || !is_of_same_recording(&all[i], span))
			continue;
		drop_loads_in(span, &all[i]);
		count_against(overlaps, &all[i], span, sums);
		if (all[i].has_samples || !has_samples)
			extend_cover(&cover, all[i].start, MIN(all[i].end, span->end));
	}
	extend_cover(&cover, span->end, span->end);
	return cover;
}

/* Scales the rows of each key down to the samples that are left of it. False if no row is. */
static bool share_out_rest(const struct profile *profile, struct sums *sums, struct amount *amounts)
{
	bool has_rest = false;

	vec_for_each(sum, &sums->items)
		sum->samples_left = sum->counted < (double)sum->all.samples
					    ? sum->all.samples - (uint64_t)sum->counted
					    : 0;
	for (uint32_t id = 0; id < profile->rows.count; id++) {
		struct key_sum *sum = &sums->items.items[sums->row_keys[id]];
		struct amount own = profile->amounts.items[id];

		if (sum->samples_left == sum->all.samples) {
			amounts[id] = own;
		} else if (own.samples) {
			sum->samples_seen += own.samples;

			uint64_t due =
				(uint64_t)((double)sum->samples_left * (double)sum->samples_seen /
						   (double)sum->all.samples +
					   0.5);
			uint64_t samples = due - sum->samples_given;

			sum->samples_given = due;
			amounts[id] = amount_thinned(samples, own.weight / own.samples * samples,
						     (uint64_t)amount_real_samples(own));
		}
		has_rest |= amounts[id].samples > 0;
	}
	return has_rest;
}

enum overlap_outcome overlaps_subtract(struct overlaps *overlaps, uint32_t boot, size_t store,
				       struct span *span, struct profile **profile)
{
	CLEANUP(sums_free) struct sums sums = { 0 };
	const struct taken_list *list = list_for(overlaps, boot, span);
	int64_t length = span->end - span->start;

	if (!list || !add_up(overlaps, span, *profile, &sums))
		return OVERLAP_NO_MEMORY;

	struct cover cover = find_cover(overlaps, list, store, span, *profile, &sums);

	if (!cover.time)
		return OVERLAP_NONE;
	if (cover.last_gap_end) {
		span->start = cover.first_gap;
		span->end = cover.last_gap_end;
	}
	if (!*profile)
		return cover.last_gap_end ? OVERLAP_PART : OVERLAP_ALL;

	CLEANUP(freep)
	struct amount *amounts = calloc((*profile)->rows.count + 1, sizeof(*amounts));
	struct merge_options options = { .amounts = amounts,
					 .time_left_out = (double)cover.time / (double)length };

	if (!amounts)
		return OVERLAP_NO_MEMORY;
	if (!share_out_rest(*profile, &sums, amounts) && !cover.last_gap_end)
		return OVERLAP_ALL;

	struct profile *rest = profile_copy(*profile, &options);

	profile_free(*profile);
	*profile = rest;
	return rest ? OVERLAP_PART : OVERLAP_NO_MEMORY;
}
