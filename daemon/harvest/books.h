/* Turns readings of counters into the store's records: differences, and now and then the totals. */
#pragma once

#include "counters/ledger.h"
#include "harvest/host.h"

struct books {
	const struct harvest_host *host;
	struct ledger ledger;
	struct span span;      /* of the reading under way, or of the last one */
	int64_t first_start;   /* of the earliest process in this reading */
	struct buffer entries; /* of this reading, not yet in a record */
	struct buffer records; /* of this reading */
	struct intern entered; /* the accounts, units and processes that it has entries for */
	bool owes_totals, has_told_of_size;
	uint64_t totals_due_at; /* in bytes written to the store */
	uint64_t lost_records;	/* by the archive, when last asked */
};

/* Replays the store. Free them even on failure. */
bool books_open(struct books *books, const struct harvest_host *host, struct error *error);
void books_free(struct books *books);

void books_begin_reading(struct books *books);
/* May take over the shape. Fills in the source's boot. */
bool books_add(struct books *books, struct counters *counters, struct counter_source source,
	       const char *unit, const char *process, struct error *error);
void books_end_reading(struct books *books);
/* Writes the totals again, well before the store's cap would delete them. */
void books_keep_totals(struct books *books);
