#include "cli/snapshot_choice.h"

#include <inttypes.h>

#include "cli/choices.h"
#include "store/landmarks.h"

static bool is_called(const struct snapshot_tag *tag, const char *wanted)
{
	char number[16];

	snprintf(number, sizeof(number), "%" PRIu32, tag->number);
	return selection_matches(wanted, tag->name) || !strcmp(wanted, number);
}

static bool fail_to_find(const struct landmarks *landmarks, const char *wanted, struct error *error)
{
	CLEANUP(choices_free) struct choices names = { 0 };

	vec_for_each(landmark, &landmarks->all)
		choices_add(&names, landmark->span.snapshot.name);
	if (!choices_text(&names))
		return fail(
			error,
			"there is no snapshot in what was selected; 'carom snapshot NAME' makes one, and 'carom timeline' lists them");
	return fail(error, "there is no snapshot '%s'; --snapshot can be: %s", wanted,
		    choices_text(&names));
}

bool snapshot_choose(struct store_set *set, struct store_query *query, const char *wanted,
		     struct error *error)
{
	CLEANUP(landmarks_free) struct landmarks landmarks = { 0 };

	if (!landmarks_read(set, query, &landmarks, error))
		return false;
	vec_for_each(landmark, &landmarks.all)
		if (landmark_is_snapshot(landmark) && is_called(&landmark->span.snapshot, wanted))
			landmark_choose(landmark, query);
	return query->snapshot.number || fail_to_find(&landmarks, wanted, error);
}

bool snapshot_choose_for_last(struct store_set *set, struct store_query *query, int64_t length,
			      struct error *error)
{
	CLEANUP(landmarks_free) struct landmarks landmarks = { 0 };
	const struct landmark *found = NULL;

	if (query->snapshot.number || query->is_for_counters || set->catalog.boards.count != 1)
		return true;
	if (!landmarks_read(set, query, &landmarks, error))
		return false;
	vec_for_each(landmark, &landmarks.all) {
		const struct span *span = &landmark->span;

		if (span->snapshot.is_of_reset && landmark->boot == query->boots.newest &&
		    span_wall_end(span) >= query->until &&
		    span_wall_start(span) + length <= query->until)
			found = landmark;
	}
	if (found)
		landmark_choose(found, query);
	return true;
}
