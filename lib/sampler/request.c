#include "sampler/request.h"

#include <ctype.h>

#include "base/file.h"
#include "base/quantity.h"
#include "board/cpus.h"
#include "tasks/proc_scan.h"

/* A record's size has 16 bits. */
#define MAX_STACK_SIZE 65528

static const char *const mode_names[] = { "hardware", "weighted", "timer" };

const char *sampling_mode_name(enum sampling_mode mode)
{
	return mode_names[mode];
}

bool sampling_mode_parse(const char *name, enum sampling_mode *mode, struct error *error)
{
	for (*mode = MODE_TIMER; *mode != MODE_HARDWARE; --*mode)
		if (!strcasecmp(name, mode_names[*mode]))
			return true;
	return !strcasecmp(name, "auto") ||
	       fail(error, "the mode must be auto, weighted or timer, not '%s'", name);
}

bool parse_rate(const char *text, uint64_t *rate, struct error *error)
{
	return parse_count(text, rate, error) &&
	       ((*rate && *rate <= MAX_RATE) ||
		fail(error, "the rate must be from 1 to %d Hz, not '%s'", MAX_RATE, text));
}

bool parse_stack_size(const char *text, uint32_t *size, struct error *error)
{
	uint64_t bytes;

	if (!parse_size(text, &bytes, error))
		return false;
	if (bytes < 256 || bytes > 64 << 10)
		return fail(error, "the stack size must be from 256 bytes to 64KiB, not '%s'",
			    text);
	*size = (uint32_t)MIN(bytes / 8 * 8, MAX_STACK_SIZE);
	return true;
}

/* Returns what follows the number and its blanks, or NULL if there is none. */
static const char *take_cpu(const char *text, unsigned long *cpu)
{
	char *end;

	text += strspn(text, " ");
	if (!isdigit((unsigned char)*text))
		return NULL;
	*cpu = strtoul(text, &end, 10);
	return end + strspn(end, " ");
}

bool parse_cpus(const char *text, cpu_set_t *cpus, struct error *error)
{
	unsigned long first = 0, last = 0;
	cpu_set_t possible;
	char existing[128];

	CPU_ZERO(cpus);
	cpus_read("", "possible", &possible);
	cpus_format(&possible, existing, sizeof(existing));
	if (!strcasecmp(text, "all"))
		*cpus = possible;
	if (!strcasecmp(text, "all") || !strcasecmp(text, "auto"))
		return true;
	for (const char *rest = text;; rest++) {
		rest = take_cpu(rest, &first);
		last = first;
		if (rest && *rest == '-')
			rest = take_cpu(rest + 1, &last);
		if (!rest || (*rest && *rest != ',') || last < first)
			return fail(error,
				    "write the CPUs as in 0,2-3, or 'all' or 'auto', not '%s'",
				    text);
		for (unsigned long cpu = first; cpu <= last; cpu++) {
			if (cpu >= CPU_SETSIZE || !CPU_ISSET(cpu, &possible))
				return fail(error, "there is no CPU %lu; this machine has %s", cpu,
					    existing);
			CPU_SET(cpu, cpus);
		}
		if (!*rest)
			return true;
	}
}

bool parse_interval(const char *text, int64_t *interval, struct error *error)
{
	/* A longer one would break the promise that a power cut loses at most a minute. */
	return parse_duration(text, interval, error) &&
	       ((*interval >= 100 * MILLISECOND && *interval <= MINUTE) ||
		fail(error, "the interval must be from 100ms to 1m, not '%s'", text));
}

bool parse_pid(const char *text, pid_t *pid, struct error *error)
{
	char *end;
	long number = strtol(text, &end, 10);

	*pid = (pid_t)number;
	return (number > 0 && number == *pid && !end[strspn(end, " \t\r\n")]) ||
	       fail(error, "'%s' is not one process ID", text);
}

bool find_target(pid_t *pid, struct error *error)
{
	pid_t process = (pid_t)proc_process_of(&direct_access, (uint32_t)*pid);

	if (!process)
		return fail(error, "there is no process %d", (int)*pid);
	*pid = process;
	return true;
}

bool target_has_gone(pid_t pid)
{
	CLEANUP(buffer_free) struct buffer status = { 0 };

	/* A first thread that has exited is a zombie too, while the others run on. */
	return !file_read(&status, "/proc/%d/status", (int)pid) ||
	       (strstr(buffer_text(&status), "\nState:\tZ") &&
		strstr(buffer_text(&status), "\nThreads:\t1\n"));
}
