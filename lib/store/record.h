/*
 * The records that segments are made of. Each stands alone: a marker, two sizes, a head that says
 * what and when, and a body. Head and body are zstd frames with checksums.
 */
#pragma once

#include "base/error.h"
#include "base/reader.h"
#include "profile/span.h"

#define RECORD_MARKER "\xca\x52\xec\x0d"
#define RECORD_MARKER_SIZE 4
#define RECORD_PREFIX_SIZE 12
/* Packed or not. A head with the loads of a whole day takes under 200 KiB. */
#define RECORD_MAX_HEAD_SIZE (UINT32_C(1) << 20)
#define RECORD_MAX_BODY_SIZE (UINT32_C(64) << 20)

/* Readers skip other types, and roll-ups keep them. */
enum record_type {
	RECORD_INTERVAL = 1, /* the body is a profile, or absent once the stacks have expired */
	RECORD_END = 2,	     /* the segment was closed in good order */
	RECORD_COUNTS = 3,   /* instrumentation counts since the last reading */
	RECORD_COUNTER_TOTAL = 4,
};

static inline bool record_is_of_counters(uint64_t type)
{
	return type == RECORD_COUNTS || type == RECORD_COUNTER_TOTAL;
}

struct record_sizes {
	uint32_t head, body;
};

/* Holds the compression state, which is costly to make. For one thread at a time. */
struct record_codec;
struct record_codec *record_codec_new(void);
void record_codec_free(struct record_codec *codec);
DEFINE_CLEANUP(struct record_codec, record_codec_free)

/* These append to `out`, which notes any failure. `profile` may be NULL. */
void record_encode_interval(struct record_codec *codec, const struct span *span,
			    const struct profile *profile, struct buffer *out);
void record_encode(struct record_codec *codec, enum record_type type, const struct span *span,
		   const struct buffer *body, struct buffer *out);
void record_encode_end(struct record_codec *codec, struct buffer *out);

bool record_decode_prefix(struct reader prefix, struct record_sizes *sizes);
/* Replaces the contents of `span` if the type is RECORD_INTERVAL. False if the head is damaged. */
bool record_decode_head(struct record_codec *codec, struct reader head, uint64_t *type,
			struct span *span);
/* Replaces `plain`. False with `plain` not failed means damage. */
bool record_decode_body(struct record_codec *codec, struct reader body, struct buffer *plain);
/* The error's code is 0 if the body is damaged. */
struct profile *record_decode_profile(struct record_codec *codec, struct reader body,
				      struct error *error);
