#include <inttypes.h>
#include <poll.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/destination.h"
#include "cli/digest.h"
#include "cli/input.h"
#include "profile/waits.h"
#include "record/child.h"
#include "recorder/recorder.h"

#define DEFAULT_RATE 1000
#define RECORDER_NICE (-10)
/* Files are opened, and JIT maps read, this soon after a process uses them. */
#define POLL_INTERVAL (40 * MILLISECOND)
#define MAX_INTERVAL_ENTRIES 200000

struct request {
	struct sampling_request sampling;
	const char *store;
	bool counts_ddr, counts_l2, has_waits;
	bool appends, is_traced, is_system_wide, has_rate, has_stack_size, has_no_stacks;
	int64_t duration, interval;
	char **command; /* or NULL */
};

struct session {
	const struct request *request;
	struct child child;
	struct destination destination;
	struct recorder *recorder;
	int signal_fd;
	uint64_t samples, waits, lost;
	bool ran_out_of_time;
};

static void session_free(struct session *session)
{
	child_end(&session->child);
	recorder_free(session->recorder);
	destination_free(&session->destination);
	closep(&session->signal_fd);
}

static bool start(struct session *session, struct error *error)
{
	const struct request *request = session->request;
	struct recorder_options options = { .request = request->sampling,
					    .notices = digest_notices,
					    .keeps_times = request->is_traced,
					    .expects_rebuilds = true };
	sigset_t original;

	options.waits.is_on = request->has_waits;
	if (!child_take_signals(&session->signal_fd, &original, error))
		return false;
	if (request->command && !child_prepare(&session->child, request->command, &original, error))
		return false;
	if (request->command && !request->is_system_wide && !request->sampling.pid) {
		options.request.pid = session->child.pid;
		options.request.starts_at_exec = true;
	}
	/* Where that is allowed, so that a busy machine does not leave the rings to overflow. */
	setpriority(PRIO_PROCESS, 0, MIN(getpriority(PRIO_PROCESS, 0), RECORDER_NICE));
	if (!destination_reserve(&session->destination, request->store, request->appends, error))
		return false;
	session->recorder = recorder_new(&options, error);
	digest_print(NULL);
	if (!session->recorder)
		return false;
	if (!recorder_count_traffic(session->recorder, TRAFFIC_DDR, request->counts_ddr, error) ||
	    !recorder_count_traffic(session->recorder, TRAFFIC_L2, request->counts_l2, error))
		return false;
	if (request->command && !child_release(&session->child, request->command[0], error))
		return false;
	return destination_begin(&session->destination, error);
}

static bool write_interval(struct session *session, struct error *error)
{
	CLEANUP(span_free) struct span span = { 0 };
	CLEANUP(profile_freep) struct profile *profile = recorder_take(session->recorder, &span);

	if (!profile)
		return fail_memory(error);
	session->samples += profile_total(profile, NULL).samples;
	session->waits += profile_total(profile, EVENT_WAIT).samples;
	session->lost += profile_fact_sum(profile, FACT_LOST);
	span.recording = (uint64_t)getpid();
	return store_writer_add(session->destination.writer, &span, profile, error);
}

static bool should_stop(struct session *session)
{
	return child_is_told_to_stop(session->request->command ? &session->child : NULL,
				     session->signal_fd);
}

static bool sample_until_done(struct session *session, struct error *error)
{
	const struct request *request = session->request;
	int64_t now = clock_ns(CLOCK_MONOTONIC), interval_end = now + request->interval,
		target_seen = now;
	int64_t end = request->duration ? now + request->duration : INT64_MAX;

	while (!should_stop(session)) {
		struct pollfd fds[] = { { recorder_fd(session->recorder), POLLIN, 0 },
					{ session->signal_fd, POLLIN, 0 } };

		session->ran_out_of_time = now >= end;
		if (session->ran_out_of_time)
			break;
		if (now >= interval_end || recorder_has_slept(session->recorder) ||
		    recorder_entries(session->recorder) > MAX_INTERVAL_ENTRIES) {
			interval_end = now + request->interval;
			if (!write_interval(session, error))
				return false;
		}
		if (request->sampling.pid && !request->command &&
		    now - target_seen > 5 * POLL_INTERVAL) {
			if (target_has_gone(request->sampling.pid))
				break;
			target_seen = now;
		}

		int64_t due = MIN(now + POLL_INTERVAL, recorder_due(session->recorder));

		poll(fds, ARRAY_SIZE(fds),
		     milliseconds_until(MIN(due, MIN(end, interval_end)), now));
		recorder_poll(session->recorder);
		now = clock_ns(CLOCK_MONOTONIC);
	}
	recorder_stop(session->recorder);
	return write_interval(session, error) &&
	       store_writer_finish(session->destination.writer, error);
}

static int record(const struct request *request)
{
	CLEANUP(session_free) struct session session = { .request = request, .signal_fd = -1 };
	struct error error;

	if (!start(&session, &error)) {
		cli_finish(false, &error);
		return session.child.status ?: EXIT_FAILURE;
	}
	if (!request->command && !request->duration)
		text_print_message("recording; press Ctrl-C to stop");
	if (!sample_until_done(&session, &error)) {
		text_print_message("%s; the intervals before that are kept", error.message);
		/* The command's own work is not to be lost with ours. */
		recorder_free(TAKE(session.recorder));
		while (request->command && !session.ran_out_of_time && !should_stop(&session))
			poll(&(struct pollfd){ session.signal_fd, POLLIN, 0 }, 1, -1);
		return EXIT_FAILURE;
	}
	text_print_message("wrote %" PRIu64 " samples (%s) to %s; %" PRIu64 " lost",
			   session.samples,
			   format_size(store_writer_bytes_written(session.destination.writer)).text,
			   session.destination.path, session.lost);
	if (request->has_waits)
		text_print_message("and %" PRIu64 " waits; 'carom report --event wait' shows them",
				   session.waits);
	return session.ran_out_of_time ? EXIT_SUCCESS : session.child.status;
}

enum {
	OPTION_DURATION = OPTION_FIRST_OWN,
	OPTION_INTERVAL,
	OPTION_STACK_SIZE,
	OPTION_NO_STACKS,
	OPTION_DDR,
	OPTION_L2,
	OPTION_MODE,
	OPTION_CPUS,
	OPTION_TRACE,
	OPTION_APPEND,
	OPTION_WAITS,
};

static bool parse_positive(bool is_parsed, bool is_positive, const char *option,
			   struct error *error)
{
	return is_parsed && (is_positive || fail(error, "%s must be above zero", option));
}

static bool take_option(int option, struct request *request, struct buffer *events,
			struct error *error)
{
	struct sampling_request *sampling = &request->sampling;
	bool ok = true;

	switch (option) {
	case 'o':
		request->store = optarg;
		return true;
	case 'F':
		request->has_rate = true;
		return parse_rate(optarg, &sampling->rate, error);
	case 'c':
		ok = parse_count(optarg, &sampling->period, error);
		return parse_positive(ok, sampling->period, "the period", error);
	case 'e':
		buffer_printf(events, "%s,", optarg);
		sampling->events = buffer_text(events);
		return true;
	case 'a':
		request->is_system_wide = true;
		return true;
	case 'p':
		return parse_pid(optarg, &sampling->pid, error);
	case OPTION_DURATION:
		ok = parse_duration(optarg, &request->duration, error);
		return parse_positive(ok, request->duration, "the duration", error);
	case OPTION_INTERVAL:
		return parse_interval(optarg, &request->interval, error);
	case OPTION_STACK_SIZE:
		request->has_stack_size = true;
		return parse_stack_size(optarg, &sampling->stack_size, error);
	case OPTION_NO_STACKS:
		request->has_no_stacks = true;
		return true;
	case OPTION_CPUS:
		return parse_cpus(optarg, &sampling->cpus, error);
	case OPTION_WAITS:
		request->has_waits = true;
		return true;
	case OPTION_DDR:
		request->counts_ddr = true;
		return true;
	case OPTION_L2:
		request->counts_l2 = true;
		return true;
	case OPTION_TRACE:
		request->is_traced = true;
		return true;
	case OPTION_MODE:
		return sampling_mode_parse(optarg, &sampling->best_mode, error);
	default:
		request->appends = true;
		return true;
	}
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "rate", required_argument, NULL, 'F' },
		{ "period", required_argument, NULL, 'c' },
		{ "event", required_argument, NULL, 'e' },
		{ "all", no_argument, NULL, 'a' },
		{ "pid", required_argument, NULL, 'p' },
		{ "duration", required_argument, NULL, OPTION_DURATION },
		{ "interval", required_argument, NULL, OPTION_INTERVAL },
		{ "stack-size", required_argument, NULL, OPTION_STACK_SIZE },
		{ "no-stacks", no_argument, NULL, OPTION_NO_STACKS },
		{ "ddr", no_argument, NULL, OPTION_DDR },
		{ "l2", no_argument, NULL, OPTION_L2 },
		{ "mode", required_argument, NULL, OPTION_MODE },
		{ "cpus", required_argument, NULL, OPTION_CPUS },
		{ "trace", no_argument, NULL, OPTION_TRACE },
		{ "append", no_argument, NULL, OPTION_APPEND },
		CLI_VERBOSE_OPTION,
		{ "waits", no_argument, NULL, OPTION_WAITS },
		CLI_HELP_OPTION,
		{ 0 },
	};
	struct request request = { .sampling = { .rate = DEFAULT_RATE,
						 .stack_size = DEFAULT_STACK_SIZE },
				   .store = DEFAULT_STORE,
				   .interval = DEFAULT_INTERVAL };
	CLEANUP(buffer_free) struct buffer events = { 0 };
	struct error error;

	for (int option;
	     (option = cli_next_option(command, argc, argv, "+o:F:c:e:ap:", options)) >= 0;)
		cli_check(command, take_option(option, &request, &events, &error), &error);
	request.command = optind < argc ? argv + optind : NULL;
	if (!request.command && !request.is_system_wide && !request.sampling.pid)
		cli_misuse(
			command,
			"say what to record: a command after --, -p PID, or -a for the whole system");
	if (request.is_system_wide && request.sampling.pid)
		cli_misuse(command, "give -a or -p, not both");
	if (request.is_system_wide && request.has_waits)
		cli_misuse(
			command,
			"--waits is for a command or -p PID; the service watches what [waits] names");
	if (request.has_rate && request.sampling.period)
		cli_misuse(command, "give -F or -c, not both");
	if (request.has_no_stacks && request.has_stack_size)
		cli_misuse(command, "give --stack-size or --no-stacks, not both");
	if (request.has_no_stacks)
		request.sampling.stack_size = 0;
	if (request.sampling.pid && !find_target(&request.sampling.pid, &error))
		return cli_finish(false, &error);
	return record(&request);
}

const struct command record_command = {
	.name = "record",
	.summary = "Sample a command, a process or the whole system into a store",
	.usage =
		"Usage: carom record [OPTION...] [-a | -p PID] [-- COMMAND...]\n"
		"\n"
		"  -o, --output STORE   default: ./carom.data; an earlier store is kept as STORE.old\n"
		"      --append         add to an earlier store instead\n"
		"  -a, --all            the whole system\n"
		"  -p, --pid PID        that process and its descendants\n"
		"      --cpus LIST      such as 0,2-3, or all; default: all but the isolated ones\n"
		"      --duration TIME  stop after that long, and end COMMAND\n"
		"  -F, --rate HZ        samples per second of a busy core; default: 1000\n"
		"  -c, --period N       a sample every N events instead (nanoseconds for a timer)\n"
		"  -e, --event LIST     such as cycles:u, r68 or @cache; see 'carom events'\n"
		"      --waits          also where each thread was blocked or preempted, and how long\n"
		"      --mode MODE      auto (default), weighted or timer\n"
		"      --stack-size N   bytes of stack to unwind from; default: 40KiB, at most 64KiB\n"
		"      --no-stacks      only the sampled instruction\n"
		"      --ddr, --l2      also the chip's DDR bandwidth and L2 hit rate, for 'carom timeline'\n"
		"      --trace          keep the time of each sample and wait, as a snapshot does\n"
		"      --interval TIME  the store's time resolution; default: 10s\n"
		"  -v, --verbose        every note on what limits the data, whole\n"
		"\n"
		"The exit status is that of COMMAND.\n"
		"\n"
		"Example: carom record -e cycles,instructions -- ./server --once\n",
	.run = run,
};
