/* Which CPUs there are, and how busy. */
#pragma once

#include <sched.h>

#include "base/vec.h"

/* Reads a kernel CPU list such as "0,2-3". */
void cpus_parse(const char *list, cpu_set_t *set);
/* `which` is "online" or "possible". `root` is "" outside tests. */
void cpus_read(const char *root, const char *which, cpu_set_t *set);
/* Those of isolcpus= and nohz_full=. */
void cpus_read_isolated(const char *root, cpu_set_t *set);
/* As the kernel writes it. What does not fit is left out. */
void cpus_format(const cpu_set_t *set, char *list, size_t size);
/* The fastest clock that cpufreq may give that CPU, in Hz; 0 without cpufreq. */
uint64_t cpu_top_frequency(int cpu);

struct idle_time {
	uint64_t cpu;
	int64_t idle;
};

/* Since boot, for each online CPU in ascending order. */
struct idle_times {
	VEC(struct idle_time) cpus;
};

void idle_times_read(struct idle_times *times);
/* The busy time of `now`'s CPU in the time `elapsed` since `before`. False if it was offline then.
 */
bool idle_times_find_busy(const struct idle_times *before, const struct idle_time *now,
			  int64_t elapsed, uint64_t *busy);
/* False if that CPU is offline. */
bool idle_times_find(const struct idle_times *times, int cpu, int64_t *idle);
/* The step in which they advance. */
int64_t idle_times_resolution(void);
void idle_times_free(struct idle_times *times);
/* Whether any task but the caller is running or ready to. True if that cannot be known. */
bool cpus_have_other_work(void);
