/* What the attributes of a recording's events say about their records. */
#pragma once

#include "perf/records.h"
#include "perfdata/header.h"

/* NULL if the record names no event of the header. */
const struct perf_event *perf_record_event(const struct perf_header *header, struct reader record);
/* False for a machine whose registers we do not know. */
bool perf_machine_of(const struct perf_header *header, const struct perf_event *event,
		     enum unwind_machine *machine);
/* Fails, by name, if we cannot read the event's samples. */
bool perf_event_check(const struct perf_event *event, struct error *error);
