/* Puts records in time order. perf writes one CPU's ring after another, round by round. */
#pragma once

#include "base/reader.h"
#include "base/vec.h"

struct waiting_record {
	uint64_t time, arrival;
	uint8_t *bytes;
	size_t size;
};

/* A zeroed one is empty. */
struct record_order {
	VEC(struct waiting_record) waiting;
	size_t taken, due; /* the first so many of `waiting` */
	size_t bytes;
	uint64_t arrivals, latest, latest_of_last_round;
};

void record_order_free(struct record_order *order);
/* Copies the record. False when memory runs out. */
bool record_order_add(struct record_order *order, struct reader record, uint64_t time);
void record_order_end_round(struct record_order *order);
/* Makes every record due. */
void record_order_end(struct record_order *order);
/* The next record that is due, valid until the next call; else NULL. Take all before adding more.
 */
const struct waiting_record *record_order_take(struct record_order *order);
