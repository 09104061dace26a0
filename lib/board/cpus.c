#include "board/cpus.h"

#include <ctype.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"

void cpus_parse(const char *list, cpu_set_t *set)
{
	CPU_ZERO(set);
	for (char *end; isdigit((unsigned char)*list); list = end + (*end == ',')) {
		unsigned long first = strtoul(list, &end, 10);
		unsigned long last = *end == '-' ? strtoul(end + 1, &end, 10) : first;

		for (unsigned long cpu = first; cpu <= last && cpu < CPU_SETSIZE; cpu++)
			CPU_SET(cpu, set);
	}
}

void cpus_read(const char *root, const char *which, cpu_set_t *set)
{
	char list[1024];

	file_read_line(list, sizeof(list), "%s/sys/devices/system/cpu/%s", root, which);
	cpus_parse(list, set);
}

uint64_t cpu_top_frequency(int cpu)
{
	char kilohertz[32];

	file_read_line(kilohertz, sizeof(kilohertz),
		       "/sys/devices/system/cpu/cpu%d/cpufreq/scaling_max_freq", cpu);
	return strtoull(kilohertz, NULL, 10) * 1000;
}

void idle_times_read(struct idle_times *times)
{
	CLEANUP(fclosep) FILE *stat = fopen("/proc/stat", "re");
	int64_t tick = SECOND / sysconf(_SC_CLK_TCK);
	unsigned long long cpu, idle, waiting;
	char line[256];

	times->cpus.count = 0;
	/* Idle time is measured exactly, where busy time is only sampled by the tick. */
	while (stat && fgets(line, sizeof(line), stat) && !strncmp(line, "cpu", 3))
		if (isdigit((unsigned char)line[3]) &&
		    sscanf(line, "cpu%llu %*u %*u %*u %llu %llu", &cpu, &idle, &waiting) == 3 &&
		    !vec_push(&times->cpus,
			      (struct idle_time){ cpu, (int64_t)(idle + waiting) * tick }))
			return;
}

bool idle_times_find_busy(const struct idle_times *before, const struct idle_time *now,
			  int64_t elapsed, uint64_t *busy)
{
	const struct idle_time *then = vec_floor(&before->cpus, cpu, now->cpu);

	if (!then || then->cpu != now->cpu)
		return false;
	*busy = (uint64_t)(elapsed - MIN(MAX(now->idle - then->idle, 0), elapsed));
	return true;
}

void idle_times_free(struct idle_times *times)
{
	vec_free(&times->cpus);
}
