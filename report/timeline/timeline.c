#include <sys/ioctl.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "timeline/print.h"
#include "view/quality.h"

/* With the titles and the last lines, this is a screen of 24 lines or a little more. */
#define DEFAULT_ROWS 24
/* A serial line does not know its size. */
#define SERIAL_COLUMNS 80

static size_t count_columns(void)
{
	struct winsize size;

	if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) < 0)
		return SIZE_MAX;
	return (size.ws_col ?: SERIAL_COLUMNS) - 1;
}

static bool show(struct input *input, int64_t step, bool wants_json, struct error *error)
{
	CLEANUP(chart_free) struct chart chart = { 0 };
	struct store_findings *findings = &input->findings;

	if (!chart_build(&chart, input, step, DEFAULT_ROWS, error))
		return false;
	quality_explain_store(
		&(struct store_findings){ .damaged = findings->damaged,
					  .interrupted = findings->interrupted,
					  .interrupted_at = findings->interrupted_at,
					  .leaves_out_boots = findings->leaves_out_boots },
		&cli_notices);
	if (findings->expired)
		notice(&cli_notices,
		       "%s are left out, as their samples have expired; without --process, --unit and --cpu their load is shown",
		       format_duration(findings->expired).text);
	return (wants_json ? chart_print_json(&chart)
			   : chart_print_text(&chart, input, count_columns())) ||
	       fail_memory(error);
}

enum {
	OPTION_STEP = OPTION_FIRST_OWN,
	OPTION_FORMAT,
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
		{ "format", required_argument, NULL, OPTION_FORMAT },
		INPUT_OPTIONS,
		{ 0 },
	};
	CLEANUP(input_free) struct input input = { 0 };
	bool wants_json = false;
	struct error error;
	int64_t step = 0;

	for (int option; (option = cli_next_option(command, argc, argv, "", options)) >= 0;) {
		if (option == OPTION_STEP)
			cli_check(command, parse_step(optarg, &step, &error), &error);
		else if (option == OPTION_FORMAT)
			wants_json = cli_choose(command, "--format", optarg,
						(const char *const[]){ "text", "json", NULL });
		else
			input_take_option(&input, command, option);
	}
	input_finish(&input, command, argc, argv);
	if (input.event)
		cli_misuse(
			command,
			"the load is busy time, whatever was sampled; give --event to 'carom report'");
	return cli_finish(show(&input, step, wants_json, &error), &error);
}

const struct command timeline_command = {
	.name = "timeline",
	.summary = "Chart the load and its top consumers over time, to find a spike",
	.usage =
		"Usage: carom timeline [STORE...] [OPTION...]\n"
		"\n"
		"  --step TIME                 the length of a row; default: what gives at most about 24\n"
		"  --format text|json\n"
		"\n"
		"It ends with the 'carom report' command for the busiest moment. The load is busy time, so\n"
		"--event is refused, and no symbols are needed.\n"
		"\n" INPUT_USAGE "\n"
		"Example: carom timeline --since \"tuesday 02:00\" --until 04:00\n",
	.run = run,
};
