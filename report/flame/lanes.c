#include "flame/lanes.h"

#include "profile/trace.h"

#define NS_IN_UNIT 1000

void lanes_free(struct lanes *lanes)
{
	traced_threads_free(&lanes->threads);
	vec_free(&lanes->stretches);
	vec_free(&lanes->cells);
}

static uint64_t time_of(const struct lanes *lanes, const struct timed_row *timed)
{
	return (uint64_t)(MAX(timed->time - lanes->start, 0) + NS_IN_UNIT / 2) / NS_IN_UNIT;
}

bool lanes_find(struct lanes *lanes, struct profile *profile, int64_t start, int64_t end)
{
	const char *event = profile_main_event(profile);
	uint64_t sample_time = (uint64_t)traced_sample_time(profile);

	lanes->start = start;
	lanes->end = end;
	trace_sort(profile);
	if (!traced_threads_find(&lanes->threads, profile))
		return false;
	vec_for_each(timed, &profile->trace) {
		enum thread_state state = thread_state_of(profile, timed, event);
		uint64_t length =
			state == STATE_RUNNING ? timed->samples * sample_time : timed->weight;
		struct stretch stretch = { traced_thread_of(&lanes->threads, profile, timed), state,
					   time_of(lanes, timed), length / NS_IN_UNIT };

		/* Between its waits a thread runs, which says more than its samples do. */
		if (state == STATE_UNTOLD ||
		    (state == STATE_RUNNING && lanes->threads.all.items[stretch.lane].has_waits))
			continue;
		if (!vec_push(&lanes->stretches, stretch))
			return false;
	}
	return true;
}

bool lanes_add_cells(struct lanes *lanes, const struct profile *shown, const char *event,
		     const uint32_t *row_nodes, const uint32_t *graph_nodes)
{
	CLEANUP(freep) uint32_t *by_labels = calloc(shown->label_sets.count, sizeof(*by_labels));

	if (!by_labels)
		return false;
	lanes->cells_last = trace_event_lasts(event);
	for (uint32_t labels = 0; labels < shown->label_sets.count; labels++)
		by_labels[labels] = traced_threads_match(&lanes->threads, shown, labels);
	vec_for_each(timed, &shown->trace) {
		const struct row *row = profile_row(shown, timed->row);
		struct timed_cell cell = { by_labels[row->labels],
					   graph_nodes[row_nodes[timed->row]],
					   time_of(lanes, timed), timed->samples, timed->weight };

		if (!strcmp(profile_string(shown, row->event), event) &&
		    !vec_push(&lanes->cells, cell))
			return false;
	}
	return true;
}
