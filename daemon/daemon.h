/* The running daemon: its parts, its loop and its answers to requests. */
#pragma once

#include "black_box.h"
#include "blackbox/guard.h"
#include "budget.h"
#include "folders.h"
#include "harvest/harvester.h"
#include "history.h"
#include "tasks/file_helper.h"

struct daemon {
	const struct config_source *source;
	struct config config;
	struct notices notices;
	int signal_fd;
	struct folder_keeper keeper;
	struct file_helper *helper;
	struct recorder *recorder;
	struct kernel_symbols *kernel; /* until the first recorder takes them */
	struct history history;
	struct black_box *black_box;
	struct guard *guard; /* NULL with no real-time priority */
	bool was_told_to_stop;
	bool awaits_store;
	struct harvest_host harvest_host;
	struct harvester *harvester; /* NULL with no [counters] */
	struct budget budget;
	unsigned divisor;
	int64_t started_at, budget_checked_at, used_at_check;
};

/* parts.c. `source` must outlive it. NULL when memory runs out. */
struct daemon *daemon_new(const struct config_source *source, const struct config *config,
			  struct notices notices);
/* Forks the children and gives up privileges; before anything else. */
bool daemon_divide_privileges(struct daemon *daemon, struct error *error);
bool daemon_start(struct daemon *daemon, struct error *error);
/* Starts the rest, once a store that was awaited has come. */
bool daemon_look_for_store(struct daemon *daemon, struct error *error);
/* Stops whatever was started. False if samples stay unwritten. */
bool daemon_free(struct daemon *daemon);
/* With the present settings; any earlier recorder must have been freed. */
bool daemon_start_recorder(struct daemon *daemon, struct error *error);
/* As the settings say. Counters that the kernel lacks are only logged. */
void daemon_choose_vitals(const struct daemon *daemon);
struct share_limits daemon_limits(const struct daemon *daemon);
/* The CPU time of the daemon and its helper. */
int64_t daemon_cpu_time(const struct daemon *daemon);
/* Logs `what`, and tells systemd. */
void daemon_tell_ready(const struct daemon *daemon, const char *what);

/* reload.c. Reads the settings again, and fails if a reload would refuse them. */
bool daemon_read_next_config(const struct daemon *daemon, struct config *next, struct error *error);
/* Applies all of them or none. False only if not even the old settings work any more. */
bool daemon_reload(struct daemon *daemon, struct error *error);

/* requests.c. A server_handler whose context is the daemon. */
void daemon_answer(void *context, const struct control_request *request, struct buffer *body);

/* loop.c. Runs a daemon until SIGTERM or SIGINT. */
bool daemon_run(const struct config_source *source, const struct config *config,
		struct notices notices, struct error *error);
