/* Where and when a profile was taken, and the load at the time. */
#pragma once

#include "profile/profile.h"
#include "profile/vitals.h"

#define SPAN_NAME_SIZE 65
#define LOAD_MAX_CONSUMERS 5

struct consumer {
	char process[16];
	uint64_t busy; /* its part of the load's busy time */
};

/* A minute or less, or a few that were alike. It is kept long after the stacks are gone. */
struct load {
	int64_t start, end;
	uint64_t busy, capacity; /* time summed over the online CPUs */
	size_t consumer_count;
	struct consumer consumers[LOAD_MAX_CONSUMERS]; /* the largest first */
	struct vitals vitals;
};

struct phase_time {
	char name[SPAN_NAME_SIZE];
	int64_t time;
};

struct snapshot_tag {
	char name[SPAN_NAME_SIZE]; /* empty if it is no snapshot */
	char cause[96];		   /* empty if it was asked for */
	uint32_t number;	   /* from 1, in its store */
	bool is_of_reset;
};

/* These values are stored. */
enum boot_ending {
	ENDING_NONE = 0,
	ENDING_IN_ORDER = 1, /* the service was told to stop */
	ENDING_UNKNOWN = 2,
	ENDING_WATCHDOG = 3,
	ENDING_PANIC = 4,
	ENDING_COUNT
};

/* Times count from boot, because the wall clock of a board may step at any moment. */
struct span {
	char board[SPAN_NAME_SIZE];
	char phase[SPAN_NAME_SIZE];
	char firmware[SPAN_NAME_SIZE]; /* its version; empty if that is not known */
	uint8_t boot_id[16];
	int64_t start, end;
	int64_t wall_offset; /* wall clock minus time since boot, as last seen */
	/* Tells apart recordings that ran at once. It is 0 for the service, and in format 1. */
	uint64_t recording;
	struct snapshot_tag snapshot;
	enum boot_ending ending; /* only in a record of that */
	VEC(struct load) loads;
	/* Only where a roll-up has joined many phases. `phase` is then empty, and the rows have
	 * one. */
	VEC(struct phase_time) phases;
};

void span_free(struct span *span);
/* Fills in this machine's name and boot ID. */
void span_identify_machine(struct span *span);
bool span_same_boot(const struct span *left, const struct span *right);
/* Whether two offsets of the wall clock differ by no more than keeping it right explains. */
bool span_same_clock(int64_t offset, int64_t other);
/* A copy that owns nothing: it has no loads and no list of phases. */
struct span span_outline(const struct span *span);
/* Grows `span` to the end of a later one, joining loads of the same minute. */
bool span_extend(struct span *span, const struct span *later);
/* Joins neighbouring loads that are about as high, up to that length, so that a spike stays one. */
void span_join_like_loads(struct span *span, int64_t length);
/* Gives the loads in each stretch of that length the same vital signs, which then take no room. */
void span_share_vitals(struct span *span, int64_t length);
bool span_add_phase_time(struct span *span, const char *name, int64_t time);
/* The part of its time, from 0 to 1, in phases that match. NULL matches all. */
double span_part_in_phases(const struct span *span, const char *patterns);

static inline int64_t span_wall_start(const struct span *span)
{
	return span->start + span->wall_offset;
}

static inline int64_t span_wall_end(const struct span *span)
{
	return span->end + span->wall_offset;
}

/* Shares out the busy time among processes, as the profile's main event does. */
void load_find_consumers(struct load *load, const struct profile *profile);
void load_add(struct load *sum, const struct load *load);
