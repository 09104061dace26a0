#include "counters/ledger.h"

#include "counters/difference.h"

static void account_free(struct account *account)
{
	if (!account)
		return;
	while (account->baselines.count)
		account_forget(account, account->baselines.count - 1);
	vec_free(&account->baselines);
	counters_free(&account->total);
	free(account);
}

DEFINE_CLEANUP(struct account, account_free)

void ledger_free(struct ledger *ledger)
{
	vec_for_each(account, &ledger->accounts)
		account_free(*account);
	vec_free(&ledger->accounts);
}

uint64_t boot_number(const struct span *span)
{
	struct reader id = reader_of(span->boot_id, sizeof(span->boot_id));
	uint64_t first = reader_u64(&id);

	return first ^ reader_u64(&id);
}

struct account *ledger_account(const struct ledger *ledger, uint64_t id)
{
	vec_for_each(account, &ledger->accounts)
		if ((*account)->id == id)
			return *account;
	return NULL;
}

struct account *ledger_find(const struct ledger *ledger, const struct build_id *identity)
{
	for (size_t i = ledger->accounts.count; i--;)
		if (build_id_equal(&ledger->accounts.items[i]->total.shape.identity, identity))
			return ledger->accounts.items[i];
	return NULL;
}

/* It need only differ from all others, and a board may have no entropy yet. */
uint64_t account_new_id(const struct span *now, size_t index)
{
	return boot_number(now) + ((uint64_t)now->end << 10) + index;
}

struct account *ledger_open(struct ledger *ledger, const struct span *now,
			    struct counter_shape *shape, struct error *error)
{
	CLEANUP(freep) struct account *account = calloc(1, sizeof(*account));

	if (!account || !vec_push(&ledger->accounts, account)) {
		(void)fail_memory(error);
		return NULL;
	}
	account->id = account_new_id(now, ledger->accounts.count);
	account->total.shape = *shape;
	*shape = (struct counter_shape){ 0 };
	return TAKE(account);
}

void ledger_close(struct ledger *ledger, size_t index)
{
	struct account **place = &ledger->accounts.items[index];

	account_free(*place);
	memmove(place, place + 1, (--ledger->accounts.count - index) * sizeof(*place));
}

void ledger_touch(struct ledger *ledger, struct account *account, const struct span *span)
{
	size_t kept = 0;

	vec_for_each(other, &ledger->accounts)
		if (*other != account)
			ledger->accounts.items[kept++] = *other;
	ledger->accounts.items[kept] = account;
	account->last_read = span->end + span->wall_offset;
}

void account_forget(struct account *account, size_t baseline)
{
	struct baseline *place = &account->baselines.items[baseline];

	counts_free(&place->counts);
	memmove(place, place + 1, (--account->baselines.count - baseline) * sizeof(*place));
}

static void source_encode(const struct counter_source *source, struct buffer *out)
{
	buffer_integer(out, source->boot, 8);
	buffer_varint(out, source->started);
	buffer_varint(out, source->place);
	buffer_varint(out, source->pid);
	buffer_varint(out, source->is_fork);
}

static struct counter_source source_decode(struct reader *in)
{
	struct counter_source source = { .boot = reader_u64(in) };

	source.started = reader_varint(in);
	source.place = reader_varint(in);
	source.pid = reader_index(in, UINT32_MAX);
	source.is_fork = reader_index(in, 2);
	return source;
}

static struct baseline *find_baseline(const struct account *account,
				      const struct counter_source *source)
{
	vec_for_each(baseline, &account->baselines) {
		const struct counter_source *known = &baseline->source;

		if (known->boot == source->boot && known->started == source->started &&
		    known->place == source->place && known->pid == source->pid &&
		    known->is_fork == source->is_fork)
			return baseline;
	}
	return NULL;
}

bool account_knows(const struct account *account, const struct counter_source *source)
{
	return find_baseline(account, source);
}

static bool apply(struct account *account, const struct counter_source *source,
		  enum entry_effect effect, const struct counts *counts)
{
	struct baseline *known = find_baseline(account, source), next = { .source = *source };

	if (effect == ENTRY_SKIPPED)
		account->gaps++;
	else
		counts_add(&account->total.counts, counts);
	/* Its earlier entries are gone, so how much of it was counted is not known. */
	if (effect == ENTRY_MORE && !known) {
		account->blind_boot = source->boot ?: account->blind_boot;
		account->blind_until = MAX(account->blind_until, source->started + 1);
		return !account->total.counts.failed;
	}
	if (effect == ENTRY_MORE) {
		next.counts = known->counts;
		known->counts = (struct counts){ 0 };
	}
	if (known)
		account_forget(account, (size_t)(known - account->baselines.items));
	counts_add(&next.counts, counts);
	if (!next.counts.failed && vec_push(&account->baselines, next))
		return !account->total.counts.failed;
	counts_free(&next.counts);
	return false;
}

static uint64_t sum_of(const struct counts *counts)
{
	uint64_t sum = 0;

	vec_for_each(cell, &counts->cells)
		sum += cell->rule == CELL_SUM ? cell->count : 0;
	return sum;
}

static enum entry_effect effect_of(const struct account *account, const struct baseline *known,
				   const struct counter_source *source,
				   const struct counts *reading)
{
	bool is_file = !source->pid;

	if (!known) {
		bool may_be_counted = (is_file || source->boot == account->blind_boot) &&
				      source->started < account->blind_until;

		return source->is_fork || may_be_counted ? ENTRY_SKIPPED : ENTRY_FRESH;
	}
	/* A new process empties the file, and may have run all the same code by now. */
	if (is_file && sum_of(reading) < sum_of(&known->counts) / 2)
		return ENTRY_FRESH;
	return counts_were_reset(&account->total.shape, &known->counts, reading) ? ENTRY_FRESH
										 : ENTRY_MORE;
}

bool account_book(struct account *account, const struct counter_source *source,
		  const struct counts *reading, struct counter_entry *entry, struct buffer *body)
{
	const struct baseline *known = find_baseline(account, source);
	CLEANUP(counts_free) struct counts difference = { 0 };
	CLEANUP(buffer_free) struct buffer key = { 0 };
	const struct counts *counts = reading;

	entry->account = account->id;
	entry->effect = effect_of(account, known, source, reading);
	entry->gaps = entry->effect == ENTRY_SKIPPED;
	if (known && entry->effect == ENTRY_MORE) {
		counts_subtract(&account->total.shape, &known->counts, reading, &difference);
		counts = &difference;
	}
	source_encode(source, &key);
	entry->source = reader_of(key.items, key.count);
	counter_entry_encode(entry, counts, body);
	entry->source = reader_of(NULL, 0);
	body->failed |= key.failed || !apply(account, source, entry->effect, counts);
	return entry->effect != ENTRY_MORE || counts->cells.count;
}

void account_encode(const struct account *account, const struct span *now, bool with_baselines,
		    struct buffer *body)
{
	CLEANUP(buffer_free) struct buffer shape = { 0 };

	shape_encode(&account->total.shape, &shape);
	body->failed |= shape.failed;
	buffer_integer(body, account->id, 8);
	buffer_blob(body, shape.items, shape.count);
	counts_encode(&account->total.counts, body);
	buffer_varint(body, account->gaps);
	buffer_signed(body, account->last_read);
	buffer_integer(body, with_baselines ? account->blind_boot : boot_number(now), 8);
	buffer_varint(body, with_baselines ? account->blind_until : (uint64_t)now->end);
	buffer_varint(body, with_baselines ? account->baselines.count : 0);
	for (size_t i = 0; with_baselines && i < account->baselines.count; i++) {
		source_encode(&account->baselines.items[i].source, body);
		counts_encode(&account->baselines.items[i].counts, body);
	}
}

static bool decode_account(struct reader *body, struct account *account)
{
	account->id = reader_u64(body);
	if (!shape_decode(reader_blob(body), &account->total.shape))
		return false;
	counts_decode(body, &account->total.counts);
	account->gaps = reader_varint(body);
	account->last_read = reader_signed(body);
	account->blind_boot = reader_u64(body);
	account->blind_until = reader_varint(body);
	for (uint32_t left = reader_index(body, body->left + 1); left && !body->failed; left--) {
		struct baseline baseline = { .source = source_decode(body) };

		counts_decode(body, &baseline.counts);
		if (baseline.counts.failed || !vec_push(&account->baselines, baseline)) {
			counts_free(&baseline.counts);
			return false;
		}
	}
	return !body->failed && !account->total.counts.failed;
}

static bool replay_total(struct ledger *ledger, struct reader body)
{
	CLEANUP(account_freep) struct account *account = calloc(1, sizeof(*account));

	if (!account || !vec_reserve(&ledger->accounts, ledger->accounts.count + 1))
		return false;
	if (!decode_account(&body, account)) {
		ledger->damaged++;
		return true;
	}
	for (size_t i = ledger->accounts.count; i--;)
		if (ledger->accounts.items[i]->id == account->id)
			ledger_close(ledger, i);
	ledger->accounts.items[ledger->accounts.count++] = TAKE(account);
	return true;
}

static bool replay_entry(struct ledger *ledger, struct account *account, const struct span *span,
			 struct counter_entry *entry)
{
	CLEANUP(counts_free) struct counts counts = { 0 };
	struct counter_source source = { 0 };

	if (entry->effect != ENTRY_MERGED)
		source = source_decode(&entry->source);
	counts_decode(&entry->counts, &counts);
	if (entry->counts.failed || entry->source.failed) {
		ledger->damaged++;
		return true;
	}
	ledger_touch(ledger, account, span);
	if (entry->effect != ENTRY_MERGED)
		return apply(account, &source, entry->effect, &counts);
	while (account->baselines.count)
		account_forget(account, account->baselines.count - 1);
	account->blind_boot = boot_number(span);
	account->blind_until = (uint64_t)span->end + 1;
	account->gaps += entry->gaps;
	counts_add(&account->total.counts, &counts);
	return !account->total.counts.failed;
}

bool ledger_replay(struct ledger *ledger, const struct segment_cursor *cursor, struct reader body)
{
	struct counter_entry entry;

	if (cursor->type == RECORD_COUNTER_TOTAL)
		return replay_total(ledger, body);
	while (counter_entry_next(&body, &entry)) {
		struct account *account = ledger_account(ledger, entry.account);

		/* Otherwise a later total holds the entry. */
		if (account && !replay_entry(ledger, account, &cursor->span, &entry))
			return false;
	}
	ledger->damaged += body.failed;
	return true;
}

struct replay {
	struct ledger *ledger;
	counter_record_visitor *visit;
	void *context;
};

static bool replay_record(void *context, struct segment_cursor *cursor, struct error *error)
{
	const struct replay *replay = context;
	CLEANUP(buffer_free) struct buffer bytes = { 0 };

	if (!segment_read_body(cursor, &bytes)) {
		replay->ledger->damaged++;
		return !bytes.failed || fail_memory(error);
	}

	struct reader body = reader_of(bytes.items, bytes.count);

	if (!ledger_replay(replay->ledger, cursor, body) ||
	    !replay->visit(replay->context, cursor, body))
		return fail_memory(error);
	return true;
}

bool ledger_replay_store(struct ledger *ledger, const char *path, counter_record_visitor *visit,
			 void *context, struct store_findings *findings, struct error *error)
{
	struct store_query query = STORE_QUERY_ALL;

	query.is_for_counters = true;
	return store_visit(path, &query, replay_record, &(struct replay){ ledger, visit, context },
			   findings, error);
}
