/* cmocka, and a scratch folder for each test. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#undef fail /* base/error.h has its own */

#include <ftw.h>
#include <string.h>

#include "base/error.h"

/* `call` gets `error` as its last argument. */
#define assert_works(call, ...)                              \
	do {                                                 \
		struct error error_;                         \
		if (!call(__VA_ARGS__, &error_)) {           \
			print_error("%s\n", error_.message); \
			assert_true(!#call);                 \
		}                                            \
	} while (0)

#define assert_refused(part, call, ...)                            \
	do {                                                       \
		struct error error_;                               \
		assert_false(call(__VA_ARGS__, &error_));          \
		if (!strstr(error_.message, part))                 \
			assert_string_equal(error_.message, part); \
	} while (0)

/* In memory, where thousands of syncs cost nothing. */
static inline int enter_scratch(void **state)
{
	*state = strdup("/dev/shm/carom-unit-XXXXXX");
	return *state && mkdtemp(*state) ? chdir(*state) : -1;
}

static inline int remove_entry(const char *path, UNUSED const struct stat *status, UNUSED int kind,
			       UNUSED struct FTW *place)
{
	return remove(path);
}

static inline int leave_scratch(void **state)
{
	CLEANUP(freep) char *path = *state;

	return chdir("/") ?: nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
}

#define scratch_test(test) cmocka_unit_test_setup_teardown(test, enter_scratch, leave_scratch)
