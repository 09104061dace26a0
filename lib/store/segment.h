/* One file of a store: a header, then records. Only the newest segment grows. */
#pragma once

#include "store/record.h"

#define STORE_FORMAT_VERSION 2
#define SEGMENT_HEADER_SIZE 24
#define SEGMENT_NAME_SIZE 32

/*
 * Segments are numbered as they are started. A roll-up stands for all numbers from first to last,
 * and supersedes every other segment in that range.
 */
struct segment_header {
	uint32_t first, last;
	uint32_t level; /* how often its data was rolled up */
};

struct segment {
	struct segment_header header;
	int fd;
	uint64_t size;
};

void segment_name(const struct segment_header *header, char name[SEGMENT_NAME_SIZE]);
bool segment_parse_name(const char *name, struct segment_header *header);
void segment_encode_header(const struct segment_header *header, struct buffer *out);

enum header_state {
	HEADER_ABSENT, /* it is too short, or does not start as a segment does */
	HEADER_DAMAGED,
	HEADER_STRANGE, /* damaged, or else of a later format that has another kind of header */
	HEADER_NEWER,
	HEADER_SOUND,
};

/* Fills `header` if it is sound, and `version` unless it is absent. */
enum header_state segment_read_header(int fd, struct segment_header *header, uint32_t *version);
/* Gives false, with the message for a newer format. `name` may be NULL. */
bool segment_refuse_newer(const char *path, const char *name, uint32_t version,
			  struct error *error);

/* A writer holds this lock for as long as it lives, so readers can tell it from a dead one. */
void segment_lock(int fd);
bool segment_is_being_written(int fd);

/* Where the body of a link is. */
struct chain_link {
	uint64_t offset;
	uint32_t size;
};

/* A boot among those of its board. */
struct boot_place {
	int32_t number; /* 0 is the newest, and -1 the one before */
	/* The first later one that its clock does not tell it from, or 1. */
	int32_t confused_with;
	bool is_confused_with_earlier;
	bool is_confused_with_present; /* with the boot that is running, of which nothing is stored
					*/
};

/* Walks the records of a segment, stepping over damage. Zero it, then set the first two members. */
struct segment_cursor {
	const struct segment *segment;
	struct record_codec *codec;

	uint64_t type;
	struct span span; /* if the type is RECORD_INTERVAL */
	struct record_sizes sizes;
	bool is_timed; /* see struct record_kind */
	uint64_t offset, next_offset;
	unsigned damaged; /* places with unreadable bytes before a readable record */
	unsigned false_markers;
	struct buffer bytes;

	uint32_t link; /* see struct record_kind */
	uint32_t link_count;
	uint32_t links_read, links_given;	   /* to `lexicon`, and to one of the caller's */
	struct chain_link links[RECORD_MAX_LINKS]; /* of the chain so far */
	struct lexicon lexicon;

	/* A reader of stores sets these. */
	size_t store;
	struct boot_place boot;
	struct profile
		*remainder; /* in place of the body, where an earlier store had a part of it */
};

void segment_cursor_free(struct segment_cursor *cursor);
bool segment_next(struct segment_cursor *cursor);
/*
 * The packed bodies that a decoder needs for the current record, one at each call: those of its
 * chain after the first `*had`, and last its own. Each holds until the cursor is used again. Check
 * cursor->bytes.failed.
 */
struct reader segment_next_body(struct segment_cursor *cursor, uint32_t *had, uint32_t *link);
/* The current record's profile, once. The error's code is 0 if it is damaged. */
struct profile *segment_read_profile(struct segment_cursor *cursor, struct error *error);
/* Replaces `plain` with its body. False with `plain` not failed means damage. */
bool segment_read_body(struct segment_cursor *cursor, struct buffer *plain);
/* Appends the current record as it is stored. */
void segment_copy_record(struct segment_cursor *cursor, struct buffer *out);
