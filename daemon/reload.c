/* A reload happens whole or not at all. */
#include "daemon.h"

bool daemon_read_next_config(const struct daemon *daemon, struct config *next, struct error *error)
{
	return config_load(daemon->source, next, error) &&
	       config_check_reloadable(&daemon->config, next, error);
}

/* On failure there is no recorder. */
static bool restart_recorder(struct daemon *daemon, const struct config *next, struct config *old,
			     struct error *error)
{
	/* The old events go first: two sets would take turns on the cycle counter. */
	recorder_free(TAKE(daemon->recorder));
	*old = daemon->config;
	daemon->config = *next;
	if (daemon_start_recorder(daemon, error))
		return true;
	daemon->config = *old;
	return false;
}

static bool apply(struct daemon *daemon, struct error *error)
{
	/* Not on the stack, where they would push main() out of the daemon's samples of itself. */
	CLEANUP(freep) struct config *configs = calloc(2, sizeof(*configs));
	struct config *next = configs;

	if (!configs)
		return fail_memory(error);
	if (!daemon_read_next_config(daemon, next, error))
		return false;

	struct sampling_request request = config_sampling_request(next);
	bool samples_alike = config_samples_alike(&daemon->config, next);

	if (!samples_alike && !plan_check(&request, error))
		return false;
	/* Still under the old cap: a smaller one deletes history, so it waits until all else holds.
	 */
	history_end_interval(&daemon->history, daemon->recorder);
	if (!samples_alike && !restart_recorder(daemon, next, &configs[1], error))
		return false;
	daemon->config = *next;
	recorder_set_limits(daemon->recorder, daemon_limits(daemon));
	history_restart_interval(&daemon->history);
	return true;
}

bool daemon_reload(struct daemon *daemon, struct error *error)
{
	bool is_applied = apply(daemon, error);

	if (!is_applied)
		notice(&daemon->notices, "%s", error->message);
	if (!daemon->recorder && !daemon_start_recorder(daemon, error))
		return false;
	daemon_choose_vitals(daemon);
	daemon_tell_ready(daemon, is_applied ? "reloaded" : "the old settings stay");
	return true;
}
