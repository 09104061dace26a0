#include "wall/idle_threads.h"

#include "base/clock.h"
#include "profile/waits.h"

/* A wait this long, in a second place, is worth seeing. */
#define NOTABLE_WAIT (20 * MILLISECOND)
/* Of its time, an idle thread spends no more than one part in this many otherwise. */
#define ACTIVE_PARTS 50

struct habits {
	uint64_t shown;	    /* in waits that are long enough to be shown */
	uint64_t otherwise; /* all its time but those of them that are in its place */
	uint32_t place;	    /* a frame */
	bool is_notable;
};

struct census {
	struct own_code *own;
	int64_t longer_than;
	struct intern threads;
	VEC(struct habits) habits; /* by thread */
	struct buffer key;
};

static void census_free(struct census *census)
{
	intern_free(&census->threads);
	vec_free(&census->habits);
	buffer_free(&census->key);
}

void idle_threads_free(struct idle_threads *idle)
{
	free(idle->is_idle);
	intern_free(&idle->names);
}

/* NULL when memory runs out. */
static struct habits *habits_of(struct census *census, uint32_t labels)
{
	static const char *const keys[] = { LABEL_BOARD, LABEL_PROCESS, LABEL_THREAD, LABEL_TID };

	census->key.count = 0;
	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		buffer_string(&census->key,
			      profile_label(census->own->profile, labels, keys[i]) ?: "");

	uint32_t id = intern_add(&census->threads, census->key.items, census->key.count);

	if (census->key.failed || census->threads.failed)
		return NULL;
	if (id == census->habits.count && !vec_push(&census->habits, (struct habits){ 0 }))
		return NULL;
	return &census->habits.items[id];
}

static void note_wait(struct census *census, struct habits *habits, const struct row *row,
		      uint64_t time)
{
	const struct profile *profile = census->own->profile;
	int64_t length = wait_length(profile, row->labels);
	uint32_t place = profile_stack(profile, own_code_stack(census->own, row->stack))->frame;
	bool is_shown = length >= census->longer_than;

	habits->place = habits->place ?: place;
	habits->shown += is_shown ? time : 0;
	habits->otherwise += is_shown && place == habits->place ? 0 : time;
	habits->is_notable |= place != habits->place && length >= NOTABLE_WAIT;
}

static bool is_event(const struct profile *profile, uint32_t row, const char *event)
{
	return !strcmp(profile_string(profile, profile_row(profile, row)->event), event);
}

struct heavy_row {
	uint64_t weight;
	uint32_t id;
};

static int compare_weights(const void *left, const void *right)
{
	const struct heavy_row *a = left, *b = right;

	return COMPARE(b->weight, a->weight) ?: COMPARE(a->id, b->id);
}

/* The heaviest rows go first, so that a thread's place is where it mostly waits. */
static bool take_census(struct census *census)
{
	const struct profile *profile = census->own->profile;
	CLEANUP(freep) struct heavy_row *order = calloc(profile->rows.count + 1, sizeof(*order));

	if (!order)
		return false;
	for (uint32_t id = 0; id < profile->rows.count; id++)
		order[id] = (struct heavy_row){ profile->amounts.items[id].weight, id };
	qsort(order, profile->rows.count, sizeof(*order), compare_weights);
	for (const struct heavy_row *next = order; next < order + profile->rows.count; next++) {
		const struct row *row = profile_row(profile, next->id);
		struct habits *habits = habits_of(census, row->labels);

		if (!habits)
			return false;
		if (is_event(profile, next->id, EVENT_WAIT))
			note_wait(census, habits, row, next->weight);
		if (is_event(profile, next->id, EVENT_RUNNING) ||
		    is_event(profile, next->id, EVENT_PREEMPTED))
			habits->otherwise += next->weight;
		habits->is_notable |= is_event(profile, next->id, EVENT_HELD);
	}
	return true;
}

static bool only_sleeps(const struct habits *habits)
{
	return !habits->is_notable && habits->shown / ACTIVE_PARTS > habits->otherwise;
}

bool idle_threads_find(struct idle_threads *idle, struct own_code *own, int64_t longer_than)
{
	const struct profile *profile = own->profile;
	CLEANUP(census_free) struct census census = { .own = own, .longer_than = longer_than };
	uint64_t idle_time = 0, other_time = 0;
	size_t count = 0;

	idle->is_idle = calloc(profile->rows.count + 1, sizeof(*idle->is_idle));
	if (!idle->is_idle || !take_census(&census))
		return false;
	vec_for_each(habits, &census.habits) {
		count += only_sleeps(habits);
		idle_time += only_sleeps(habits) ? habits->shown : 0;
		other_time += only_sleeps(habits) ? 0 : habits->shown;
	}
	if (!other_time || idle_time <= other_time)
		return true;
	idle->count = count;
	idle->time = idle_time;
	for (uint32_t id = 0; id < profile->rows.count; id++) {
		uint32_t labels = profile_row(profile, id)->labels;
		const struct habits *habits = habits_of(&census, labels);

		idle->is_idle[id] = habits && only_sleeps(habits);
		if (idle->is_idle[id])
			intern_add_string(&idle->names,
					  profile_label(profile, labels, LABEL_THREAD) ?: "");
	}
	return true;
}
