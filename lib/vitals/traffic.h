/* The counters of the DDR controller and of the L2 cache. Each serves the whole chip. */
#pragma once

#include "board/description.h"

#define TRAFFIC_MAX_EVENTS 8

enum traffic_kind {
	TRAFFIC_DDR,
	TRAFFIC_L2,
};

/* The places of the events in a board description's `ddr` and `l2`. */
enum {
	DDR_READ_BYTES = 0,
	DDR_WRITTEN_BYTES = 1,
	DDR_CLOCK = 2,
	L2_HITS = 0,
	L2_REQUESTS = 1,
};

struct traffic_counts {
	/* The second is shorter if another user of the counters took turns with us. */
	uint64_t time_enabled, time_running;
	uint64_t values[TRAFFIC_MAX_EVENTS];
};

/* A zeroed one is closed. */
struct traffic_meter {
	enum traffic_kind kind;
	size_t count;
	int fds[TRAFFIC_MAX_EVENTS];
	struct traffic_counts last;
};

/* Counting starts at once. */
bool traffic_meter_open(struct traffic_meter *meter, enum traffic_kind kind,
			const struct board_description *board, struct error *error);
void traffic_meter_close(struct traffic_meter *meter);
/* The counts since the last call. False if it is closed, or others had the counters all the time.
 */
bool traffic_meter_take(struct traffic_meter *meter, struct traffic_counts *counts);
/* Over the time in which we had the counters. */
double traffic_per_second(const struct traffic_counts *counts, size_t event);
