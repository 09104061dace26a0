#include "view/notes.h"

static void collect_note(void *notes, const char *message)
{
	intern_add_string(notes, message);
}

struct notices notes_collector(struct intern *notes)
{
	return (struct notices){ .receive = collect_note, .context = notes };
}

void notes_explain(const struct profile *profile, const struct store_findings *findings,
		   const struct breakdown *breakdown, struct symbolizer *symbolizer,
		   const struct notices *notices)
{
	quality_explain_sampling(profile, notices);
	quality_explain_store(findings, notices);
	quality_explain_cuts(profile, breakdown->events[0], symbolizer, notices);
	quality_explain_names(profile, breakdown, symbolizer, "name", notices);
}

bool event_name_is_timer(const char *event)
{
	return strcasestr(event, "cpu-clock") || strcasestr(event, "task-clock") ||
	       strcasestr(event, "cpu_clock") || strcasestr(event, "task_clock");
}
