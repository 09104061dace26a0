#include "flame/timeline.h"

#include "base/clock.h"
#include "base/text.h"

struct period {
	int64_t start, end;
};

struct reading {
	struct timeline *timeline;
	struct input *input;
	VEC(struct period) periods;
	struct profile *profile;
	bool keeps_times;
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

static bool add_interval(void *context, struct segment_cursor *cursor, struct error *error)
{
	struct reading *reading = context;
	struct timeline *timeline = reading->timeline;
	const struct span *span = &cursor->span;
	struct flame_slice interval = { .end = span_wall_end(span),
					.recorded = span->end - span->start };
	/* A live store's clock offset moves a little between the two readings. */
	int64_t start = span_wall_start(span) + MIN(interval.recorded / 20, MILLISECOND);
	size_t index = 0;
	char number[24];

	while (index + 1 < timeline->count && timeline->slices[index + 1].start <= start)
		index++;
	snprintf(number, sizeof(number), "%zu", index);
	text_copy(interval.phase, sizeof(interval.phase), span->phase);
	if (cursor->sizes.body)
		join(&timeline->slices[index], &interval);

	struct merge_options options = { .selection = &reading->input->query.selection,
					 .slice = number,
					 .dropped_labels =
						 reading->keeps_times ? NULL : TASK_ID_LABELS,
					 .keeps_times = reading->keeps_times };

	return store_merge_interval(cursor, reading->profile, &options, &reading->input->findings,
				    error);
}

struct profile *timeline_read(struct timeline *timeline, struct input *input, struct error *error)
{
	CLEANUP(profile_freep) struct profile *profile = profile_new();
	struct reading reading = { .timeline = timeline, .input = input, .profile = profile };
	struct scan scan = { input, "Listing", note_period, &reading };
	bool ok = profile ? scan_stores(&scan, error) : fail_memory(error);

	cut(&reading);
	vec_free(&reading.periods);
	reading.keeps_times = input->findings.timed_intervals == input->findings.intervals;
	scan.activity = "Reading";
	scan.visit = add_interval;
	ok = ok && scan_stores(&scan, error) &&
	     ((profile->rows.count && timeline->count) || scan_fail_for_no_samples(input, error));
	return ok ? TAKE(profile) : NULL;
}

size_t timeline_slice_of(const struct timeline *timeline, const struct profile *profile,
			 uint32_t labels)
{
	size_t slice = strtoul(profile_label(profile, labels, LABEL_SLICE) ?: "", NULL, 10);

	return MIN(slice, timeline->count - 1);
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
			 const char *event)
{
	CLEANUP(freep) uint64_t *by_labels = calloc(profile->label_sets.count, sizeof(*by_labels));
	CLEANUP(freep) uint64_t *by_place = calloc(profile->label_sets.count, sizeof(*by_place));
	CLEANUP(intern_free) struct intern places = { .key_size = sizeof(struct process_in_slice) };
	uint32_t wanted;

	if (!by_labels || !by_place)
		return false;
	if (!intern_find(&profile->strings, event, strlen(event) + 1, &wanted))
		return true;
	for (uint32_t id = 0; id < profile->rows.count; id++)
		if (profile_row(profile, id)->event == wanted)
			by_labels[profile_row(profile, id)->labels] +=
				profile->amounts.items[id].weight;
	for (uint32_t labels = 0; labels < profile->label_sets.count; labels++) {
		struct process_in_slice place = {
			profile_label(profile, labels, LABEL_PROCESS) ?: "[none]",
			timeline_slice_of(timeline, profile, labels) / width
		};

		by_place[intern_add(&places, &place, sizeof(place))] += by_labels[labels];
	}
	for (uint32_t id = 0; id < places.count; id++) {
		struct process_in_slice place;

		memcpy(&place, intern_key(&places, id), sizeof(place));
		rank_process(&timeline->slices[place.slice * width],
			     (struct process_weight){ place.name, by_place[id] });
	}
	return !places.failed;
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
		     const char *event)
{
	if (!find_busiest(timeline, width, profile, event))
		return false;
	coarsen(timeline, width);
	return true;
}
