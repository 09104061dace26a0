#include "vitals/sensors.h"

#include <limits.h>

#include "base/clock.h"
#include "base/file.h"

/* The cores of an i.MX6 share one clock. */
#define CPUFREQ "%s/sys/devices/system/cpu/cpu0/cpufreq/"
#define ZONE "%s/sys/class/thermal/thermal_zone%u/"
/* A driver may be loaded, or find its regulator, after we have started. */
#define SEARCH_INTERVAL MINUTE
#define MAX_ZONE_NUMBER 64
/* In thousandths of a degree. Drivers give values beyond these for "not ready". */
#define MIN_TEMPERATURE (-100000)
#define MAX_TEMPERATURE 250000

static void read_states(const char *root, struct clock_states *states)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };
	char *end;

	states->count = 0;
	if (!file_read(&text, CPUFREQ "stats/time_in_state", root))
		return;
	for (const char *next = buffer_text(&text);; next = end) {
		uint64_t kilohertz = strtoull(next, &end, 10);

		if (end == next)
			return;
		/* A mean of only some would be wrong. */
		if (states->count == MAX_CLOCK_STATES) {
			states->count = 0;
			return;
		}
		states->kilohertz[states->count] = kilohertz;
		states->ticks[states->count++] = strtoull(end, &end, 10);
	}
}

/* False if no time has passed, or someone has reset the statistics. */
static bool compare_states(const struct clock_states *before, const struct clock_states *after,
			   struct vital_range *range)
{
	double all_ticks = 0, sum = 0;

	*range = (struct vital_range){ 0 };
	for (size_t i = 0; before->count == after->count && i < after->count; i++) {
		double hertz = 1000 * (double)after->kilohertz[i];

		if (after->kilohertz[i] != before->kilohertz[i] ||
		    after->ticks[i] < before->ticks[i])
			return false;
		if (after->ticks[i] == before->ticks[i])
			continue;

		double ticks = (double)(after->ticks[i] - before->ticks[i]);

		range->low = all_ticks > 0 ? MIN(range->low, hertz) : hertz;
		range->high = MAX(range->high, hertz);
		sum += hertz * ticks;
		all_ticks += ticks;
	}
	if (all_ticks > 0)
		range->mean = sum / all_ticks;
	return all_ticks > 0;
}

/* 0 if it is not known. */
static double read_present_frequency(const char *root)
{
	char kilohertz[32];

	file_read_line(kilohertz, sizeof(kilohertz), CPUFREQ "scaling_cur_freq", root);
	return 1000 * (double)strtoull(kilohertz, NULL, 10);
}

static void read_frequency(struct sensors *sensors, struct vitals *vitals)
{
	struct clock_states before = sensors->states;
	struct vital_range range;

	if (before.count)
		read_states(sensors->root, &sensors->states);
	if (compare_states(&before, &sensors->states, &range)) {
		vitals_set(vitals, VITAL_FREQUENCY, range);
		return;
	}

	double hertz = read_present_frequency(sensors->root);

	sensors->has_cpufreq = hertz > 0;
	if (sensors->has_cpufreq)
		vitals_set_one(vitals, VITAL_FREQUENCY, hertz);
}

static bool is_zone_of_cpu(const char *type)
{
	return strcasestr(type, "cpu") || strcasestr(type, "soc") || strstr(type, "imx_thermal") ||
	       strstr(type, "x86_pkg");
}

/* Other zones are those of batteries and radios, whose slow buses would hold us up. */
static void find_zones(struct sensors *sensors)
{
	char type[64];

	for (unsigned zone = 0; zone < MAX_ZONE_NUMBER && sensors->zone_count < MAX_THERMAL_ZONES;
	     zone++) {
		if (!file_read_line(type, sizeof(type), ZONE "type", sensors->root, zone))
			return;
		if (is_zone_of_cpu(type))
			sensors->zones[sensors->zone_count++] = zone;
	}
}

static void read_temperature(const struct sensors *sensors, struct vitals *vitals)
{
	long long hottest = LLONG_MIN;
	char path[PATH_MAX];

	for (size_t i = 0; i < sensors->zone_count; i++) {
		snprintf(path, sizeof(path), ZONE "temp", sensors->root, sensors->zones[i]);

		long long value = file_read_number(path, LLONG_MIN);

		if (value <= MAX_TEMPERATURE)
			hottest = MAX(hottest, value);
	}
	if (hottest >= MIN_TEMPERATURE)
		vitals_set_one(vitals, VITAL_TEMPERATURE, (double)hottest / 1000);
}

void sensors_read(struct sensors *sensors, int64_t now, struct vitals *vitals)
{
	bool searches = now >= sensors->search_due;

	if (searches)
		sensors->search_due = now + SEARCH_INTERVAL;
	if (searches || sensors->has_cpufreq)
		read_frequency(sensors, vitals);
	if (searches && sensors->has_cpufreq && !sensors->states.count)
		read_states(sensors->root, &sensors->states);
	if (searches && !sensors->zone_count)
		find_zones(sensors);
	read_temperature(sensors, vitals);
}
