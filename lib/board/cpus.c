#include "board/cpus.h"

#include <ctype.h>
#include <fcntl.h>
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

void cpus_read_isolated(const char *root, cpu_set_t *set)
{
	cpu_set_t tickless;

	cpus_read(root, "isolated", set);
	cpus_read(root, "nohz_full", &tickless);
	CPU_OR(set, set, &tickless);
}

void cpus_format(const cpu_set_t *set, char *list, size_t size)
{
	size_t length = 0;

	*list = '\0';
	for (int cpu = 0; cpu < CPU_SETSIZE; cpu++) {
		const char *comma = length ? "," : "";
		char range[32];
		int first = cpu;

		if (!CPU_ISSET(cpu, set))
			continue;
		while (cpu + 1 < CPU_SETSIZE && CPU_ISSET(cpu + 1, set))
			cpu++;
		if (cpu == first)
			snprintf(range, sizeof(range), "%s%d", comma, cpu);
		else
			snprintf(range, sizeof(range), "%s%d-%d", comma, first, cpu);
		if (length + strlen(range) >= size)
			return;
		memcpy(list + length, range, strlen(range) + 1);
		length += strlen(range);
	}
}

uint64_t cpu_top_frequency(int cpu)
{
	char kilohertz[32];

	file_read_line(kilohertz, sizeof(kilohertz),
		       "/sys/devices/system/cpu/cpu%d/cpufreq/scaling_max_freq", cpu);
	return strtoull(kilohertz, NULL, 10) * 1000;
}

int64_t idle_times_resolution(void)
{
	return SECOND / sysconf(_SC_CLK_TCK);
}

void idle_times_read(struct idle_times *times)
{
	CLEANUP(fclosep) FILE *stat = fopen("/proc/stat", "re");
	int64_t tick = idle_times_resolution();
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

bool idle_times_find(const struct idle_times *times, int cpu, int64_t *idle)
{
	vec_for_each(entry, &times->cpus) {
		if (entry->cpu == (uint64_t)cpu) {
			*idle = entry->idle;
			return true;
		}
	}
	return false;
}

void idle_times_free(struct idle_times *times)
{
	vec_free(&times->cpus);
}

bool cpus_have_other_work(void)
{
	CLEANUP(closep) int fd = open("/proc/loadavg", O_RDONLY | O_CLOEXEC);
	char line[128] = "";

	/* The fourth field is "RUNNING/ALL". */
	return fd < 0 || read(fd, line, sizeof(line) - 1) <= 0 || !strstr(line, " 1/");
}
