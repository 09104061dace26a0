/* The layouts are those of Linux's include/uapi/linux/perf_event.h. */
#include "waits/switches.h"

/* It is newer than the oldest headers that we build with. */
#define MISC_SWITCH_OUT_PREEMPT (1U << 14)

#define LARGEST_RECORD 128

/* All that these rings hold starts so: a switch of either kind, and a wake-up's sample. */
struct switch_record {
	struct perf_event_header header;
	uint32_t pid, tid; /* of the other thread, in a CPU's record */
	int64_t time;
};

/* Stacks are rare beside switches, so only they go through the general parser. */
static void peek(const struct switch_events *events, struct switch_ring *ring)
{
	struct switch_record record;

	ring->next = ring_peek(&ring->ring);
	if (!ring->next.left) {
		ring->next_time = INT64_MAX;
	} else if (ring->has_stacks) {
		ring->next_time = record_time(ring->next, &events->stack_attr);
	} else if (ring->next.left < sizeof(record)) {
		ring->next_time = ring->last_time;
	} else {
		memcpy(&record, ring->next.next, sizeof(record));
		/* A loss comes before whatever other CPUs did meanwhile. */
		ring->next_time =
			record.header.type == PERF_RECORD_LOST ? ring->last_time : record.time;
	}
}

void switches_refresh(struct switch_events *events)
{
	vec_for_each(ring, &events->rings) {
		ring_refresh(&ring->ring);
		/* The kernel tells of a loss only once there is room again. */
		ring->is_full = !ring->has_stacks && ring_room(&ring->ring) < LARGEST_RECORD;
		peek(events, ring);
	}
}

static void read_stack(const struct switch_events *events, const struct switch_sink *sink,
		       struct reader record)
{
	const struct perf_event_attr *attr = &events->stack_attr;
	struct sample sample;

	if (record_type(record) == PERF_RECORD_SAMPLE &&
	    record_parse_sample(record, attr, attr->sample_regs_user, &sample.record))
		sink->stack(sink->context, &sample);
}

static void read_wake(const struct switch_events *events, const struct switch_sink *sink,
		      struct reader record, uint32_t running_tid)
{
	struct wake wake;

	reader_bytes(&record, sizeof(struct switch_record));

	uint32_t size = reader_u32(&record);

	if (wake_event_parse(&events->wake, reader_part(&record, size), running_tid, &wake))
		sink->woke(sink->context, wake);
}

static bool is_switch(const struct switch_record *record)
{
	return record->header.type == PERF_RECORD_SWITCH ||
	       record->header.type == PERF_RECORD_SWITCH_CPU_WIDE;
}

/* True for one of the two records of each switch. */
static inline bool read_switch(const struct switch_sink *sink, struct switch_ring *ring,
			       const struct switch_record *record)
{
	bool is_out = record->header.misc & PERF_RECORD_MISC_SWITCH_OUT;
	bool has_left = record->header.type == PERF_RECORD_SWITCH ? is_out : !is_out;

	if (is_out)
		ring->was_preempted = record->header.misc & MISC_SWITCH_OUT_PREEMPT;
	/* Half of all records are of the idle task. */
	if (record->tid && has_left)
		sink->left(sink->context, record->tid, record->time, ring->was_preempted);
	else if (record->tid)
		sink->entered(sink->context, record->tid, record->time);
	return has_left;
}

static bool read_next(const struct switch_events *events, const struct switch_sink *sink,
		      struct switch_ring *ring)
{
	struct switch_record record;

	if (ring->has_stacks)
		read_stack(events, sink, ring->next);
	if (ring->has_stacks || ring->next.left < sizeof(record))
		return false;
	memcpy(&record, ring->next.next, sizeof(record));
	if (record.header.type == PERF_RECORD_SAMPLE)
		read_wake(events, sink, ring->next, record.tid);
	if (record.header.type == PERF_RECORD_LOST)
		sink->lost(sink->context, ring->last_time);
	return is_switch(&record) && read_switch(sink, ring, &record);
}

/* Plain switches are read where they lie, which takes a fifth of the time of the general way. */
static uint32_t read_run(const struct switch_sink *sink, struct switch_ring *ring, int64_t until)
{
	struct reader run = ring_peek_run(&ring->ring);
	const struct switch_record *first = (const void *)run.next, *record = first;
	uint32_t count = 0;

	if (ring->has_stacks)
		return 0;
	for (; record < first + run.left / sizeof(*record); record++) {
		if (!is_switch(record) || record->header.size != sizeof(*record) ||
		    record->time > until)
			break;
		count += read_switch(sink, ring, record);
		ring->last_time = record->time;
	}
	ring_consume_run(&ring->ring, (size_t)(record - first) * sizeof(*record));
	return count;
}

uint32_t switches_read(struct switch_events *events, const struct switch_sink *sink, int64_t until)
{
	uint32_t count = 0;

	for (;;) {
		struct switch_ring *earliest = NULL;
		int64_t others_next = until + 1;

		vec_for_each(ring, &events->rings) {
			if (ring->next_time >= others_next)
				continue;
			if (earliest && earliest->next_time <= ring->next_time) {
				others_next = ring->next_time;
				continue;
			}
			others_next = earliest ? earliest->next_time : others_next;
			earliest = ring;
		}
		if (!earliest)
			return count;
		count += read_next(events, sink, earliest);
		earliest->last_time = earliest->next_time;
		ring_consume(&earliest->ring);
		count += read_run(sink, earliest, others_next - 1);
		peek(events, earliest);
		if (earliest->is_full && !earliest->next.left)
			sink->lost(sink->context, earliest->last_time);
	}
}
