#include <inttypes.h>

#include "base/quantity.h"
#include "counter_files/harvest.h"
#include "counters/ledger.h"

/* What the selectors leave of one account. */
struct part {
	uint64_t account, gaps;
	struct counts counts;
};

struct reading {
	const struct harvest_request *request;
	bool is_selective;
	struct ledger ledger;
	VEC(struct part) parts;
	int64_t start, end;		  /* of the readings that matched, on the wall clock */
	int64_t stored_start, stored_end; /* of all */
	struct intern choices;		  /* the selectors that would match something */
};

static void reading_free(struct reading *reading)
{
	ledger_free(&reading->ledger);
	vec_for_each(part, &reading->parts)
		counts_free(&part->counts);
	vec_free(&reading->parts);
	intern_free(&reading->choices);
}

static struct part *find_part(const struct reading *reading, uint64_t account)
{
	vec_for_each(part, &reading->parts)
		if (part->account == account)
			return part;
	return NULL;
}

static void add_choice(struct reading *reading, const char *selector, const char *option,
		       const char *value)
{
	char choice[320];

	snprintf(choice, sizeof(choice), "--%s %s", option, value);
	if (selector && *value && reading->choices.count < 12)
		intern_add_string(&reading->choices, choice);
}

static bool is_selected(struct reading *reading, const struct segment_cursor *cursor,
			const struct counter_entry *entry)
{
	const struct store_query *query = reading->request->query;
	const struct selection *selection = &query->selection;
	const struct span *span = &cursor->span;

	add_choice(reading, selection->phase, "phase", span->phase);
	add_choice(reading, selection->board, "board", span->board);
	add_choice(reading, selection->unit, "unit", entry->unit);
	add_choice(reading, selection->process, "process", entry->process);
	return store_query_takes_time(query, cursor) &&
	       selection_matches(selection->phase, span->phase) &&
	       selection_matches(selection->board, span->board) &&
	       selection_matches_unit(selection->unit, entry->unit) &&
	       selection_matches(selection->process, entry->process);
}

static bool add_selected(struct reading *reading, const struct segment_cursor *cursor,
			 struct reader body)
{
	const struct span *span = &cursor->span;
	struct counter_entry entry;

	reading->stored_start = MIN(reading->stored_start, span->start + span->wall_offset);
	reading->stored_end = MAX(reading->stored_end, span->end + span->wall_offset);
	while (counter_entry_next(&body, &entry)) {
		if (!is_selected(reading, cursor, &entry))
			continue;
		if (!find_part(reading, entry.account) &&
		    !vec_push(&reading->parts, (struct part){ .account = entry.account }))
			return false;

		struct part *part = find_part(reading, entry.account);

		reading->ledger.damaged += !counter_entry_add(&entry, &part->counts);
		part->gaps += entry.gaps;
		reading->start = MIN(reading->start, span->start + span->wall_offset);
		reading->end = MAX(reading->end, span->end + span->wall_offset);
		if (part->counts.failed)
			return false;
	}
	reading->ledger.damaged += body.failed;
	return true;
}

static bool visit(void *context, const struct segment_cursor *cursor, struct reader body)
{
	struct reading *reading = context;

	if (!reading->is_selective || cursor->type != RECORD_COUNTS)
		return true;
	return add_selected(reading, cursor, body);
}

/* Each store has a ledger of its own, so that two copies of one show. */
static bool read_store(struct reading *reading, const char *path, struct ledger *all,
		       struct error *error)
{
	struct store_findings findings = { 0 };
	struct ledger *ledger = &reading->ledger;

	if (!ledger_replay_store(ledger, path, visit, reading, &findings, error))
		return false;
	if (findings.damaged + ledger->damaged)
		notice(reading->request->notices,
		       "%zu damaged records in %s were skipped, so counts may be missing",
		       findings.damaged + ledger->damaged, path);
	ledger->damaged = 0;
	vec_for_each(account, &ledger->accounts) {
		if (ledger_account(all, (*account)->id))
			return fail(
				error,
				"%s holds readings that an earlier store holds too; give only the newer copy",
				path);
		if (!vec_push(&all->accounts, *account))
			return fail_memory(error);
		*account = NULL;
	}
	ledger->accounts.count = 0;
	return true;
}

static bool is_included(const struct reading *reading, const struct account *account)
{
	return harvest_wants(reading->request, &account->total.shape.identity) &&
	       (!reading->is_selective || find_part(reading, account->id));
}

/* Of the builds that have had one path, the one that ran last, in the last store. */
static bool is_latest(const struct reading *reading, const struct ledger *all,
		      const struct account *account)
{
	const struct account *latest = account;

	vec_for_each(other, &all->accounts)
		if (is_included(reading, *other) &&
		    !strcmp((*other)->total.shape.path, account->total.shape.path))
			latest = *other;
	return build_id_equal(&latest->total.shape.identity, &account->total.shape.identity);
}

static bool add_account(const struct reading *reading, const struct account *account,
			struct harvest *harvest, struct error *error)
{
	const struct part *part = find_part(reading, account->id);
	const struct counter_shape *shape = &account->total.shape;
	uint64_t gaps = part ? part->gaps : account->gaps;
	struct counters *sum = NULL;

	if (gaps)
		notice(reading->request->notices,
		       "%s: %" PRIu64
		       " %s only from %s first reading. What a process did before that is missing if it was forked without exec, or if its earlier readings were rolled up while caromd was stopped",
		       shape->path, gaps, gaps == 1 ? "process counts" : "processes count",
		       gaps == 1 ? "its" : "their");
	vec_for_each(counters, &harvest->objects)
		if (build_id_equal(&counters->shape.identity, &shape->identity))
			sum = counters;
	if (!sum) {
		CLEANUP(buffer_free) struct buffer bytes = { 0 };
		CLEANUP(counters_free) struct counters copy = { 0 };

		shape_encode(shape, &bytes);
		if (!shape_decode(reader_of(bytes.items, bytes.count), &copy.shape) ||
		    !harvest_take(harvest, &copy, error))
			return fail_memory(error);
		sum = &harvest->objects.items[harvest->objects.count - 1];
	}
	if (sum->shape.slot_count != shape->slot_count)
		return fail(error,
			    "two different builds of %s have one identity; read their stores apart",
			    shape->path);
	counts_add(&sum->counts, part ? &part->counts : &account->total.counts);
	return !sum->counts.failed || fail_memory(error);
}

static bool fail_to_match(const struct reading *reading, struct error *error)
{
	CLEANUP(buffer_free) struct buffer choices = { 0 };

	if (reading->stored_start > reading->stored_end)
		return fail(error,
			    "the store has only totals of counters; leave out the selectors");
	for (uint32_t id = 0; id < reading->choices.count; id++)
		buffer_printf(&choices, "%s%s", id ? ", " : "\nThere are: ",
			      (const char *)intern_key(&reading->choices, id));
	return fail(error, "no counter readings match the selectors; they run from %s to %s%s",
		    format_time(reading->stored_start).text, format_time(reading->stored_end).text,
		    buffer_text(&choices));
}

static bool add_accounts(const struct reading *reading, const struct ledger *all,
			 struct harvest *harvest, struct error *error)
{
	const struct harvest_request *request = reading->request;
	char digits[BUILD_ID_TEXT_SIZE];
	int64_t last_read = INT64_MIN;

	vec_for_each(each, &all->accounts) {
		const struct account *account = *each;

		if (!is_included(reading, account))
			continue;
		if (!request->binaries.count && !is_latest(reading, all, account)) {
			notice(request->notices,
			       "an earlier build of %s (%s) is left out; choose it with --binary",
			       account->total.shape.path,
			       build_id_format(&account->total.shape.identity, digits));
			continue;
		}
		if (!add_account(reading, account, harvest, error))
			return false;
		last_read = MAX(last_read, account->last_read);
	}
	if (!harvest_check_found(request, harvest,
				 reading->is_selective ? "that part of the store" : "the store",
				 error))
		return false;
	harvest->start = reading->start;
	harvest->end = reading->end;
	if (reading->is_selective)
		notice(request->notices, "counts snapped to the readings at %s and %s",
		       format_time(reading->start).text, format_time(reading->end).text);
	else
		notice(request->notices, "counts up to the last reading, at %s",
		       format_time(last_read).text);
	return true;
}

bool harvest_stores(const struct harvest_request *request, const struct path_list *stores,
		    struct harvest *harvest, struct error *error)
{
	const struct store_query *query = request->query;
	const struct selection *selection = &query->selection;
	CLEANUP(ledger_free) struct ledger all = { 0 };
	CLEANUP(reading_free)
	struct reading reading = { .request = request,
				   .start = INT64_MAX,
				   .end = INT64_MIN,
				   .stored_start = INT64_MAX,
				   .stored_end = INT64_MIN };

	harvest->is_period = query->since != INT64_MIN || query->until != INT64_MAX ||
			     query->boots.is_only || selection->phase;
	reading.is_selective =
		harvest->is_period || selection->board || selection->unit || selection->process;
	vec_for_each(path, &stores->paths)
		if (!read_store(&reading, *path, &all, error))
			return false;
	if (!all.accounts.count)
		return fail(
			error,
			"the store holds no counters; name the instrumented services under [counters] in caromd.conf");
	return (!reading.is_selective || reading.parts.count || fail_to_match(&reading, error)) &&
	       add_accounts(&reading, &all, harvest, error);
}
