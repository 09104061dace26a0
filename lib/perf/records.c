#include "perf/records.h"

#include <sys/sysmacros.h>

#define KERNEL_BUILD_ID_SIZE 20

/* Steps over the header and returns its `misc` field. */
static uint16_t read_header(struct reader *record)
{
	reader_u32(record);

	uint16_t misc = reader_u16(record);

	reader_u16(record);
	return misc;
}

static uint64_t word_at(struct reader record, size_t offset)
{
	reader_bytes(&record, offset);
	return reader_u64(&record);
}

uint32_t record_type(struct reader record)
{
	return reader_u32(&record);
}

int64_t record_time(struct reader record)
{
	/* A sample starts with the ID, PC and task; other records end with the time and the ID. */
	return (int64_t)word_at(record,
				record_type(record) == PERF_RECORD_SAMPLE ? 32 : record.left - 16);
}

uint64_t record_sample_event_id(struct reader record)
{
	return word_at(record, 8);
}

uint64_t record_lost_count(struct reader record)
{
	return word_at(record, 16);
}

static void read_counters(struct reader *record, uint64_t format, struct sample_record *sample)
{
	uint64_t count = format & PERF_FORMAT_GROUP ? reader_u64(record) : 1;

	if (count > ARRAY_SIZE(sample->counters))
		reader_fail(record);
	for (size_t i = 0; i < count && !record->failed; i++)
		sample->counters[sample->counter_count++] = reader_u64(record);
}

static void read_registers(struct reader *record, uint64_t mask, struct sample_record *sample)
{
	uint64_t abi = reader_u64(record);
	size_t count = (size_t)__builtin_popcountll(mask);

	sample->has_registers = abi != PERF_SAMPLE_REGS_ABI_NONE && count <= UNWIND_MAX_REGISTERS;
	sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	for (size_t i = 0; sample->has_registers && i < count; i++)
		sample->registers[i] = reader_u64(record);
}

static struct reader read_stack(struct reader *record)
{
	struct reader room = reader_part(record, reader_u64(record));
	uint64_t filled = room.left ? reader_u64(record) : 0;

	return reader_of(room.next, (size_t)MIN(room.left, filled));
}

bool record_parse_sample(struct reader record, const struct perf_event_attr *attr,
			 struct sample_record *sample)
{
	uint64_t fields = attr->sample_type;
	/* Not by address: the ARM vectors page is user code above the kernel. */
	unsigned mode = read_header(&record) & PERF_RECORD_MISC_CPUMODE_MASK;

	sample->in_kernel = mode != PERF_RECORD_MISC_USER;
	reader_u64(&record);
	sample->pc = reader_u64(&record);
	sample->pid = reader_u32(&record);
	sample->tid = reader_u32(&record);
	reader_u64(&record);
	sample->period = fields & PERF_SAMPLE_PERIOD ? reader_u64(&record) : 0;
	sample->counter_count = 0;
	if (fields & PERF_SAMPLE_READ)
		read_counters(&record, attr->read_format, sample);

	uint64_t depth = fields & PERF_SAMPLE_CALLCHAIN ? reader_u64(&record) : 0;

	sample->kernel_chain = reader_part(&record, MIN(depth, UINT16_MAX) * 8);
	sample->has_registers = false;
	if (fields & PERF_SAMPLE_REGS_USER)
		read_registers(&record, attr->sample_regs_user, sample);
	sample->stack = fields & PERF_SAMPLE_STACK_USER ? read_stack(&record) : reader_of(NULL, 0);
	return !record.failed;
}

bool record_parse_mmap(struct reader record, struct mmap_record *mmap)
{
	bool has_build_id = read_header(&record) & PERF_RECORD_MISC_MMAP_BUILD_ID;

	*mmap = (struct mmap_record){ .pid = reader_u32(&record) };
	reader_u32(&record);
	mmap->start = reader_u64(&record);
	mmap->size = reader_u64(&record);
	mmap->offset = reader_u64(&record);

	struct reader file = reader_part(&record, 24);

	if (has_build_id && file.left) {
		mmap->build_id.size = MIN(file.next[0], KERNEL_BUILD_ID_SIZE);
		memcpy(mmap->build_id.bytes, file.next + 4, mmap->build_id.size);
	} else {
		uint32_t major = reader_u32(&file);

		mmap->device = makedev(major, reader_u32(&file));
		mmap->inode = reader_u64(&file);
	}
	reader_u64(&record); /* protection and flags */
	mmap->path = reader_string(&record);
	return !record.failed;
}

bool record_parse_comm(struct reader record, struct comm_record *comm)
{
	comm->is_exec = read_header(&record) & PERF_RECORD_MISC_COMM_EXEC;
	comm->pid = reader_u32(&record);
	comm->tid = reader_u32(&record);
	comm->name = reader_string(&record);
	return !record.failed;
}

bool record_parse_task(struct reader record, struct task_record *task)
{
	read_header(&record);
	task->pid = reader_u32(&record);
	task->parent_pid = reader_u32(&record);
	task->tid = reader_u32(&record);
	task->parent_tid = reader_u32(&record);
	return !record.failed;
}
