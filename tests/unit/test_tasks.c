/* The task table, fed with records and given no /proc. */
#include "records_fixture.h"

#include <sys/sysmacros.h>

#include "base/clock.h"
#include "tasks/proc_maps.h"
#include "tasks/tasks.h"

static void apply(struct tasks *tasks, struct buffer record)
{
	assert_true(tasks_apply(tasks, reader_of(record.items, record.count), tasks->shares.now));
	buffer_free(&record);
}

static void start_program(struct tasks *tasks, uint32_t pid, const char *path)
{
	apply(tasks, exec_bytes(pid, basename(path), 0));
	apply(tasks, mmap_bytes(pid, code_at(0x1000, 0x4000, path), 0));
}

static const char *path_at(struct tasks *tasks, uint32_t pid, uint64_t address)
{
	const struct mapping *mapping = tasks_find_code(tasks, tasks_find(tasks, pid), address);

	return mapping ? mapping->image->path : "";
}

static void pass_time(struct tasks *tasks, int64_t time)
{
	tasks_begin_round(tasks, tasks->shares.now + time);
	tasks_sweep(tasks);
}

static void a_child_has_its_parents_code_until_it_calls_exec(UNUSED void **state)
{
	CLEANUP(tasks_free) struct tasks tasks = { 0 };

	start_program(&tasks, 10, "/bin/sh");
	apply(&tasks, task_bytes(PERF_RECORD_FORK, 10, 11, 11, 0));
	assert_string_equal(tasks_find(&tasks, 11)->name, "sh");
	assert_string_equal(path_at(&tasks, 11, 0x2000), "/bin/sh");
	apply(&tasks, exec_bytes(11, "ls", 0));
	assert_string_equal(tasks_find(&tasks, 11)->name, "ls");
	assert_string_equal(path_at(&tasks, 11, 0x2000), "");
	assert_string_equal(path_at(&tasks, 10, 0x2000), "/bin/sh");
}

static void a_mapping_in_the_middle_of_another_splits_it(UNUSED void **state)
{
	CLEANUP(tasks_free) struct tasks tasks = { 0 };

	start_program(&tasks, 10, "/bin/app");
	apply(&tasks, mmap_bytes(10, code_at(0x2000, 0x1000, "/lib/x.so (deleted)"), 0));
	assert_string_equal(path_at(&tasks, 10, 0x1fff), "/bin/app");
	assert_string_equal(path_at(&tasks, 10, 0x2000), "/lib/x.so");
	assert_int_equal(tasks_find_code(&tasks, tasks_find(&tasks, 10), 0x3000)->offset, 0x2000);
}

static void only_the_root_and_its_descendants_are_followed(UNUSED void **state)
{
	CLEANUP(tasks_free) struct tasks tasks = { .root = 10 };
	struct sample sample = { .record = { .pid = 11, .tid = 11 } };

	tasks_add(&tasks, 10, NULL);
	apply(&tasks, task_bytes(PERF_RECORD_FORK, 10, 11, 11, 0));
	assert_true(tasks_place_sample(&tasks, &sample));
	/* A stranger's child gets the same ID. */
	apply(&tasks, task_bytes(PERF_RECORD_FORK, 99, 11, 11, 0));
	assert_false(tasks_place_sample(&tasks, &sample));
}

static void a_process_outlives_its_exit_for_a_moment_only(UNUSED void **state)
{
	CLEANUP(tasks_free) struct tasks tasks = { .shares.now = SECOND };

	start_program(&tasks, 10, "/bin/app");
	apply(&tasks, task_bytes(PERF_RECORD_EXIT, 1, 10, 10, 0));
	pass_time(&tasks, 100 * MILLISECOND);
	assert_string_equal(path_at(&tasks, 10, 0x1000), "/bin/app");
	pass_time(&tasks, SECOND);
	assert_null(tasks_find(&tasks, 10));
	assert_int_equal(tasks.images.all.count, 0);
	assert_int_equal(tasks.shares.total.bytes[USE_TABLES], 0);
}

static void the_exit_that_a_set_user_id_program_reports_is_not_its_end(UNUSED void **state)
{
	CLEANUP(tasks_free) struct tasks tasks = { .shares.now = SECOND };

	apply(&tasks, exec_bytes(10, "su", 0));
	apply(&tasks, task_bytes(PERF_RECORD_EXIT, 1, 10, 10, 0));
	apply(&tasks, mmap_bytes(10, code_at(0x1000, 0x1000, "/bin/su"), 0));
	pass_time(&tasks, MINUTE);
	assert_string_equal(path_at(&tasks, 10, 0x1000), "/bin/su");
	assert_true(tasks.has_privileged_exec);
}

static void an_inode_that_is_used_again_is_another_image(UNUSED void **state)
{
	CLEANUP(tasks_free) struct tasks tasks = { 0 };
	const struct image *images[3];

	for (uint32_t i = 0; i < ARRAY_SIZE(images); i++) {
		struct mmap_record mmap = code_at(0x1000, 0x1000, "/tmp/a.out");

		mmap.key.generation = i < 2 ? 1 : 2;
		apply(&tasks, mmap_bytes(10 + i, mmap, 0));
		images[i] = tasks_find_code(&tasks, tasks_find(&tasks, 10 + i), 0x1000)->image;
	}
	assert_ptr_equal(images[0], images[1]);
	assert_ptr_not_equal(images[1], images[2]);
}

static void a_flag_that_leaks_from_another_profiler_is_no_build_id(UNUSED void **state)
{
	CLEANUP(tasks_free) struct tasks tasks = { 0 };
	struct buffer record = mmap_bytes(10, code_at(0x1000, 0x1000, "/bin/app"), 0);

	record.items[5] |= 1U << 14 >> 8; /* PERF_RECORD_MISC_MMAP_BUILD_ID, of Linux 5.12 */
	apply(&tasks, record);

	const struct image *image = tasks_find_code(&tasks, tasks_find(&tasks, 10), 0x1000)->image;

	assert_int_equal(image->identity_kind, IDENTITY_NONE);
	assert_int_equal(image->key.inode, 7);
}

static void a_process_with_too_many_mappings_loses_only_its_own(UNUSED void **state)
{
	CLEANUP(tasks_free) struct tasks tasks = { .shares.limits.memory = 1 << 20 };

	start_program(&tasks, 10, "/bin/modest");
	start_program(&tasks, 20, "/bin/greedy");
	for (uint64_t i = 0; i < 20000; i++) {
		apply(&tasks, mmap_bytes(20, code_at(0x10000 + i * 0x2000, 0x1000, "//anon"), 0));
		assert_true(tasks.shares.total.bytes[USE_TABLES] < 300 << 10);
	}
	assert_true(share_lacks_memory(tasks_find(&tasks, 20)->share));
	assert_true(tasks_find(&tasks, 20)->needs_maps);
	assert_false(share_lacks_memory(tasks_find(&tasks, 10)->share));
	assert_string_equal(path_at(&tasks, 10, 0x1000), "/bin/modest");
}

static void maps_give_any_path_and_no_line_that_was_cut_short(UNUSED void **state)
{
	char text[] = "00400000-00401000 r-xp 00002000 fd:01 1234   /a b\\012c (deleted)\n"
		      "7f00-8000 rw-s 00000000 00:00 0 \n"
		      "9000-a000 r-xp 00000000 08:01 5 /cut/sh";
	struct maps_entry entry;
	char *rest = text;

	assert_true(maps_next(&rest, &entry));
	assert_string_equal(entry.path, "/a b\nc (deleted)");
	assert_int_equal(maps_path_length(entry.path), 6);
	assert_true(entry.is_executable && entry.offset == 0x2000 && entry.end == 0x401000);
	assert_true(entry.key.device == makedev(0xfd, 1) && entry.key.inode == 1234);
	assert_true(maps_next(&rest, &entry));
	assert_true(entry.is_writable && entry.is_shared && !*entry.path);
	assert_false(maps_next(&rest, &entry));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_child_has_its_parents_code_until_it_calls_exec),
		cmocka_unit_test(a_mapping_in_the_middle_of_another_splits_it),
		cmocka_unit_test(only_the_root_and_its_descendants_are_followed),
		cmocka_unit_test(a_process_outlives_its_exit_for_a_moment_only),
		cmocka_unit_test(the_exit_that_a_set_user_id_program_reports_is_not_its_end),
		cmocka_unit_test(an_inode_that_is_used_again_is_another_image),
		cmocka_unit_test(a_flag_that_leaks_from_another_profiler_is_no_build_id),
		cmocka_unit_test(a_process_with_too_many_mappings_loses_only_its_own),
		cmocka_unit_test(maps_give_any_path_and_no_line_that_was_cut_short),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
