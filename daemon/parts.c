/* Starts and stops the daemon's parts. */
#include <inttypes.h>
#include <libgen.h>

#include "base/file.h"
#include "base/text.h"
#include "daemon.h"
#include "privileges.h"
#include "supervisor.h"

struct daemon *daemon_new(const struct config_source *source, const struct config *config,
			  struct notices notices)
{
	CLEANUP(freep) struct daemon *daemon = calloc(1, sizeof(*daemon));

	if (!daemon)
		return NULL;
	daemon->source = source;
	daemon->config = *config;
	daemon->notices = notices;
	daemon->signal_fd = -1;
	daemon->started_at = clock_ns(CLOCK_MONOTONIC);
	daemon->black_box = black_box_new(&daemon->config, notices);
	return daemon->black_box ? TAKE(daemon) : NULL;
}

/* In the helper, as are the next two. */
static bool may_read_for_daemon(void *context, const struct proc_file *file)
{
	const struct config *config = context;
	char unit[UNIT_NAME_SIZE];

	if (file->kind != PROC_SYSCALL ||
	    named_tasks_include(&config->wait_targets, &direct_access, file->pid, unit))
		return true;
	errno = ESRCH;
	return false;
}

static int open_memory(const struct config *config, const struct proc_file *file)
{
	int fd = named_tasks_open_memory(&config->wait_targets, file);

	return fd >= 0 || errno != ESRCH ? fd
					 : named_tasks_open_memory(&config->harvest_targets, file);
}

/* Any path may be asked for, so those are opened with no more rights than the
 * daemon's. */
static int open_for_daemon(void *config, const struct proc_file *file)
{
	if (file->kind == PROC_MEMORY)
		return open_memory(config, file);
	if (file->kind != PROC_PATH)
		return proc_file_open(file);
	if (!privileges_use(false))
		return -1;

	int fd = proc_file_open(file), cause = errno;

	privileges_use(true);
	errno = cause;
	return fd;
}

static bool make_folders(const struct config *config, const struct passwd *user,
			 struct error *error)
{
	char socket[PATH_MAX];

	text_copy(socket, sizeof(socket), config->socket);
	return folder_make(config->store, user, error) && folder_make(dirname(socket), user, error);
}

/* Sampling without it is better than none. */
static void start_guard(struct daemon *daemon)
{
	struct error error;

	if (!daemon->config.realtime_priority)
		return;
	daemon->guard =
		guard_start(daemon->config.realtime_priority, file_helper_pid(daemon->helper),
			    privileges_keep_for_scheduling, &error);
	if (!daemon->guard)
		notice(&daemon->notices, "%s; sampling goes on without", error.message);
}

bool daemon_divide_privileges(struct daemon *daemon, struct error *error)
{
	const struct passwd *user = privileges_find_user(&daemon->config, &daemon->notices);
	struct file_helper_options helper = { "caromd-files", privileges_keep_for_opening,
					      open_for_daemon, may_read_for_daemon,
					      &daemon->config };

	if (!make_folders(&daemon->config, user, error))
		return false;
	if (user && !folder_keeper_start(&daemon->keeper, daemon->config.store, user, error))
		return false;
	if (user && !privileges_become_user(user, error))
		return false;
	daemon->helper = file_helper_start(&helper, error);
	if (!daemon->helper)
		return false;
	file_reserve_descriptors();
	start_guard(daemon);
	return privileges_keep_for_sampling(error);
}

static const struct file_access *access_of(const struct daemon *daemon)
{
	return file_helper_access(daemon->helper);
}

int64_t daemon_cpu_time(const struct daemon *daemon)
{
	return clock_ns(CLOCK_PROCESS_CPUTIME_ID) + file_helper_cpu_time(daemon->helper);
}

struct share_limits daemon_limits(const struct daemon *daemon)
{
	double cores = (double)sysconf(_SC_NPROCESSORS_ONLN);

	return (struct share_limits){ (size_t)daemon->config.memory_limit,
				      daemon->config.cpu_budget / 100 * cores };
}

void daemon_choose_vitals(const struct daemon *daemon)
{
	struct error error;

	if (!recorder_count_traffic(daemon->recorder, TRAFFIC_DDR, daemon->config.counts_ddr,
				    &error))
		notice(&daemon->notices, "going on without DDR bandwidth: %s", error.message);
	if (!recorder_count_traffic(daemon->recorder, TRAFFIC_L2, daemon->config.counts_l2, &error))
		notice(&daemon->notices, "going on without the L2 hit rate: %s", error.message);
}

bool daemon_start_recorder(struct daemon *daemon, struct error *error)
{
	struct recorder_options options = { .request = config_sampling_request(&daemon->config),
					    .access = access_of(daemon),
					    .limits = daemon_limits(daemon),
					    .notices = daemon->notices,
					    .keeps_times = true,
					    .waits = config_wait_options(&daemon->config),
					    .kernel = TAKE(daemon->kernel) };

	daemon->recorder = recorder_new(&options, error);
	daemon->divisor = 1;
	/* Enough for what processes have saved up, so that a greedy one does not lower everyone's
	 * rate. */
	daemon->budget = (struct budget){ .saved = options.limits.cpu * MINUTE / 2 };
	daemon->budget_checked_at = clock_ns(CLOCK_MONOTONIC);
	daemon->used_at_check = daemon_cpu_time(daemon);
	return daemon->recorder;
}

void daemon_tell_ready(const struct daemon *daemon, const char *what)
{
	const struct plan *plan = recorder_plan(daemon->recorder);
	char summary[256];

	snprintf(summary, sizeof(summary), "sampling %s at %" PRIu64 " Hz in %s mode",
		 plan->list.events[0].name, recorder_rate(daemon->recorder), plan_mode_name(plan));
	notice(&daemon->notices, "%s; %s into %s", what, summary, daemon->config.store);
	supervisor_tell("READY=1\nSTATUS=%s", summary);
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

	if (!named_tasks_exist(&config->harvest_targets))
		return true;
	daemon->harvest_host = (struct harvest_host){
		.access = access_of(daemon),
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
	daemon->harvester = harvester_start(&daemon->harvest_host, error);
	return daemon->harvester;
}

/* A read-only disk is the archive's to live with. */
static bool is_store_there(const struct config *config)
{
	return access(config->store, W_OK) == 0 || (errno != ENOENT && errno != EACCES);
}

/* The unit's sandbox leaves a folder read-only that was made after the start. */
static bool is_outside_sandbox(const struct config *config)
{
	return supervisor_is_present() && access(config->store, W_OK) < 0 && errno == EROFS;
}

static void do_nothing(UNUSED void *context, UNUSED struct store_writer *writer,
		       UNUSED const struct error *problem)
{
}

bool daemon_look_for_store(struct daemon *daemon, struct error *error)
{
	struct archiver *archiver = daemon->history.archiver;

	if (!daemon->awaits_store || !is_store_there(&daemon->config))
		return true;
	if (is_outside_sandbox(&daemon->config))
		return fail(
			error,
			"the store %s has come, but read-only; stopping, so that systemd opens it to the next start",
			daemon->config.store);
	daemon->awaits_store = false;
	/* Before any task, the archive writes what has waited. */
	archiver_submit(archiver, (struct archive_job){ .cap = daemon->config.max_size,
							.task.run = do_nothing });
	archiver_catch_up(archiver);
	/* Counters go on from the totals in the store. */
	return start_harvester(daemon, error);
}

static bool start_history(struct daemon *daemon, struct error *error)
{
	const struct config *config = &daemon->config;
	struct history *history = &daemon->history;

	*history = (struct history){ .config = config, .notices = daemon->notices };
	history->codec = record_codec_new();
	if (!history->codec)
		return fail_memory(error);

	daemon->awaits_store = daemon->source->waits_for_store && !is_store_there(config);
	if (daemon->awaits_store)
		notice(&daemon->notices, "%s is not there to write yet; samples wait in memory",
		       config->store);

	struct archive *archive = (daemon->awaits_store ? archive_await : archive_open)(
		config->store, config->max_size, daemon->notices, error);

	if (!archive)
		return false;
	archive_set_keeper(archive, &daemon->keeper);
	history->archiver = archiver_start(archive, error);
	if (!history->archiver)
		return false;
	black_box_start(daemon->black_box, history);
	history->server = server_open(config->socket, daemon_answer, daemon, error);
	return history->server;
}

bool daemon_start(struct daemon *daemon, struct error *error)
{
	struct perf_features features;

	/* The default event samples the kernel, and the first probe waits for an RCU grace period.
	 */
	if (!*daemon->config.events)
		daemon->kernel = kernel_symbols_new();
	/* First, so that a service that can never sample adds nothing to the store. */
	if (!perf_probe(&features, error))
		return false;
	if (!start_history(daemon, error))
		return false;
	if (!daemon->awaits_store && !start_harvester(daemon, error))
		return false;
	if (!daemon_start_recorder(daemon, error))
		return false;
	daemon_choose_vitals(daemon);
	return true;
}

bool daemon_free(struct daemon *daemon)
{
	struct history *history = &daemon->history;

	if (daemon->recorder) {
		recorder_stop(daemon->recorder);
		history_end_interval(history, daemon->recorder);
		recorder_free(daemon->recorder);
	}
	if (daemon->was_told_to_stop)
		black_box_note_orderly_stop(daemon->black_box);
	harvester_read(daemon->harvester);
	harvester_free(daemon->harvester);

	bool ok = !history->archiver || archiver_stop(history->archiver);

	guard_stop(daemon->guard);
	black_box_free(daemon->black_box);
	server_close(history->server);
	kernel_symbols_free(daemon->kernel);
	record_codec_free(history->codec);
	file_helper_stop(daemon->helper);
	folder_keeper_stop(&daemon->keeper);
	closep(&daemon->signal_fd);
	free(daemon);
	return ok;
}
