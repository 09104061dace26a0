#include "config.h"

#include "base/ini_file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "config_snapshots.h"
#include "control/protocol.h"
#include "perf/events.h"
#include "store/retention.h"

#define MIN_MEMORY_LIMIT (1 << 20)

static const struct config defaults = {
	.rate = 100,
	.has_call_stacks = true,
	.has_spare = true,
	.stack_size = DEFAULT_STACK_SIZE,
	.cpu_budget = 1,
	/* Unwind tables for 64-bit programs are held whole. */
	.memory_limit = sizeof(void *) == 4 ? 16 << 20 : 64 << 20,
	.store = DEFAULT_SERVICE_STORE,
	.max_size = 64 << 20,
	.interval = DEFAULT_INTERVAL,
	.harvest_interval = MINUTE,
	.snapshots = DEFAULT_SNAPSHOT_SETTINGS,
	.wait_threshold = 50 * MILLISECOND,
	.max_switches = 5000,
	.socket = DEFAULT_SOCKET_PATH,
	.user = "carom",
};

static bool parse_switch(const char *value, bool *result, struct error *error)
{
	*result = board_list_has("yes on true 1", value);
	return *result || board_list_has("no off false 0", value) ||
	       fail(error, "write yes or no, not '%s'", value);
}

/* A service has no folder of its own to be relative to. */
static bool set_absolute(char path[PATH_MAX], const char *value, struct error *error)
{
	text_copy(path, PATH_MAX, value);
	return *value == '/' || fail(error, "the path must start with '/', not '%s'", value);
}

static bool set_rate(struct config *config, const char *value, struct error *error)
{
	return parse_rate(value, &config->rate, error);
}

static bool set_events(struct config *config, const char *value, struct error *error)
{
	struct board_description board;
	struct event_list list;

	text_copy(config->events, sizeof(config->events), value);
	return !*value ||
	       (board_describe("", &board, error) && event_list_parse(value, &board, &list, error));
}

static bool set_mode(struct config *config, const char *value, struct error *error)
{
	return sampling_mode_parse(value, &config->mode, error);
}

static bool set_call_stacks(struct config *config, const char *value, struct error *error)
{
	return parse_switch(value, &config->has_call_stacks, error);
}

static bool set_stack_size(struct config *config, const char *value, struct error *error)
{
	return parse_stack_size(value, &config->stack_size, error);
}

static bool set_cpus(struct config *config, const char *value, struct error *error)
{
	return parse_cpus(value, &config->cpus, error);
}

static bool set_spare(struct config *config, const char *value, struct error *error)
{
	return parse_switch(value, &config->has_spare, error);
}

static bool set_cpu_budget(struct config *config, const char *value, struct error *error)
{
	config->cpu_budget = 0;
	if (!strcasecmp(value, "none"))
		return true;
	if (!parse_percent(value, &config->cpu_budget, error))
		return false;
	if (config->cpu_budget <= 0 || config->cpu_budget > 100)
		return fail(error,
			    "the budget must be above 0 and at most 100%%, or 'none', not '%s'",
			    value);
	return true;
}

static bool set_memory_limit(struct config *config, const char *value, struct error *error)
{
	if (!parse_size(value, &config->memory_limit, error))
		return false;
	if (config->memory_limit < MIN_MEMORY_LIMIT || config->memory_limit > SIZE_MAX / 2)
		return fail(error,
			    "write a size of at least 1MiB that this machine can address, not '%s'",
			    value);
	return true;
}

static bool set_store(struct config *config, const char *value, struct error *error)
{
	return set_absolute(config->store, value, error);
}

static bool set_max_size(struct config *config, const char *value, struct error *error)
{
	if (!parse_size(value, &config->max_size, error))
		return false;
	if (config->max_size < RETENTION_MIN_CAP)
		return fail(
			error,
			"the store needs at least %s, not '%s'; write the unit too, as in 64MiB",
			format_size(RETENTION_MIN_CAP).text, value);
	return true;
}

static bool set_interval(struct config *config, const char *value, struct error *error)
{
	return parse_interval(value, &config->interval, error);
}

static bool set_board(struct config *config, const char *value, struct error *error)
{
	text_copy(config->board, sizeof(config->board), value);
	return control_check_name(value, error);
}

static bool set_firmware(struct config *config, const char *value, struct error *error)
{
	text_copy(config->firmware, sizeof(config->firmware), value);
	return control_check_name(value, error);
}

static bool set_units(struct config *config, const char *value, struct error *error)
{
	return named_tasks_set_units(&config->harvest_targets, value, error);
}

static bool set_processes(struct config *config, const char *value, struct error *error)
{
	return named_tasks_set_processes(&config->harvest_targets, value, error);
}

static bool set_harvest_interval(struct config *config, const char *value, struct error *error)
{
	if (!parse_duration(value, &config->harvest_interval, error))
		return false;
	if (config->harvest_interval < 100 * MILLISECOND || config->harvest_interval > DAY)
		return fail(error, "write a time from 100ms to 24h, not '%s'", value);
	return true;
}

static bool set_ddr(struct config *config, const char *value, struct error *error)
{
	return parse_switch(value, &config->counts_ddr, error);
}

static bool set_l2(struct config *config, const char *value, struct error *error)
{
	return parse_switch(value, &config->counts_l2, error);
}

static bool set_pstore(struct config *config, const char *value, struct error *error)
{
	return parse_switch(value, &config->snapshots.uses_pstore, error);
}

static bool set_wait_units(struct config *config, const char *value, struct error *error)
{
	return named_tasks_set_units(&config->wait_targets, value, error);
}

static bool set_wait_processes(struct config *config, const char *value, struct error *error)
{
	return named_tasks_set_processes(&config->wait_targets, value, error);
}

static bool set_wait_threshold(struct config *config, const char *value, struct error *error)
{
	if (!parse_duration_with_unit(value, &config->wait_threshold, error))
		return false;
	if (config->wait_threshold < 5 * MILLISECOND || config->wait_threshold > 10 * SECOND)
		return fail(error, "write a time from 5ms to 10s, not '%s'", value);
	return true;
}

static bool set_max_switches(struct config *config, const char *value, struct error *error)
{
	config->max_switches = 0;
	if (!strcasecmp(value, "none"))
		return true;
	if (!parse_count(value, &config->max_switches, error))
		return false;
	if (config->max_switches < 100 || config->max_switches > 1000000)
		return fail(error, "write a number from 100 to 1M, or 'none', not '%s'", value);
	return true;
}

static bool set_socket(struct config *config, const char *value, struct error *error)
{
	struct sockaddr_un address;

	return set_absolute(config->socket, value, error) &&
	       control_address(value, &address, error);
}

static bool set_user(struct config *config, const char *value, struct error *error)
{
	text_copy(config->user, sizeof(config->user), value);
	return (*value && strlen(value) < sizeof(config->user)) ||
	       fail(error, "'%s' is not a user name", value);
}

static const struct setting {
	const char *section, *key;
	bool (*set)(struct config *config, const char *value, struct error *error);
} settings[] = {
	{ "sampling", "rate", set_rate },
	{ "sampling", "events", set_events },
	{ "sampling", "mode", set_mode },
	{ "sampling", "cpus", set_cpus },
	{ "sampling", "call_stacks", set_call_stacks },
	{ "sampling", "stack_size", set_stack_size },
	{ "sampling", "spare_samples", set_spare },
	{ "sampling", "cpu_budget", set_cpu_budget },
	{ "sampling", "memory_limit", set_memory_limit },
	{ "store", "path", set_store },
	{ "store", "max_size", set_max_size },
	{ "store", "interval", set_interval },
	{ "store", "board", set_board },
	{ "store", "firmware", set_firmware },
	{ "vitals", "ddr", set_ddr },
	{ "vitals", "l2", set_l2 },
	{ "counters", "units", set_units },
	{ "counters", "processes", set_processes },
	{ "counters", "interval", set_harvest_interval },
	{ "snapshots", "length", config_set_snapshot_length },
	{ "snapshots", "share", config_set_snapshot_share },
	{ "snapshots", "pstore", set_pstore },
	{ "snapshots", "on_load", config_set_on_load },
	{ "snapshots", "on_wait", config_set_on_wait },
	{ "snapshots", "on_low_memory", config_set_on_low_memory },
	{ "snapshots", "on_failed_units", config_set_on_failed_units },
	{ "snapshots", "pause", config_set_snapshot_pause },
	{ "waits", "units", set_wait_units },
	{ "waits", "processes", set_wait_processes },
	{ "waits", "threshold", set_wait_threshold },
	{ "waits", "max_switches", set_max_switches },
	{ "service", "socket", set_socket },
	{ "service", "user", set_user },
	{ "service", "realtime_priority", config_set_realtime_priority },
};

struct loading {
	struct config *config;
	bool is_set[ARRAY_SIZE(settings)];
};

static bool fail_on_key(const char *section, const char *key, struct error *error)
{
	CLEANUP(buffer_free) struct buffer keys = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++)
		if (!strcasecmp(section, settings[i].section))
			buffer_printf(&keys, "%s%s", keys.count ? ", " : "", settings[i].key);
	if (!keys.count)
		return fail(
			error,
			"unknown key '%s' in [%s]; the sections are [sampling], [store], [vitals], [counters], [waits], [snapshots] and [service]",
			key, section);
	return fail(error, "unknown key '%s'; [%s] has %s", key, section, buffer_text(&keys));
}

static bool visit_pair(void *context, const char *section, const char *key, const char *value,
		       struct error *error)
{
	struct loading *loading = context;
	const char *home = NULL;

	for (size_t i = 0; i < ARRAY_SIZE(settings); i++) {
		if (strcmp(key, settings[i].key))
			continue;
		home = home ?: settings[i].section;
		if (strcasecmp(section, settings[i].section))
			continue;
		if (loading->is_set[i])
			return fail(error, "'%s' is set twice; remove one", key);
		loading->is_set[i] = true;
		return settings[i].set(loading->config, value, error) ||
		       fail(error, "%s: %s", key, error->message);
	}
	return home ? fail(error, "'%s' belongs under [%s]", key, home)
		    : fail_on_key(section, key, error);
}

bool config_absolute_path(char path[PATH_MAX], const char *given, struct error *error)
{
	if (!given)
		return true;

	CLEANUP(freep) char *folder = *given == '/' ? NULL : getcwd(NULL, 0);
	int length = snprintf(path, PATH_MAX, "%s%s%s", folder ?: "", folder ? "/" : "", given);

	return length < PATH_MAX || fail(error, "the path is too long: %s", given);
}

bool config_load(const struct config_source *source, struct config *config, struct error *error)
{
	const char *path = source->path ?: DEFAULT_CONFIG_PATH;
	struct loading loading = { .config = config };

	*config = defaults;
	if (!ini_read_file(path, visit_pair, &loading, error) &&
	    (source->path || error->code != ENOENT))
		return false;
	if (config->snapshots.wait && !named_tasks_exist(&config->wait_targets))
		return fail(error,
			    "%s: on_wait can never fire; name units or processes under [waits]",
			    path);
	config->pid = source->pid;
	if (source->socket)
		text_copy(config->socket, sizeof(config->socket), source->socket);
	/* Clients are told the store's path, and they run in other folders. */
	return config_absolute_path(config->store, source->store, error);
}

struct sampling_request config_sampling_request(const struct config *config)
{
	return (struct sampling_request){
		.events = *config->events ? config->events : NULL,
		.best_mode = config->mode,
		.rate = config->rate,
		.stack_size = config->has_call_stacks ? config->stack_size : 0,
		.pid = config->pid,
		.is_always_on = config->has_spare,
		.leaves_cycle_counter = true,
		.cpus = config->cpus,
	};
}

static bool names_process(const void *targets, const struct process *process)
{
	return named_tasks_match(targets, process);
}

struct wait_options config_wait_options(const struct config *config)
{
	return (struct wait_options){ .is_on = named_tasks_exist(&config->wait_targets),
				      .watches = names_process,
				      .context = &config->wait_targets,
				      .threshold = config->wait_threshold,
				      .max_switches = config->max_switches };
}

bool config_check_reloadable(const struct config *old, const struct config *next,
			     struct error *error)
{
	if (strcmp(next->store, old->store) || strcmp(next->socket, old->socket) ||
	    strcmp(next->user, old->user))
		return fail(error, "path, socket and user change only with a restart");
	if (next->realtime_priority != old->realtime_priority ||
	    next->snapshots.uses_pstore != old->snapshots.uses_pstore)
		return fail(error, "pstore and realtime_priority change only with a restart");
	if (memcmp(&next->harvest_targets, &old->harvest_targets, sizeof(old->harvest_targets)) ||
	    memcmp(&next->wait_targets, &old->wait_targets, sizeof(old->wait_targets)))
		return fail(error, "units and processes change only with a restart");
	return true;
}

bool config_samples_alike(const struct config *left, const struct config *right)
{
	return left->rate == right->rate && !strcmp(left->events, right->events) &&
	       left->mode == right->mode && left->has_call_stacks == right->has_call_stacks &&
	       left->stack_size == right->stack_size && CPU_EQUAL(&left->cpus, &right->cpus) &&
	       left->wait_threshold == right->wait_threshold &&
	       left->max_switches == right->max_switches && left->has_spare == right->has_spare;
}
