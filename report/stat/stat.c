#include <poll.h>

#include "base/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/digest.h"
#include "cli/output.h"
#include "record/child.h"
#include "sampler/request.h"
#include "stat/print.h"
#include "view/notes.h"

#define TARGET_POLL_INTERVAL (50 * MILLISECOND)

struct request {
	struct tally_request tally;
	const char *output;
	bool is_system_wide, wants_json;
	int64_t duration;
	char **command; /* or NULL */
};

struct session {
	const struct request *request;
	struct child child;
	struct tally tally;
	int signal_fd;
};

static void session_free(struct session *session)
{
	child_end(&session->child);
	tally_free(&session->tally);
	closep(&session->signal_fd);
}

static bool start(struct session *session, struct error *error)
{
	const struct request *request = session->request;
	struct tally_request tally = request->tally;
	sigset_t original;

	if (!child_take_signals(&session->signal_fd, &original, error))
		return false;
	if (request->command && !child_prepare(&session->child, request->command, &original, error))
		return false;
	if (request->command && !request->is_system_wide && !tally.pid) {
		tally.pid = session->child.pid;
		tally.starts_at_exec = true;
	}
	if (!tally_open(&session->tally, &tally, error))
		return false;
	if (!request->command && !request->duration)
		text_print_message("counting; press Ctrl-C to stop");
	tally_start(&session->tally);
	return !request->command || child_release(&session->child, request->command[0], error);
}

/* It wakes only if it must, as that would be counted too. True if the time ran out. */
static bool wait_until_done(struct session *session)
{
	const struct request *request = session->request;
	int64_t end = request->duration ? session->tally.started_at + request->duration : INT64_MAX;
	pid_t target = request->command ? 0 : request->tally.pid;
	int64_t longest_sleep = session->tally.needs_polling ? TALLY_POLL_INTERVAL : HOUR;

	if (target)
		longest_sleep = TARGET_POLL_INTERVAL;
	while (!child_is_told_to_stop(request->command ? &session->child : NULL,
				      session->signal_fd)) {
		int64_t now = clock_ns(CLOCK_MONOTONIC);

		if (now >= end)
			return true;
		if (target && target_has_gone(target))
			break;
		if (session->tally.needs_polling)
			tally_poll(&session->tally);
		poll(&(struct pollfd){ session->signal_fd, POLLIN, 0 }, 1,
		     milliseconds_until(MIN(now + longest_sleep, end), now));
	}
	return false;
}

static bool write_counts(const struct request *request, const struct tally *tally,
			 struct error *error)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	for (uint32_t id = 0; id < tally->notes.count; id++)
		notice(&digest_notices, "%s", notes_text(&tally->notes, id));
	digest_print(NULL);
	if (request->wants_json)
		tally_write_json(tally, &text);
	else
		tally_write_text(tally, &text);
	if (text.failed)
		return fail_memory(error);
	if (file_replace(request->output, &text, error))
		return true;
	/* The run may not be one that can be repeated. */
	fputs(buffer_text(&text), stderr);
	return false;
}

static int count(const struct request *request)
{
	CLEANUP(session_free) struct session session = { .request = request, .signal_fd = -1 };
	struct error error;

	if (!start(&session, &error)) {
		cli_finish(false, &error);
		return session.child.status ?: EXIT_FAILURE;
	}

	bool ran_out_of_time = wait_until_done(&session);

	tally_stop(&session.tally);
	if (!write_counts(request, &session.tally, &error))
		return cli_finish(false, &error);
	return ran_out_of_time ? EXIT_SUCCESS : session.child.status;
}

enum {
	OPTION_DURATION = OPTION_FIRST_OWN,
	OPTION_CPUS,
	OPTION_FORMAT,
	OPTION_DDR,
	OPTION_L2,
};

static void take_option(const struct command *command, int option, struct request *request,
			struct buffer *events)
{
	struct error error;

	switch (option) {
	case 'o':
		request->output = optarg;
		break;
	case 'e':
		buffer_printf(events, "%s,", optarg);
		request->tally.events = buffer_text(events);
		break;
	case 'a':
		request->is_system_wide = true;
		break;
	case 'p':
		cli_check(command, parse_pid(optarg, &request->tally.pid, &error), &error);
		break;
	case OPTION_DURATION:
		cli_check(command, parse_duration(optarg, &request->duration, &error), &error);
		if (!request->duration)
			cli_misuse(command, "the duration must be above zero");
		break;
	case OPTION_CPUS:
		cli_check(command, parse_cpus(optarg, &request->tally.cpus, &error), &error);
		break;
	case OPTION_FORMAT:
		request->wants_json = cli_wants_json(command, optarg);
		break;
	case OPTION_DDR:
		request->tally.wants_ddr = true;
		break;
	default:
		request->tally.wants_l2 = true;
	}
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "event", required_argument, NULL, 'e' },
		{ "all", no_argument, NULL, 'a' },
		{ "pid", required_argument, NULL, 'p' },
		{ "duration", required_argument, NULL, OPTION_DURATION },
		{ "cpus", required_argument, NULL, OPTION_CPUS },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "ddr", no_argument, NULL, OPTION_DDR },
		{ "l2", no_argument, NULL, OPTION_L2 },
		CLI_VERBOSE_OPTION,
		CLI_HELP_OPTION,
		{ 0 },
	};
	CLEANUP(buffer_free) struct buffer events = { 0 };
	struct request request = { .output = "-" };
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "+o:e:ap:", options)) >= 0;)
		take_option(command, option, &request, &events);
	request.command = optind < argc ? argv + optind : NULL;
	if (!request.command && !request.is_system_wide && !request.tally.pid)
		cli_misuse(
			command,
			"say what to count: a command after --, -p PID, or -a for the whole system");
	if (request.is_system_wide && request.tally.pid)
		cli_misuse(command, "give -a or -p, not both");
	if (CPU_COUNT(&request.tally.cpus) && !request.is_system_wide)
		cli_misuse(command, "--cpus needs -a: a process counts wherever it runs");
	if (request.tally.pid && !find_target(&request.tally.pid, &error))
		return cli_finish(false, &error);
	if (!output_check(request.output, &(struct input){ 0 }, &error))
		return cli_finish(false, &error);
	return count(&request);
}

const struct command stat_command = {
	.name = "stat",
	.summary = "Count events of a command, a process or the whole system, without sampling",
	.usage =
		"Usage: carom stat [OPTION...] [-a | -p PID] [-- COMMAND...]\n"
		"\n"
		"  -a, --all            the whole system\n"
		"      --cpus LIST      with -a: such as 0,2-3, or all; default: all but the isolated ones\n"
		"  -p, --pid PID        that process and its descendants\n"
		"      --duration TIME  stop after that long, and end COMMAND\n"
		"  -e, --event LIST     such as instructions, r68 or @cache; see 'carom events'\n"
		"                       default: cycles, instructions, misses, switches and faults\n"
		"      --ddr            also the DDR bandwidth of the whole chip\n"
		"      --l2             also its L2 hit rate; both disturb other users of those counters\n"
		"      --format FORMAT  text (default) or json\n"
		"  -o, --output FILE    default: standard output\n"
		"  -v, --verbose        every note on what limits the counts, whole\n"
		"\n"
		"The exit status is that of COMMAND.\n"
		"\n"
		"Example: carom stat --ddr --l2 -- ./decode clip.h264\n",
	.run = run,
};
