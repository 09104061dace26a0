/* Shares of memory and of time, and the JIT maps that draw on them. */
#include "fake_kernel.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "tasks/jit_map.h"

#define MEBIBYTE (1 << 20)

static bool open_charge(struct charge *charge, struct shares *shares, uint32_t user, int64_t bytes)
{
	struct share *share = share_new(shares, NULL);

	share_set_user(share, user);
	charge_open(charge, share);
	share_release(share);
	return charge_add(charge, USE_TABLES, bytes);
}

static void a_user_gets_half_of_the_memory_and_a_process_a_quarter(UNUSED void **state)
{
	struct shares shares = { .limits.memory = 16 * MEBIBYTE };
	struct charge charges[7];

	assert_false(open_charge(&charges[0], &shares, 0, 4 * MEBIBYTE + 1));
	assert_true(open_charge(&charges[1], &shares, 1000, 4 * MEBIBYTE));
	assert_true(open_charge(&charges[2], &shares, 1000, 4 * MEBIBYTE));
	assert_false(open_charge(&charges[3], &shares, 1000, 1));
	assert_true(open_charge(&charges[4], &shares, 1001, 4 * MEBIBYTE));
	assert_true(open_charge(&charges[5], &shares, 0, 4 * MEBIBYTE));
	assert_false(open_charge(&charges[6], &shares, 0, 1));
	for (size_t i = 0; i < ARRAY_SIZE(charges); i++)
		charge_close(&charges[i]);
	assert_int_equal(shares.total.bytes[USE_TABLES], 0);
	shares_free(&shares);
}

/* For a minute at 100 Hz. Returns the samples that the taken ones stand for. */
static unsigned sample_at_cost(struct shares *shares, struct share *share, int64_t cost,
			       int64_t *spent)
{
	unsigned stood_for = 0;

	*spent = 0;
	for (int i = 0; i < 6000; i++) {
		shares->now += 10 * MILLISECOND;
		shares_meter(shares, share);

		unsigned scale = share_take_sample(share);

		stood_for += scale;
		*spent += scale ? cost : 0;
		fake.cpu_time += scale ? cost : 0;
		shares_meter(shares, NULL);
	}
	return stood_for;
}

static void a_costly_process_is_thinned_to_its_share_and_keeps_its_weight(UNUSED void **state)
{
	struct shares shares = { .limits.cpu = 0.04, .now = HOUR };
	struct share *costly = share_new(&shares, NULL), *modest = share_new(&shares, NULL);
	int64_t spent;

	assert_in_range(sample_at_cost(&shares, costly, 2 * MILLISECOND, &spent), 5900, 6100);
	/* 12 s without a share; it earns 1.2 s in a minute. */
	assert_in_range(spent, SECOND, 2 * SECOND);
	assert_int_equal(sample_at_cost(&shares, modest, MILLISECOND / 20, &spent), 6000);
	assert_int_equal(spent, 300 * MILLISECOND);
	sample_at_cost(&shares, costly, 0, &spent);
	assert_int_equal(share_take_sample(costly), 1);
	share_release(costly);
	share_release(modest);
	shares_free(&shares);
}

struct mapped {
	struct shares shares;
	struct jit_source source;
	struct jit_map map;
};

static void mapped_free(struct mapped *mapped)
{
	jit_map_free(&mapped->map);
	share_release(mapped->source.payer);
	shares_free(&mapped->shares);
}

static void write_map(struct mapped *mapped, const char *mode, const char *text)
{
	FILE *file = fopen("map", mode);

	fputs(text, file);
	fclose(file);
	mapped->source.access = &direct_access;
	mapped->source.file = (struct proc_file){ .kind = PROC_PATH, .path = "map" };
	if (!mapped->source.payer)
		mapped->source.payer = share_new(&mapped->shares, NULL);
}

static const char *name_at(struct mapped *mapped, uint64_t address)
{
	jit_map_update(&mapped->map, &mapped->source);

	const struct jit_symbol *symbol = jit_map_find(&mapped->map, address);

	return symbol ? symbol->name : "";
}

static void the_latest_entry_counts_and_half_a_line_waits(UNUSED void **state)
{
	CLEANUP(mapped_free) struct mapped mapped = { 0 };

	write_map(&mapped, "w", "100 40 first\r\n0x140 0x10 second one\n120 10 thi");
	assert_string_equal(name_at(&mapped, 0x120), "first");
	write_map(&mapped, "a", "rd\n");
	assert_string_equal(name_at(&mapped, 0x120), "third");
	assert_string_equal(name_at(&mapped, 0x100), "");
	assert_string_equal(name_at(&mapped, 0x14f), "second one");
	write_map(&mapped, "w",
		  "100 1000 all of it was written anew, and is now longer than before\n");
	assert_string_equal(name_at(&mapped, 0x140),
			    "all of it was written anew, and is now longer than before");
}

static void of_an_earlier_process_map_only_what_is_appended_counts(UNUSED void **state)
{
	CLEANUP(mapped_free) struct mapped mapped = { .source.born_at = 2000 * SECOND };

	write_map(&mapped, "w", "100 40 stale\n");
	assert_int_equal(
		utimensat(AT_FDCWD, "map", (struct timespec[2]){ { 1990, 0 }, { 1990, 0 } }, 0), 0);
	assert_string_equal(name_at(&mapped, 0x100), "");
	write_map(&mapped, "a", "200 40 fresh\n");
	assert_string_equal(name_at(&mapped, 0x200), "fresh");
	assert_string_equal(name_at(&mapped, 0x100), "");
}

static void a_name_with_no_room_still_ends_the_one_before_it(UNUSED void **state)
{
	CLEANUP(mapped_free) struct mapped mapped = { .shares.limits.memory = 2048 };
	char line[400];

	write_map(&mapped, "w", "100 40 old\n");
	assert_string_equal(name_at(&mapped, 0x100), "old");
	snprintf(line, sizeof(line), "100 40 %0300d\n", 1);
	write_map(&mapped, "a", line);
	assert_string_equal(name_at(&mapped, 0x100), "");
	assert_true(share_lacks_memory(mapped.source.payer));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		fake_test(a_user_gets_half_of_the_memory_and_a_process_a_quarter),
		fake_test(a_costly_process_is_thinned_to_its_share_and_keeps_its_weight),
		fake_test(the_latest_entry_counts_and_half_a_line_waits),
		fake_test(of_an_earlier_process_map_only_what_is_appended_counts),
		fake_test(a_name_with_no_room_still_ends_the_one_before_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
