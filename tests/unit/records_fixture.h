/* The kernel's records, as it writes them for our events; and a machine with no files at all. */
#pragma once

#include "unit.h"

#include "base/buffer.h"
#include "tasks/file_access.h"

struct test_sample {
	uint32_t pid, tid;
	int64_t time;
	uint64_t pc, period;
	bool in_kernel;
};

static inline struct buffer begin_record(uint32_t type, uint16_t misc)
{
	struct buffer record = { 0 };

	buffer_integer(&record, type, 4);
	buffer_integer(&record, misc, 2);
	buffer_integer(&record, 0, 2);
	return record;
}

static inline void put_task(struct buffer *record, uint32_t pid, uint32_t tid)
{
	buffer_integer(record, pid, 4);
	buffer_integer(record, tid, 4);
}

static inline struct buffer close_record(struct buffer record)
{
	assert_false(record.failed);
	record.items[6] = (uint8_t)record.count;
	record.items[7] = (uint8_t)(record.count >> 8);
	return record;
}

static inline struct buffer end_record(struct buffer record, int64_t time)
{
	while (record.count % 8)
		buffer_integer(&record, 0, 1);
	put_task(&record, 0, 0);
	buffer_integer(&record, (uint64_t)time, 8);
	buffer_integer(&record, 0, 8);
	return close_record(record);
}

static inline struct buffer sample_bytes(struct test_sample sample, uint64_t id,
					 const struct perf_event_attr *attr)
{
	struct buffer record =
		begin_record(PERF_RECORD_SAMPLE,
			     sample.in_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER);

	buffer_integer(&record, id, 8);
	buffer_integer(&record, sample.pc, 8);
	put_task(&record, sample.pid, sample.tid ?: sample.pid);
	buffer_integer(&record, (uint64_t)sample.time, 8);
	if (attr->sample_type & PERF_SAMPLE_PERIOD)
		buffer_integer(&record, sample.period, 8);
	return close_record(record);
}

static inline struct buffer task_bytes(uint32_t type, uint32_t parent, uint32_t pid, uint32_t tid,
				       int64_t time)
{
	struct buffer record = begin_record(type, 0);

	put_task(&record, pid, parent);
	put_task(&record, tid, parent);
	buffer_integer(&record, (uint64_t)time, 8);
	return end_record(record, time);
}

static inline struct buffer exec_bytes(uint32_t pid, const char *name, int64_t time)
{
	struct buffer record = begin_record(PERF_RECORD_COMM, PERF_RECORD_MISC_COMM_EXEC);

	put_task(&record, pid, pid);
	buffer_string(&record, name);
	return end_record(record, time);
}

/* The file is on device 8:1. */
static inline struct buffer mmap_bytes(uint32_t pid, struct mmap_record mmap, int64_t time)
{
	struct buffer record = begin_record(PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER);

	put_task(&record, pid, pid);
	buffer_integer(&record, mmap.start, 8);
	buffer_integer(&record, mmap.size, 8);
	buffer_integer(&record, mmap.offset, 8);
	put_task(&record, 8, 1);
	buffer_integer(&record, mmap.key.inode, 8);
	buffer_integer(&record, mmap.key.generation, 8);
	buffer_integer(&record, 0, 8);
	buffer_string(&record, mmap.path);
	return end_record(record, time);
}

static inline struct buffer lost_bytes(uint64_t count, int64_t time)
{
	struct buffer record = begin_record(PERF_RECORD_LOST, 0);

	buffer_integer(&record, 0, 8);
	buffer_integer(&record, count, 8);
	return end_record(record, time);
}

static inline struct mmap_record code_at(uint64_t start, uint64_t size, const char *path)
{
	return (struct mmap_record){ .start = start, .size = size, .path = path, .key.inode = 7 };
}

/* Its context, if it has one, counts the listings of processes. */
static inline bool read_no_text(void *listings, const struct proc_file *file,
				UNUSED struct buffer *text, uint32_t *user)
{
	if (listings && file->kind == PROC_PROCESSES)
		++*(unsigned *)listings;
	*user = USER_UNKNOWN;
	errno = ENOENT;
	return false;
}

static inline bool open_no_file(UNUSED void *context, UNUSED const struct proc_file *file,
				UNUSED struct open_file *opened, UNUSED struct buffer *true_path)
{
	errno = ENOENT;
	return false;
}

#define NO_FILES                                                \
	{                                                       \
		.read_text = read_no_text, .open = open_no_file \
	}
