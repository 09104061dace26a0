#include <inttypes.h>
#include <malloc.h>

#include "base/quantity.h"
#include "base/text.h"
#include "cli/digest.h"
#include "cli/output.h"
#include "cli/scan.h"
#include "cli/time_events.h"
#include "flame/graph.h"
#include "flame/lanes.h"
#include "flame/vital_strips.h"
#include "view/measure.h"
#include "view/notes.h"

/* Beyond this, the timeline is made coarser to keep the page light. No sample is left out. */
#define MAX_CELLS 1500000

struct request {
	const char *output, *format, *title;
	struct breakdown_options tree;
};

/* Files each part under its node and its slice, with `width` slices to a column. */
static void add_parts(struct flame_graph *graph, struct reader parts, const uint32_t *row_nodes,
		      const uint32_t *graph_nodes, uint32_t width)
{
	intern_free(&graph->cells);
	graph->amounts.count = 0;
	for (struct slice_part part; slice_parts_next(&parts, &part);)
		graph_add_amount(
			graph,
			(struct flame_cell){ part.slice / width, graph_nodes[row_nodes[part.row]] },
			part.amount);
}

static const char *summarise(struct buffer *summary, const struct profile *profile,
			     const struct input *input, const char *event)
{
	const struct store_findings *findings = &input->findings;
	CLEANUP(buffer_free) struct buffer modes = { 0 };

	buffer_printf(summary, "%s%s in %s; mode: %s; %s to %s; from %s",
		      measure_phrase(event, profile_total(profile, event)).text,
		      profile_has_fact(profile, FACT_ESTIMATE, event) ? " (estimate)" : "",
		      format_duration((int64_t)profile_fact_sum(profile, FACT_DURATION)).text,
		      quality_modes(&modes, profile), format_time(findings->start).text,
		      format_time(findings->end).text, input->source);
	return buffer_text(summary);
}

static bool has_lanes(const struct profile *profile)
{
	if (profile->trace.count > LANES_MAX_ROWS)
		notice(&digest_notices,
		       "there are too many samples and waits for lanes; choose fewer, as with --last or --process");
	return profile->is_timed && profile->trace.count <= LANES_MAX_ROWS;
}

static bool draw(struct input *input, struct timeline *timeline, struct request *request,
		 struct error *error)
{
	CLEANUP(buffer_free) struct buffer packed = { 0 };
	CLEANUP(profile_freep)
	struct profile *profile = timeline_read(timeline, input, request->tree.root, error);
	const char *event = profile ? input_event(input, profile, error) : NULL;

	if (!event || !time_event_choose(input, &profile, NULL, NULL, error))
		return false;
	if (!profile->rows.count)
		return scan_fail_for_no_samples(input, error);
	if (!slice_parts_take(&packed, profile, event))
		return fail_memory(error);

	struct reader parts = reader_of(packed.items, packed.count);
	CLEANUP(intern_free) struct intern notes = { 0 };
	CLEANUP(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new(&input->symbols);
	CLEANUP(breakdown_free) struct breakdown breakdown = { 0 };
	CLEANUP(buffer_free) struct buffer summary = { 0 };
	CLEANUP(buffer_free) struct buffer strips = { 0 };
	CLEANUP(freep) uint32_t *row_nodes = calloc(profile->rows.count, sizeof(*row_nodes));
	CLEANUP(freep) uint32_t *graph_nodes = NULL;
	CLEANUP(lanes_free) struct lanes lanes = { 0 };
	CLEANUP(flame_graph_free)
	struct flame_graph graph = { .title = request->title,
				     .summary = summarise(&summary, profile, input, event),
				     .event = event,
				     .notes = &notes,
				     .timeline = timeline,
				     .lanes = has_lanes(profile) ? &lanes : NULL };
	uint32_t width = 1;

	request->tree.event = event;
	request->tree.row_nodes = row_nodes;
	if (!symbolizer || !row_nodes ||
	    !breakdown_build(&breakdown, profile, symbolizer, &request->tree))
		return fail_memory(error);
	graph_nodes = graph_add_tree(&graph, &breakdown, NULL);
	if (!graph_nodes)
		return fail_memory(error);
	if (graph.lanes && (!lanes_find(&lanes, input->with_waits ?: profile, input->findings.start,
					input->findings.end) ||
			    !lanes_add_cells(&lanes, profile, event, row_nodes, graph_nodes)))
		return fail_memory(error);
	notes_explain(profile, &input->findings, &breakdown, symbolizer, &digest_notices);
	digest_print(&notes);
	/* Debug data takes as much memory as the page is about to. */
	symbolizer_free(TAKE(symbolizer));
#ifdef __GLIBC__
	malloc_trim(0);
#endif
	add_parts(&graph, parts, row_nodes, graph_nodes, width);
	while (graph.cells.count > MAX_CELLS && howmany(timeline->count, width) > 16) {
		width *= 2;
		add_parts(&graph, parts, row_nodes, graph_nodes, width);
	}
	if (!timeline_finish(timeline, width, profile, parts))
		return fail_memory(error);
	if (!vital_strips_write(timeline, input, &strips, error))
		return false;
	graph.vital_strips = buffer_text(&strips);
	if (!graph_write(&graph, request->output, request->format, error))
		return false;
	if (strcmp(request->output, "-"))
		text_print_message("wrote %s from %s to %s",
				   measure_phrase(event, profile_total(profile, event)).text,
				   input->source, request->output);
	return true;
}

enum {
	OPTION_FORMAT = OPTION_FIRST_OWN,
	OPTION_TITLE,
	OPTION_ROOT,
	OPTION_NO_INLINE,
};

static void take_option(const struct command *command, int option, struct request *request,
			struct input *input)
{
	static const char *const formats[] = { "html", "svg", NULL };
	static const enum grouping roots[] = { GROUP_NONE,  GROUP_PROCESS, GROUP_THREAD,
					       GROUP_UNIT,  GROUP_CPU,	   GROUP_PHASE,
					       GROUP_BOARD, GROUP_FIRMWARE };

	if (option == 'o') {
		request->output = optarg;
	} else if (option == OPTION_FORMAT) {
		request->format = formats[cli_choose(command, "--format", optarg, formats)];
	} else if (option == OPTION_TITLE) {
		request->title = optarg;
	} else if (option == OPTION_ROOT) {
		request->tree.root =
			grouping_choose(command, "--root", optarg, roots, ARRAY_SIZE(roots));
	} else if (option == OPTION_NO_INLINE) {
		request->tree.with_inlined = false;
	} else {
		input_take_option(input, command, option);
	}
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "title", required_argument, NULL, OPTION_TITLE },
		{ "root", required_argument, NULL, OPTION_ROOT },
		{ "no-inline", no_argument, NULL, OPTION_NO_INLINE },
		INPUT_OPTIONS,
		{ 0 },
	};
	CLEANUP(input_free) struct input input = { 0 };
	struct request request = { .title = "Flame graph",
				   .tree = { .with_inlined = true, .root = GROUP_PROCESS } };
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "o:", options)) >= 0;)
		take_option(command, option, &request, &input);
	input_finish(&input, command, argc, argv);
	if (!request.output)
		cli_misuse(command, "name the file to write, as in -o flame.html or -o flame.svg");
	if (!output_check(request.output, &input, &error))
		return cli_finish(false, &error);
	input.waits.chooses_later = true;
	input.waits.drops_idle_threads = true;
	input_serve_view(&input);
#ifdef M_MMAP_THRESHOLD
	/* Fixed, so that what one step has freed goes back to the kernel before the next. */
	mallopt(M_MMAP_THRESHOLD, 512 << 10);
#endif

	CLEANUP(freep) struct timeline *timeline = calloc(1, sizeof(*timeline));

	return cli_finish(timeline ? draw(&input, timeline, &request, &error) : fail_memory(&error),
			  &error);
}

const struct command flame_command = {
	.name = "flame",
	.summary = "Draw a flame graph, as one web page or an SVG picture",
	.usage =
		"Usage: carom flame [STORE...] -o FILE [OPTION...]\n"
		"\n"
		"  -o, --output FILE           a page that works offline, or a picture if it ends in .svg;\n"
		"                              - is standard output\n"
		"  --format html|svg           whatever the file's name\n"
		"  --root WHAT                 what stacks start from: process (default), thread, unit, cpu,\n"
		"                              phase, board, firmware or none\n"
		"  --no-inline                 inlined functions get no boxes of their own\n"
		"  --title TEXT\n"
		"\n" INPUT_USAGE "\n"
		"Example: carom flame board.store --sysroot rootfs --since 1h -o flame.html\n",
	.run = run,
};
