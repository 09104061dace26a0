/* The black box's part of the settings, for the table in config.c. */
#pragma once

#include "config.h"

#define DEFAULT_SNAPSHOT_SETTINGS                                                            \
	{                                                                                    \
		.length = 30 * SECOND, .share = 10, .uses_pstore = true, .pause = 5 * MINUTE \
	}

bool config_set_snapshot_length(struct config *config, const char *value, struct error *error);
bool config_set_snapshot_share(struct config *config, const char *value, struct error *error);
bool config_set_snapshot_pause(struct config *config, const char *value, struct error *error);
bool config_set_on_load(struct config *config, const char *value, struct error *error);
bool config_set_on_wait(struct config *config, const char *value, struct error *error);
bool config_set_on_low_memory(struct config *config, const char *value, struct error *error);
bool config_set_on_failed_units(struct config *config, const char *value, struct error *error);
bool config_set_realtime_priority(struct config *config, const char *value, struct error *error);
