/*
 * What sysfs and the device tree say of the PMU's interrupt. This is settled before any counter is
 * armed, because an overflow on a core that the interrupt does not reach can lock the board up.
 */
#pragma once

#include "board/cpus.h"
#include "board/description.h"

enum pmu_routing {
	ROUTING_ALL_CORES,    /* nothing speaks against it; a self-test has the last word */
	ROUTING_SHARED_LINE,  /* the cores share one line, and the kernel does not pass it on */
	ROUTING_SOME_CORES,   /* the kernel or the device tree leaves cores out */
	ROUTING_NO_INTERRUPT, /* the counters can be read, and never interrupt */
};

struct pmu_wiring {
	enum pmu_routing routing;
	char driver[64];     /* its name in sysfs, if it is an ARM core's */
	char workaround[16]; /* off, bounce or follow; empty without the patch */
	bool has_device_tree, has_node;
};

/* `root` is "" outside tests. */
void pmu_wiring_read(const char *root, const struct board_description *board,
		     struct pmu_wiring *wiring);
bool pmu_workaround_is_active(const struct pmu_wiring *wiring);
