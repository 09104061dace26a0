/*
 * The records that segments are made of. Each is a marker, two sizes, a head that says what and
 * when, and a body. Head and body are zstd frames with checksums. The intervals of a few minutes
 * may form a chain, in which each body builds on those before it.
 */
#pragma once

#include "base/error.h"
#include "store/head.h"
#include "store/lexicon.h"

#define RECORD_MARKER "\xca\x52\xec\x0d"
#define RECORD_MARKER_SIZE 4
#define RECORD_PREFIX_SIZE 12
/* Packed or not. A head with the loads of a whole day takes under 200 KiB. */
#define RECORD_MAX_HEAD_SIZE (UINT32_C(1) << 20)
#define RECORD_MAX_BODY_SIZE (UINT32_C(64) << 20)
#define RECORD_MAX_LINKS 64

struct record_sizes {
	uint32_t head, body;
};

/* Holds the compression state, which is costly to make. For one thread at a time. */
struct record_codec;
struct record_codec *record_codec_new(void);
void record_codec_free(struct record_codec *codec);
DEFINE_CLEANUP(struct record_codec, record_codec_free)

/* These append to `out`, which notes any failure. `profile` may be NULL. A span with a
 * snapshot or an ending makes a record of that type, and no interval. */
void record_encode_interval(struct record_codec *codec, const struct span *span,
			    const struct profile *profile, struct buffer *out);
void record_encode(struct record_codec *codec, enum record_type type, const struct span *span,
		   const struct buffer *body, struct buffer *out);
void record_encode_end(struct record_codec *codec, struct buffer *out);

/* A zeroed one is empty. Free it whenever its last record is not kept, or its segment ends. */
struct record_chain {
	struct lexicon lexicon;
	int64_t time;
};

/* Leaves it empty and usable. */
void record_chain_free(struct record_chain *chain);
/* As record_encode_interval(), but as the chain's next record. It starts anew when it is long. */
void record_encode_linked(struct record_codec *codec, struct record_chain *chain,
			  const struct span *span, const struct profile *profile,
			  struct buffer *out);

bool record_decode_prefix(struct reader prefix, struct record_sizes *sizes);
/* Replaces the contents of `span` if the type has one. False if the head is damaged. */
bool record_decode_head(struct record_codec *codec, struct reader head, struct record_kind *kind,
			struct span *span);
/* Replaces `plain`. False with `plain` not failed means damage. */
bool record_decode_body(struct record_codec *codec, struct reader body, struct buffer *plain);
/* For a record that stands alone. The error's code is 0 if the body is damaged. */
struct profile *record_decode_profile(struct record_codec *codec, struct reader body,
				      struct error *error);
/* The same for any link. `lexicon` must have been given the links before it, in order. */
struct profile *record_decode_linked(struct record_codec *codec, struct lexicon *lexicon,
				     uint32_t link, struct reader body, struct error *error);
