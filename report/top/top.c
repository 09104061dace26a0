#include <poll.h>

#include "annotate/options.h"
#include "base/quantity.h"
#include "control/protocol.h"
#include "top/draw.h"
#include "top/keys.h"
#include "top/terminal.h"

/* Enough for shares within a few points, at little cost to the board that is being watched. */
#define DEFAULT_RATE 250
#define DEFAULT_WINDOW (5 * SECOND)
#define MAX_WINDOW MINUTE
/* The recorder opens the files of a new process this soon. */
#define POLL_INTERVAL_MS 50

struct request {
	struct source_options source;
	struct source_search source_search;
	enum grouping by;
	enum sort_order order;
	bool is_system_wide, wants_ascii;
	const char *sampling_option, *live_option; /* the last one of each kind */
};

static bool handle_keys(struct top_view *view, bool *has_changed, struct error *error)
{
	for (int key; !view->wants_to_quit && (key = terminal_next_key()) != ERR;) {
		keys_handle(view, key);
		if (!view_update(view, error))
			return false;
		*has_changed = true;
	}
	return true;
}

static bool interact(struct top_view *view, struct error *error)
{
	for (bool has_changed = true, has_news = false; !view->wants_to_quit;) {
		struct pollfd fds[] = { { STDIN_FILENO, POLLIN, 0 },
					{ source_fd(&view->source), POLLIN, 0 } };

		if (has_changed)
			draw_view(view);

		int until_due =
			milliseconds_until(source_due(&view->source), clock_ns(CLOCK_MONOTONIC));
		/* After a signal, nothing is known of what is readable. */
		bool was_interrupted =
			poll(fds, ARRAY_SIZE(fds), MIN(POLL_INTERVAL_MS, until_due)) < 0;

		if (fds[0].revents & ~POLLIN)
			return fail(error, "the terminal has gone");
		has_changed = !was_interrupted && source_advance(&view->source, fds[1].revents);
		has_news |= has_changed;
		/* Keys come first, since they are meant for the rows that are on the screen. */
		if (!handle_keys(view, &has_changed, error))
			return false;
		if (!has_news || view->is_paused)
			continue;
		if (!view_take_snapshot(view, error) || !view_update(view, error))
			return false;
		has_news = false;
	}
	return true;
}

static bool show(const struct request *request, struct input *input, struct error *error)
{
	if (!terminal_check(error))
		return false;

	CLEANUP(view_free)
	struct top_view view = { .source_search = request->source_search,
				 .steps[0] = { .place.by = request->by, .order = request->order } };

	if (!view_open(&view, &request->source, input, error) ||
	    !terminal_open(request->wants_ascii, error))
		return false;

	bool ok = interact(&view, error);

	terminal_close();
	return ok;
}

enum {
	OPTION_BY = OPTION_FIRST_OWN,
	OPTION_SORT,
	OPTION_ASCII,
	OPTION_SOCKET,
	OPTION_WINDOW,
	OPTION_MODE,
	OPTION_STACK_SIZE,
	OPTION_SAMPLED_CPUS,
};

static bool parse_window(const char *text, int64_t *window, struct error *error)
{
	return parse_duration(text, window, error) &&
	       ((*window >= SECOND && *window <= MAX_WINDOW) ||
		fail(error,
		     "the window must be from 1s to 1m, not '%s'; --since browses longer periods",
		     text));
}

static void take_option(const struct command *command, int option, struct request *request,
			struct input *input)
{
	struct sampling_request *sampling = &request->source.sampling;
	struct error error;
	bool ok = true;

	switch (option) {
	case 'a':
		request->sampling_option = "-a";
		request->is_system_wide = true;
		break;
	case 'p':
		request->sampling_option = "-p";
		ok = parse_pid(optarg, &sampling->pid, &error);
		break;
	case 'F':
		request->sampling_option = "-F";
		ok = parse_rate(optarg, &sampling->rate, &error);
		break;
	case OPTION_MODE:
		request->sampling_option = "--mode";
		ok = sampling_mode_parse(optarg, &sampling->best_mode, &error);
		break;
	case OPTION_STACK_SIZE:
		request->sampling_option = "--stack-size";
		ok = parse_stack_size(optarg, &sampling->stack_size, &error);
		break;
	case OPTION_SAMPLED_CPUS:
		request->sampling_option = "--cpus";
		ok = parse_cpus(optarg, &sampling->cpus, &error);
		break;
	case OPTION_SOCKET:
		request->live_option = "--socket";
		request->source.socket = optarg;
		break;
	case OPTION_WINDOW:
		request->live_option = "--window";
		ok = parse_window(optarg, &request->source.window, &error);
		break;
	case OPTION_BY:
		request->by =
			grouping_choose(command, "--by", optarg, top_groupings, TOP_GROUPINGS);
		break;
	case OPTION_SORT:
		request->order = cli_choose(command, "--sort", optarg, sort_names);
		break;
	case OPTION_ASCII:
		request->wants_ascii = true;
		break;
	case OPTION_SOURCE_MAP:
	case OPTION_SOURCE_DIR:
		source_search_take_option(&request->source_search, command, option);
		break;
	default:
		input_take_option(input, command, option == 'e' ? OPTION_EVENT : option);
	}
	cli_check(command, ok, &error);
}

static enum source_kind choose_source(const struct command *command, const struct request *request,
				      const struct input *input)
{
	const struct selection *selection = &input->query.selection;
	const char *live_option = request->sampling_option ?: request->live_option;
	bool browses = input->stores.paths.count || input_has_period(input) || selection->phase ||
		       selection->board || selection->firmware;

	if (browses && live_option)
		cli_misuse(
			command,
			"%s is for a live view; leave it out with a STORE, a period, --phase or --board",
			live_option);
	if (request->sampling_option && request->source.socket)
		cli_misuse(
			command,
			"%s makes top sample by itself, so leave out --socket; --process filters the service's samples",
			request->sampling_option);
	if (request->is_system_wide && request->source.sampling.pid)
		cli_misuse(command, "give -a or -p, not both");
	if (browses)
		return SOURCE_STORES;
	/* Several events, or a set of them, can only be meant for sampling. */
	if (!request->source.socket && input->event && strpbrk(input->event, ",@"))
		return SOURCE_RECORDER;
	return request->sampling_option ? SOURCE_RECORDER : SOURCE_SERVICE;
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "all", no_argument, NULL, 'a' },
		{ "pid", required_argument, NULL, 'p' },
		{ "rate", required_argument, NULL, 'F' },
		{ "mode", required_argument, NULL, OPTION_MODE },
		{ "stack-size", required_argument, NULL, OPTION_STACK_SIZE },
		{ "cpus", required_argument, NULL, OPTION_SAMPLED_CPUS },
		{ "socket", required_argument, NULL, OPTION_SOCKET },
		{ "window", required_argument, NULL, OPTION_WINDOW },
		{ "by", required_argument, NULL, OPTION_BY },
		{ "sort", required_argument, NULL, OPTION_SORT },
		{ "ascii", no_argument, NULL, OPTION_ASCII },
		SOURCE_OPTIONS,
		INPUT_OPTIONS,
		{ 0 },
	};
	struct request request = {
		.source = { .sampling = { .rate = DEFAULT_RATE, .stack_size = DEFAULT_STACK_SIZE },
			    .window = DEFAULT_WINDOW },
		.by = GROUP_FUNCTION,
	};
	CLEANUP(input_free) struct input input = { 0 };
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "ap:F:e:", options)) >= 0;)
		take_option(command, option, &request, &input);
	input_finish(&input, command, argc, argv);
	request.source.kind = choose_source(command, &request, &input);

	bool ok = show(&request, &input, &error);

	source_search_free(&request.source_search);
	return cli_finish(ok, &error);
}

const struct command top_command = {
	.name = "top",
	.summary = "Watch where the samples fall, or browse a store",
	.usage =
		"Usage: carom top [STORE...] [OPTION...]\n"
		"\n"
		"It shows the service's samples, or takes its own if no service runs. With a STORE,\n"
		"a period, --snapshot, --phase, --board or --firmware it browses history. Press ? for the keys.\n"
		"\n"
		"  --by WHAT                   function (default), process, thread, unit or object\n"
		"  --sort self|total|name\n"
		"  --window TIME               how much a live view holds; default: 5s, at most 1m\n"
		"  --socket PATH               default: $CAROM_SOCKET, else " DEFAULT_SOCKET_PATH
		"\n"
		"  --ascii                     no other characters, whatever the locale\n"
		"\n"
		"To sample by itself even if the service runs (see 'carom record --help'):\n"
		"  -a, --all, -p, --pid PID    the whole system; that process and its descendants\n"
		"  -F, --rate HZ               default: 250\n"
		"  -e LIST                     several events; a single one is chosen as by --event\n"
		"  --mode MODE, --stack-size N, --cpus LIST\n"
		"\n"
		"When browsing:\n" INPUT_USAGE "\n" SOURCE_USAGE "\n"
		"Example: carom top --unit player\n",
	.run = run,
};
