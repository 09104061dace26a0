/*
 * Running totals of counters, with how much of each process they already hold. The daemon changes
 * an account only by the entries that it stores, so replaying a store gives the same ledger.
 */
#pragma once

#include "counters/shape.h"
#include "store/counter_record.h"
#include "store/store_reader.h"

/* One life of one set of counters. For counters in a shared file, only `place` is set. */
struct counter_source {
	uint64_t boot;	  /* from the boot ID */
	uint64_t started; /* in nanoseconds since boot */
	uint64_t place;	  /* changes with an exec, and with the address of a library */
	uint32_t pid;
	bool is_fork;
};

struct baseline {
	struct counter_source source;
	struct counts counts;
};

/* Of one build. */
struct account {
	uint64_t id;
	struct counters total;
	uint64_t gaps;
	/* Sources that started before this, and have no baseline, may have been counted. */
	uint64_t blind_boot, blind_until;
	VEC(struct baseline) baselines; /* the one read last is last */
	int64_t last_read;		/* on the wall clock */
};

/* A zeroed one is empty. */
struct ledger {
	VEC(struct account *) accounts; /* the one read last is last; a board's clock cannot tell */
	size_t damaged;			/* records */
};

void ledger_free(struct ledger *ledger);
uint64_t boot_number(const struct span *span);
struct account *ledger_account(const struct ledger *ledger, uint64_t id);
/* The newest of that build, or NULL. */
struct account *ledger_find(const struct ledger *ledger, const struct build_id *identity);
/* `index` keeps apart those of one moment. */
uint64_t account_new_id(const struct span *now, size_t index);
/* Takes over the shape, unless memory runs out. */
struct account *ledger_open(struct ledger *ledger, const struct span *now,
			    struct counter_shape *shape, struct error *error);
/* Notes that the account was read at the end of `span`. */
void ledger_touch(struct ledger *ledger, struct account *account, const struct span *span);
void ledger_close(struct ledger *ledger, size_t index);
/* Takes in the body of the cursor's record of counters. False when memory runs out. */
bool ledger_replay(struct ledger *ledger, const struct segment_cursor *cursor, struct reader body);
/* False when memory runs out. */
typedef bool counter_record_visitor(void *context, const struct segment_cursor *cursor,
				    struct reader body);
/* Does that for each such record of a store, and shows each to `visit`. */
bool ledger_replay_store(struct ledger *ledger, const char *path, counter_record_visitor *visit,
			 void *context, struct store_findings *findings, struct error *error);

/*
 * Books what is new in a reading, and appends its entry to `body`; the caller sets the entry's
 * unit and process. False if nothing was new.
 */
bool account_book(struct account *account, const struct counter_source *source,
		  const struct counts *reading, struct counter_entry *entry, struct buffer *body);
bool account_knows(const struct account *account, const struct counter_source *source);
void account_forget(struct account *account, size_t baseline);
/* The body of its RECORD_COUNTER_TOTAL. Without baselines it is smaller, and a restart has gaps. */
void account_encode(const struct account *account, const struct span *now, bool with_baselines,
		    struct buffer *body);
