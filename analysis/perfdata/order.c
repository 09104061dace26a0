#include "perfdata/order.h"

/* Far more than two rounds with perf's usual rings; some writers mark no rounds at all. */
#define MAX_WAITING_BYTES ((size_t)sizeof(void *) * (32 << 20))

void record_order_free(struct record_order *order)
{
	vec_for_each(record, &order->waiting)
		free(record->bytes);
	vec_free(&order->waiting);
}

static int compare_records(const void *left, const void *right)
{
	const struct waiting_record *a = left, *b = right;

	return COMPARE(a->time, b->time) ?: COMPARE(a->arrival, b->arrival);
}

static void release_until(struct record_order *order, uint64_t time)
{
	vec_sort(&order->waiting, compare_records);
	while (order->due < order->waiting.count && order->waiting.items[order->due].time <= time)
		order->due++;
}

bool record_order_add(struct record_order *order, struct reader record, uint64_t time)
{
	uint8_t *bytes = malloc(record.left);

	if (!bytes || !vec_push(&order->waiting, (struct waiting_record){ time, order->arrivals++,
									  bytes, record.left })) {
		free(bytes);
		return false;
	}
	memcpy(bytes, record.next, record.left);
	order->latest = MAX(order->latest, time);
	order->bytes += record.left + sizeof(struct waiting_record);
	if (order->bytes > MAX_WAITING_BYTES) {
		vec_sort(&order->waiting, compare_records);
		order->due = order->waiting.count / 2;
	}
	return true;
}

/* The next round may hold records older than this one's, but none older than the last one's. */
void record_order_end_round(struct record_order *order)
{
	release_until(order, order->latest_of_last_round);
	order->latest_of_last_round = order->latest;
}

void record_order_end(struct record_order *order)
{
	release_until(order, UINT64_MAX);
}

const struct waiting_record *record_order_take(struct record_order *order)
{
	struct waiting_record *all = order->waiting.items;

	if (order->taken < order->due)
		return &all[order->taken++];
	for (size_t i = 0; i < order->due; i++) {
		order->bytes -= all[i].size + sizeof(*all);
		free(all[i].bytes);
	}
	order->waiting.count -= order->due;
	if (order->due)
		memmove(all, all + order->due, order->waiting.count * sizeof(*all));
	order->taken = order->due = 0;
	return NULL;
}
