/* Counts events without sampling them, for the whole system or for some processes. */
#pragma once

#include "base/clock.h"
#include "base/intern.h"
#include "board/cpus.h"
#include "perf/perf.h"
#include "vitals/traffic.h"

struct tally_request {
	const char *events; /* NULL for those of the usual ones that work here */
	pid_t pid;	    /* with its descendants; 0 for the whole system */
	cpu_set_t cpus;	    /* of the whole system; empty for all but the isolated ones */
	bool starts_at_exec;
	bool wants_ddr, wants_l2;
};

/* Summed over CPUs or threads. */
struct event_tally {
	struct event event;
	VEC(int) fds;
	uint64_t count; /* scaled up for any time in which other events had its counter */
	uint64_t time_enabled, time_running;
};

struct traffic_tally {
	struct traffic_meter meter;
	bool is_known;
	struct traffic_counts counts;
};

/* Zero it first, and free it even on failure. */
struct tally {
	struct tally_request request;
	cpu_set_t cpus; /* those that count */
	struct perf_features features;
	size_t event_count;
	struct event_tally events[MAX_EVENTS];
	struct event_tally clock; /* of processes; the system's CPU time comes from `idle` */
	struct idle_times idle;
	struct traffic_tally ddr, l2;
	bool needs_polling; /* no interrupt tells the kernel that a counter has wrapped */

	int64_t started_at, elapsed;
	uint64_t cpu_time;
	struct intern notes;
};

/* At 4 GHz, a counter of 32 bits lasts this long. */
#define TALLY_POLL_INTERVAL SECOND

bool tally_open(struct tally *tally, const struct tally_request *request, struct error *error);
void tally_start(struct tally *tally);
/* Brings the events' counts up to date. */
void tally_poll(struct tally *tally);
void tally_stop(struct tally *tally);
void tally_free(struct tally *tally);

/* choose.c. Sets the CPUs, the features, the events and `needs_polling`, from the request. */
bool tally_choose(struct tally *tally, const struct board_description *board, struct error *error);
struct perf_event_attr tally_attr(const struct tally *tally, const struct event *event);
