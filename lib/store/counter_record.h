/*
 * The bodies of RECORD_COUNTS: what instrumentation counters gained between two readings. Each
 * entry belongs to an account, whose RECORD_COUNTER_TOTAL says what the counts stand for.
 * docs/store-format.md gives the layout.
 */
#pragma once

#include "profile/counts.h"

/* How an entry bears on what is known of its source. The values are stored. */
enum entry_effect {
	ENTRY_MORE = 0,	   /* the counts since the source's last entry */
	ENTRY_FRESH = 1,   /* the counts of a source that started from zero */
	ENTRY_SKIPPED = 2, /* a first reading that may hold others' counts, and is not counted */
	ENTRY_MERGED = 3,  /* a roll-up of several; it has no source */
};

/* It points into the body that it came from. */
struct counter_entry {
	uint64_t account;
	enum entry_effect effect;
	uint64_t gaps; /* skipped first readings */
	const char *unit, *process;
	struct reader source;
	struct reader counts; /* for counts_decode() */
};

/* Takes `counts` in place of the entry's own. */
void counter_entry_encode(const struct counter_entry *entry, const struct counts *counts,
			  struct buffer *body);
/* False at the end, and on damage, which makes `body` fail. */
bool counter_entry_next(struct reader *body, struct counter_entry *entry);
/* Adds the entry's counts, unless it is skipped. False if they are damaged. */
bool counter_entry_add(const struct counter_entry *entry, struct counts *sum);
