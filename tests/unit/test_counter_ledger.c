/* Differences of readings, and what becomes of them in a store that is under its cap. */
#include "unit.h"

#include <fcntl.h>

#include "counter_files/harvest.h"
#include "counter_files/output.h"
#include "counters/ledger.h"
#include "store/retention.h"
#include "store/writer.h"
#include "store_fixture.h"
#include "tasks/named_tasks.h"

/* One function: its damage mark, two counters, a byte of bitmap and a value site. */
enum {
	FIRST = 1,
	SECOND_COUNTER,
	BITS,
	SITE
};

static const struct counter_source process = { .boot = 1, .started = 10, .pid = 7 };

static struct account *open_account(struct ledger *ledger)
{
	struct counter_shape shape = { .family = FAMILY_LLVM,
				       .path = strdup("/usr/bin/service"),
				       .identity = { 2, { 1, 2 } },
				       .word_size = 4,
				       .counter_size = 8,
				       .layout = 10 };
	struct error error;

	shape_add_function(&shape, (struct counted_function){ .id = 1 });
	shape_add_run(&shape, RUN_COUNTERS, CELL_SUM, 2);
	shape_add_run(&shape, RUN_LLVM_BITMAP, CELL_BITS, 1);
	shape_add_run(&shape, RUN_LLVM_SIZES, CELL_VALUE, 1);
	return ledger_open(ledger, &(struct span){ .boot_id = { 1 } }, &shape, &error);
}

struct numbers {
	uint64_t first, second, bits, value, value_count;
};

static enum entry_effect book(struct account *account, struct numbers numbers, struct buffer *body)
{
	CLEANUP(counts_free) struct counts reading = { 0 };
	struct counter_entry entry = { .unit = "a.service", .process = "service" };

	counts_append(&reading, (struct cell){ .slot = FIRST, .count = numbers.first });
	counts_append(&reading, (struct cell){ .slot = SECOND_COUNTER, .count = numbers.second });
	counts_append(&reading, (struct cell){ BITS, CELL_BITS, 0, 0, numbers.bits });
	counts_append(&reading,
		      (struct cell){ SITE, CELL_VALUE, 0, numbers.value, numbers.value_count });
	body->count = 0;
	account_book(account, &process, &reading, &entry, body);
	assert_false(body->failed);
	return entry.effect;
}

static void a_count_that_falls_back_is_not_counted_again(UNUSED void **state)
{
	CLEANUP(ledger_free) struct ledger ledger = { 0 };
	CLEANUP(buffer_free) struct buffer body = { 0 };
	struct account *account = open_account(&ledger);
	const struct counts *total = &account->total.counts;
	struct cell values[COUNTS_MAX_SITE_VALUES];

	assert_int_equal(book(account, (struct numbers){ 100, 1, 1, 8, 50 }, &body), ENTRY_FRESH);
	/* A thread stored an old count, and the site dropped its value for another. */
	assert_int_equal(book(account, (struct numbers){ 90, 1, 3, 16, 5 }, &body), ENTRY_MORE);
	assert_int_equal(book(account, (struct numbers){ 120, 1, 3, 16, 7 }, &body), ENTRY_MORE);
	assert_int_equal(counts_get(total, FIRST), 120);
	assert_int_equal(counts_get(total, BITS), 3);
	assert_int_equal(counts_site(total, SITE, 9, values), 2);
	assert_true(values[0].count == 50 && values[1].count == 7);
}

static void a_reset_starts_afresh_and_a_carry_does_not(UNUSED void **state)
{
	CLEANUP(ledger_free) struct ledger ledger = { 0 };
	CLEANUP(buffer_free) struct buffer body = { 0 };
	struct account *account = open_account(&ledger);

	book(account, (struct numbers){ .first = UINT32_MAX, .second = 1 }, &body);
	assert_int_equal(book(account, (struct numbers){ .second = 1 }, &body), ENTRY_MORE);
	assert_int_equal(book(account, (struct numbers){ .first = 5 }, &body), ENTRY_FRESH);
	assert_int_equal(counts_get(&account->total.counts, FIRST), (uint64_t)UINT32_MAX + 5);
}

static void a_site_keeps_its_most_frequent_values(UNUSED void **state)
{
	CLEANUP(ledger_free) struct ledger ledger = { 0 };
	CLEANUP(buffer_free) struct buffer body = { 0 };
	struct account *account = open_account(&ledger);
	struct cell values[COUNTS_MAX_SITE_VALUES];

	for (uint64_t value = 1; value <= 1000; value++)
		book(account, (struct numbers){ .value = value, .value_count = value }, &body);
	assert_int_equal(counts_range(&account->total.counts, SITE, 1).count,
			 COUNTS_MAX_SITE_VALUES);
	assert_int_equal(counts_site(&account->total.counts, SITE, 1, values), 1);
	assert_int_equal(values[0].value, 1000);
}

static void append(struct store_writer *writer, struct record_codec *codec, enum record_type type,
		   const struct span *span, const struct buffer *body)
{
	CLEANUP(buffer_free) struct buffer record = { 0 };

	record_encode(codec, type, span, body, &record);
	assert_works(store_writer_append, writer, &record);
}

/* A reading with 10 more calls, and an interval of samples, for each `step`. */
static void write_history(unsigned readings, int64_t step, unsigned phase_from, unsigned phase_to)
{
	CLEANUP(ledger_free) struct ledger ledger = { 0 };
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	struct account *account = open_account(&ledger);
	struct error error;
	CLEANUP(store_writer_freep)
	struct store_writer *writer = store_writer_open("store", RETENTION_MIN_CAP, &error);
	uint64_t total_due = 0;

	for (unsigned i = 0; i < readings; i++) {
		CLEANUP(profile_freep) struct profile *profile = fixture_profile(i, 40);
		CLEANUP(span_free) struct span span = fixture_span(1, i * step, step, profile);
		CLEANUP(buffer_free) struct buffer bytes = { 0 };

		text_copy(span.phase, sizeof(span.phase),
			  i >= phase_from && i < phase_to ? "load" : "");
		record_encode_interval(codec, &span, profile, &bytes);
		assert_works(store_writer_append, writer, &bytes);
		book(account, (struct numbers){ .first = 10 * (i + 1), .second = 1 }, &bytes);
		append(writer, codec, RECORD_COUNTS, &span, &bytes);
		if (store_writer_bytes_written(writer) >= total_due) {
			bytes.count = 0;
			account_encode(account, &span, true, &bytes);
			append(writer, codec, RECORD_COUNTER_TOTAL, &span, &bytes);
			total_due = store_writer_bytes_written(writer) + RETENTION_MIN_CAP / 4;
		}
		assert_true(folder_bytes("store") <= RETENTION_MIN_CAP);
	}
	assert_works(store_writer_finish, writer);
}

static uint64_t stored_calls(const char *phase, const char *unit)
{
	CLEANUP(harvest_free) struct harvest harvest = { 0 };
	struct store_query query = STORE_QUERY_ALL;
	struct harvest_request request = { .query = &query, .notices = &(struct notices){ 0 } };
	const char *path = "store";

	query.selection = (struct selection){ .phase = phase, .unit = unit };
	assert_works(harvest_stores, &request, &(struct path_list){ { &path, 1, 1 } }, &harvest);
	return counts_get(&harvest.objects.items->counts, FIRST);
}

struct census {
	size_t differences, totals;
	struct ledger ledger;
};

static bool take_census(void *context, struct segment_cursor *cursor, UNUSED struct error *error)
{
	CLEANUP(buffer_free) struct buffer body = { 0 };
	struct census *census = context;

	census->differences += cursor->type == RECORD_COUNTS;
	census->totals += cursor->type == RECORD_COUNTER_TOTAL;
	return segment_read_body(cursor, &body) &&
	       ledger_replay(&census->ledger, cursor, reader_of(body.items, body.count));
}

static void roll_ups_keep_each_count_and_phase(UNUSED void **state)
{
	struct store_query query = STORE_QUERY_ALL;
	struct census census = { 0 };
	struct store_sums sums;

	write_history(1000, MINUTE, 105, 132);
	assert_int_equal(stored_calls(NULL, NULL), 10000);
	assert_int_equal(stored_calls(NULL, "a"), 10000);
	assert_int_equal(stored_calls("load", NULL), 270);

	/* Both kinds have become coarser, and neither has kept the other from it. */
	assert_works(read_sums, "store", query, &sums);
	assert_in_range(sums.findings.intervals, 1, 400);
	query.is_for_counters = true;
	assert_works(store_visit, "store", &query, take_census, &census, &sums.findings);
	assert_in_range(census.differences, 1, 400);
	assert_in_range(census.totals, 1, 6);
	ledger_free(&census.ledger);
}

static void the_total_and_a_restart_outlive_deleted_history(UNUSED void **state)
{
	CLEANUP(buffer_free) struct buffer body = { 0 };
	struct store_query query = STORE_QUERY_ALL;
	struct store_findings findings = { 0 };
	struct census census = { 0 };

	write_history(1000, DAY, 0, 0);
	assert_in_range(stored_calls(NULL, "a"), 10, 9000);
	assert_int_equal(stored_calls(NULL, NULL), 10000);

	query.is_for_counters = true;
	assert_works(store_visit, "store", &query, take_census, &census, &findings);

	struct account *account = census.ledger.accounts.items[0];

	book(account, (struct numbers){ .first = 10003, .second = 1 }, &body);
	assert_int_equal(counts_get(&account->total.counts, FIRST), 10003);
	ledger_free(&census.ledger);
}

static void a_process_lost_in_a_roll_up_is_not_counted_again(UNUSED void **state)
{
	CLEANUP(ledger_free) struct ledger ledger = { 0 };
	CLEANUP(buffer_free) struct buffer body = { 0 };
	CLEANUP(counts_free) struct counts merged = { 0 };
	struct account *account = open_account(&ledger);
	struct segment_cursor cursor = { .type = RECORD_COUNTS,
					 .span = { .boot_id = { 1 }, .end = 99 } };

	book(account, (struct numbers){ .first = 10 }, &body);
	body.count = 0;
	counts_append(&merged, (struct cell){ .slot = FIRST, .count = 5 });
	counter_entry_encode(
		&(struct counter_entry){
			.account = account->id, .effect = ENTRY_MERGED, .unit = "", .process = "" },
		&merged, &body);
	assert_true(ledger_replay(&ledger, &cursor, reader_of(body.items, body.count)));
	assert_int_equal(book(account, (struct numbers){ .first = 18 }, &body), ENTRY_SKIPPED);
	book(account, (struct numbers){ .first = 20 }, &body);
	assert_int_equal(counts_get(&account->total.counts, FIRST), 17);
	assert_int_equal(account->gaps, 1);
}

/* Under the sanitizers, this is what shows a read out of bounds. */
static void a_damaged_total_is_counted_or_safe_to_write(UNUSED void **state)
{
	CLEANUP(ledger_free) struct ledger ledger = { 0 };
	CLEANUP(buffer_free) struct buffer body = { 0 };
	struct account *account = open_account(&ledger);
	struct segment_cursor cursor = { .type = RECORD_COUNTER_TOTAL };

	book(account, (struct numbers){ 100, 1, 1, 8, 50 }, &body);
	body.count = 0;
	account_encode(account, &cursor.span, true, &body);
	for (size_t size = 0; size < body.count; size++)
		assert_true(ledger_replay(&ledger, &cursor, reader_of(body.items, size)));
	assert_int_equal(ledger.damaged, body.count);
	for (size_t bit = 0; bit < 8 * body.count; bit++) {
		CLEANUP(ledger_free) struct ledger other = { 0 };
		CLEANUP(buffer_free) struct buffer file = { 0 };

		body.items[bit / 8] ^= 1 << bit % 8;
		assert_true(ledger_replay(&other, &cursor, reader_of(body.items, body.count)));
		body.items[bit / 8] ^= 1 << bit % 8;
		assert_int_equal(other.damaged + other.accounts.count, 1);
		vec_for_each(each, &other.accounts)
			output_profraw(&(*each)->total, &file);
	}
}

static void the_opening_child_gives_only_the_memory_of_targets(UNUSED void **state)
{
	struct proc_file memory = { .kind = PROC_MEMORY, .pid = (uint32_t)getpid() };
	struct named_tasks targets = { 0 };

	assert_int_equal(named_tasks_open_memory(&targets, &memory), -1);
	assert_works(named_tasks_set_processes, &targets, "no-such-name");
	assert_int_equal(named_tasks_open_memory(&targets, &memory), -1);
	assert_works(named_tasks_set_processes, &targets, "no-such-name, *");

	CLEANUP(closep) int fd = named_tasks_open_memory(&targets, &memory);

	assert_int_equal(fcntl(fd, F_GETFL) & O_ACCMODE, O_RDONLY);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_count_that_falls_back_is_not_counted_again),
		cmocka_unit_test(a_reset_starts_afresh_and_a_carry_does_not),
		cmocka_unit_test(a_site_keeps_its_most_frequent_values),
		scratch_test(roll_ups_keep_each_count_and_phase),
		scratch_test(the_total_and_a_restart_outlive_deleted_history),
		cmocka_unit_test(a_process_lost_in_a_roll_up_is_not_counted_again),
		cmocka_unit_test(a_damaged_total_is_counted_or_safe_to_write),
		cmocka_unit_test(the_opening_child_gives_only_the_memory_of_targets),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
