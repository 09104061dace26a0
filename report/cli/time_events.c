#include "cli/time_events.h"

#include "profile/waits.h"
#include "wall/choice.h"

const char *time_event_asked(const struct input *input)
{
	static const char *const events[] = { EVENT_WAIT, EVENT_PREEMPTED, EVENT_WALL,
					      EVENT_HELD, EVENT_WOKEN,	   EVENT_RUNNING };

	if (!input->event)
		return input->waits.longer_than ? EVENT_WAIT : NULL;
	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (!strcasecmp(input->event, events[i]))
			return events[i];
	return strcasecmp(input->event, "waits") ? NULL : EVENT_WAIT;
}

bool time_event_check(const struct input *input, const struct profile *profile, struct error *error)
{
	return !time_event_asked(input) || profile_has_fact(profile, FACT_WAITS, "") ||
	       fail(error,
		    "no waits were recorded; use 'carom record --waits', or name the process under [waits] in caromd.conf");
}

bool time_event_choose(struct input *input, struct profile **profile, const char *only_label,
		       struct symbolizer *symbolizer, struct error *error)
{
	const struct wait_view *view = &input->waits;
	const char *event = time_event_asked(input);

	if (!profile_has_fact(*profile, FACT_WAITS, "") || (!event && view->keeps_all_events))
		return true;

	if (event && !strcmp(event, EVENT_WOKEN) && !profile_total(*profile, event).weight)
		notice_graded(
			&view->notices, GRAVITY_UTMOST,
			"no waker was recorded; 'carom record --waits' names them as root, with tracefs mounted");

	/* The view's own symbolizer says what is missing. */
	struct symbol_options quiet = input->symbols;

	quiet.notices = (struct notices){ 0 };

	CLEANUP(symbolizer_freep)
	struct symbolizer *own = symbolizer ? NULL : symbolizer_new(&quiet);
	struct event_choice choice = { .event = event,
				       .longer_than = event ? view->longer_than : 0,
				       .drops_idle_threads =
					       view->drops_idle_threads && !view->has_all_threads,
				       .ends_at_own_code = view->ends_at_own_code,
				       .only_label = only_label,
				       .symbolizer = symbolizer ?: own,
				       .notices = view->notices };
	struct profile *chosen = choice.symbolizer ? choose_event(*profile, &choice) : NULL;

	if (!chosen)
		return fail_memory(error);
	profile_free(input->with_waits);
	input->with_waits = *profile;
	*profile = chosen;
	return true;
}
