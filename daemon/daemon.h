/* The running daemon: its parts, its loop and its answers to requests. */
#pragma once

#include "broker.h"
#include "budget.h"
#include "harvest/harvester.h"
#include "history.h"

struct daemon {
	const struct config_source *source;
	struct config config;
	struct notices notices;
	int signal_fd;
	struct broker broker;
	struct recorder *recorder;
	struct history history;
	struct harvest_host harvest_host;
	struct harvester *harvester; /* NULL with no [counters] */
	struct budget budget;
	unsigned divisor;
	int64_t started_at, budget_checked_at, used_at_check;
};

/* Until SIGTERM or SIGINT. */
bool daemon_run(const struct config_source *source, const struct config *config,
		struct notices notices, struct error *error);
/* The CPU time of the daemon and its child. */
int64_t daemon_cpu_time(const struct daemon *daemon);
/* A server_handler whose context is the daemon. */
void daemon_answer(void *context, const struct control_request *request, struct buffer *body);
