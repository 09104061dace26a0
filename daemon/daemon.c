#include "daemon.h"

#include <inttypes.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "privileges.h"
#include "supervisor.h"

/* New processes' files are opened this soon, and an idle board is woken no more often. */
#define POLL_INTERVAL (250 * MILLISECOND)
#define BUDGET_WINDOW (2 * SECOND)

int64_t daemon_cpu_time(const struct daemon *daemon)
{
	clockid_t child;

	return clock_ns(CLOCK_PROCESS_CPUTIME_ID) +
	       (clock_getcpuclockid(daemon->broker.pid, &child) == 0 ? clock_ns(child) : 0);
}

static bool start_recorder(struct daemon *daemon, struct error *error)
{
	struct recorder_options options = { config_sampling_request(&daemon->config),
					    broker_opener(&daemon->broker), daemon->notices };

	daemon->recorder = recorder_new(&options, error);
	daemon->divisor = 1;
	daemon->budget = (struct budget){ 0 };
	daemon->budget_checked_at = clock_ns(CLOCK_MONOTONIC);
	daemon->used_at_check = daemon_cpu_time(daemon);
	return daemon->recorder;
}

static void tell_ready(const struct daemon *daemon, const char *what)
{
	const struct plan *plan = recorder_plan(daemon->recorder);
	char summary[256];

	snprintf(summary, sizeof(summary), "sampling %s at %" PRIu64 " Hz in %s mode",
		 plan->list.events[0].name, recorder_rate(daemon->recorder),
		 sampling_mode_name(plan->mode));
	notice(&daemon->notices, "%s; %s into %s", what, summary, daemon->config.store);
	supervisor_tell("READY=1\nSTATUS=%s", summary);
}

static bool take_signals(struct daemon *daemon, struct error *error)
{
	sigset_t handled;

	sigemptyset(&handled);
	sigaddset(&handled, SIGTERM);
	sigaddset(&handled, SIGINT);
	sigaddset(&handled, SIGHUP);
	sigaddset(&handled, SIGCHLD);
	sigprocmask(SIG_BLOCK, &handled, NULL);
	signal(SIGCHLD, SIG_DFL);
	/* A closed log or a limit on file size is an error to live with. */
	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	daemon->signal_fd = signalfd(-1, &handled, SFD_NONBLOCK | SFD_CLOEXEC);
	return daemon->signal_fd >= 0 || fail_errno(error, "cannot take signals");
}

static void store_records(void *context, struct buffer records)
{
	const struct daemon *daemon = context;

	archiver_submit(daemon->history.archiver,
			(struct archive_job){ .records = records, .cap = daemon->config.max_size });
}

static struct store_state read_store_state(void *context)
{
	const struct daemon *daemon = context;
	struct archive_status status = archiver_status(daemon->history.archiver);

	return (struct store_state){ status.bytes_written, status.lost_records, !*status.problem };
}

static bool start_harvester(struct daemon *daemon, struct error *error)
{
	const struct config *config = &daemon->config;

	if (!harvest_targets_exist(&config->harvest_targets))
		return true;
	daemon->harvest_host = (struct harvest_host){
		.targets = &config->harvest_targets,
		.root = config->pid,
		.interval = &config->harvest_interval,
		.store = config->store,
		.max_size = &config->max_size,
		.board = config->board,
		.phase = daemon->history.phase,
		.codec = daemon->history.codec,
		.notices = daemon->notices,
		.store_records = store_records,
		.store_state = read_store_state,
		.context = daemon,
	};
	daemon->harvester =
		harvester_start(&daemon->harvest_host, broker_opener(&daemon->broker), error);
	return daemon->harvester;
}

static bool divide_privileges(struct daemon *daemon, struct error *error)
{
	if (!privileges_become_user(&daemon->config, &daemon->notices, error))
		return false;
	if (!broker_start(&daemon->broker, &daemon->config.harvest_targets, error))
		return false;
	return privileges_keep_for_sampling(error);
}

static bool start_history(struct daemon *daemon, struct error *error)
{
	const struct config *config = &daemon->config;
	struct history *history = &daemon->history;

	*history = (struct history){ .config = config, .notices = daemon->notices };
	history->codec = record_codec_new();
	if (!history->codec)
		return fail_memory(error);

	struct archive *archive =
		archive_open(config->store, config->max_size, daemon->notices, error);

	if (!archive)
		return false;
	history->archiver = archiver_start(archive, error);
	if (!history->archiver)
		return false;
	history->server = server_open(config->socket, daemon_answer, daemon, error);
	return history->server;
}

static bool start(struct daemon *daemon, struct error *error)
{
	struct perf_features features;

	if (!take_signals(daemon, error))
		return false;
	if (!divide_privileges(daemon, error))
		return false;
	/* First, so that a service that can never sample adds nothing to the store. */
	if (!perf_probe(&features, error))
		return false;
	if (!start_history(daemon, error))
		return false;
	if (!start_harvester(daemon, error))
		return false;
	return start_recorder(daemon, error);
}

static void keep_fixed_settings(const struct daemon *daemon, struct config *next)
{
	const struct config *old = &daemon->config;

	if (strcmp(next->store, old->store) || strcmp(next->socket, old->socket) ||
	    strcmp(next->user, old->user))
		notice(&daemon->notices, "path, socket and user change only with a restart");
	if (memcmp(&next->harvest_targets, &old->harvest_targets, sizeof(old->harvest_targets)))
		notice(&daemon->notices, "units and processes change only with a restart");
	next->harvest_targets = old->harvest_targets;
	memcpy(next->store, old->store, sizeof(next->store));
	memcpy(next->socket, old->socket, sizeof(next->socket));
	memcpy(next->user, old->user, sizeof(next->user));
}

/* False only if not even the old settings work any more. Its large frame stays out of the loop's.
 */
static __attribute__((noinline)) bool reload(struct daemon *daemon, struct error *error)
{
	struct config old = daemon->config, next;
	bool ok = config_load(daemon->source, &next, error);

	if (ok) {
		keep_fixed_settings(daemon, &next);
		daemon->config = next;
		history_end_interval(&daemon->history, daemon->recorder);
	}
	/* The old events go first: two sets would take turns on the cycle counter. */
	if (ok && !config_samples_alike(&old, &next)) {
		recorder_free(daemon->recorder);
		ok = start_recorder(daemon, error);
	}
	if (!ok) {
		notice(&daemon->notices, "%s", error->message);
		daemon->config = old;
	}
	if (!daemon->recorder && !start_recorder(daemon, error))
		return false;
	tell_ready(daemon, ok ? "reloaded" : "the old settings stay");
	return true;
}

static void keep_budget(struct daemon *daemon, int64_t now)
{
	if (now - daemon->budget_checked_at < BUDGET_WINDOW)
		return;

	int64_t used = daemon_cpu_time(daemon);
	struct budget_window window = { now - daemon->budget_checked_at,
					used - daemon->used_at_check,
					(int)sysconf(_SC_NPROCESSORS_ONLN) };
	unsigned divisor = budget_update(&daemon->budget, daemon->config.cpu_budget,
					 daemon->config.rate, window);

	daemon->budget_checked_at = now;
	daemon->used_at_check = used;
	/* Tasks keep the period that they inherited. */
	if (divisor == daemon->divisor || recorder_plan(daemon->recorder)->is_inherited)
		return;
	daemon->divisor = divisor;
	recorder_set_divisor(daemon->recorder, divisor);
}

enum outcome {
	GO_ON,
	STOP,
	FAILED
};

static enum outcome handle_signals(struct daemon *daemon, struct error *error)
{
	struct signalfd_siginfo received;

	while (read(daemon->signal_fd, &received, sizeof(received)) > 0) {
		if (received.ssi_signo == SIGTERM || received.ssi_signo == SIGINT)
			return STOP;
		if (received.ssi_signo == SIGCHLD && broker_has_died(&daemon->broker)) {
			error_format(error, 0, "the child that opens files has ended");
			return FAILED;
		}
		if (received.ssi_signo != SIGHUP)
			continue;
		supervisor_tell("RELOADING=1\nMONOTONIC_USEC=%" PRId64,
				clock_ns(CLOCK_MONOTONIC) / 1000);
		if (!reload(daemon, error))
			return FAILED;
	}
	return GO_ON;
}

static bool loop(struct daemon *daemon, struct error *error)
{
	int64_t watchdog_period = supervisor_watchdog_period(), watchdog_due = 0;
	enum outcome outcome = GO_ON;

	while (outcome == GO_ON) {
		struct pollfd fds[2 + SERVER_MAX_FDS] = { { daemon->signal_fd, POLLIN, 0 },
							  { recorder_fd(daemon->recorder), POLLIN,
							    0 } };
		int64_t now = clock_ns(CLOCK_MONOTONIC);
		int64_t due = history_advance(&daemon->history, daemon->recorder, now);
		int64_t harvest_due = harvester_advance(daemon->harvester, now);

		due = MIN(due, harvest_due);
		keep_budget(daemon, now);
		if (watchdog_period && now >= watchdog_due) {
			supervisor_tell("WATCHDOG=1");
			watchdog_due = now + watchdog_period;
		}
		server_poll_fds(daemon->history.server, fds + 2);
		poll(fds, ARRAY_SIZE(fds), milliseconds_until(MIN(due, now + POLL_INTERVAL), now));
		recorder_poll(daemon->recorder);
		server_serve(daemon->history.server, fds + 2, clock_ns(CLOCK_MONOTONIC));
		if (fds[0].revents)
			outcome = handle_signals(daemon, error);
	}
	return outcome == STOP;
}

/* False if samples stay unwritten. */
static bool stop(struct daemon *daemon)
{
	struct history *history = &daemon->history;

	if (daemon->recorder) {
		recorder_stop(daemon->recorder);
		history_end_interval(history, daemon->recorder);
		recorder_free(daemon->recorder);
	}
	harvester_read(daemon->harvester);
	harvester_free(daemon->harvester);

	bool ok = !history->archiver || archiver_stop(history->archiver);

	server_close(history->server);
	record_codec_free(history->codec);
	broker_stop(&daemon->broker);
	closep(&daemon->signal_fd);
	return ok;
}

bool daemon_run(const struct config_source *source, const struct config *config,
		struct notices notices, struct error *error)
{
	CLEANUP(freep) struct daemon *daemon = calloc(1, sizeof(*daemon));

	if (!daemon)
		return fail_memory(error);
	daemon->source = source;
	daemon->config = *config;
	daemon->notices = notices;
	daemon->signal_fd = -1;
	daemon->started_at = clock_ns(CLOCK_MONOTONIC);

	bool ok = start(daemon, error);

	if (ok) {
		tell_ready(daemon, "ready");
		ok = loop(daemon, error);
		supervisor_tell("STOPPING=1");
	}
	if (!stop(daemon) && ok)
		return fail(error, "the last samples could not be written");
	return ok;
}
