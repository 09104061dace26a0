#include "vitals/traffic.h"

#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "perf/perf.h"

#define PMU_FOLDER "/sys/bus/event_source/devices"
#define SEPARATORS ", \t"

static const struct {
	const char *key, *name, *remedy;
} kinds[] = {
	[TRAFFIC_DDR] = { "ddr", "DDR",
			  "an i.MX6 needs Linux 4.10 or later, or NXP's 4.9, and the mmdc node in its device tree" },
	[TRAFFIC_L2] = { "l2", "L2", "build the kernel with CONFIG_CACHE_L2X0_PMU=y" },
};

struct chip_pmu {
	const char *name;
	uint32_t type;
	int cpu; /* the one that its events must be opened on */
};

static bool find_pmu(const char *name, struct chip_pmu *pmu)
{
	char type[16], cpus[16];

	if (!file_read_line(type, sizeof(type), PMU_FOLDER "/%s/type", name))
		return false;
	file_read_line(cpus, sizeof(cpus), PMU_FOLDER "/%s/cpumask", name);
	*pmu = (struct chip_pmu){ name, (uint32_t)strtoul(type, NULL, 10),
				  (int)strtol(cpus, NULL, 10) };
	return true;
}

/* The MMDC's files say "event=0x04", and the PL310's "config=0x2". */
static bool find_code(const struct chip_pmu *pmu, const char *event, uint64_t *code)
{
	char line[64], *end;

	file_read_line(line, sizeof(line), PMU_FOLDER "/%s/events/%s", pmu->name, event);
	if (strncmp(line, "event=", 6) != 0 && strncmp(line, "config=", 7) != 0)
		return false;
	*code = strtoull(strchr(line, '=') + 1, &end, 0);
	return !*end;
}

static bool add_event(struct traffic_meter *meter, const struct chip_pmu *pmu, const char *event,
		      struct error *error)
{
	uint64_t code;

	if (meter->count == TRAFFIC_MAX_EVENTS)
		return fail(error, "the board's description names more than %d events of %s",
			    TRAFFIC_MAX_EVENTS, pmu->name);
	if (!find_code(pmu, event, &code))
		return fail(error, "%s has no plain event '%s'; check the board's description",
			    pmu->name, event);

	/* One group, since starting any event of the MMDC zeroes all of them. */
	struct perf_event_attr attr = { .size = sizeof(attr),
					.type = pmu->type,
					.config = code,
					.disabled = !meter->count,
					.read_format = PERF_FORMAT_GROUP | PERF_READ_TIMES };
	int fd = perf_open(&attr, -1, pmu->cpu, meter->count ? meter->fds[0] : -1);

	if (fd < 0 && (errno == EACCES || errno == EPERM)) {
		perf_explain_refusal("counting the whole chip's traffic", 0, error);
		return false;
	}
	if (fd < 0)
		return fail_errno(error, "cannot count '%s' of %s", event, pmu->name);
	meter->fds[meter->count++] = fd;
	return true;
}

static bool open_events(struct traffic_meter *meter, char *words, struct error *error)
{
	const char *what = kinds[meter->kind].name;
	char *rest;
	const char *name = strtok_r(words, SEPARATORS, &rest);
	struct chip_pmu pmu;

	if (!name)
		return fail(
			error,
			"no %s counters are known for this machine; a board description names them with the key '%s'",
			what, kinds[meter->kind].key);
	if (!find_pmu(name, &pmu))
		return fail(error, "the kernel has no %s counters named %s; %s", what, name,
			    kinds[meter->kind].remedy);
	for (const char *event; (event = strtok_r(NULL, SEPARATORS, &rest));)
		if (!add_event(meter, &pmu, event, error))
			return false;
	return perf_control(meter->fds[0], PERF_EVENT_IOC_ENABLE, 0) ||
	       fail_errno(error, "cannot start the %s counters", what);
}

bool traffic_meter_open(struct traffic_meter *meter, enum traffic_kind kind,
			const struct board_description *board, struct error *error)
{
	char words[BOARD_COUNTERS_SIZE];

	*meter = (struct traffic_meter){ .kind = kind };
	text_copy(words, sizeof(words), kind == TRAFFIC_DDR ? board->ddr : board->l2);
	if (open_events(meter, words, error))
		return true;
	traffic_meter_close(meter);
	return false;
}

void traffic_meter_close(struct traffic_meter *meter)
{
	while (meter->count)
		close(meter->fds[--meter->count]);
}

bool traffic_meter_take(struct traffic_meter *meter, struct traffic_counts *counts)
{
	struct {
		uint64_t count;
		struct traffic_counts counts;
	} group = { 0 };
	const struct traffic_counts *now = &group.counts;

	if (!meter->count ||
	    !perf_read(meter->fds[0], &group, (3 + meter->count) * sizeof(uint64_t)))
		return false;
	counts->time_enabled = now->time_enabled - meter->last.time_enabled;
	counts->time_running = now->time_running - meter->last.time_running;
	for (size_t i = 0; i < TRAFFIC_MAX_EVENTS; i++)
		counts->values[i] = now->values[i] - meter->last.values[i];
	meter->last = *now;

	/* A tool that writes to the controller's registers has stopped it behind the kernel's back.
	 */
	bool is_frozen = meter->kind == TRAFFIC_DDR && meter->count > DDR_CLOCK &&
			 !counts->values[DDR_CLOCK];

	return counts->time_running && !is_frozen;
}

double traffic_per_second(const struct traffic_counts *counts, size_t event)
{
	return (double)counts->values[event] * SECOND / (double)counts->time_running;
}
