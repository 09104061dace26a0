#include "config_snapshots.h"

#include "base/quantity.h"
#include "base/text.h"
#include "blackbox/failed_units.h"
#include "store/retention.h"

#define MAX_REALTIME_PRIORITY 99

static bool is_none(const char *value)
{
	return !*value || !strcasecmp(value, "none");
}

bool config_set_snapshot_length(struct config *config, const char *value, struct error *error)
{
	int64_t *length = &config->snapshots.length;

	*length = 0;
	if (is_none(value))
		return true;
	if (!parse_duration(value, length, error))
		return false;
	if (*length < SECOND || *length > 2 * MINUTE)
		return fail(error, "write a time from 1s to 2m, or 'none', not '%s'", value);
	return true;
}

bool config_set_snapshot_share(struct config *config, const char *value, struct error *error)
{
	double *share = &config->snapshots.share;

	if (!parse_percent(value, share, error))
		return false;
	if (*share < 1 || *share > RETENTION_MAX_SNAPSHOT_PERCENT)
		return fail(error, "write from 1%% to %d%%, not '%s'",
			    RETENTION_MAX_SNAPSHOT_PERCENT, value);
	return true;
}

bool config_set_snapshot_pause(struct config *config, const char *value, struct error *error)
{
	if (!parse_duration(value, &config->snapshots.pause, error))
		return false;
	if (config->snapshots.pause < SECOND)
		return fail(error, "write a time of at least 1s, not '%s'", value);
	return true;
}

bool config_set_on_load(struct config *config, const char *value, struct error *error)
{
	double *load = &config->snapshots.load;

	if (is_none(value))
		return true;
	if (!parse_percent(value, load, error))
		return false;
	if (*load < 1 || *load > 100)
		return fail(error, "write from 1%% to 100%% of all cores, or 'none', not '%s'",
			    value);
	return true;
}

bool config_set_on_wait(struct config *config, const char *value, struct error *error)
{
	if (is_none(value))
		return true;
	if (!parse_duration_with_unit(value, &config->snapshots.wait, error))
		return false;
	if (config->snapshots.wait < MILLISECOND)
		return fail(error, "write a time of at least 1ms, or 'none', not '%s'", value);
	return true;
}

bool config_set_on_low_memory(struct config *config, const char *value, struct error *error)
{
	if (is_none(value))
		return true;
	if (!parse_size(value, &config->snapshots.low_memory, error))
		return false;
	if (config->snapshots.low_memory < 1 << 20)
		return fail(error, "write a size of at least 1MiB, or 'none', not '%s'", value);
	return true;
}

bool config_set_on_failed_units(struct config *config, const char *value, struct error *error)
{
	char *units = config->snapshots.failed_units;

	if (is_none(value))
		return true;
	if (!failed_units_check(error))
		return false;
	text_copy(units, sizeof(config->snapshots.failed_units), value);
	return !strcmp(units, value) || fail(error, "the list is too long; use shell patterns");
}

bool config_set_realtime_priority(struct config *config, const char *value, struct error *error)
{
	char *end;
	long priority = strtol(value, &end, 10);

	if (is_none(value))
		return true;
	if (*end || priority < 1 || priority > MAX_REALTIME_PRIORITY)
		return fail(error, "write a number from 1 to %d, or 'none', not '%s'",
			    MAX_REALTIME_PRIORITY, value);
	config->realtime_priority = (int)priority;
	return true;
}
