/* The records of a perf.data file, in file or pipe form, unpacked and in the order of the file. */
#pragma once

#include "perfdata/header.h"

#define PERF_RECORD_ROUND 68 /* perf has emptied each CPU's ring once more */

struct perf_stream;

/*
 * Borrows `file`, which need not be able to seek, and `header`, which it fills. Messages do not
 * name the file. Damage after the list of events is reported when the records before it are read.
 */
struct perf_stream *perf_stream_open(FILE *file, struct perf_header *header, struct error *error);
void perf_stream_free(struct perf_stream *stream);
DEFINE_CLEANUP(struct perf_stream, perf_stream_free)

/* A whole record of the kernel's or a PERF_RECORD_ROUND, valid until the next; empty at the end. */
bool perf_stream_next(struct perf_stream *stream, struct reader *record, struct error *error);
/* In bytes of the file. */
uint64_t perf_stream_position(const struct perf_stream *stream);
