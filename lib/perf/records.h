/*
 * The kernel's records, from a ring or from a perf.data file, turned into our own types. Pointers
 * lead into the record.
 */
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

/* Since Linux 6.19. */
#define RECORD_DEFERRED_CHAIN 22

#define CPU_UNKNOWN (-1)

struct sample_record {
	uint32_t pid, tid;
	int64_t time; /* 0 if it has none */
	int cpu;
	uint64_t pc;
	bool in_kernel, is_guest;
	uint64_t period;			/* 0 unless the record has it */
	struct reader kernel_chain, user_chain; /* 64-bit addresses, innermost first */
	uint64_t cookie; /* unless 0, the user chain comes later, in a record with this */
	bool has_registers, is_32_bit;
	uint64_t registers[UNWIND_MAX_REGISTERS]; /* those that were wanted */
	uint64_t missing_registers; /* a bit for each of those, in a look from outside */
	struct reader stack;

	/* Of PERF_SAMPLE_READ; see sample_next_value(). */
	struct reader values;
	uint64_t read_format;
};

struct counter_value {
	uint64_t value;
	uint64_t id; /* 0 without PERF_FORMAT_ID */
};

/* How the kernel names a mapped file. */
struct file_key {
	uint64_t device, inode;
	uint64_t generation; /* tells of an inode's reuse; 0 if it is not known */
};

struct mmap_record {
	uint32_t pid, tid;
	uint64_t start, size, offset;
	struct file_key key; /* zeros if there is a build ID */
	struct build_id build_id;
	const char *path;
	bool is_of_kernel, is_user_code;
};

struct comm_record {
	uint32_t pid, tid;
	bool is_exec;
	const char *name;
};

/* A fork or an exit. */
struct task_record {
	uint32_t pid, parent_pid, tid, parent_tid;
	bool was_running; /* perf made it up for a task that it found at its start */
};

/* These take a whole record. Those that parse give false if it is too short for its fields. */
uint32_t record_type(struct reader record);
/* 0 if it has none, as for what perf read from /proc before it started. */
int64_t record_time(struct reader record, const struct perf_event_attr *attr);
/* Of the event that wrote it, or 0. All events of a recording have it in the same place. */
uint64_t record_event_id(struct reader record, const struct perf_event_attr *attr);
/* Of either kind of loss. */
uint64_t record_lost_count(struct reader record);
/* The sample must have a PC and a thread. `wanted_registers` is a mask. */
bool record_parse_sample(struct reader record, const struct perf_event_attr *attr,
			 uint64_t wanted_registers, struct sample_record *sample);
bool record_parse_deferred_chain(struct reader record, uint64_t *cookie, struct reader *chain);
/* Takes the next counter's reading off a sample; a group's leader comes first. */
bool sample_next_value(struct sample_record *sample, struct counter_value *counter);
/*
 * Either kind of mmap record. Unless build IDs were asked for, the flag for one is not believed:
 * kernels let it leak from the events of other profilers.
 */
bool record_parse_mmap(struct reader record, bool may_have_build_id, struct mmap_record *mmap);
bool record_parse_comm(struct reader record, struct comm_record *comm);
bool record_parse_task(struct reader record, struct task_record *task);
