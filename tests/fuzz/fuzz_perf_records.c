/* The input is an event's settings, a position, and then what the kernel has put in a ring there.
 */
#include "fuzz.h"

#include "perf/records.h"
#include "perf/ring.h"

enum {
	RING_SIZE = 1024
};

static volatile size_t sink;

static void touch(struct reader bytes)
{
	while (bytes.left)
		sink += reader_u8(&bytes);
}

static void parse(struct reader record, const struct perf_event_attr *attr)
{
	struct sample_record sample;
	struct mmap_record mmap;
	struct comm_record comm;
	struct task_record task;

	sink = record_type(record) + (size_t)record_time(record, attr) +
	       record_event_id(record, attr) + record_lost_count(record) +
	       record_parse_task(record, &task);
	if (record_parse_sample(record, attr, unwind_register_mask(UNWIND_ARM), &sample)) {
		touch(sample.kernel_chain);
		touch(sample.stack);
		touch(sample.user_chain);
		for (struct counter_value counter; sample_next_value(&sample, &counter);)
			sink += counter.value;
	}
	if (record_parse_mmap(record, true, &mmap))
		sink = strlen(mmap.path);
	if (record_parse_comm(record, &comm))
		sink = strlen(comm.name);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static uint8_t memory[RING_SIZE];
	struct perf_event_mmap_page control = { 0 };
	struct reader in = reader_of(data, size);
	struct perf_event_attr attr = { .sample_type = reader_u16(&in) };
	struct ring ring = { .control = &control, .data = memory, .size = RING_SIZE };

	attr.read_format = reader_u8(&in);
	attr.sample_regs_user = reader_u64(&in);
	ring.tail = control.data_head = reader_u32(&in);
	for (size_t left = MIN(in.left, RING_SIZE); left; left--)
		memory[control.data_head++ % RING_SIZE] = reader_u8(&in);
	ring_refresh(&ring);
	for (struct reader record; (record = ring_peek(&ring)).left; ring_consume(&ring))
		parse(record, &attr);
	buffer_free(&ring.wrapped);
	return 0;
}
