/* Writes counters as the compilers' own tools read them. */
#pragma once

#include "counter_files/harvest.h"

/* These append one object to `out`, which notes any failure. Its version must be known. */
void output_profraw(const struct counters *counters, struct buffer *out);
/* The first object of a file also writes the flags, which hold for all. */
bool output_text(const struct counters *counters, struct buffer *out, struct error *error);

#define STRIP_COMMON_FOLDER (-1)

/* One file for each object file, under `folder` by its recorded path less `strip` folders. */
bool output_gcda(const struct harvest *harvest, const char *folder, int strip,
		 const struct notices *notices, struct error *error);
/* The records of a store with this one reading. It needs no symbols. */
void output_records(const struct harvest *harvest, struct buffer *records);
