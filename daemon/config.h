/* The daemon's settings. caromd.conf documents each. */
#pragma once

#include <limits.h>

#include "blackbox/settings.h"
#include "profile/span.h"
#include "recorder/wait_watch.h"
#include "tasks/named_tasks.h"

/* It holds no pointers, so it can be copied. */
struct config {
	uint64_t rate;
	char events[200]; /* empty for the default */
	enum sampling_mode mode;
	cpu_set_t cpus; /* empty for all but the isolated ones */
	bool has_call_stacks;
	bool has_spare;
	uint32_t stack_size;
	double cpu_budget; /* in percent of all online cores; 0 for none */
	uint64_t memory_limit;
	pid_t pid; /* 0 for the whole system */

	char store[PATH_MAX];
	uint64_t max_size;
	int64_t interval;
	char board[SPAN_NAME_SIZE];    /* empty for the host name */
	char firmware[SPAN_NAME_SIZE]; /* empty for what os-release says */

	bool counts_ddr, counts_l2;

	struct named_tasks harvest_targets;
	int64_t harvest_interval;

	struct named_tasks wait_targets;
	int64_t wait_threshold;
	uint64_t max_switches;

	struct snapshot_settings snapshots;

	char socket[PATH_MAX];
	char user[64];
	int realtime_priority; /* 0 for none */
};

/* From the command line. What is set here wins over the file. */
struct config_source {
	const char *path; /* NULL for the default file, which need not exist */
	const char *store, *socket;
	pid_t pid;
	bool waits_for_store;
};

bool config_load(const struct config_source *source, struct config *config, struct error *error);
/* Leaves `path` as it is if `given` is NULL. */
bool config_absolute_path(char path[PATH_MAX], const char *given, struct error *error);
/* It points into `config`. */
struct sampling_request config_sampling_request(const struct config *config);
/* So does this. */
struct wait_options config_wait_options(const struct config *config);
/* Fails if they differ in a setting that takes a restart. */
bool config_check_reloadable(const struct config *old, const struct config *next,
			     struct error *error);
bool config_samples_alike(const struct config *left, const struct config *right);
