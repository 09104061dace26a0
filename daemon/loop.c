/* The daemon's one loop: signals, rings, clients and timers. */
#include <inttypes.h>
#include <signal.h>
#include <sys/signalfd.h>

#include "daemon.h"
#include "supervisor.h"

/* New processes' files are opened this soon. */
#define POLL_INTERVAL (250 * MILLISECOND)
/* Work that begins meanwhile fills a ring, and that ends the wait. */
#define IDLE_POLL_INTERVAL (2 * SECOND)
#define BUDGET_WINDOW (2 * SECOND)
#define IDLE_BUDGET_WINDOW (10 * SECOND)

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

static void keep_budget(struct daemon *daemon, int64_t now)
{
	bool is_at_rest = recorder_is_quiet(daemon->recorder) && daemon->divisor == 1;

	if (now - daemon->budget_checked_at < (is_at_rest ? IDLE_BUDGET_WINDOW : BUDGET_WINDOW))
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
		if (received.ssi_signo == SIGCHLD && file_helper_has_died(daemon->helper)) {
			error_format(error, 0, "the child that opens files has ended");
			return FAILED;
		}
		if (received.ssi_signo != SIGHUP)
			continue;
		supervisor_tell("RELOADING=1\nMONOTONIC_USEC=%" PRId64,
				clock_ns(CLOCK_MONOTONIC) / 1000);
		if (!daemon_reload(daemon, error))
			return FAILED;
	}
	return GO_ON;
}

/* Inside the unit's sandbox, only systemd can make the state folder. */
static bool needs_new_start(const struct daemon *daemon, struct error *error)
{
	if (!supervisor_is_present() || !archiver_status(daemon->history.archiver).is_homeless)
		return false;
	if (strcmp(daemon->config.store, DEFAULT_SERVICE_STORE) != 0)
		return false;
	error_format(error, 0, "the store %s was removed; stopping, so that systemd makes it again",
		     daemon->config.store);
	return true;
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
		int64_t box_due = black_box_advance(daemon->black_box, daemon->recorder, now);

		due = MIN(MIN(due, recorder_due(daemon->recorder)), MIN(harvest_due, box_due));
		keep_budget(daemon, now);
		if (watchdog_period && now >= watchdog_due) {
			supervisor_tell("WATCHDOG=1");
			watchdog_due = now + watchdog_period;
		}
		server_poll_fds(daemon->history.server, fds + 2);
		due = MIN(due, now + (recorder_is_quiet(daemon->recorder) ? IDLE_POLL_INTERVAL
									  : POLL_INTERVAL));
		poll(fds, ARRAY_SIZE(fds), milliseconds_until(due, now));
		recorder_poll(daemon->recorder);
		if (!daemon_look_for_store(daemon, error))
			return false;
		server_serve(daemon->history.server, fds + 2, clock_ns(CLOCK_MONOTONIC));
		if (fds[0].revents)
			outcome = handle_signals(daemon, error);
		if (outcome == GO_ON && needs_new_start(daemon, error))
			outcome = FAILED;
	}
	return outcome == STOP;
}

static bool start_and_loop(struct daemon *daemon, struct error *error)
{
	if (!take_signals(daemon, error))
		return false;
	if (!daemon_divide_privileges(daemon, error))
		return false;
	if (!daemon_start(daemon, error))
		return false;
	daemon_tell_ready(daemon, "ready");

	bool ok = loop(daemon, error);

	daemon->was_told_to_stop = ok;
	supervisor_tell("STOPPING=1");
	return ok;
}

bool daemon_run(const struct config_source *source, const struct config *config,
		struct notices notices, struct error *error)
{
	struct daemon *daemon = daemon_new(source, config, notices);

	if (!daemon)
		return fail_memory(error);

	bool ok = start_and_loop(daemon, error);

	if (!daemon_free(daemon) && ok)
		return fail(error, "the last samples could not be written");
	return ok;
}
