/* One line on standard error for long work. Short work, a pipe and a file get none. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Cheap enough to call for every item. */
void progress_show(const char *activity, uint64_t done, uint64_t total);
/* Wipes the line. Call it before printing anything else. */
void progress_clear(void);
/* For good: the terminal belongs to a full-screen view. */
void progress_silence(void);

/* For struct store_progress. `activity` is a string. */
void progress_show_part(void *activity, double part);
