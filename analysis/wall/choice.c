#include "wall/choice.h"

#include "base/quantity.h"
#include "profile/merge.h"
#include "profile/waits.h"
#include "wall/idle_threads.h"

#define MAX_NAMES_SHOWN 3

static bool is_part_of(const char *event, const char *chosen)
{
	if (!chosen)
		return !event_is_time(event);
	if (strcmp(chosen, EVENT_WALL) != 0)
		return !strcmp(event, chosen);
	return !strcmp(event, EVENT_RUNNING) || !strcmp(event, EVENT_WAIT) ||
	       !strcmp(event, EVENT_PREEMPTED);
}

static void mention(const struct idle_threads *idle, const struct notices *notices)
{
	CLEANUP(buffer_free) struct buffer names = { 0 };

	for (uint32_t id = 0; id < MIN(idle->names.count, MAX_NAMES_SHOWN + 1); id++)
		buffer_printf(&names, "%s%s", id ? ", " : "",
			      id < MAX_NAMES_SHOWN ? (const char *)intern_key(&idle->names, id)
						   : "...");
	notice(notices, "left out %zu thread%s that only slept (%s; %s); --all-threads shows all",
	       idle->count, idle->count == 1 ? "" : "s", buffer_text(&names),
	       format_duration((int64_t)idle->time).text);
}

static bool may_hold_idle_threads(const char *event)
{
	return event && is_part_of(EVENT_WAIT, event);
}

struct profile *choose_event(struct profile *profile, const struct event_choice *choice)
{
	uint32_t name = choice->event ? profile_add_string(profile, choice->event) : 0;
	CLEANUP(freep) struct amount *amounts = calloc(profile->rows.count + 1, sizeof(*amounts));
	CLEANUP(freep) struct row *rows = calloc(profile->rows.count + 1, sizeof(*rows));
	CLEANUP(own_code_free)
	struct own_code own = { .profile = profile, .symbolizer = choice->symbolizer };
	CLEANUP(idle_threads_free) struct idle_threads idle = { 0 };

	if (!amounts || !rows || profile_failed(profile))
		return NULL;
	if (choice->drops_idle_threads && may_hold_idle_threads(choice->event) &&
	    !idle_threads_find(&idle, &own, choice->longer_than))
		return NULL;
	if (idle.count)
		mention(&idle, &choice->notices);
	for (uint32_t id = 0; id < profile->rows.count; id++) {
		const struct row *row = profile_row(profile, id);
		const char *event = profile_string(profile, row->event);

		if (!is_part_of(event, choice->event) || (idle.count && idle.is_idle[id]))
			continue;

		int64_t length = wait_length(profile, row->labels);

		if (length < choice->longer_than)
			continue;
		rows[id] = (struct row){ name ?: row->event, row->labels, row->stack };
		if (choice->ends_at_own_code && event_is_wait(event))
			rows[id].stack = own_code_stack(&own, row->stack);
		amounts[id] = profile->amounts.items[id];
		amounts[id].longest = (uint64_t)length;
	}
	return profile_copy(profile, &(struct merge_options){ .amounts = amounts,
							      .rows = rows,
							      .only_label = choice->only_label,
							      .keeps_times = true });
}
