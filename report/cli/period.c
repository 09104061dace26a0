#include "cli/period.h"

#include "base/quantity.h"

bool period_parse_boot(const char *text, struct boot_choice *boots, struct error *error)
{
	char *end;
	long number = strtol(text, &end, 10);

	if (end == text || end[strspn(end, " ")] || number > 0 || number < -INT32_MAX)
		return fail(
			error,
			"--boot takes 0 for the newest boot, -1 for the one before and so on, not '%s'",
			text);
	boots->newest = (int32_t)number;
	boots->is_only = true;
	return true;
}

bool period_parse_last(const char *text, int64_t *length, struct error *error)
{
	return parse_duration(text, length, error) &&
	       (*length > 0 || fail(error, "--last must be above zero"));
}

struct ending {
	const struct selection *selection;
	bool is_found;
	int32_t boot;
	int64_t time;
};

static bool has_selected_rows(struct segment_cursor *cursor, const struct selection *selection,
			      bool *has, struct error *error)
{
	CLEANUP(profile_freep) struct profile *selected = profile_new();
	struct merge_options options = { .selection = selection };

	if (!selected)
		return fail_memory(error);
	if (!store_merge_interval(cursor, selected, &options, &(struct store_findings){ 0 }, error))
		return false;
	*has = selected->rows.count;
	return true;
}

/* The order of boots comes before their dates, which a board without a clock battery repeats. */
static bool note_ending(void *context, struct segment_cursor *cursor, struct error *error)
{
	struct ending *ending = context;
	const struct selection *selection = ending->selection;
	int64_t time = span_wall_end(&cursor->span);
	bool is_selected = true;

	if (ending->is_found &&
	    (cursor->boot.number == ending->boot ? time <= ending->time
						 : cursor->boot.number < ending->boot))
		return true;
	if ((selection->process || selection->unit || selection->cpu) &&
	    !has_selected_rows(cursor, selection, &is_selected, error))
		return false;
	if (is_selected)
		*ending = (struct ending){ selection, true, cursor->boot.number, time };
	return true;
}

bool period_narrow_to_last(struct store_set *set, struct store_query *query, int64_t length,
			   struct error *error)
{
	struct ending ending = { .selection = &query->selection };

	if (!store_set_visit(set, query, note_ending, &ending, &(struct store_findings){ 0 },
			     error))
		return false;
	/* Reading then says why. */
	if (!ending.is_found)
		return true;
	query->until = MIN(query->until, ending.time);
	if (query->until > INT64_MIN + length)
		query->since = MAX(query->since, query->until - length);
	query->boots.newest = ending.boot;
	query->boots.counts_back = true;
	return true;
}

bool period_fail_for_nothing(const struct store_set *set, const struct store_query *query,
			     const struct store_findings *findings, struct error *error)
{
	int32_t oldest = 0;

	vec_for_each(boot, &set->catalog.boots)
		oldest = MIN(oldest, boot->place.number);
	if (query->boots.is_only && query->boots.newest < oldest)
		return oldest ? fail(error, "there is no boot %d; --boot can be from %d to 0",
				     query->boots.newest, oldest)
			      : fail(error,
				     "there is no boot %d; only one was recorded, which is 0",
				     query->boots.newest);
	if (findings->leaves_out_boots)
		return fail(
			error,
			"nothing was recorded in that period of this boot; --boot -1 shows the one before, whose clock ran over the same times");
	return fail(error, "nothing was recorded in that period%s; the data runs from %s to %s",
		    query->boots.is_only ? " of that boot" : "",
		    format_time(findings->stored_start).text,
		    format_time(findings->stored_end).text);
}
