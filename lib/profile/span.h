/* Where and when a profile was taken, and the load at the time. */
#pragma once

#include "profile/profile.h"

#define SPAN_NAME_SIZE 65
#define LOAD_MAX_CONSUMERS 5

struct consumer {
	char process[16];
	uint64_t busy; /* its part of the load's busy time */
};

/* A minute or less. It is small, so it is kept long after the stacks are gone. */
struct load {
	int64_t start, end;
	uint64_t busy, capacity; /* time summed over the online CPUs */
	size_t consumer_count;
	struct consumer consumers[LOAD_MAX_CONSUMERS]; /* the largest first */
};

/* Times count from boot, because the wall clock of a board may step at any moment. */
struct span {
	char board[SPAN_NAME_SIZE];
	char phase[SPAN_NAME_SIZE];
	uint8_t boot_id[16];
	int64_t start, end;
	int64_t wall_offset; /* wall clock minus time since boot, as last seen */
	VEC(struct load) loads;
};

void span_free(struct span *span);
/* Fills in this machine's name and boot ID. */
void span_identify_machine(struct span *span);
bool span_same_boot(const struct span *left, const struct span *right);
/* Grows `span` to the end of a later one, joining loads of the same minute. */
bool span_extend(struct span *span, const struct span *later);

/* Shares out the busy time among processes, as the profile's main event does. */
void load_find_consumers(struct load *load, const struct profile *profile);
void load_add(struct load *sum, const struct load *load);
