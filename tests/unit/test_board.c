/* Board descriptions and the PMU's wiring, from made-up copies of sysfs. */
#include "unit.h"

#include <limits.h>
#include <sys/stat.h>

#include "board/wiring.h"

#define TREE "sys/firmware/devicetree/base/"
#define DRIVER "sys/bus/event_source/devices/armv7_cortex_a9/"
#define SPI(number) "\0\0\0\0\0\0\0" number "\0\0\0\4"
#define PUT(path, literal) put(path, literal, sizeof(literal) - 1)

static void put(const char *path, const char *bytes, size_t size)
{
	char folder[PATH_MAX];

	for (const char *slash = path; (slash = strchr(slash + 1, '/'));) {
		snprintf(folder, sizeof(folder), "%.*s", (int)(slash - path), path);
		mkdir(folder, 0700);
	}

	CLEANUP(fclosep) FILE *file = fopen(path, "w");

	assert_int_equal(fwrite(bytes, 1, size, file), size);
}

static void put_wandboard(void)
{
	PUT(TREE "compatible", "wand,imx6q-wandboard\0fsl,imx6q\0");
	PUT(TREE "cpus/cpu@0/compatible", "arm,cortex-a9\0");
	PUT(TREE "soc/pmu/compatible", "arm,cortex-a9-pmu\0");
	PUT(TREE "soc/pmu/interrupts", SPI("\x5e"));
	PUT("sys/devices/system/cpu/possible", "0-3\n");
	PUT("sys/devices/system/cpu/online", "0-3\n");
}

static struct board_description describe(void)
{
	struct board_description board;

	assert_works(board_describe, ".", &board);
	return board;
}

static enum pmu_routing routing(void)
{
	struct board_description board = describe();
	struct pmu_wiring wiring;

	pmu_wiring_read(".", &board, &wiring);
	return wiring.routing;
}

static void core_soc_and_board_each_add_what_they_know(UNUSED void **state)
{
	put_wandboard();

	struct board_description board = describe();

	assert_string_equal(board.board, "Wandboard");
	assert_string_equal(board.core, "Cortex-A9");
	assert_int_equal(board.shared_spi, 94);
	assert_true(board_list_has(board.errata, "ERR006259"));
	assert_string_equal(board_event_set(&board, "IPC"), "cycles,instructions");

	PUT(TREE "compatible", "toradex,colibri-imx7d-eval-v3\0fsl,imx7d\0");
	assert_string_equal(describe().interrupt, "first-core");
	PUT(TREE "compatible", "fsl,imx6q-other\0");
	assert_string_equal(describe().soc, "");
}

static void a_new_board_needs_only_a_file(UNUSED void **state)
{
	struct board_description board;

	put_wandboard();
	PUT(TREE "compatible", "example,kiosk\0fsl,imx6q\0");
	PUT("etc/carom/boards/kiosk.ini",
	    "\xef\xbb\xbf[Kiosk]\r\n Compatible = \"example,kiosk\", \"example,till\"\r\n"
	    "BOARD=Kiosk\r\nevents.ipc = cycles\r\n");
	board = describe();
	assert_string_equal(board.board, "Kiosk");
	assert_string_equal(board.interrupt, "shared");
	assert_string_equal(board_event_set(&board, "ipc"), "cycles");

	PUT("etc/carom/boards/other.ini", "[Other]\ncompatible = example,other\ninterrupt = odd\n");
	assert_refused("other.ini:3", board_describe, ".", &board);
}

static void an_unrouted_core_is_known_before_anything_is_armed(UNUSED void **state)
{
	put_wandboard();
	/* An old kernel, which does not list the CPUs of its PMU. */
	PUT(DRIVER "type", "6\n");
	assert_int_equal(routing(), ROUTING_SHARED_LINE);
	PUT("sys/devices/system/cpu/online", "0\n");
	assert_int_equal(routing(), ROUTING_SHARED_LINE);
	PUT(DRIVER "shared_irq", "follow\n");
	assert_int_equal(routing(), ROUTING_ALL_CORES);
	PUT(DRIVER "shared_irq", "off\n");
	assert_int_equal(routing(), ROUTING_SHARED_LINE);
	PUT(TREE "compatible", "example,unknown\0");
	assert_int_equal(routing(), ROUTING_SOME_CORES);
	PUT("sys/devices/system/cpu/possible", "0\n");
	assert_int_equal(routing(), ROUTING_ALL_CORES);
	unlink(TREE "soc/pmu/interrupts");
	assert_int_equal(routing(), ROUTING_NO_INTERRUPT);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		scratch_test(core_soc_and_board_each_add_what_they_know),
		scratch_test(a_new_board_needs_only_a_file),
		scratch_test(an_unrouted_core_is_known_before_anything_is_armed),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
