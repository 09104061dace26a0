/* From a perf.data file to the records of a store. */
#pragma once

#include "perfdata/intervals.h"
#include "symbols/finder.h"

struct conversion_options {
	const struct symbol_options *symbols; /* if NULL, no other file is opened */
	const char *kallsyms;		      /* or NULL */
	int64_t interval;
	int64_t written_at; /* the file's time, or 0 for a pipe */
	bool salvages;	    /* what comes before damage is kept */
	struct interval_sink sink;
	void (*show_progress)(void *context, uint64_t bytes_read); /* or NULL; gets the sink's */
};

struct conversion_result {
	uint64_t samples, lost;
	const char *caveats[MAX_CAVEATS];
	struct error damage; /* if it has a code */
};

/* Messages do not name the file. After PERF_DAMAGED, `samples` is how many could be salvaged. */
bool perf_convert(FILE *file, const struct conversion_options *options,
		  struct conversion_result *result, struct error *error);
