#include "base/quantity.h"
#include "base/text.h"
#include "cli/digest.h"
#include "cli/input.h"
#include "view/formats.h"
#include "view/join.h"
#include "view/measure.h"
#include "view/notes.h"

#define TEXT_ROWS 40
#define TEXT_CAUSES 8
#define TEXT_TREE_PERCENT 0.5

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV,
	FORMAT_FOLDED
};

static const enum grouping groupings[] = {
	GROUP_FUNCTION, GROUP_OBJECT, GROUP_LINE, GROUP_PROCESS, GROUP_THREAD, GROUP_UNIT,
	GROUP_CPU,	GROUP_PID,    GROUP_TID,  GROUP_PHASE,	 GROUP_BOARD,  GROUP_FIRMWARE
};
static const char *const format_names[] = { "text", "json", "csv", "folded", NULL };

struct request {
	enum grouping by;
	enum format format;
	bool is_tree, shows_all, sorts_by_total;
	const char *callers_of, *counters;
	int inlining; /* 1, -1, or 0 for the view's default */
	uint64_t limit;
	double min_percent;
};

/* "dsp::scale" also means "dsp::scale(int)". */
static bool is_named(const char *name, const char *wanted)
{
	size_t length = strlen(wanted);

	return (!strncmp(name, wanted, length) && name[length] == '(') ||
	       selection_matches(wanted, name);
}

static bool list_callers(struct table *table, struct breakdown *breakdown, const char *function,
			 struct error *error)
{
	CLEANUP(freep) bool *is_wanted = calloc(breakdown->entities.count, sizeof(*is_wanted));
	const char *similar = NULL;
	bool is_found = false;

	for (uint32_t id = 1; is_wanted && id < breakdown->entities.count; id++) {
		const struct entity *entity = breakdown_entity(breakdown, id);
		const char *name = breakdown_string(breakdown, entity->name);

		is_wanted[id] = is_named(name, function) ||
				(entity->function &&
				 is_named(breakdown_string(breakdown, entity->function), function));
		is_found |= is_wanted[id];
		if (!similar && strcasestr(name, function))
			similar = name;
	}
	if (is_wanted && !is_found)
		return similar ? fail(error, "no stack has '%s'; did you mean '%s'?", function,
				      similar)
			       : fail(error,
				      "no stack has '%s'; 'carom report --inline --all' lists the functions",
				      function);
	return (is_wanted && table_callers(table, breakdown, is_wanted)) || fail_memory(error);
}

/* Returns the number of rows that were left out for being small. */
static size_t trim_rows(struct table *table, const struct request *request,
			const struct breakdown *breakdown)
{
	bool is_brief = request->format == FORMAT_TEXT && !request->shows_all && !request->limit &&
			!request->min_percent;
	double min_percent =
		is_brief && request->is_tree ? TEXT_TREE_PERCENT : request->min_percent;
	uint64_t limit = request->limit ?: UINT64_MAX;
	/* Rows of mere callers would push the mutexes' holders off the screen. */
	bool hides_callers = event_is_wait(breakdown->events[0]) && !request->is_tree &&
			     !request->sorts_by_total;
	size_t kept = 0, left_out = 0;

	if (is_brief && !request->is_tree)
		limit = TEXT_ROWS;
	vec_for_each(row, &table->rows) {
		const struct amount *shown =
			request->is_tree || request->sorts_by_total ? row->total : row->self;
		bool has_any = false;

		for (size_t event = 0; event < breakdown->event_count; event++)
			has_any |= !amount_is_empty(row->total[event]);

		bool is_noise = is_brief && amount_is_empty(*row->self) &&
				(hides_callers || table_percent(table, row->total, 0) < 1);

		if (has_any && !is_noise && kept < limit &&
		    table_percent(table, shown, 0) >= min_percent)
			table->rows.items[kept++] = *row;
		else
			left_out += has_any;
	}
	table->rows.count = kept;
	return left_out;
}

static bool make_table(struct table *table, struct breakdown *breakdown,
		       const struct request *request, struct error *error)
{
	if (request->callers_of)
		return list_callers(table, breakdown, request->callers_of, error);
	return (request->is_tree ? table_tree(table, breakdown)
				 : table_flat(table, breakdown, request->sorts_by_total)) ||
	       fail_memory(error);
}

static const char *unit_of(const char *event, enum format format)
{
	if (!event_is_time(event))
		return "samples";
	return format == FORMAT_FOLDED ? "microseconds" : "seconds";
}

static void explain(const struct report *report, const struct request *request,
		    struct symbolizer *symbolizer, const struct notices *notices)
{
	const char *event = report->breakdown->events[0];

	if (request->format == FORMAT_CSV || request->format == FORMAT_FOLDED)
		notice_graded(notices, GRAVITY_UTMOST, "%s of %s from %s; mode: %s",
			      unit_of(event, request->format), event, report->source,
			      report->modes);
	if (!event_is_time(event) && profile_has_fact(report->profile, FACT_WAITS, ""))
		notice(notices, "waits were recorded too; --event wait shows them");
	quality_explain_sampling(report->profile, notices);
	quality_explain_store(report->findings, notices);
	if (grouping_is_label(request->by))
		return;
	quality_explain_cuts(report->profile, event, symbolizer, notices);
	quality_explain_names(report->profile, report->breakdown, symbolizer,
			      request->by == GROUP_LINE ? "line" : "name", notices);
}

static bool show(struct input *input, const struct request *request, struct error *error)
{
	static bool (*const formats[])(const struct report *) = { format_text, format_json,
								  format_csv, format_folded };
	CLEANUP(profile_freep) struct profile *profile = input_read(input, error);
	CLEANUP(intern_free) struct intern notes = { 0 };
	CLEANUP(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new(&input->symbols);
	CLEANUP(breakdown_free) struct breakdown breakdown = { 0 };
	CLEANUP(table_free) struct table table = { 0 };
	CLEANUP(join_free) struct join join = { 0 };
	CLEANUP(wait_causes_free) struct wait_causes causes = { 0 };
	CLEANUP(buffer_free) struct buffer modes = { 0 };
	struct breakdown_options options = {
		.by = request->by,
		.event = profile ? input_event(input, profile, error) : NULL,
		.with_inlined = request->inlining ? request->inlining > 0 : request->is_tree,
		.is_folded = request->format == FORMAT_FOLDED,
	};

	if (!options.event)
		return false;
	if (!symbolizer || !breakdown_build(&breakdown, profile, symbolizer, &options))
		return fail_memory(error);
	if (request->counters &&
	    !join_build(&join, request->counters, input, &breakdown, &digest_notices, error))
		return false;

	struct report report = {
		.profile = profile,
		.source = input->source,
		.findings = &input->findings,
		.breakdown = &breakdown,
		.table = &table,
		.notes = &notes,
		.join = &join,
		.modes = quality_modes(&modes, profile),
		.has_low_totals = !grouping_is_label(request->by) &&
				  quality_pruned_weight(profile, options.event),
		.by = request->by,
		.is_tree = request->is_tree,
		.is_callers = request->callers_of,
		.has_objects = request->by == GROUP_FUNCTION || request->by == GROUP_LINE,
	};

	if (!strcmp(options.event, EVENT_WAIT) || !strcmp(options.event, EVENT_WALL)) {
		if (!wait_causes_find(&causes, input->with_waits, input->waits.longer_than,
				      symbolizer))
			return fail_memory(error);
		report.causes = &causes;
		report.max_causes = request->shows_all ? SIZE_MAX : TEXT_CAUSES;
	}
	explain(&report, request, symbolizer, &digest_notices);
	digest_print(&notes);
	if (!make_table(&table, &breakdown, request, error))
		return false;
	report.rows_left_out = trim_rows(&table, request, &breakdown);
	ratios_choose(&report.ratios, &breakdown, profile);
	return formats[request->format](&report) || fail_memory(error);
}

enum {
	OPTION_BY = OPTION_FIRST_OWN,
	OPTION_FORMAT,
	OPTION_TREE,
	OPTION_CALLERS,
	OPTION_COUNTERS,
	OPTION_SORT,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_ALL,
	OPTION_LIMIT,
	OPTION_MIN_PERCENT,
};

static void take_option(const struct command *command, int option, struct request *request,
			struct input *input)
{
	struct error error;

	if (option == OPTION_BY)
		request->by =
			grouping_choose(command, "--by", optarg, groupings, ARRAY_SIZE(groupings));
	else if (option == OPTION_FORMAT)
		request->format = cli_choose(command, "--format", optarg, format_names);
	else if (option == OPTION_TREE)
		request->is_tree = true;
	else if (option == OPTION_CALLERS)
		request->callers_of = optarg;
	else if (option == OPTION_COUNTERS)
		request->counters = optarg;
	else if (option == OPTION_SORT)
		request->sorts_by_total = cli_choose(
			command, "--sort", optarg, (const char *const[]){ "self", "total", NULL });
	else if (option == OPTION_INLINE || option == OPTION_NO_INLINE)
		request->inlining = option == OPTION_INLINE ? 1 : -1;
	else if (option == OPTION_ALL)
		request->shows_all = true;
	else if (option == OPTION_LIMIT)
		cli_check(command, parse_count(optarg, &request->limit, &error), &error);
	else if (option == OPTION_MIN_PERCENT)
		cli_check(command, parse_percent(optarg, &request->min_percent, &error), &error);
	else
		input_take_option(input, command, option);
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "by", required_argument, NULL, OPTION_BY },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "tree", no_argument, NULL, OPTION_TREE },
		{ "callers", required_argument, NULL, OPTION_CALLERS },
		{ "counters", required_argument, NULL, OPTION_COUNTERS },
		{ "sort", required_argument, NULL, OPTION_SORT },
		{ "inline", no_argument, NULL, OPTION_INLINE },
		{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
		{ "all", no_argument, NULL, OPTION_ALL },
		{ "limit", required_argument, NULL, OPTION_LIMIT },
		{ "min-percent", required_argument, NULL, OPTION_MIN_PERCENT },
		INPUT_OPTIONS,
		{ 0 },
	};
	CLEANUP(input_free) struct input input = { 0 };
	struct request request = { .by = GROUP_FUNCTION };
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "", options)) >= 0;)
		take_option(command, option, &request, &input);
	input_finish(&input, command, argc, argv);
	if (request.is_tree && request.callers_of)
		cli_misuse(command, "give --tree or --callers, not both");
	if ((request.is_tree || request.callers_of) && grouping_is_label(request.by))
		cli_misuse(command,
			   "--tree and --callers go by function, object or line, not by %s",
			   grouping_name(request.by));
	if (request.callers_of && request.format == FORMAT_FOLDED)
		cli_misuse(
			command,
			"folded stacks are whole; leave out --callers, and filter the lines with grep");
	request.is_tree |= request.callers_of || request.format == FORMAT_FOLDED;
	if (request.counters && (request.is_tree || request.by != GROUP_FUNCTION))
		cli_misuse(command, "--counters goes with the flat table by function");
	input.query.only_label = grouping_is_label(request.by) ? grouping_name(request.by) : "";
	if (request.format == FORMAT_FOLDED)
		input.query.only_label = grouping_is_label(request.by) ? NULL : LABEL_PROCESS;
	input.waits.ends_at_own_code = !request.is_tree;
	input.waits.drops_idle_threads = request.format == FORMAT_TEXT && !request.shows_all &&
					 !grouping_is_label(request.by);
	input_serve_view(&input);
	return cli_finish(show(&input, &request, &error), &error);
}

const struct command report_command = {
	.name = "report",
	.summary = "Show where the samples fell",
	.usage =
		"Usage: carom report [STORE...] [OPTION...]\n"
		"\n"
		"  --by WHAT                   function (default), object, line, process, thread, unit,\n"
		"                              cpu, pid, tid, phase, board or firmware\n"
		"  --tree                      the call tree, from the roots down\n"
		"  --callers FUNCTION          who calls it, and who calls them\n"
		"  --counters FILE|STORE       add calls and the cost per call, from instrumentation counts\n"
		"  --format FORMAT             text (default), json, csv or folded\n"
		"  --sort self|total           the order of a flat table\n"
		"  --inline, --no-inline       whether inlined functions get rows; by default only in stacks\n"
		"  --all                       every row; text otherwise shows the larger ones\n"
		"  --limit N, --min-percent P  the first N rows; those of at least P percent\n"
		"\n" INPUT_USAGE "\n"
		"Example: carom report board.store --sysroot rootfs --since 03:05 --until 03:15\n",
	.run = run,
};
