/* Counters from dumps of firmware and from an instrumented kernel. */
#pragma once

#include "counter_files/harvest.h"

/* A zeroed one asks for nothing. */
struct dump_request {
	/* Each is FILE@ADDRESS, a listing, or a copy of a kernel's counters. */
	struct path_list dumps, earlier;
	bool reads_kernel; /* the running one, in place of `dumps` */
};

void dump_request_free(struct dump_request *request);
/* How many of --dump and --kernel were given. */
int dump_request_sources(const struct dump_request *request);
bool harvest_dump(const struct harvest_request *request, const struct dump_request *dumps,
		  struct harvest *harvest, struct error *error);
/* Prints the start, end and size of each range that a dump of that program must hold. */
bool list_dump_ranges(const char *binary, struct buffer *text, struct error *error);
