/* The kernel's records with any choice of fields; sampler/records.h reads only our own choice. */
#pragma once

#include "perf/records.h"
#include "perfdata/header.h"

#define CPU_UNKNOWN (-1)

struct perf_sample {
	/* Its kernel_chain holds only the kernel's part; `registers` are those that we unwind with.
	 */
	struct sample_record record;
	const struct perf_event *event;
	int cpu;
	bool is_guest;
	struct reader user_chain; /* 64-bit addresses, starting with the PC */
	struct reader values;	  /* of PERF_SAMPLE_READ; see perf_sample_next_value() */
	size_t value_size;
};

uint16_t perf_record_misc(struct reader record);
/* NULL if the record names no event of the header. */
const struct perf_event *perf_record_event(const struct perf_header *header, struct reader record);
/* 0 if it has none, as for what perf read from /proc before it started. */
uint64_t perf_record_time(const struct perf_event *event, struct reader record);
/* Either kind of mmap record. */
bool perf_record_parse_mmap(struct reader record, struct mmap_record *mmap);

/* False for a machine whose registers we do not know. */
bool perf_machine_of(const struct perf_header *header, const struct perf_event *event,
		     enum unwind_machine *machine);
/* Fails, by name, if we cannot read the event's samples. */
bool perf_event_check(const struct perf_event *event, struct error *error);
/* `wanted_registers` is a mask. False if the record is too short for its fields. */
bool perf_sample_parse(struct reader record, const struct perf_event *event,
		       uint64_t wanted_registers, struct perf_sample *sample);
/* Takes the next counter reading off a sample. */
bool perf_sample_next_value(struct perf_sample *sample, uint64_t *id, uint64_t *value);
