#include "board/wiring.h"

#include <glob.h>
#include <limits.h>

#include "base/file.h"
#include "base/reader.h"
#include "base/text.h"

#define DEVICE_TREE "/sys/firmware/devicetree/base"
/* A GIC or GPC interrupt is three big-endian cells: kind, number, flags. */
#define INTERRUPT_SIZE 12
#define KIND_SPI 0

struct node_interrupts {
	bool any;
	bool is_one_spi;
	bool has_shared_spi;
};

static bool is_core_pmu(const char *compatible)
{
	return (!strncmp(compatible, "arm,cortex-", 11) && text_ends_with(compatible, "-pmu")) ||
	       !strcmp(compatible, "arm,armv8-pmuv3");
}

static void read_interrupts(const char *node, int shared_spi, struct node_interrupts *found)
{
	CLEANUP(buffer_free) struct buffer property = { 0 };

	if (!file_read(&property, "%s/interrupts", node)) {
		found->any |= file_read(&property, "%s/interrupts-extended", node);
		return;
	}
	found->any = true;
	if (property.count % INTERRUPT_SIZE)
		return;
	for (struct reader cells = reader_of(property.items, property.count); cells.left;) {
		bool is_spi = reader_u32(&cells) == KIND_SPI;
		uint32_t number = __builtin_bswap32(reader_u32(&cells));

		reader_u32(&cells);
		found->is_one_spi |= is_spi && property.count == INTERRUPT_SIZE;
		found->has_shared_spi |= is_spi && (int)number == shared_spi;
	}
}

static void read_device_tree(const char *root, int shared_spi, struct pmu_wiring *wiring,
			     struct node_interrupts *interrupts)
{
	CLEANUP(globfree) glob_t nodes = { 0 };
	char path[PATH_MAX], compatible[128], status[16];

	snprintf(path, sizeof(path), "%s" DEVICE_TREE "/compatible", root);
	wiring->has_device_tree = access(path, F_OK) == 0;
	snprintf(path, sizeof(path), "%s" DEVICE_TREE "/*/", root);
	glob(path, 0, NULL, &nodes);
	/* Older trees have the node under /soc. */
	snprintf(path, sizeof(path), "%s" DEVICE_TREE "/*/*/", root);
	glob(path, GLOB_APPEND, NULL, &nodes);
	for (size_t i = 0; i < nodes.gl_pathc; i++) {
		const char *node = nodes.gl_pathv[i];

		if (!file_read_line(compatible, sizeof(compatible), "%s/compatible", node) ||
		    !is_core_pmu(compatible))
			continue;
		if (file_read_line(status, sizeof(status), "%s/status", node) &&
		    strncmp(status, "ok", 2))
			continue;
		wiring->has_node = true;
		read_interrupts(node, shared_spi, interrupts);
	}
}

/* False if no driver lists its CPUs, as before Linux 4.9 and on other architectures. */
static bool read_drivers(const char *root, struct pmu_wiring *wiring, cpu_set_t *supported)
{
	CLEANUP(globfree) glob_t drivers = { 0 };
	char path[PATH_MAX], list[1024];
	bool is_listed = false;
	cpu_set_t cpus;

	CPU_ZERO(supported);
	snprintf(path, sizeof(path), "%s/sys/bus/event_source/devices/[aA][rR][mM]v*", root);
	glob(path, 0, NULL, &drivers);
	for (size_t i = 0; i < drivers.gl_pathc; i++) {
		const char *driver = drivers.gl_pathv[i];

		text_copy(wiring->driver, sizeof(wiring->driver), basename(driver));
		file_read_line(wiring->workaround, sizeof(wiring->workaround), "%s/shared_irq",
			       driver);
		is_listed |= file_read_line(list, sizeof(list), "%s/cpus", driver);
		cpus_parse(list, &cpus);
		CPU_OR(supported, supported, &cpus);
	}
	return is_listed;
}

bool pmu_workaround_is_active(const struct pmu_wiring *wiring)
{
	return !strcmp(wiring->workaround, "bounce") || !strcmp(wiring->workaround, "follow");
}

void pmu_wiring_read(const char *root, const struct board_description *board,
		     struct pmu_wiring *wiring)
{
	struct node_interrupts interrupts = { 0 };
	cpu_set_t possible, online, supported;

	*wiring = (struct pmu_wiring){ .routing = ROUTING_ALL_CORES };
	cpus_read(root, "possible", &possible);
	cpus_read(root, "online", &online);
	read_device_tree(root, board->shared_spi, wiring, &interrupts);

	bool is_listed = read_drivers(root, wiring, &supported);
	/* Possible, not online: a core may be plugged in while we sample. */
	bool has_other_cores = CPU_COUNT(&possible) > 1;

	CPU_AND(&supported, &supported, &online);
	if (pmu_workaround_is_active(wiring))
		return;
	if (wiring->has_node && !interrupts.any)
		wiring->routing = ROUTING_NO_INTERRUPT;
	else if (has_other_cores && interrupts.has_shared_spi)
		wiring->routing = ROUTING_SHARED_LINE;
	else if ((has_other_cores && interrupts.is_one_spi) ||
		 (is_listed && !CPU_EQUAL(&supported, &online)))
		wiring->routing = ROUTING_SOME_CORES;
}
