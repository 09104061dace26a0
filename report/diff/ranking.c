#include "diff/ranking.h"

#include <math.h>

#include "base/clock.h"
#include "cli/digest.h"
#include "cli/scan.h"
#include "cli/time_events.h"
#include "profile/waits.h"
#include "view/quality.h"

/* Each takes another reading of that board, with its symbols. */
#define MAX_CULPRITS 5

struct row_key {
	uint32_t board, event; /* names */
};

struct tally {
	struct ranking *ranking;
	struct input *input;
	size_t side;
};

void ranking_free(struct ranking *ranking)
{
	vec_for_each(row, &ranking->rows)
		free(row->culprit);
	vec_free(&ranking->rows);
	intern_free(&ranking->names);
	intern_free(&ranking->keys);
}

double ranking_load(const struct board_change *row, size_t side)
{
	return (double)row->amounts[side].weight * SECOND / (double)MAX(row->durations[side], 1);
}

static struct board_change *row_for(struct ranking *ranking, const char *board, const char *event)
{
	struct row_key key = { .board = intern_add_string(&ranking->names, board) };

	key.event = intern_add_string(&ranking->names, event);

	uint32_t id = intern_add(&ranking->keys, &key, sizeof(key));

	if (ranking->names.failed || ranking->keys.failed ||
	    (id == ranking->rows.count && !vec_push(&ranking->rows, (struct board_change){ 0 })))
		return NULL;
	return &ranking->rows.items[id];
}

/* An interval with none of the selected samples counts too: the board was idle. */
static bool add_interval(void *context, struct segment_cursor *cursor, struct error *error)
{
	const struct tally *tally = context;
	const char *time_event = time_event_asked(tally->input);
	/* Waits are chosen by the label with their length. */
	struct merge_options options = { .only_label = time_event ? NULL : "" };
	CLEANUP(profile_freep) struct profile *profile = NULL;
	struct error unmatched;

	if (!scan_read_interval(tally->input, cursor, options, &profile, error))
		return false;
	if (!profile || !time_event_check(tally->input, profile, &unmatched))
		return true;
	if (time_event && !time_event_choose(tally->input, &profile, "", NULL, error))
		return false;

	const char *event = input_event(tally->input, profile, &unmatched);
	const char *asked = time_event ?: tally->input->event;
	struct board_change *row = row_for(tally->ranking, cursor->span.board, asked ?: event);

	if (!row)
		return fail_memory(error);
	if (time_event)
		comparison_count_milliseconds(profile);
	if (event)
		amount_add(&row->amounts[tally->side], profile_total(profile, event));
	row->durations[tally->side] += (int64_t)profile_fact_sum(profile, FACT_DURATION);
	return true;
}

static bool read_side(struct ranking *ranking, struct input *input, size_t side,
		      struct error *error)
{
	struct tally tally = { ranking, input, side };
	uint64_t samples = 0;

	input_serve_view(input);
	if (!scan_stores(&(struct scan){ input, "Reading", add_interval, &tally }, error))
		return false;
	vec_for_each(row, &ranking->rows)
		samples += row->amounts[side].samples;
	if (!samples)
		return scan_fail_for_no_samples(input, error);
	quality_explain_store(&input->findings, &digest_notices);
	return true;
}

static bool keep_two_sided(struct ranking *ranking)
{
	/* By name: a bit for each side that the board has, and then one for having a row. */
	CLEANUP(freep) uint8_t *seen = calloc(ranking->names.count, sizeof(*seen));
	size_t kept = 0;

	if (!seen)
		return false;
	for (uint32_t id = 0; id < ranking->keys.count; id++) {
		const struct row_key *key = intern_key(&ranking->keys, id);
		struct board_change row = ranking->rows.items[id];
		bool has_both = row.durations[0] && row.durations[1];

		row.board = intern_key(&ranking->names, key->board);
		row.event = intern_key(&ranking->names, key->event);
		seen[key->board] |=
			(row.durations[0] > 0) | (row.durations[1] > 0) << 1 | has_both << 2;
		if (has_both)
			ranking->rows.items[kept++] = row;
	}
	ranking->rows.count = kept;

	size_t with_other_events = 0;

	for (uint32_t name = 0; name < ranking->names.count; name++) {
		ranking->one_sided[COLUMN_BEFORE] += seen[name] == 1;
		ranking->one_sided[COLUMN_AFTER] += seen[name] == 2;
		with_other_events += seen[name] == 3;
	}
	if (with_other_events)
		notice_graded(
			&digest_notices, GRAVITY_UTMOST,
			"boards left out because their two sides sampled different events: %zu",
			with_other_events);
	return true;
}

static void judge(struct board_change *row, size_t comparisons)
{
	struct amount before = row->amounts[COLUMN_BEFORE], after = row->amounts[COLUMN_AFTER];
	/* A side's total tells what a sample weighs, which one with none takes from the other. */
	struct scales scales = {
		.before = { .total = before.samples ? before : after,
			    .percent_per_weight = 1 / (double)row->durations[COLUMN_BEFORE] },
		.after = { .total = after.samples ? after : before,
			   .percent_per_weight = 1 / (double)row->durations[COLUMN_AFTER] },
	};

	if (before.weight)
		row->growth =
			100 *
			(ranking_load(row, COLUMN_AFTER) / ranking_load(row, COLUMN_BEFORE) - 1);
	else
		row->growth = after.weight ? INFINITY : 0;
	row->is_noise = (!before.weight && !after.weight) ||
			change_is_noise(&scales, before, after, comparisons);
}

static int compare_growth(const void *left, const void *right)
{
	const struct board_change *a = left, *b = right;

	return COMPARE(b->growth, a->growth) ?: strcmp(a->board, b->board);
}

/* The few samples of an almost idle board can double by chance. */
static int compare_rows(const void *left, const void *right)
{
	const struct board_change *a = left, *b = right;

	return COMPARE(!b->is_noise && b->growth > 0, !a->is_noise && a->growth > 0)
		       ?: compare_growth(a, b);
}

static void rank(struct ranking *ranking)
{
	vec_for_each(row, &ranking->rows) {
		judge(row, ranking->rows.count);
		ranking->grown += !row->is_noise && row->growth > 0;
		ranking->shrunk += !row->is_noise && row->growth < 0;
	}
	vec_sort(&ranking->rows, compare_growth);
	ranking->median_growth = ranking->rows.items[ranking->rows.count / 2].growth;
	vec_sort(&ranking->rows, compare_rows);
}

static bool find_culprit(struct board_change *row, struct comparison *comparison,
			 struct error *error)
{
	const struct change *most = NULL;

	comparison_forget(comparison);
	for (size_t side = 0; side < 2; side++) {
		comparison->sides[side].input.query.selection.board = row->board;
		comparison->sides[side].input.event = row->event;
	}
	if (!comparison_make(comparison, error))
		return false;
	/* They are sorted by the size of a real change. */
	vec_for_each(change, &comparison->changes)
		if (!most && !change->is_noise && change->after > change->before)
			most = change;
	if (!most)
		return true;
	row->culprit = strdup(most->name);
	row->culprit_growth = most->after - most->before;
	return row->culprit || fail_memory(error);
}

bool ranking_make(struct ranking *ranking, struct comparison *comparison, struct error *error)
{
	ranking->keys.key_size = sizeof(struct row_key);
	for (size_t side = 0; side < 2; side++)
		if (!read_side(ranking, &comparison->sides[side].input, side, error))
			return fail(error, "%s: %s", side_names[side], error->message);
	if (!keep_two_sided(ranking))
		return fail_memory(error);
	if (!ranking->rows.count)
		return fail(
			error,
			"no board has the same event on both sides, so none can be compared with itself; leave out --by board");
	rank(ranking);
	comparison->by.by = GROUP_FUNCTION;
	for (size_t i = 0; i < MIN(ranking->grown, MAX_CULPRITS); i++)
		if (isfinite(ranking->rows.items[i].growth) &&
		    !find_culprit(&ranking->rows.items[i], comparison, error))
			return false;
	return true;
}
