#include "tasks/packed_names.h"
#include "unit.h"

static void names_come_back_as_they_were(UNUSED void **state)
{
	static const char *const originals[] = {
		"schedule", "__do_softirq",	 "do_",	 "do",	    "",
		"_",	    "do_softirq.part.0", "a__b", "schedule"
	};
	CLEANUP(packed_names_free) struct packed_names names = { 0 };
	uint32_t keys[ARRAY_SIZE(originals)];
	char name[PACKED_NAME_SIZE];

	for (size_t i = 0; i < ARRAY_SIZE(originals); i++) {
		keys[i] = packed_names_add(&names, originals[i]);
		assert_true(!i || keys[i] > keys[i - 1]);
	}
	assert_false(packed_names_failed(&names));
	for (size_t i = 0; i < ARRAY_SIZE(originals); i++)
		assert_string_equal(packed_names_get(&names, keys[i], name), originals[i]);
}

static void a_name_too_long_for_a_kernel_is_cut(UNUSED void **state)
{
	CLEANUP(packed_names_free) struct packed_names names = { 0 };
	char original[2 * PACKED_NAME_SIZE] = "", name[PACKED_NAME_SIZE];

	for (size_t i = 0; i + 1 < sizeof(original); i++)
		original[i] = "abcd_"[i % 5];

	uint32_t key = packed_names_add(&names, original);

	original[PACKED_NAME_SIZE - 1] = 0;
	assert_string_equal(packed_names_get(&names, key, name), original);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(names_come_back_as_they_were),
		cmocka_unit_test(a_name_too_long_for_a_kernel_is_cut),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
