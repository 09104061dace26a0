#include "store/landmarks.h"

void landmarks_free(struct landmarks *landmarks)
{
	vec_free(&landmarks->all);
}

const struct landmark *landmarks_find(const struct landmarks *landmarks, const struct span *span)
{
	vec_for_each(landmark, &landmarks->all) {
		const struct span *known = &landmark->span;

		if (known->end == span->end && span_same_boot(known, span) &&
		    known->snapshot.number == span->snapshot.number &&
		    known->ending == span->ending && !strcmp(known->board, span->board))
			return landmark;
	}
	return NULL;
}

static bool add_landmark(void *context, struct segment_cursor *cursor, struct error *error)
{
	struct landmarks *landmarks = context;
	struct landmark added = { span_outline(&cursor->span), cursor->store, cursor->boot.number };

	return landmarks_find(landmarks, &added.span) || vec_push(&landmarks->all, added) ||
	       fail_memory(error);
}

/* What the next boot found out comes after the service's own word that it had stopped. */
static int compare_landmarks(const void *left, const void *right)
{
	const struct landmark *a = left, *b = right;

	return COMPARE(a->boot, b->boot)	  ?:
	       COMPARE(a->span.end, b->span.end)  ?:
	       COMPARE(a->span.ending, b->span.ending) ?:
			COMPARE(a->span.snapshot.number, b->span.snapshot.number);
}

bool landmarks_read(struct store_set *set, const struct store_query *query,
		    struct landmarks *landmarks, struct error *error)
{
	struct store_query asked = *query;

	asked.is_for_landmarks = true;
	if (!store_set_visit(set, &asked, add_landmark, landmarks, &(struct store_findings){ 0 },
			     error))
		return false;
	vec_sort(&landmarks->all, compare_landmarks);
	return true;
}

const struct landmark *landmarks_ending(const struct landmarks *landmarks, const char *board,
					int32_t boot)
{
	const struct landmark *last = NULL;

	vec_for_each(landmark, &landmarks->all)
		if (landmark->span.ending && landmark->boot == boot &&
		    !strcmp(landmark->span.board, board))
			last = landmark;
	return last;
}

void landmark_choose(const struct landmark *snapshot, struct store_query *query)
{
	query->snapshot = (struct snapshot_choice){ snapshot->span.snapshot.number, snapshot->store,
						    snapshot->span.end };
}
