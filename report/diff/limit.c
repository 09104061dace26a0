#include "diff/limit.h"

#include "base/text.h"

#define MAX_FAILURES_SHOWN 10

static void list_if_above(const struct change *change, double limit, size_t *count,
			  struct buffer *list)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	double growth = change->after - change->before;

	if (change->is_noise || growth <= limit)
		return;
	*count += 1;
	if (*count <= MAX_FAILURES_SHOWN)
		buffer_printf(list, "\n%+.1f %.80s", growth,
			      text_printable(&scratch, change->name, ""));
}

/* With so few samples, even a new function of that size would pass for noise. */
static bool is_blind(const struct comparison *comparison, double limit)
{
	const struct side_scale *after = &comparison->scales.after;
	double part = MIN(limit / side_percent(after, after->total), 1);
	struct amount growth = amount_of((uint64_t)(part * amount_real_samples(after->total)),
					 (uint64_t)(part * (double)after->total.weight));

	return limit > 0 && change_is_noise(&comparison->scales, (struct amount){ 0 }, growth,
					    comparison->changes.count);
}

static bool fail_for_growth(size_t count, double limit, struct buffer *list, struct error *error)
{
	return fail(error, "%zu grew by more than --fail-above %g%%, and by more than noise:%s",
		    count, limit, buffer_text(list));
}

bool limit_check_rows(const struct comparison *comparison, double limit, struct error *error)
{
	CLEANUP(buffer_free) struct buffer list = { 0 };
	size_t count = 0;

	list_if_above(&comparison->whole, limit, &count, &list);
	vec_for_each(change, &comparison->changes)
		list_if_above(change, limit, &count, &list);
	if (!count && is_blind(comparison, limit))
		text_print_message(
			"there are too few samples to tell a growth of %g%% from noise; record for longer or at a higher rate",
			limit);
	return !count || fail_for_growth(count, limit, &list, error);
}

bool limit_check_boards(const struct ranking *ranking, double limit, struct error *error)
{
	CLEANUP(buffer_free) struct buffer list = { 0 };
	size_t count = 0;

	vec_for_each(row, &ranking->rows)
		list_if_above(&(struct change){ .name = row->board,
						.after = row->growth,
						.is_noise = row->is_noise },
			      limit, &count, &list);
	return !count || fail_for_growth(count, limit, &list, error);
}
