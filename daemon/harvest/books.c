#include "harvest/books.h"

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "store/retention.h"
#include "tasks/proc_scan.h"

/* Builds that no longer run, and whose totals are still renewed. */
#define MAX_IDLE_ACCOUNTS 16
#define MAX_SOURCES 1024
/* Continuous mode may make a new file for each process. */
#define MAX_SHARED_FILES 64

static bool note_last_reading(void *context, const struct segment_cursor *cursor,
			      UNUSED struct reader body)
{
	struct books *books = context;

	if (span_same_boot(&cursor->span, &books->span))
		books->span.end = MAX(books->span.end, cursor->span.end);
	return true;
}

bool books_open(struct books *books, const struct harvest_host *host, struct error *error)
{
	struct store_findings findings = { 0 };

	*books = (struct books){ .host = host, .owes_totals = true };
	span_identify_machine(&books->span);
	/* On a full disk the store may not have been made yet. */
	return ledger_replay_store(&books->ledger, host->store, note_last_reading, books, &findings,
				   error) ||
	       (!findings.bytes && (!error->code || error->code == ENOENT));
}

void books_free(struct books *books)
{
	ledger_free(&books->ledger);
	buffer_free(&books->entries);
	buffer_free(&books->records);
	intern_free(&books->entered);
}

static uint64_t record_limit(const struct books *books)
{
	return retention_record_limit(*books->host->max_size);
}

/* False, with nothing added, if the record is too large for the store or memory ran out. */
static bool add_record(struct books *books, enum record_type type, const struct buffer *body)
{
	CLEANUP(buffer_free) struct buffer record = { 0 };

	record_encode(books->host->codec, type, &books->span, body, &record);
	if (record.failed || record.count > record_limit(books))
		return false;
	buffer_blob(&books->records, record.items, record.count);
	return true;
}

static void tell_of_size(struct books *books)
{
	if (!books->has_told_of_size)
		notice(&books->host->notices,
		       "some counts are not stored: they take more than %s, an eighth of the store; raise max_size",
		       format_size(record_limit(books)).text);
	books->has_told_of_size = true;
}

/* The first reading reaches back to when its processes started, or to the last stored one. */
static void date_reading(struct books *books)
{
	books->span.start = MIN(MAX(books->span.start, books->first_start), books->span.end);
}

static void flush_entries(struct books *books)
{
	struct span whole = books->span;

	date_reading(books);
	if (books->entries.count && !add_record(books, RECORD_COUNTS, &books->entries))
		tell_of_size(books);
	buffer_free(&books->entries);
	books->span = whole;
}

static void add_totals(struct books *books)
{
	vec_for_each(account, &books->ledger.accounts) {
		CLEANUP(buffer_free) struct buffer whole = { 0 };
		CLEANUP(buffer_free) struct buffer brief = { 0 };

		account_encode(*account, &books->span, true, &whole);
		if (add_record(books, RECORD_COUNTER_TOTAL, &whole))
			continue;
		account_encode(*account, &books->span, false, &brief);
		if (!add_record(books, RECORD_COUNTER_TOTAL, &brief))
			tell_of_size(books);
	}
}

static void submit(struct books *books, const struct store_state *status)
{
	const struct harvest_host *host = books->host;

	if (books->owes_totals) {
		add_totals(books);
		books->totals_due_at =
			status->bytes_written + books->records.count + *host->max_size / 4;
		books->lost_records = status->lost_records;
		books->owes_totals = false;
	}
	if (books->records.count)
		host->store_records(host->context, books->records);
	else
		buffer_free(&books->records);
	books->records = (struct buffer){ 0 };
}

void books_keep_totals(struct books *books)
{
	struct store_state status = books->host->store_state(books->host->context);

	/* After a full disk, the totals make up for the differences that were lost. */
	books->owes_totals |= status.bytes_written >= books->totals_due_at ||
			      (status.lost_records != books->lost_records && status.is_writable);
	submit(books, &status);
}

void books_begin_reading(struct books *books)
{
	const struct harvest_host *host = books->host;
	struct span *span = &books->span;

	span_identify_machine(span);
	if (*host->board)
		text_copy(span->board, sizeof(span->board), host->board);
	text_copy(span->phase, sizeof(span->phase), host->phase);
	span->start = span->end;
	span->end = MAX(span->start, clock_ns(CLOCK_BOOTTIME));
	span->wall_offset = clock_ns(CLOCK_REALTIME) - clock_ns(CLOCK_BOOTTIME);
	books->first_start = span->end;
}

/* An idle process gets no entry, unless none else shows that its program was read. */
static bool book(struct books *books, struct account *account, const struct counter_source *source,
		 const struct counts *reading, struct counter_entry entry)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	CLEANUP(buffer_free) struct buffer key = { 0 };
	uint32_t known = books->entered.count;
	bool has_news = account_book(account, source, reading, &entry, &bytes);

	buffer_integer(&key, account->id, 8);
	buffer_printf(&key, "%s/%s", entry.unit, entry.process);
	if (bytes.failed || key.failed)
		return false;
	if (intern_add(&books->entered, key.items, key.count) != known && !has_news)
		return true;
	if (books->entries.count + bytes.count > record_limit(books) / 2)
		flush_entries(books);
	buffer_bytes(&books->entries, bytes.items, bytes.count);
	return true;
}

/* The file's counters may serve many processes; value profiles stay in each one's own memory. */
static bool book_shared(struct books *books, struct account *account,
			const struct counters *counters, const struct counter_source *source,
			struct counter_entry entry)
{
	CLEANUP(counts_free) struct counts in_file = { 0 };
	CLEANUP(counts_free) struct counts values = { 0 };

	vec_for_each(cell, &counters->counts.cells)
		counts_append(cell->rule == CELL_VALUE ? &values : &in_file, *cell);
	return !in_file.failed && !values.failed &&
	       book(books, account, &(struct counter_source){ .place = counters->shared_file },
		    &in_file, entry) &&
	       (!values.cells.count || book(books, account, source, &values, entry));
}

bool books_add(struct books *books, struct counters *counters, struct counter_source source,
	       const char *unit, const char *process, struct error *error)
{
	struct account *account = ledger_find(&books->ledger, &counters->shape.identity);
	struct counter_entry entry = { .unit = unit, .process = process };

	source.boot = boot_number(&books->span);
	/* A program that is still being loaded has not run, and may show only a part of its shape.
	 */
	if (account && account->total.shape.slot_count != counters->shape.slot_count) {
		if (account->total.counts.cells.count)
			return !counters->counts.cells.count ||
			       fail(error, "another program has the same build ID");
		shape_free(&account->total.shape);
		account->total.shape = counters->shape;
		counters->shape = (struct counter_shape){ 0 };
		books->owes_totals = true;
	}
	if (!account) {
		account = ledger_open(&books->ledger, &books->span, &counters->shape, error);
		books->owes_totals = true;
	}
	if (!account)
		return false;
	if (account->baselines.count >= MAX_SOURCES && !account_knows(account, &source))
		return fail(error, "more than %d processes run it; the others are left out",
			    MAX_SOURCES);
	ledger_touch(&books->ledger, account, &books->span);
	books->first_start = MIN(books->first_start, (int64_t)source.started);
	return (counters->shared_file ? book_shared(books, account, counters, &source, entry)
				      : book(books, account, &source, &counters->counts, entry)) ||
	       fail_memory(error);
}

/* If it is not known, it is taken to be: one that was forgotten too soon would be counted again. */
static bool is_still_running(const struct books *books, const struct counter_source *source)
{
	const struct file_access *access = books->host->access;
	uint32_t timeouts = access_timeouts(access);
	struct process_life life;

	if (source->boot != boot_number(&books->span))
		return false;
	if (proc_read_life(access, source->pid, &life))
		return life.started == source->started;
	return access_timeouts(access) != timeouts;
}

static bool forget_ended(const struct books *books, struct account *account)
{
	size_t files = 0;
	bool is_running = account->last_read == books->span.end + books->span.wall_offset;

	for (size_t i = account->baselines.count; i--;) {
		const struct counter_source *source = &account->baselines.items[i].source;
		bool is_alive = source->pid && is_still_running(books, source);

		is_running |= is_alive;
		if (source->pid ? !is_alive : ++files > MAX_SHARED_FILES)
			account_forget(account, i);
	}
	return is_running;
}

static bool is_superseded(const struct ledger *ledger, size_t index)
{
	const char *path = ledger->accounts.items[index]->total.shape.path;

	for (size_t later = index + 1; later < ledger->accounts.count; later++)
		if (!strcmp(ledger->accounts.items[later]->total.shape.path, path))
			return true;
	return false;
}

void books_end_reading(struct books *books)
{
	struct ledger *ledger = &books->ledger;
	size_t idle = 0;

	flush_entries(books);
	intern_free(&books->entered);
	/* What is closed stays in the store until the cap deletes it. */
	for (size_t i = ledger->accounts.count; i--;)
		if (!forget_ended(books, ledger->accounts.items[i]) &&
		    (is_superseded(ledger, i) || ++idle > MAX_IDLE_ACCOUNTS))
			ledger_close(ledger, i);
	books_keep_totals(books);
}
