/* Reads all the vital signs, once for each load. */
#pragma once

#include "vitals/census.h"
#include "vitals/sensors.h"
#include "vitals/traffic.h"

struct vitals_monitor {
	struct sensors sensors;
	struct census census;
	struct traffic_meter ddr, l2;
	struct vitals last; /* all but the traffic */
	int64_t read_at;
};

void vitals_monitor_start(struct vitals_monitor *monitor);
/* A zeroed one may be freed too. */
void vitals_monitor_free(struct vitals_monitor *monitor);
/* Starts or stops those counters. They are off at first. */
bool vitals_monitor_count(struct vitals_monitor *monitor, enum traffic_kind kind, bool is_wanted,
			  struct error *error);
/* For the time since the last call, of that length. Call it inside a round of the tasks. */
struct vitals vitals_monitor_take(struct vitals_monitor *monitor, struct tasks *tasks,
				  int64_t length);
