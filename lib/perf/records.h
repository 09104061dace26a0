/* The kernel's records, turned into our own types. Pointers lead into the record. */
#pragma once

#include "base/reader.h"
#include "elf/elf_file.h"
#include "perf/events.h"
#include "unwind/unwind.h"

#if defined(__x86_64__)
#define SAMPLED_MACHINE UNWIND_X86_64
#elif defined(__aarch64__)
#define SAMPLED_MACHINE UNWIND_AARCH64
#elif defined(__arm__)
#define SAMPLED_MACHINE UNWIND_ARM
#else
#error "Carom runs on ARM, AArch64 and x86-64"
#endif

/* All our events have these, so that any record's time and event can be found. */
#define RECORD_SAMPLE_TYPE \
	(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME)

struct sample_record {
	uint32_t pid, tid;
	uint64_t pc;
	bool in_kernel;
	uint64_t period; /* 0 unless the event varies it */
	size_t counter_count;
	uint64_t counters[MAX_EVENTS + 1]; /* the leader first */
	struct reader kernel_chain;	   /* 64-bit addresses and PERF_CONTEXT_ marks */
	bool has_registers, is_32_bit;
	uint64_t registers[UNWIND_MAX_REGISTERS];
	struct reader stack;
};

struct mmap_record {
	uint32_t pid;
	uint64_t start, size, offset;
	uint64_t device, inode; /* 0 if there is a build ID */
	struct build_id build_id;
	const char *path;
};

struct comm_record {
	uint32_t pid, tid;
	bool is_exec;
	const char *name;
};

/* A fork or an exit. */
struct task_record {
	uint32_t pid, parent_pid, tid, parent_tid;
};

/* These take a whole record. */
uint32_t record_type(struct reader record);
int64_t record_time(struct reader record);
uint64_t record_sample_event_id(struct reader record);
uint64_t record_lost_count(struct reader record);
bool record_parse_sample(struct reader record, const struct perf_event_attr *attr,
			 struct sample_record *sample);
bool record_parse_mmap(struct reader record, struct mmap_record *mmap);
bool record_parse_comm(struct reader record, struct comm_record *comm);
bool record_parse_task(struct reader record, struct task_record *task);
