/* One file of a store: a header, then records. Only the newest segment grows. */
#pragma once

#include "store/record.h"

#define STORE_FORMAT_VERSION 1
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
/* The format version, or 0 if the header is cut or damaged. Fills `header` only for ours. */
uint32_t segment_read_header(int fd, struct segment_header *header);

/* A writer holds this lock for as long as it lives, so readers can tell it from a dead one. */
void segment_lock(int fd);
bool segment_is_being_written(int fd);

/* Walks the records of a segment, stepping over damage. Zero it, then set the first two members. */
struct segment_cursor {
	const struct segment *segment;
	struct record_codec *codec;

	uint64_t type;
	struct span span; /* if the type is RECORD_INTERVAL */
	struct record_sizes sizes;
	uint64_t offset, next_offset;
	unsigned damaged; /* places with unreadable bytes before a readable record */
	unsigned false_markers;
	struct buffer bytes;
};

void segment_cursor_free(struct segment_cursor *cursor);
bool segment_next(struct segment_cursor *cursor);
/* The current record's body, until the cursor is used again. Check cursor->bytes.failed. */
struct reader segment_packed_body(struct segment_cursor *cursor);
/* The current record's profile. The error's code is 0 if it is damaged. */
struct profile *segment_read_profile(struct segment_cursor *cursor, struct error *error);
/* Replaces `plain` with its body. False with `plain` not failed means damage. */
bool segment_read_body(struct segment_cursor *cursor, struct buffer *plain);
/* Appends the current record as it is stored. */
void segment_copy_record(struct segment_cursor *cursor, struct buffer *out);
