/*
 * The kernel's events that tell of context switches. They have rings of their own, so that a storm
 * of switches costs no sample. Stacks have others again, so that losing some costs no time.
 */
#pragma once

#include "perf/perf.h"
#include "perf/ring.h"
#include "tasks/proc_scan.h"
#include "waits/wake_event.h"

struct switch_request {
	struct perf_features features;
	const struct id_list *tids; /* with their descendants; NULL for every task */
	bool starts_at_exec;
	/* These two need `tids`, and are done without where the kernel does not allow them. */
	uint32_t stack_size; /* 0 for no stacks */
	bool names_wakers;
};

struct switch_ring {
	struct ring ring;
	int fd;
	bool has_stacks;

	/* For the reader. */
	struct reader next; /* record, or empty */
	int64_t next_time, last_time;
	bool is_full;
	bool was_preempted; /* the last thread to leave this CPU */
};

struct switch_events {
	VEC(struct switch_ring) rings; /* those with stacks come first */
	VEC(int) fds;
	struct perf_event_attr stack_attr;
	bool has_stacks, has_wakes;
	struct wake_event wake;
};

/* Zero `events` first, and close it even on failure. */
bool switch_events_open(struct switch_events *events, const struct switch_request *request,
			struct error *error);
/* Has that descriptor become readable when a ring is filling up. */
bool switch_events_wake(const struct switch_events *events, int epoll_fd, struct error *error);
void switch_events_close(struct switch_events *events);
void switch_events_enable(const struct switch_events *events, bool is_enabled);
/* Before Linux 4.17, a preempted thread looks like one that blocked. */
bool kernel_marks_preemption(void);
