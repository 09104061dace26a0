#include "vitals/monitor.h"

#include "base/clock.h"
#include "vitals/memory.h"

/* Each mark ends a load, and a program may send hundreds a second. */
#define MIN_READING_DISTANCE (500 * MILLISECOND)

void vitals_monitor_start(struct vitals_monitor *monitor)
{
	*monitor = (struct vitals_monitor){ .sensors.root = "" };
	/* The first frequency is a mean since now. */
	sensors_read(&monitor->sensors, clock_ns(CLOCK_MONOTONIC), &monitor->last);
}

void vitals_monitor_free(struct vitals_monitor *monitor)
{
	traffic_meter_close(&monitor->ddr);
	traffic_meter_close(&monitor->l2);
}

bool vitals_monitor_count(struct vitals_monitor *monitor, enum traffic_kind kind, bool is_wanted,
			  struct error *error)
{
	struct traffic_meter *meter = kind == TRAFFIC_DDR ? &monitor->ddr : &monitor->l2;
	struct board_description board;

	if (!is_wanted)
		traffic_meter_close(meter);
	if (!is_wanted || meter->count)
		return true;
	return board_describe("", &board, error) && traffic_meter_open(meter, kind, &board, error);
}

static void read_machine(struct vitals_monitor *monitor, struct tasks *tasks, int64_t now)
{
	struct vitals *vitals = &monitor->last;
	struct memory_state memory = { 0 };

	*vitals = (struct vitals){ 0 };
	if (memory_state_read("", &memory)) {
		vitals_set_one(vitals, VITAL_MEMORY_TOTAL, (double)memory.total);
		vitals_set_one(vitals, VITAL_MEMORY_AVAILABLE, (double)memory.available);
	}
	sensors_read(&monitor->sensors, now, vitals);
	census_take(&monitor->census, tasks, now, memory.available, &vitals->residents);
	monitor->read_at = now;
}

static void read_traffic(struct vitals_monitor *monitor, struct vitals *vitals)
{
	struct traffic_counts counts;

	if (traffic_meter_take(&monitor->ddr, &counts)) {
		double written = traffic_per_second(&counts, DDR_WRITTEN_BYTES);

		vitals_set_one(vitals, VITAL_DDR,
			       traffic_per_second(&counts, DDR_READ_BYTES) + written);
		vitals_set_one(vitals, VITAL_DDR_WRITTEN, written);
	}
	if (traffic_meter_take(&monitor->l2, &counts)) {
		vitals_set_one(vitals, VITAL_L2_HITS, traffic_per_second(&counts, L2_HITS));
		vitals_set_one(vitals, VITAL_L2_REQUESTS, traffic_per_second(&counts, L2_REQUESTS));
	}
}

struct vitals vitals_monitor_take(struct vitals_monitor *monitor, struct tasks *tasks,
				  int64_t length)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	if (!monitor->read_at || now - monitor->read_at >= MIN_READING_DISTANCE)
		read_machine(monitor, tasks, now);

	struct vitals vitals = monitor->last;

	read_traffic(monitor, &vitals);
	vitals_set_length(&vitals, length);
	return vitals;
}
