/* What a perf.data file says about its recording: the events, the machine and the build IDs. */
#pragma once

#include <linux/perf_event.h>

#include "base/intern.h"
#include "base/reader.h"
#include "perf/events.h"
#include "profile/span.h"

struct perf_event {
	struct perf_event_attr attr;
	char name[EVENT_NAME_SIZE];
};

/* An event has an ID for each CPU or thread that it was opened on. */
struct perf_counter {
	uint32_t event;
	uint64_t last_value;
};

/* A zeroed one is empty. In the pipe form it grows while records are read. */
struct perf_header {
	VEC(struct perf_event) events;
	struct intern ids, paths;
	VEC(struct perf_counter) counters; /* by ID */
	VEC(struct build_id) build_ids;	   /* by path */
	char host[SPAN_NAME_SIZE], architecture[32];
	uint32_t cpu_count;
	bool has_wall_clock;
	uint64_t wall_offset; /* wall clock minus the records' clock, modulo 2^64 */
	int64_t written_at;   /* the file's time, or 0 for a pipe */
};

void perf_header_free(struct perf_header *header);

/* `attr` may be of any version; `ids` are 64-bit numbers. */
bool perf_header_add_event(struct perf_header *header, struct reader attr, struct reader ids,
			   struct error *error);
/* Fails for the mark of a variant that we do not read. Unknown features are skipped. */
bool perf_header_add_feature(struct perf_header *header, uint64_t feature, struct reader contents,
			     struct error *error);
/* Takes one build ID record off `records`. */
bool perf_header_add_build_id(struct perf_header *header, struct reader *records,
			      struct error *error);
void perf_header_name_event(struct perf_header *header, uint64_t id, const char *name);

/* These give NULL if there is none. */
struct perf_counter *perf_header_counter(const struct perf_header *header, uint64_t id);
const struct build_id *perf_header_build_id(const struct perf_header *header, const char *path);
/* Whether this machine has the name of the recorded one. */
bool perf_header_is_local(const struct perf_header *header);

/* The code of an error that says where a file stops making sense. What came before is sound. */
#define PERF_DAMAGED EBADMSG
#define fail_damaged(error, ...) \
	(error_format(error, 0, __VA_ARGS__), (error)->code = PERF_DAMAGED, false)

#define TRACE_REFUSAL \
	"it holds a hardware trace (CoreSight, Intel PT or SPE), which Carom does not decode; turn it into samples with 'perf inject --itrace=i100us --strip'"
#define FOLDER_REFUSAL \
	"it is in perf's directory form (--threads or --kcore), which Carom does not read; record without that option"
