/* Numbers with units, as people type and read them. Letter case and spacing do not matter. */
#pragma once

#include "base/error.h"

/* "10s", "1.5 h", "2 hours", "1h30m"; a bare number is seconds. */
bool parse_duration(const char *text, int64_t *ns, struct error *error);
/* For a time that is usually in milliseconds, where a bare number would mislead. */
bool parse_duration_with_unit(const char *text, int64_t *ns, struct error *error);
/* "64MiB", "64 M", "512k", "4096". K, M and G are powers of 1024, with or without "B" or "iB". */
bool parse_size(const char *text, uint64_t *bytes, struct error *error);
/* "1000", "100k", "2M", "100 Hz", "1 kHz". These prefixes are powers of 1000. */
bool parse_count(const char *text, uint64_t *count, struct error *error);
/* "1", "0.5%". */
bool parse_percent(const char *text, double *percent, struct error *error);

struct short_text {
	char text[48];
};

/* Returned by value, for use as a printf argument: format_size(n).text */
struct short_text format_duration(int64_t ns);
struct short_text format_size(uint64_t bytes);
/* Local time, as "2026-03-01 03:10:00". */
struct short_text format_time(int64_t wall_ns);
