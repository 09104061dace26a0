#include "base/text.h"
#include "cli/cli.h"
#include "sampler/plan.h"

struct listing {
	struct board_description board;
	struct perf_features features;
	struct pmu_diagnosis diagnosis;
};

static void print_if_usable(void *context, const char *name, const char *description)
{
	const struct listing *listing = context;
	struct error ignored;
	struct event event;

	if (event_parse(name, &listing->board, &event, &ignored) &&
	    plan_can_use(&event, &listing->features, &listing->diagnosis))
		printf("%-30s %s%s\n", event.name, description ?: "",
		       event.is_approximate && !strcasestr(description ?: "", "approximate")
			       ? " (approximate)"
			       : "");
}

static void print_set_if_usable(const struct listing *listing, const struct board_event_set *set)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	struct event_list list;
	struct error ignored;
	bool is_usable = event_list_parse(set->events, &listing->board, &list, &ignored);

	for (size_t i = 0; is_usable && i < list.count; i++)
		is_usable = plan_can_use(&list.events[i], &listing->features, &listing->diagnosis);
	if (is_usable)
		printf("@%-29s %s\n", text_printable(&scratch, set->name, ""), set->events);
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = { CLI_HELP_OPTION, { 0 } };
	struct listing listing = { 0 };
	struct error error;

	cli_next_option(command, argc, argv, "", options);
	cli_refuse_arguments(command, argc, argv);

	bool ok = board_describe("", &listing.board, &error) &&
		  perf_probe(&listing.features, &error) &&
		  pmu_diagnose(&listing.board, &listing.features, SELF_TEST_PERIODS,
			       &listing.diagnosis, &error);

	if (ok) {
		struct pmu_advice advice = pmu_advice(&listing.diagnosis);

		event_visit_names(print_if_usable, &listing);
		for (size_t i = 0; i < listing.board.event_set_count; i++)
			print_set_if_usable(&listing, &listing.board.event_sets[i]);
		if (plan_best_mode(&listing.diagnosis, &listing.features) == MODE_TIMER)
			text_print_message("no hardware events are listed, because %s; %s",
					   advice.cause, advice.remedy);
	}
	pmu_diagnosis_free(&listing.diagnosis);
	return cli_finish(ok, &error);
}

const struct command events_command = {
	.name = "events",
	.summary = "List the events that can be sampled on this machine",
	.usage =
		"Usage: carom events\n"
		"\n"
		"Only events that open on every core are listed. @NAME is a set from the board's\n"
		"description. 'record -e' also takes raw codes such as r68, and :u or :k after any\n"
		"name for user or kernel mode alone.\n"
		"\n"
		"Example: carom events | grep -i cache\n",
	.run = run,
};
