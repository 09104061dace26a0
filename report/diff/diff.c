#include <inttypes.h>

#include "base/quantity.h"
#include "base/text.h"
#include "cli/digest.h"
#include "cli/output.h"
#include "cli/time_events.h"
#include "diff/limit.h"
#include "view/measure.h"

#define DIVIDER "--vs"
#define TEXT_ROWS 30
#define TEXT_BOARDS 15

enum format {
	FORMAT_TEXT,
	FORMAT_JSON,
	FORMAT_CSV
};

struct request {
	enum format format;
	const char *flame;
	bool has_normalisation, has_limit, shows_all;
	double limit_percent;
	uint64_t rows;
	char *const *typed; /* the command, in the order that getopt() spoils */
};

static bool write_flame(struct comparison *comparison, const struct request *request,
			struct error *error)
{
	const struct scales *scales = &comparison->scales;
	struct breakdown_options tree = { .with_inlined = comparison->by.with_inlined };
	CLEANUP(flame_graph_free)
	struct flame_graph graph = { .title = "Differential flame graph" };
	CLEANUP(buffer_free) struct buffer summary = { 0 };
	const char *event = comparison->sides[1].event,
		   *unit = event_is_time(event) ? "" : " samples";

	if (grouping_is_label(comparison->by.by))
		tree.root = comparison->by.by;
	buffer_printf(&summary, "Before: %s%s in %s from %s; after: %s%s of %s in %s from %s; %s",
		      measure_text(event, scales->before.total).text, unit,
		      format_duration(comparison->sides[0].duration).text,
		      comparison->sides[0].input.source,
		      measure_text(event, scales->after.total).text, unit, event,
		      format_duration(comparison->sides[1].duration).text,
		      comparison->sides[1].input.source, comparison_scale_text(comparison));
	if (tree.with_inlined)
		buffer_printf(&summary, "; inlined functions count apart");
	graph.summary = buffer_text(&summary);
	return comparison_draw(comparison, tree, &graph, error) &&
	       graph_write(&graph, request->flame, NULL, error);
}

static size_t rows_to_show(const struct request *request, size_t brief, size_t count)
{
	bool is_brief = request->format == FORMAT_TEXT && !request->shows_all;

	if (request->rows)
		return (size_t)MIN(request->rows, count);
	return is_brief ? MIN(brief, count) : count;
}

static bool show_boards(struct comparison *comparison, const struct request *request,
			struct error *error)
{
	CLEANUP(ranking_free) struct ranking ranking = { 0 };
	bool ok;

	if (!ranking_make(&ranking, comparison, error))
		return false;
	digest_print(&comparison->notes);

	size_t rows = rows_to_show(request, TEXT_BOARDS, ranking.rows.count);

	if (request->format == FORMAT_TEXT)
		ok = ranking_print_text(&ranking, comparison, rows, request->typed);
	else if (request->format == FORMAT_JSON)
		ok = ranking_print_json(&ranking, comparison, rows);
	else
		ok = ranking_print_csv(&ranking, rows);
	if (!ok)
		return fail_memory(error);
	fflush(stdout);
	return !request->has_limit || limit_check_boards(&ranking, request->limit_percent, error);
}

static bool show(struct comparison *comparison, const struct request *request, struct error *error)
{
	static bool (*const printers[])(const struct comparison *,
					size_t) = { comparison_print_text, comparison_print_json,
						    comparison_print_csv };

	if (comparison->by.by == GROUP_BOARD)
		return show_boards(comparison, request, error);
	if (!comparison_make(comparison, error))
		return false;
	digest_print(&comparison->notes);
	if (request->flame && !write_flame(comparison, request, error))
		return false;
	if (!printers[request->format](comparison,
				       rows_to_show(request, TEXT_ROWS, comparison->changes.count)))
		return fail_memory(error);
	/* The verdict comes after the table, also in a log that has both streams. */
	fflush(stdout);
	return !request->has_limit || limit_check_rows(comparison, request->limit_percent, error);
}

enum {
	OPTION_BY = OPTION_FIRST_OWN,
	OPTION_MEASURE,
	OPTION_NORMALISE,
	OPTION_FAIL_ABOVE,
	OPTION_FORMAT,
	OPTION_INLINE,
	OPTION_NO_INLINE,
	OPTION_ALL,
	OPTION_LIMIT,
};

static bool take_option(const struct command *command, int option, struct request *request,
			struct comparison *comparison)
{
	static const enum grouping kinds[] = { GROUP_FUNCTION, GROUP_OBJECT, GROUP_PROCESS,
					       GROUP_THREAD,   GROUP_UNIT,   GROUP_CPU,
					       GROUP_BOARD };
	struct error error;

	if (option == OPTION_BY) {
		comparison->by.by =
			grouping_choose(command, "--by", optarg, kinds, ARRAY_SIZE(kinds));
	} else if (option == OPTION_MEASURE) {
		comparison->counts_callees =
			cli_choose(command, "--measure", optarg,
				   (const char *const[]){ "self", "total", NULL });
	} else if (option == OPTION_NORMALISE) {
		comparison->normalisation =
			cli_choose(command, "--normalize", optarg, normalisation_names);
		request->has_normalisation = true;
	} else if (option == OPTION_FAIL_ABOVE) {
		cli_check(command, parse_percent(optarg, &request->limit_percent, &error), &error);
		request->has_limit = true;
	} else if (option == OPTION_FORMAT) {
		request->format = cli_choose(command, "--format", optarg,
					     (const char *const[]){ "text", "json", "csv", NULL });
	} else if (option == 'o') {
		request->flame = optarg;
	} else if (option == OPTION_INLINE || option == OPTION_NO_INLINE) {
		comparison->by.with_inlined = option == OPTION_INLINE;
	} else if (option == OPTION_ALL) {
		request->shows_all = true;
	} else if (option == OPTION_LIMIT) {
		cli_check(command, parse_count(optarg, &request->rows, &error), &error);
	} else {
		return false;
	}
	return true;
}

static void parse_side(const struct command *command, int argc, char **argv,
		       struct request *request, struct comparison *comparison, struct input *input)
{
	static const struct option options[] = {
		{ "by", required_argument, NULL, OPTION_BY },
		{ "measure", required_argument, NULL, OPTION_MEASURE },
		{ "normalize", required_argument, NULL, OPTION_NORMALISE },
		{ "normalise", required_argument, NULL, OPTION_NORMALISE },
		{ "fail-above", required_argument, NULL, OPTION_FAIL_ABOVE },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "flame", required_argument, NULL, 'o' },
		{ "inline", no_argument, NULL, OPTION_INLINE },
		{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
		{ "all", no_argument, NULL, OPTION_ALL },
		{ "limit", required_argument, NULL, OPTION_LIMIT },
		INPUT_OPTIONS,
		{ 0 },
	};

	optind = 0;
	for (int option; (option = cli_next_option(command, argc, argv, "o:", options)) >= 0;)
		if (!take_option(command, option, request, comparison))
			input_take_option(input, command, option);
	input_finish(input, command, argc, argv);
}

/* The second side is like the first wherever it says nothing else. */
static void inherit_selectors(struct input *after, const struct input *before)
{
	struct selection *own = &after->query.selection;
	const struct selection *first = &before->query.selection;
	struct boot_choice *boots = &after->query.boots;

	/* With a period of its own, it is the history that the snapshot is set against. */
	if (!input_has_period(after))
		after->snapshot = before->snapshot;
	if (!after->since && !after->until && !after->last) {
		after->query.since = before->query.since;
		after->query.until = before->query.until;
		after->last = before->last;
		boots->counts_back = before->query.boots.counts_back;
		boots->counts_from_now = before->query.boots.counts_from_now;
	}
	if (!boots->is_only) {
		boots->is_only = before->query.boots.is_only;
		boots->newest = before->query.boots.newest;
	}
	own->process = own->process ?: first->process;
	own->unit = own->unit ?: first->unit;
	own->cpu = own->cpu ?: first->cpu;
	own->phase = own->phase ?: first->phase;
	own->board = own->board ?: first->board;
	own->firmware = own->firmware ?: first->firmware;
	after->event = after->event ?: before->event;
	after->waits.longer_than = after->waits.longer_than ?: before->waits.longer_than;
}

/* Waits compare only with waits, and a board only by one event, wherever that was typed. */
static void share_event(struct comparison *comparison)
{
	struct input *before = &comparison->sides[COLUMN_BEFORE].input;
	const struct input *after = &comparison->sides[COLUMN_AFTER].input;

	if (before->event || time_event_asked(before))
		return;
	if (time_event_asked(after) || comparison->by.by == GROUP_BOARD) {
		before->event = after->event;
		before->waits.longer_than = after->waits.longer_than;
	}
}

static bool fill_if_empty(struct path_list *list, const struct path_list *from)
{
	bool is_empty = !list->paths.count;

	vec_for_each(path, &from->paths)
		if (is_empty && !vec_push(&list->paths, *path))
			return false;
	return true;
}

/* Given on one side only, they serve both: build IDs keep wrong files out. */
static bool share_symbols(struct symbol_options *to, const struct symbol_options *from)
{
	to->vmlinux = to->vmlinux ?: from->vmlinux;
	return fill_if_empty(&to->sysroots, &from->sysroots) &&
	       fill_if_empty(&to->debug_dirs, &from->debug_dirs);
}

static bool share_inputs(struct input *before, struct input *after)
{
	return fill_if_empty(&after->stores, &before->stores) &&
	       share_symbols(&after->symbols, &before->symbols) &&
	       share_symbols(&before->symbols, &after->symbols);
}

/* In "diff BEFORE AFTER", the first side has taken both. */
static bool move_second_store(struct input *before, struct input *after)
{
	before->stores.paths.count = 1;
	return vec_push(&after->stores.paths, before->stores.paths.items[1]);
}

static int run(const struct command *command, int argc, char **argv)
{
	CLEANUP(comparison_free) struct comparison comparison = { .by.by = GROUP_FUNCTION };
	struct input *before = &comparison.sides[0].input, *after = &comparison.sides[1].input;
	CLEANUP(freep) char **typed = calloc((size_t)argc + 1, sizeof(*typed));
	struct request request = { .typed = typed };
	struct error error;
	int divider = 1;

	if (!typed)
		return cli_finish(fail_memory(&error), &error);
	memcpy(typed, argv, (size_t)argc * sizeof(*typed));
	while (divider < argc && strcmp(argv[divider], DIVIDER))
		divider++;
	parse_side(command, divider, argv, &request, &comparison, before);
	/* The divider stands where getopt expects the program's name. */
	parse_side(command, MAX(argc - divider, 1), argv + divider, &request, &comparison, after);
	if (divider == argc ? before->stores.paths.count != 2 : divider == argc - 1)
		cli_misuse(command,
			   "name two stores, or put " DIVIDER
			   " between two selections, as in --phase idle " DIVIDER " --phase busy");
	if (request.flame && !strcmp(request.flame, "-"))
		cli_misuse(command, "the table goes to standard output; name a file for --flame");
	if (comparison.by.by == GROUP_BOARD && request.flame)
		cli_misuse(command, "a ranking of boards has no graph; choose one with --board");
	if (comparison.by.by == GROUP_BOARD && request.has_normalisation &&
	    comparison.normalisation != NORMALISE_TIME)
		cli_misuse(command, "boards compare per second recorded; leave out --normalize");
	if (!output_check(request.flame, before, &error) ||
	    !output_check(request.flame, after, &error))
		return cli_finish(false, &error);
	inherit_selectors(after, before);
	share_event(&comparison);

	bool shares_stores = divider < argc && !after->stores.paths.count;

	if (divider == argc && !move_second_store(before, after))
		return cli_finish(fail_memory(&error), &error);
	if (!share_inputs(before, after))
		return cli_finish(fail_memory(&error), &error);
	if (!request.has_normalisation)
		comparison.normalisation = shares_stores || comparison.by.by == GROUP_BOARD
						   ? NORMALISE_TIME
						   : NORMALISE_SHARE;
	return cli_finish(show(&comparison, &request, &error), &error);
}

const struct command diff_command = {
	.name = "diff",
	.summary = "Compare two stores, periods or phases",
	.usage =
		"Usage: carom diff BEFORE AFTER [OPTION...]\n"
		"       carom diff [STORE...] SELECTOR... --vs [STORE...] SELECTOR... [OPTION...]\n"
		"\n"
		"What follows --vs is the second side. It keeps the first one's stores, period and other\n"
		"selectors, unless it gives its own.\n"
		"\n"
		"  --normalize share           each side is 100%; the default for different stores\n"
		"  --normalize time            per second recorded; the default within one store\n"
		"  --normalize none            for two runs of the same work\n"
		"  --fail-above PERCENT        exit 1 if a row grew by more of the whole, and beyond noise\n"
		"  -o, --flame FILE            also write a differential flame graph, .html or .svg\n"
		"  --by WHAT                   function (default), object, process, thread, unit or cpu;\n"
		"                              or board, which ranks the boards, each against itself\n"
		"  --measure self|total        a function's own samples (default), or with its callees\n"
		"  --inline, --no-inline       whether inlined functions count apart; by default they do not\n"
		"  --format FORMAT             text (default), json or csv\n"
		"  --all, --limit N            every row; the first N\n"
		"\n" INPUT_USAGE "\n"
		"Example: carom diff old.store new.store --fail-above 2% -o diff.html\n"
		"Example: carom diff --phase idle --vs --phase playback\n"
		"Example: carom diff fleet --firmware 1.4 --vs --firmware 1.5 --by board\n",
	.run = run,
};
