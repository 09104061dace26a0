/* Times, sizes and rates as people type them. */
#include "unit.h"

#include "base/clock.h"
#include "base/quantity.h"
#include "board/cpus.h"
#include "cli/when.h"
#include "profile/os_release.h"
#include "sampler/request.h"

/* Thursday 2026-03-05 12:00:00 in Berlin, where summer time starts on 29 March. */
#define NOW (INT64_C(1772708400) * SECOND)

static void times_mean_what_people_mean(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "now", "2026-03-05 12:00:00" },
		{ "10m", "2026-03-05 11:50:00" },
		{ "-1h30m", "2026-03-05 10:30:00" },
		{ " 2 Hours AGO ", "2026-03-05 10:00:00" },
		{ "1 week ago", "2026-02-26 12:00:00" },
		{ "03:10", "2026-03-05 03:10:00" },
		{ "3:10 pm", "2026-03-04 15:10:00" },
		{ "yesterday", "2026-03-04 00:00:00" },
		{ "03:10 last Tuesday", "2026-03-03 03:10:00" },
		{ "tue at 3am", "2026-03-03 03:00:00" },
		{ "last thursday", "2026-02-26 00:00:00" },
		{ "2026-03-01", "2026-03-01 00:00:00" },
		{ "2026-03-01T03:10:20.5Z", "2026-03-01 04:10:20" },
		{ "2026-07-01 03:10 -05:00", "2026-07-01 10:10:00" },
		{ "2040-01-01 00:00", "2040-01-01 00:00:00" },
		{ "@1772708401", "2026-03-05 12:00:01" },
	};
	int64_t moment = 0, since = NOW - 13 * HOUR;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_works(parse_when, cases[i][0], NOW, NULL, &moment);
		assert_string_equal(format_time(moment).text, cases[i][1]);
	}
	assert_works(parse_when, "00:30", NOW + DAY, &since, &moment);
	assert_string_equal(format_time(moment).text, "2026-03-05 00:30:00");
}

static void doubtful_times_are_refused_with_the_cause(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "10", "no unit" },
		{ "03/04/2026", "day and month" },
		{ "3.4.2026", "day and month" },
		{ "2026-02-30", "not a time" },
		{ "25:00", "not a time" },
		{ "", "not a time" },
		{ "2026-03-29 02:30", "does not exist" },
		{ "2026-10-25 02:30", "comes twice" },
		{ "9999-01-01", "too far" },
	};
	int64_t moment;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_refused(cases[i][1], parse_when, cases[i][0], NOW, NULL, &moment);
}

static void sizes_and_counts_take_their_units(UNUSED void **state)
{
	static const char *const sizes[] = { "64MiB",  "64 mb",	  " 64M ",
					     "65536k", "0.0625G", "67108864" };
	static const char *const rates[] = { "1500", "1.5k", "1500 Hz", "1.5 KHZ" };
	static const char *const wrong[] = {
		"", "-1", "1,5k", "nan", "inf", "1e99", "5 apples", "k"
	};
	uint64_t value = 0;

	for (size_t i = 0; i < ARRAY_SIZE(sizes); i++) {
		assert_works(parse_size, sizes[i], &value);
		assert_int_equal(value, 64 << 20);
	}
	for (size_t i = 0; i < ARRAY_SIZE(rates); i++) {
		assert_works(parse_count, rates[i], &value);
		assert_int_equal(value, 1500);
	}
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++) {
		assert_refused(wrong[i], parse_size, wrong[i], &value);
		assert_refused(wrong[i], parse_count, wrong[i], &value);
	}
}

static void cpu_lists_are_checked_against_the_machine(UNUSED void **state)
{
	static const char *const wrong[] = { "", "x", "0,", "0-", "1-0", "-1", "0;1", "0 0" };
	cpu_set_t cpus, possible;
	char list[16];

	cpus_read("", "possible", &possible);
	assert_works(parse_cpus, "All", &cpus);
	assert_true(CPU_EQUAL(&cpus, &possible));
	assert_works(parse_cpus, "auto", &cpus);
	assert_int_equal(CPU_COUNT(&cpus), 0);
	assert_works(parse_cpus, "0, 0 - 0", &cpus);
	assert_true(CPU_COUNT(&cpus) == 1 && CPU_ISSET(0, &cpus));
	for (size_t i = 0; i < ARRAY_SIZE(wrong); i++)
		assert_refused("as in 0,2-3", parse_cpus, wrong[i], &cpus);
	assert_refused("there is no CPU", parse_cpus, "0-99999999999999999999", &cpus);

	cpus_parse("0,2-4,7,100-102", &cpus);
	cpus_format(&cpus, list, sizeof(list));
	assert_string_equal(list, "0,2-4,7,100-102");
	cpus_format(&cpus, list, sizeof(list) - 1);
	assert_string_equal(list, "0,2-4,7");
}

static void os_release_gives_the_version(UNUSED void **state)
{
	static const char *const cases[][2] = {
		{ "ID=poky\nVERSION=\"5.0.3 (scarthgap)\"\nVERSION_ID=5.0.3\n", "5.0.3" },
		{ "IMAGE_VERSION=\"1.5\"\r\nVERSION_ID='12'\r\n", "1.5" },
		{ "IMAGE_VERSION=\"\"\n#VERSION_ID=1\n BUILD_ID=rolling # a remark", "rolling" },
		{ "VERSION_ID=1\nVERSION_ID=\"2,1 \\\"rc\\\"\"", "2.1 \"rc\"" },
		{ "VERSION_ID='a\\", "a\\" },
		{ "NAME=x\nVERSION_ID", "" },
	};
	char version[SPAN_NAME_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		CLEANUP(freep) char *text = strdup(cases[i][0]);

		os_release_parse_version(text, version);
		assert_string_equal(version, cases[i][1]);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(times_mean_what_people_mean),
		cmocka_unit_test(doubtful_times_are_refused_with_the_cause),
		cmocka_unit_test(sizes_and_counts_take_their_units),
		cmocka_unit_test(cpu_lists_are_checked_against_the_machine),
		cmocka_unit_test(os_release_gives_the_version),
	};

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	return cmocka_run_group_tests(tests, NULL, NULL);
}
