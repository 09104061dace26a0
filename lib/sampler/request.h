/* What is to be sampled, and its values as people type them on a command line or in a file. */
#pragma once

#include <sched.h>
#include <sys/types.h>

#include "base/clock.h"
#include "base/error.h"

/* The kernel's timer goes no faster than one sample in 10 us. */
#define MAX_RATE 100000
#define DEFAULT_INTERVAL (10 * SECOND)

/* From best to worst. */
enum sampling_mode {
	MODE_HARDWARE, /* the counters interrupt */
	MODE_WEIGHTED, /* a timer interrupts, and the counters are read then */
	MODE_TIMER,
};

const char *sampling_mode_name(enum sampling_mode mode);
/* Takes those names, and "auto" for the best. */
bool sampling_mode_parse(const char *name, enum sampling_mode *mode, struct error *error);

/* A buffer of 32 KiB on the stack is common, and its callers lie beyond it. */
#define DEFAULT_STACK_SIZE (40 << 10)

struct sampling_request {
	const char *events; /* NULL for the default */
	enum sampling_mode best_mode;
	uint64_t rate;		   /* per second of a busy core, unless `period` is set */
	uint64_t period;	   /* in events */
	uint32_t stack_size;	   /* 0 for no call stacks */
	pid_t pid;		   /* with its descendants; 0 for the whole system */
	bool starts_at_exec;	   /* of that process */
	bool is_always_on;	   /* see sampler/spare.h and sampler/doze.h */
	bool leaves_cycle_counter; /* to other profilers, where that is possible */
	cpu_set_t cpus;		   /* empty for all but the isolated ones */
};

bool parse_rate(const char *text, uint64_t *rate, struct error *error);
bool parse_stack_size(const char *text, uint32_t *size, struct error *error);
/* A list such as "0,2-3", or "all", or "auto" for the empty set. */
bool parse_cpus(const char *text, cpu_set_t *cpus, struct error *error);
bool parse_interval(const char *text, int64_t *interval, struct error *error);
bool parse_pid(const char *text, pid_t *pid, struct error *error);
/* Checks that it exists, and turns a thread's ID into its process's. */
bool find_target(pid_t *pid, struct error *error);
bool target_has_gone(pid_t pid);
