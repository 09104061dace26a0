#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "cli/digest.h"
#include "timeline/landmark_list.h"
#include "timeline/print.h"
#include "timeline/signs.h"
#include "view/quality.h"

/* With the titles and the last lines, this is a screen of 24 lines or a little more. */
#define DEFAULT_ROWS 24
#define OVERVIEW_ROWS 15
/* More boards share one chart. */
#define MAX_CHARTS 2
/* A serial line does not know its size. */
#define SERIAL_COLUMNS 80

static size_t count_columns(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
		return SIZE_MAX;
	return (size.ws_col ?: SERIAL_COLUMNS) - 1;
}

struct request {
	enum chart_subject subject;
	int64_t step;
	bool wants_json, shows_all;
};

static bool show_overview(const struct chart *chart, const struct input *input,
			  const struct request *request)
{
	CLEANUP(overview_free) struct overview overview = { 0 };

	return overview_make(&overview, chart, request->step ? SIZE_MAX : OVERVIEW_ROWS) &&
	       chart_print_overview(chart, &overview, input, count_columns());
}

static bool show(struct input *input, const struct request *request, struct error *error)
{
	CLEANUP(chart_free) struct chart chart = { .subject = request->subject };
	CLEANUP(landmark_list_free) struct landmark_list landmarks = { 0 };
	struct store_findings *findings = &input->findings;

	input_serve_view(input);
	if (!chart_build(&chart, input, request->step, DEFAULT_ROWS, error) ||
	    !landmark_list_make(&landmarks, &chart, input, error))
		return false;
	if (chart.subject != SHOW_LOAD && !signs_check(&chart, error))
		return false;
	quality_explain_store(
		&(struct store_findings){ .damaged = findings->damaged,
					  .interrupted = findings->interrupted,
					  .interrupted_at = findings->interrupted_at,
					  .leaves_out_boots = findings->leaves_out_boots },
		&digest_notices);
	if (findings->expired)
		notice(&digest_notices,
		       "%s are left out, as their samples have expired; without --process, --unit and --cpu their load is shown",
		       format_duration(findings->expired).text);
	digest_print(NULL);
	if (request->wants_json)
		return chart_print_json(&chart, landmark_list_json(&landmarks)) ||
		       fail_memory(error);
	if (chart.subject == SHOW_LOAD && chart.tracks.count > MAX_CHARTS && !request->shows_all)
		return show_overview(&chart, input, request) || fail_memory(error);
	if (!chart_print_text(&chart, input, count_columns()))
		return fail_memory(error);
	landmark_list_print(&landmarks);
	return true;
}

enum {
	OPTION_STEP = OPTION_FIRST_OWN,
	OPTION_SHOW,
	OPTION_FORMAT,
	OPTION_ALL,
};

static bool parse_step(const char *text, int64_t *step, struct error *error)
{
	return parse_duration(text, step, error) &&
	       (*step >= 100 * MILLISECOND ||
		fail(error, "the step must be at least 100ms, not '%s'", text));
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "step", required_argument, NULL, OPTION_STEP },
		{ "show", required_argument, NULL, OPTION_SHOW },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "all", no_argument, NULL, OPTION_ALL },
		INPUT_OPTIONS,
		{ 0 },
	};
	CLEANUP(input_free) struct input input = { 0 };
	struct request request = { .subject = SHOW_LOAD };
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "", options)) >= 0;) {
		if (option == OPTION_STEP)
			cli_check(command, parse_step(optarg, &request.step, &error), &error);
		else if (option == OPTION_SHOW)
			request.subject =
				cli_choose(command, "--show", optarg, chart_subject_names);
		else if (option == OPTION_FORMAT)
			request.wants_json = cli_wants_json(command, optarg);
		else if (option == OPTION_ALL)
			request.shows_all = true;
		else
			input_take_option(&input, command, option);
	}
	input_finish(&input, command, argc, argv);
	if (input_has_event(&input))
		cli_misuse(
			command,
			"the load is busy time, whatever was sampled; give --event to 'carom report', and --longer-than too");
	if (request.subject != SHOW_LOAD &&
	    (input.query.selection.unit || input.query.selection.cpu))
		cli_misuse(command,
			   "vital signs are the whole machine's; leave out --unit and --cpu");
	if (request.subject != SHOW_LOAD && input.snapshot)
		cli_misuse(
			command,
			"a snapshot has no vital signs; give its time with --since and --until instead");
	if (request.subject > SHOW_MEMORY && input.query.selection.process)
		cli_misuse(command,
			   "only load and memory are known by process; leave out --process");
	return cli_finish(show(&input, &request, &error), &error);
}

const struct command timeline_command = {
	.name = "timeline",
	.summary = "Chart the load or a vital sign over time, to find a spike or a leak",
	.usage =
		"Usage: carom timeline [STORE...] [OPTION...]\n"
		"\n"
		"  --show WHAT                 load (default), memory, frequency, temperature, ddr or l2\n"
		"  --step TIME                 the length of a row; default: what gives at most about 24\n"
		"  --all                       a chart for each board; the load of three or more shares one\n"
		"  --format text|json\n"
		"\n"
		"It ends with the 'carom report' command for the busiest moment, how each boot ended, and\n"
		"the snapshots. The load is busy time, so --event is refused, and no symbols are needed.\n"
		"\n" INPUT_USAGE "\n"
		"Example: carom timeline --since \"tuesday 02:00\" --until 04:00\n",
	.run = run,
};
