/* The ring of one CPU, and the events that write to it. */
#pragma once

#include "perf/ring.h"
#include "sampler/core_clock.h"
#include "sampler/doze.h"
#include "sampler/plan.h"
#include "sampler/spare.h"
#include "tasks/proc_scan.h"

/* One descriptor of an event that interrupts. */
struct source {
	int fd;
	uint64_t id;
	size_t attr; /* in the plan */
	uint64_t samples_at_this_period;
	double offset_to_undo; /* of the period, by the next change of it; or 0 */
	struct doze doze;
	struct core_clock clock; /* its share stays 1 unless the plan follows the clock */

	/* For the watchdog. */
	uint64_t samples; /* since its last look */
	uint64_t count_when_heard;
	uint64_t unsampled; /* events before that count which no sample stands for */
	int64_t heard_at;
	bool is_rearmed;
	uint64_t time_off_counter;
};

struct cpu_sampler {
	int cpu;
	int ring_fd; /* -1 until the CPU is first online */
	struct ring ring;
	struct spare spare;
	bool is_open;
	VEC(struct source) sources;
	VEC(int) other_fds; /* the first one tells of tasks and mappings */
	uint64_t time_enabled;
	uint64_t counters[MAX_EVENTS]; /* at the last sample, in MODE_WEIGHTED */

	struct reader next; /* record, or empty */
	int64_t next_time;
};

bool cpu_sampler_map(struct cpu_sampler *cpu, const struct plan *plan, size_t size,
		     size_t wake_size, struct error *error);
/* Opens and starts the events: for the CPU, or for each of `tids` if the plan is inherited. */
bool cpu_sampler_open(struct cpu_sampler *cpu, const struct plan *plan, const struct id_list *tids,
		      bool starts_at_exec, struct error *error);
void cpu_sampler_stop(const struct cpu_sampler *cpu);
/* The ring stays. */
void cpu_sampler_close(struct cpu_sampler *cpu);
void cpu_sampler_free(struct cpu_sampler *cpu);
/* The kernel stops a CPU's events for good when it goes offline, even if it is back by now. */
bool cpu_sampler_was_unplugged(struct cpu_sampler *cpu);

/* For a source of cycles. `idle` is not needed if the plan is inherited. */
bool source_read_clock(const struct source *source, const struct plan *plan, int cpu,
		       const struct idle_times *idle, struct clock_reading *reading);

enum source_health {
	SOURCE_FINE,
	SOURCE_REARMED, /* it counted past several periods without a sample */
	SOURCE_SILENT,	/* and did so again after being re-armed */
};

struct source_check {
	enum source_health health;
	int64_t gap; /* since it was last heard, unless it is fine */
	uint64_t missed_samples;
	uint64_t crowded_out; /* time since the last check in which other events had its counter */
};

struct source_check source_check(struct source *source, uint64_t period, int64_t now);
