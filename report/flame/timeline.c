#include "flame/timeline.h"

#include "base/clock.h"
#include "base/text.h"
#include "cli/time_events.h"

struct period {
	int64_t start, end;
};

struct reading {
	struct timeline *timeline;
	VEC(struct period) periods;
	char slice[24]; /* of the interval at hand */
};

static bool note_period(void *context, struct segment_cursor *cursor, struct error *error)
{
	struct reading *reading = context;
	struct period period = { span_wall_start(&cursor->span), span_wall_end(&cursor->span) };

	return !cursor->sizes.body || vec_push(&reading->periods, period) || fail_memory(error);
}

static int compare_periods(const void *left, const void *right)
{
	return COMPARE(((const struct period *)left)->start, ((const struct period *)right)->start);
}

/* False if that takes too many slices. */
static bool cut_at_width(struct reading *reading, int64_t width)
{
	struct timeline *timeline = reading->timeline;
	int64_t next_start = INT64_MIN;

	timeline->count = 0;
	vec_for_each(period, &reading->periods) {
		if (period->start < next_start)
			continue;
		if (timeline->count == TIMELINE_MAX_SLICES)
			return false;
		timeline->slices[timeline->count++] =
			(struct flame_slice){ .start = period->start, .end = period->end };
		/* Intervals are never split, and other boards' that overlap this one join it. */
		next_start = period->start + MAX(width, (period->end - period->start) / 10 * 9);
	}
	return true;
}

/* Time when nothing was recorded takes no slices, so a boot dated 1970 costs the others none. */
static void cut(struct reading *reading)
{
	vec_sort(&reading->periods, compare_periods);
	for (int64_t width = MILLISECOND; !cut_at_width(reading, width);)
		width += width / 8;
}

static void join(struct flame_slice *slice, const struct flame_slice *more)
{
	if (!slice->recorded)
		text_copy(slice->phase, sizeof(slice->phase), more->phase);
	else if (strcmp(slice->phase, more->phase))
		*slice->phase = 0;
	slice->end = MAX(slice->end, more->end);
	slice->recorded += more->recorded;
}

static const char *slice_of(void *context, const struct segment_cursor *cursor)
{
	struct reading *reading = context;
	struct timeline *timeline = reading->timeline;
	const struct span *span = &cursor->span;
	struct flame_slice interval = { .end = span_wall_end(span),
					.recorded = span->end - span->start };
	/* A live store's clock offset moves a little between the two readings. */
	int64_t start = span_wall_start(span) + MIN(interval.recorded / 20, MILLISECOND);
	size_t index = 0;

	while (index + 1 < timeline->count && timeline->slices[index + 1].start <= start)
		index++;
	snprintf(reading->slice, sizeof(reading->slice), "%zu", index);
	text_copy(interval.phase, sizeof(interval.phase), span->phase);
	if (cursor->sizes.body)
		join(&timeline->slices[index], &interval);
	return reading->slice;
}

/* Each label multiplies the rows. */
static const char *unwanted_labels(enum grouping root, struct buffer *list)
{
	for (enum grouping label = 0; label < GROUP_COUNT; label++)
		if (grouping_is_label(label) && label != root && label != GROUP_PROCESS)
			buffer_printf(list, "%s,", grouping_name(label));
	return buffer_text(list);
}

struct profile *timeline_read(struct timeline *timeline, struct input *input, enum grouping root,
			      struct error *error)
{
	CLEANUP(buffer_free) struct buffer unwanted = { 0 };
	struct reading reading = { .timeline = timeline };
	struct store_query *query = &input->query;
	bool ok = scan_stores(&(struct scan){ input, "Listing", note_period, &reading }, error);

	cut(&reading);
	vec_free(&reading.periods);
	if (!ok)
		return NULL;
	query->keeps_times = input->findings.timed_intervals == input->findings.intervals;
	/* Waits are chosen by their threads. */
	if (!query->keeps_times)
		query->dropped_labels =
			time_event_asked(input) ? TASK_ID_LABELS : unwanted_labels(root, &unwanted);
	query->slicer = (struct store_slicer){ slice_of, &reading };
	input->findings = (struct store_findings){ 0 };

	CLEANUP(profile_freep) struct profile *profile = input_read(input, error);

	query->dropped_labels = NULL;
	query->slicer = (struct store_slicer){ 0 };
	ok = profile &&
	     ((profile->rows.count && timeline->count) || scan_fail_for_no_samples(input, error));
	return ok ? TAKE(profile) : NULL;
}

static void rank_process(struct flame_slice *slice, struct process_weight process)
{
	for (size_t i = 0; i < SLICE_PROCESSES; i++) {
		struct process_weight ranked = slice->busiest[i];

		if (process.weight > ranked.weight) {
			slice->busiest[i] = process;
			process = ranked;
		}
	}
}

struct process_in_slice {
	const char *name; /* the profile has one copy of each */
	size_t slice;
};

static bool find_busiest(struct timeline *timeline, size_t width, const struct profile *profile,
			 struct reader parts)
{
	size_t label_sets = profile->label_sets.count;
	CLEANUP(freep) const char **names = calloc(label_sets, sizeof(*names));
	CLEANUP(intern_free) struct intern places = { .key_size = sizeof(struct process_in_slice) };
	VEC(uint64_t) weights = { 0 };
	bool ok = names;

	for (uint32_t labels = 0; ok && labels < label_sets; labels++)
		names[labels] = profile_label(profile, labels, LABEL_PROCESS) ?: "[none]";
	for (struct slice_part part; ok && slice_parts_next(&parts, &part);) {
		struct process_in_slice place = { names[profile_row(profile, part.row)->labels],
						  part.slice / width };
		uint32_t id = intern_add(&places, &place, sizeof(place));

		ok = !places.failed && (id < weights.count || vec_push(&weights, 0));
		if (ok)
			weights.items[id] += part.amount.weight;
	}
	for (uint32_t id = 0; id < weights.count; id++) {
		struct process_in_slice place;

		memcpy(&place, intern_key(&places, id), sizeof(place));
		rank_process(&timeline->slices[place.slice * width],
			     (struct process_weight){ place.name, weights.items[id] });
	}
	vec_free(&weights);
	return ok;
}

static void coarsen(struct timeline *timeline, size_t width)
{
	for (size_t i = 0; i < timeline->count; i++) {
		if (i % width)
			join(&timeline->slices[i / width], &timeline->slices[i]);
		else
			timeline->slices[i / width] = timeline->slices[i];
	}
	timeline->count = howmany(timeline->count, width);
}

bool timeline_finish(struct timeline *timeline, size_t width, const struct profile *profile,
		     struct reader parts)
{
	if (!find_busiest(timeline, width, profile, parts))
		return false;
	coarsen(timeline, width);
	return true;
}
