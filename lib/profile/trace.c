#include "profile/trace.h"

#include "profile/merge.h"
#include "profile/waits.h"

bool trace_event_lasts(const char *event)
{
	return event_is_wait(event);
}

void trace_add_time(struct profile *profile, uint32_t row, struct amount amount, int64_t time)
{
	struct timed_row timed = { time, amount.weight, row,
				   (uint32_t)MIN(amount.samples, UINT32_MAX) };

	profile->is_timed = true;
	if (!profile_failed(profile) && !vec_push(&profile->trace, timed))
		profile->failed = true;
}

void trace_add(struct profile *profile, struct row row, struct amount amount, int64_t time)
{
	trace_add_time(profile, profile_add_amount(profile, row, amount), amount, time);
}

static int compare_times(const void *left, const void *right)
{
	const struct timed_row *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->row, b->row);
}

void trace_sort(struct profile *profile)
{
	vec_sort(&profile->trace, compare_times);
}

/* False if nothing of it is left. */
static bool clip_row(const struct profile *profile, struct timed_row *timed, int64_t start,
		     int64_t end)
{
	if (timed->time <= start)
		return false;
	if (!trace_event_lasts(profile_string(profile, profile_row(profile, timed->row)->event)))
		return timed->time <= end;

	uint64_t length = MIN(timed->weight, (uint64_t)(timed->time - start));
	int64_t began = timed->time - (int64_t)length;

	if (began >= end)
		return false;
	timed->time = MIN(timed->time, end);
	timed->weight = (uint64_t)(timed->time - began);
	return true;
}

static uint64_t part_of(uint64_t number, double part)
{
	return (uint64_t)((double)(number & INT64_MAX) * part);
}

static void clip_loads(struct span *span)
{
	size_t kept = 0;

	vec_for_each(load, &span->loads) {
		int64_t start = MAX(load->start, span->start), end = MIN(load->end, span->end);

		if (start >= end)
			continue;

		double part = (double)(end - start) / (double)(load->end - load->start);

		load->start = start;
		load->end = end;
		load->busy = part_of(load->busy, part);
		load->capacity = part_of(load->capacity, part);
		for (size_t i = 0; i < load->consumer_count; i++)
			load->consumers[i].busy = part_of(load->consumers[i].busy, part);
		span->loads.items[kept++] = *load;
	}
	span->loads.count = kept;
}

struct profile *trace_clip(const struct profile *profile, struct span *span, int64_t start,
			   int64_t end)
{
	CLEANUP(freep) struct amount *amounts = calloc(profile->rows.count + 1, sizeof(*amounts));
	CLEANUP(freep) struct timed_row *kept = calloc(profile->trace.count + 1, sizeof(*kept));
	/* It shares all but its trace, and owns nothing. */
	struct profile view = *profile;
	double whole = (double)MAX(span->end - span->start, 1);

	if (!amounts || !kept)
		return NULL;
	view.trace.items = kept;
	view.trace.count = 0;
	vec_for_each(timed, &profile->trace) {
		struct timed_row clipped = *timed;

		if (!clip_row(profile, &clipped, start, end))
			continue;
		amount_add(&amounts[clipped.row], timed_amount(&clipped));
		kept[view.trace.count++] = clipped;
	}
	span->start = MIN(MAX(span->start, start), span->end);
	span->end = MAX(MIN(span->end, end), span->start);
	clip_loads(span);

	struct merge_options options = {
		.amounts = amounts,
		.keeps_times = true,
		.time_left_out = 1 - (double)(span->end - span->start) / whole,
	};

	return profile_copy(&view, &options);
}
