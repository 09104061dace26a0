/* Vital signs: read from made-up copies of sysfs, joined, stored and rolled up. */
#include "unit.h"

#include "archive.h"
#include "base/file.h"
#include "store/pack.h"
#include "store/retention.h"
#include "store/vitals_codec.h"
#include "store_fixture.h"
#include "vitals/memory.h"
#include "vitals/sensors.h"

#define CPUFREQ "sys/devices/system/cpu/cpu0/cpufreq/"
#define ZONE "sys/class/thermal/thermal_zone"

static void put(const char *path, const char *text)
{
	assert_true(file_make_parents(path));

	CLEANUP(fclosep) FILE *file = fopen(path, "w");

	fputs(text, file);
}

static void assert_range(const struct vitals *vitals, enum vital which, double unit,
			 struct vital_range expected)
{
	struct vital_range range = vitals_get(vitals, which);

	assert_true(vitals_have(vitals, which));
	assert_float_equal(range.low / unit, expected.low, 0.01);
	assert_float_equal(range.mean / unit, expected.mean, 0.06);
	assert_float_equal(range.high / unit, expected.high, 0.01);
}

static struct vitals read_at(struct sensors *sensors, int64_t now)
{
	struct vitals vitals = { 0 };

	sensors_read(sensors, now, &vitals);
	return vitals;
}

static void memory_is_what_is_available_and_not_what_is_free(UNUSED void **state)
{
	struct memory_state memory;

	assert_false(memory_state_read(".", &memory));
	put("proc/meminfo",
	    "MemTotal:        8000000 kB\nMemFree:            1000 kB\nMemAvailable:    5000000 kB\n");
	assert_true(memory_state_read(".", &memory));
	assert_int_equal(memory.total, UINT64_C(8192000000));
	assert_int_equal(memory.available, UINT64_C(5120000000));
}

static void the_frequency_is_a_mean_over_the_time_between_readings(UNUSED void **state)
{
	struct sensors sensors = { .root = "." };

	put(CPUFREQ "scaling_cur_freq", "996000\n");
	put(CPUFREQ "stats/time_in_state", "396000 5000\n792000 70\n996000 100\n1200000 9\n");
	read_at(&sensors, 0);
	put(CPUFREQ "stats/time_in_state", "396000 5750\n792000 70\n996000 350\n1200000 9\n");

	struct vitals vitals = read_at(&sensors, 10 * SECOND);

	assert_range(&vitals, VITAL_FREQUENCY, 1e6, (struct vital_range){ 396, 546, 996 });
	/* Someone has reset the statistics. */
	put(CPUFREQ "stats/time_in_state", "396000 3\n792000 900\n996000 0\n1200000 0\n");
	vitals = read_at(&sensors, 20 * SECOND);
	assert_range(&vitals, VITAL_FREQUENCY, 1e6, (struct vital_range){ 996, 996, 996 });
}

static void sensors_that_come_late_are_found_and_only_the_cpus_count(UNUSED void **state)
{
	struct sensors sensors = { .root = "." };
	struct vitals vitals = read_at(&sensors, 0);

	assert_true(vitals_are_empty(&vitals));
	put(CPUFREQ "scaling_cur_freq", "792000\n");
	put(ZONE "0/type", "bq27500-battery\n");
	put(ZONE "0/temp", "70000\n");
	put(ZONE "1/type", "imx_thermal_zone\n");
	put(ZONE "1/temp", "-20300\n");
	put(ZONE "2/type", "soc-thermal\n");
	put(ZONE "2/temp", "-274000\n");
	vitals = read_at(&sensors, MINUTE);
	assert_range(&vitals, VITAL_FREQUENCY, 1e6, (struct vital_range){ 792, 792, 792 });
	assert_range(&vitals, VITAL_TEMPERATURE, 1, (struct vital_range){ -20.3, -20.3, -20.3 });
	put(ZONE "1/temp", "");
	vitals = read_at(&sensors, MINUTE + SECOND);
	assert_false(vitals_have(&vitals, VITAL_TEMPERATURE));
}

static struct vitals heat(double celsius, int64_t length)
{
	struct vitals vitals = { 0 };

	vitals_set_one(&vitals, VITAL_TEMPERATURE, celsius);
	vitals_set_length(&vitals, length);
	return vitals;
}

static void means_go_by_the_time_that_is_known(UNUSED void **state)
{
	struct vitals sum = heat(40, 9 * SECOND), hot = heat(90, SECOND), unknown = { 0 };

	vitals_set_length(&unknown, HOUR);
	vitals_add(&sum, &unknown);
	vitals_add(&sum, &hot);
	assert_range(&sum, VITAL_TEMPERATURE, 1, (struct vital_range){ 40, 45, 90 });
}

static void assert_list(const struct residents *list, const char *expected)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	for (size_t i = 0; i < list->count; i++)
		buffer_printf(&text, "%s/%u=%u ", list->all[i].process, (unsigned)list->all[i].pid,
			      (unsigned)list->all[i].size);
	assert_string_equal(buffer_text(&text), expected);
}

static void joined_lists_keep_peaks_and_growers_but_not_each_run_of_a_program(UNUSED void **state)
{
	struct vitals sum = { .residents = { 6,
					     { { "cc", 1, 900 },
					       { "web", 2, 800 },
					       { "web", 3, 700 },
					       { "ui", 4, 600 },
					       { "gone", 5, 500 },
					       { "old", 6, 20 } } } };
	const struct vitals later = { .residents = { 6,
						     { { "web", 3, 850 },
						       { "cc", 7, 840 },
						       { "web", 2, 750 },
						       { "ui", 4, 600 },
						       { "log", 8, 100 },
						       { "leak", 9, 10 } } } };

	vitals_add(&sum, &later);
	assert_list(&sum.residents,
		    "cc/1=900 web/3=850 web/2=800 ui/4=600 gone/5=500 leak/9=10 old/6=20 ");
}

static void a_section_that_is_cut_or_out_of_range_is_damage(UNUSED void **state)
{
	struct load load = { .end = SECOND, .vitals = heat(-40, SECOND) }, copy;
	struct span span = { .loads = { &load, 1, 1 } };
	CLEANUP(buffer_free) struct buffer bytes = { 0 };

	load.vitals.residents = (struct residents){ 1, { { "ui", 4, UINT32_MAX - 3 } } };
	vitals_encode(&span, &bytes);
	span.loads.items = &copy;
	for (size_t size = 0; size <= bytes.count; size++) {
		struct reader section = reader_of(bytes.items, size);

		copy = (struct load){ .end = SECOND };
		vitals_decode(&section, &span);
		assert_int_equal(section.failed, size < bytes.count);
	}
	assert_memory_equal(&copy, &load, sizeof(load));

	/* A place in a list that has none. */
	struct reader section = reader_of("\0\1\1\0", 4);

	vitals_decode(&section, &span);
	assert_true(section.failed);
}

struct old_history {
	struct vitals sum;
	int64_t hot_start, hot_end;
};

static bool add_loads(void *context, struct segment_cursor *cursor, UNUSED struct error *error)
{
	struct old_history *old = context;

	assert_int_equal(cursor->sizes.body, 0);
	vec_for_each(load, &cursor->span.loads) {
		vitals_add(&old->sum, &load->vitals);
		if (vitals_get(&load->vitals, VITAL_TEMPERATURE).high < 90)
			continue;
		old->hot_start = old->hot_start ?: load->start;
		old->hot_end = load->end;
	}
	return true;
}

/* No two minutes have a like load. The temperature is 40 and 50 in turn, and once 99. */
static void store_five_hours(int64_t hot_minute)
{
	CLEANUP(profile_freep) struct profile *profile = fixture_profile(1, 3);
	struct error error;
	struct archive *archive = archive_open("0", 64 << 20, (struct notices){ 0 }, &error);

	assert_non_null(archive);
	for (uint32_t minute = 0; minute < 300; minute++) {
		CLEANUP(span_free)
		struct span span = fixture_span(1, minute * MINUTE, MINUTE, profile);
		struct load *load = span.loads.items;

		load->busy = minute % 2 ? load->busy : 0;
		load->vitals = heat(span.start == hot_minute ? 99 : 40 + minute % 2 * 10, MINUTE);
		load->vitals.residents =
			(struct residents){ 1, { { "leak", 7, 4 * (minute + 1) } } };
		archive_add(archive, &span, profile, MINUTE);
	}
	assert_true(archive_close(archive));
}

/* From the store that is named after the level before. */
static void roll_up(size_t level)
{
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	CLEANUP(buffer_free) struct buffer out = { 0 };
	struct rollup_level rollup = retention_level(64 << 20, level);
	char from[] = { (char)('0' + level - 1), 0 }, to[] = { (char)('0' + level), 0 };

	assert_works(store_list, from, &folder);
	store_pack_begin(&out);
	assert_works(rollup_segments, folder.segments.items, folder.segments.count, 0, &rollup,
		     codec, &out);
	assert_works(file_replace, to, &out);
}

static void they_outlive_the_stacks_to_within_ten_minutes(UNUSED void **state)
{
	struct old_history old = { 0 };

	store_five_hours(3 * HOUR + 7 * MINUTE);
	for (size_t level = 1; level <= 4; level++)
		roll_up(level);
	assert_works(store_visit, "4", &STORE_QUERY_ALL, add_loads, &old,
		     &(struct store_findings){ 0 });
	assert_range(&old.sum, VITAL_TEMPERATURE, 1,
		     (struct vital_range){ 40, 45 + 49.0 / 300, 99 });
	assert_list(&old.sum.residents, "leak/7=1200 ");
	assert_int_equal(old.hot_start, 3 * HOUR);
	assert_int_equal(old.hot_end, 3 * HOUR + 10 * MINUTE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(memory_is_what_is_available_and_not_what_is_free),
		scratch_test(the_frequency_is_a_mean_over_the_time_between_readings),
		scratch_test(sensors_that_come_late_are_found_and_only_the_cpus_count),
		cmocka_unit_test(means_go_by_the_time_that_is_known),
		cmocka_unit_test(joined_lists_keep_peaks_and_growers_but_not_each_run_of_a_program),
		cmocka_unit_test(a_section_that_is_cut_or_out_of_range_is_damage),
		scratch_test(they_outlive_the_stacks_to_within_ten_minutes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
