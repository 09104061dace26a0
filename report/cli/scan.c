#include "cli/scan.h"

#include "cli/time_events.h"

bool scan_stores(struct scan *scan, struct error *error)
{
	struct input *input = scan->input;

	if (!input_open(input, error))
		return false;

	struct store_query query = input->query;

	input->findings = (struct store_findings){ 0 };
	query.progress = (struct store_progress){ progress_show_part, (void *)scan->activity };

	bool ok = store_set_visit(&input->set, &query, scan->visit, scan->context, &input->findings,
				  error);

	progress_clear();
	return ok && input_check_period(input, error);
}

bool scan_read_interval(struct input *input, struct segment_cursor *cursor,
			struct merge_options options, struct profile **profile, struct error *error)
{
	CLEANUP(profile_freep) struct profile *selected = profile_new();
	size_t damaged = input->findings.damaged;

	*profile = NULL;
	options.selection = &input->query.selection;
	if (!selected)
		return fail_memory(error);
	if (!store_merge_interval(cursor, selected, &options, &input->findings, error))
		return false;
	if (cursor->sizes.body && input->findings.damaged == damaged)
		*profile = TAKE(selected);
	return true;
}

bool scan_fail_for_no_samples(struct input *input, struct error *error)
{
	input->findings = (struct store_findings){ 0 };

	/* If the selectors are at fault, this says what they could have been. */
	CLEANUP(profile_freep) struct profile *profile = input_read(input, error);

	if (!profile)
		return false;
	if (!time_event_check(input, profile, error))
		return false;
	if (time_event_asked(input))
		return fail(error, "no such wait was recorded in that period");
	if (input->findings.expired)
		return fail(
			error,
			"the samples of that period have expired; 'carom timeline' still has its load");
	if (input->findings.damaged)
		return fail(error, "no samples could be read: the store is damaged");
	return fail(error, "there are no samples; record for longer, or while the program is busy");
}
