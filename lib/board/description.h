/* What the files in boards/ say of this machine. docs/sampling.md gives their keys. */
#pragma once

#include "base/error.h"

#define BOARD_MAX_EVENT_SETS 16
#define BOARD_COUNTERS_SIZE 160

struct board_event_set {
	char name[32];
	char events[200];
};

/* Texts are empty where nothing is known. */
struct board_description {
	char board[80], soc[80], core[32];
	char interrupt[16]; /* shared, per-core, first-core or none */
	int shared_spi;	    /* the line that the cores share, or -1 */
	char errata[200];
	char approximate[1024];					/* event names and codes */
	char ddr[BOARD_COUNTERS_SIZE], l2[BOARD_COUNTERS_SIZE]; /* a PMU and its events */
	size_t event_set_count;
	struct board_event_set event_sets[BOARD_MAX_EVENT_SETS];
};

/*
 * Matches the device tree under `root` ("" outside tests) against the built-in descriptions and
 * then those in `root`/etc/carom/boards. A machine that matches none gets an empty description.
 */
bool board_describe(const char *root, struct board_description *description, struct error *error);
const char *board_event_set(const struct board_description *description, const char *name);
/* Whether `word` is in a list that is separated by spaces or commas. */
bool board_list_has(const char *list, const char *word);
