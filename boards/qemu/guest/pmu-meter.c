/*
 * Sample cycles on every core of the emulated board, and say how well that went.
 *
 *   pmu-meter PERIOD MILLIONS ROLE...
 *
 * A PERIOD such as 4000Hz lets the kernel choose it; then only the samples and cycles count.
 *
 * There is one ROLE for each core, from CPU 0:
 *   busy    executes MILLIONS million instructions
 *   bursty  does the same in short bursts, and sleeps between them
 *   tired   does the same at once, and then sleeps for five seconds
 *   idle    sleeps until the others are done
 *   deaf    has interrupts off half the time until then; needs spin.ko
 *   -       is left alone
 */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <err.h>
#include <fcntl.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define MAX_CORES 4
#define PAGE_BYTES 4096
/* Large enough not to wrap, so that no reader disturbs the run. */
#define RING_BYTES (128 * PAGE_BYTES)
#define EVENT_CLOCK_CYCLES 0x11
#define DEAF_INSTRUCTIONS 500000

struct sample {
	struct perf_event_header header;
	uint64_t count;
};

struct role {
	const char *name;
	void (*play)(int cpu);
	/* The run ends when all such roles are done. */
	bool works;
};

struct core {
	int cpu;
	const struct role *role;
	uint64_t period;
	int sampler;
	/* An independent count of the cycles that passed. */
	int reference;
	struct perf_event_mmap_page *ring;
	uint64_t elapsed_ns;
	pthread_t thread;
};

static uint32_t work_instructions;
static bool goes_by_frequency;
static atomic_int workers;
static pthread_barrier_t start_line, finish_line;

static void spin(uint32_t instructions)
{
	uint32_t turns = instructions / 2;

	__asm__ volatile("1: subs %0, %0, #1; bne 1b" : "+r"(turns) : : "cc");
}

static void play_busy(int cpu)
{
	(void)cpu;
	spin(work_instructions);
}

static void play_bursty(int cpu)
{
	unsigned seed = cpu + 1;

	for (uint32_t done = 0; done < work_instructions;) {
		uint32_t burst = 50000 + rand_r(&seed) % 900000;

		spin(burst);
		done += burst;
		usleep(50 + rand_r(&seed) % 400);
	}
}

static void play_tired(int cpu)
{
	play_busy(cpu);
	sleep(5);
}

static void play_idle(int cpu)
{
	(void)cpu;
}

static void play_deaf(int cpu)
{
	const char *path = "/sys/module/spin/parameters/irqs_off";
	int fd = open(path, O_WRONLY);

	while (workers) {
		if (fd < 0 || dprintf(fd, "%d", DEAF_INSTRUCTIONS) < 0)
			err(1, "CPU %d: %s", cpu, path);
		spin(DEAF_INSTRUCTIONS);
	}
	close(fd);
}

static const struct role *find_role(const char *name)
{
	static const struct role roles[] = {
		{ "busy", play_busy, true },   { "bursty", play_bursty, true },
		{ "tired", play_tired, true }, { "idle", play_idle, false },
		{ "deaf", play_deaf, false },
	};

	for (size_t i = 0; i < sizeof(roles) / sizeof(*roles); i++)
		if (!strcmp(name, roles[i].name))
			return &roles[i];
	errx(2, "no role '%s'", name);
}

static int open_event(int cpu, struct perf_event_attr attr)
{
	attr.size = sizeof(attr);
	attr.disabled = 1;

	int fd = (int)syscall(SYS_perf_event_open, &attr, -1, cpu, -1, 0);

	if (fd < 0)
		err(1, "CPU %d: perf_event_open", cpu);
	return fd;
}

static void open_events(struct core *core)
{
	struct perf_event_attr sampler = {
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.sample_period = core->period,
		.freq = goes_by_frequency,
		.sample_type = PERF_SAMPLE_READ,
	};
	struct perf_event_attr reference = { .type = PERF_TYPE_RAW, .config = EVENT_CLOCK_CYCLES };

	core->sampler = open_event(core->cpu, sampler);
	core->reference = open_event(core->cpu, reference);
	core->ring = mmap(NULL, PAGE_BYTES + RING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED,
			  core->sampler, 0);
	if (core->ring == MAP_FAILED)
		err(1, "CPU %d: mmap", core->cpu);
}

static uint64_t now_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * UINT64_C(1000000000) + now.tv_nsec;
}

static void *run_core(void *argument)
{
	struct core *core = argument;
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	CPU_SET(core->cpu, &cpus);
	if (sched_setaffinity(0, sizeof(cpus), &cpus))
		err(1, "CPU %d: sched_setaffinity", core->cpu);
	pthread_barrier_wait(&start_line);

	uint64_t start = now_ns();

	ioctl(core->reference, PERF_EVENT_IOC_ENABLE, 0);
	ioctl(core->sampler, PERF_EVENT_IOC_ENABLE, 0);
	core->role->play(core->cpu);
	if (core->role->works)
		workers--;
	else
		pthread_barrier_wait(&finish_line);
	ioctl(core->sampler, PERF_EVENT_IOC_DISABLE, 0);
	ioctl(core->reference, PERF_EVENT_IOC_DISABLE, 0);
	core->elapsed_ns = now_ns() - start;
	if (core->role->works)
		pthread_barrier_wait(&finish_line);
	return NULL;
}

static int compare_skids(const void *left, const void *right)
{
	uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;

	return (a > b) - (a < b);
}

/* Fill skids, sorted, with the cycles by which each sample was late; return their number. */
static size_t read_skids(const struct core *core, uint64_t *skids, unsigned *throttles)
{
	const char *data = (const char *)core->ring + PAGE_BYTES;
	uint64_t due = core->period;
	size_t samples = 0;

	for (uint64_t offset = 0; offset < core->ring->data_head;) {
		const struct sample *record = (const void *)(data + offset);

		offset += record->header.size;
		*throttles += record->header.type == PERF_RECORD_THROTTLE;
		if (record->header.type != PERF_RECORD_SAMPLE)
			continue;

		uint64_t skid = record->count - due;

		skids[samples++] = skid;
		/* The kernel starts afresh after a sample that is a whole period late. */
		due = (skid >= core->period ? record->count : due) + core->period;
	}
	qsort(skids, samples, sizeof(*skids), compare_skids);
	return samples;
}

static uint64_t percentile(const uint64_t *sorted, size_t count, unsigned percent)
{
	return count ? sorted[(count * percent + 99) / 100 - 1] : 0;
}

static void report(const struct core *core)
{
	static uint64_t skids[RING_BYTES / sizeof(struct sample)];
	unsigned throttles = 0;
	size_t samples = read_skids(core, skids, &throttles);
	uint64_t cycles;

	if (read(core->reference, &cycles, sizeof(cycles)) != sizeof(cycles))
		err(1, "CPU %d: read", core->cpu);
	printf("cpu=%d role=%s samples=%zu expected=%" PRIu64 " p50=%" PRIu64 " p99=%" PRIu64
	       " throttles=%u cycles=%" PRIu64 " work=%" PRIu32 " ns=%" PRIu64 "\n",
	       core->cpu, core->role->name, samples, cycles / core->period,
	       percentile(skids, samples, 50), percentile(skids, samples, 99), throttles, cycles,
	       core->role->works ? work_instructions : 0, core->elapsed_ns);
}

static uint32_t parse_number(const char *text, uint32_t most)
{
	char *end;
	unsigned long number = strtoul(text, &end, 10);

	if (*end || !number || number > most)
		errx(2, "'%s' is not a number from 1 to %" PRIu32, text, most);
	return number;
}

int main(int argc, char **argv)
{
	static struct core cores[MAX_CORES];
	unsigned count = 0;

	if (argc < 4 || argc > 3 + MAX_CORES)
		errx(2, "usage: pmu-meter PERIOD MILLIONS ROLE...");

	char *unit = strstr(argv[1], "Hz");

	goes_by_frequency = unit;
	if (unit)
		*unit = '\0';

	uint32_t period = parse_number(argv[1], INT32_MAX);

	work_instructions = parse_number(argv[2], 4000) * 1000000;
	for (int cpu = 0; cpu < argc - 3; cpu++) {
		if (!strcmp(argv[3 + cpu], "-"))
			continue;

		struct core *core = &cores[count++];

		core->cpu = cpu;
		core->role = find_role(argv[3 + cpu]);
		/* Unequal periods keep the cores' overflows from locking in phase. */
		core->period = period + cpu * (period / 97) + 3;
		workers += core->role->works;
		open_events(core);
	}
	pthread_barrier_init(&start_line, NULL, count);
	pthread_barrier_init(&finish_line, NULL, count);
	for (unsigned i = 0; i < count; i++)
		if (pthread_create(&cores[i].thread, NULL, run_core, &cores[i]))
			errx(1, "cannot start a thread");
	for (unsigned i = 0; i < count; i++)
		pthread_join(cores[i].thread, NULL);
	for (unsigned i = 0; i < count; i++)
		report(&cores[i]);
	return 0;
}
