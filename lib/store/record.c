#include "store/record.h"

#include <zstd.h>

#include "base/clock.h"
#include "store/profile_codec.h"

/* A shorter section would spend more on a table of its own than it saves. */
#define MIN_BLOCK_SIZE 384
/* What a damaged record can cost, and what a writer's chain may hold. */
#define MAX_CHAIN_TIME (5 * MINUTE)
#define MAX_LEXICON_BYTES (1 << 20)

struct record_codec {
	ZSTD_CCtx *packer;
	ZSTD_DCtx *unpacker;
};

struct record_codec *record_codec_new(void)
{
	return calloc(1, sizeof(struct record_codec));
}

void record_codec_free(struct record_codec *codec)
{
	if (!codec)
		return;
	ZSTD_freeCCtx(codec->packer);
	ZSTD_freeDCtx(codec->unpacker);
	free(codec);
}

static ZSTD_CCtx *packer_of(struct record_codec *codec)
{
	if (codec->packer)
		return codec->packer;
	codec->packer = ZSTD_createCCtx();
	if (codec->packer) {
		ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_checksumFlag, 1);
		/* Small tables and blocks: columns repeat only nearby, and a board has little RAM.
		 */
		ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_windowLog, 15);
		ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_hashLog, 13);
		ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_chainLog, 13);
	}
	return codec->packer;
}

/* The size of the whole sections at the start of `body` that fill a block, or of all of it. */
static size_t next_block_size(struct reader body)
{
	size_t size = body.left;

	while (body.left && size - body.left < MIN_BLOCK_SIZE) {
		reader_varint(&body);
		reader_blob(&body);
	}
	return size - body.left;
}

/* Each block gets its own table of frequencies, so unlike sections are kept in different ones. */
static bool pack_blocks(ZSTD_CCtx *packer, struct reader plain, bool has_sections,
			ZSTD_outBuffer *to)
{
	ZSTD_CCtx_reset(packer, ZSTD_reset_session_only);
	ZSTD_CCtx_setPledgedSrcSize(packer, plain.left);
	do {
		size_t size = has_sections ? next_block_size(plain) : plain.left;
		ZSTD_inBuffer from = { reader_bytes(&plain, size), size, 0 };

		if (ZSTD_compressStream2(packer, to, &from, plain.left ? ZSTD_e_flush : ZSTD_e_end))
			return false;
	} while (plain.left);
	return true;
}

static size_t pack(struct record_codec *codec, const struct buffer *plain, bool has_sections,
		   size_t limit, struct buffer *out)
{
	size_t room = ZSTD_compressBound(plain->count) + plain->count / 64;
	ZSTD_outBuffer to = { buffer_extend(out, room), room, 0 };

	if (!to.dst || plain->failed || room > limit || !packer_of(codec) ||
	    !pack_blocks(codec->packer, reader_of(plain->items, plain->count), has_sections, &to)) {
		out->failed = true;
		return 0;
	}
	out->count -= room - to.pos;
	return to.pos;
}

/* False with `plain` not failed means damage. */
static bool unpack(struct record_codec *codec, struct reader packed, size_t limit,
		   struct buffer *plain)
{
	unsigned long long size = ZSTD_getFrameContentSize(packed.next, packed.left);

	if (size > limit)
		return false;
	if (!codec->unpacker)
		codec->unpacker = ZSTD_createDCtx();
	plain->failed |= !codec->unpacker;
	return buffer_extend(plain, (size_t)size) &&
	       ZSTD_decompressDCtx(codec->unpacker, plain->items, plain->count, packed.next,
				   packed.left) == size;
}

static void put_record(struct record_codec *codec, const struct buffer *head,
		       const struct buffer *body, bool has_sections, struct buffer *out)
{
	size_t start = out->count;

	buffer_extend(out, RECORD_PREFIX_SIZE);

	uint32_t head_size = htole32((uint32_t)pack(codec, head, false, RECORD_MAX_HEAD_SIZE, out));
	uint32_t body_size = htole32(
		body ? (uint32_t)pack(codec, body, has_sections, RECORD_MAX_BODY_SIZE, out) : 0);

	if (out->failed)
		return;
	memcpy(out->items + start, RECORD_MARKER, RECORD_MARKER_SIZE);
	memcpy(out->items + start + 4, &head_size, 4);
	memcpy(out->items + start + 8, &body_size, 4);
}

void record_encode(struct record_codec *codec, enum record_type type, const struct span *span,
		   const struct buffer *body, struct buffer *out)
{
	CLEANUP(buffer_free) struct buffer head = { 0 };

	head_encode((struct record_kind){ .type = type }, span, &head);
	put_record(codec, &head, body, false, out);
}

/* A zstd frame ends with a checksum of its contents. */
static void note_body(struct lexicon *lexicon, struct reader packed)
{
	reader_bytes(&packed, packed.left - sizeof(uint32_t));
	lexicon->check = reader_u32(&packed);
	lexicon->records++;
}

static void put_profile(struct record_codec *codec, struct record_kind kind,
			const struct span *span, const struct profile *profile,
			struct lexicon *lexicon, struct buffer *out)
{
	CLEANUP(buffer_free) struct buffer head = { 0 };
	CLEANUP(buffer_free) struct buffer body = { 0 };

	kind.is_timed = profile->is_timed;
	head_encode(kind, span, &head);
	profile_encode(profile, lexicon, &body);
	put_record(codec, &head, &body, true, out);
}

void record_encode_interval(struct record_codec *codec, const struct span *span,
			    const struct profile *profile, struct buffer *out)
{
	CLEANUP(lexicon_free) struct lexicon lexicon = { 0 };
	enum record_type type = *span->snapshot.name ? RECORD_SNAPSHOT : RECORD_INTERVAL;

	if (profile)
		put_profile(codec, (struct record_kind){ .type = type }, span, profile, &lexicon,
			    out);
	else
		record_encode(codec, span->ending ? RECORD_BOOT_END : type, span, NULL, out);
}

void record_chain_free(struct record_chain *chain)
{
	lexicon_free(&chain->lexicon);
	chain->time = 0;
}

void record_encode_linked(struct record_codec *codec, struct record_chain *chain,
			  const struct span *span, const struct profile *profile,
			  struct buffer *out)
{
	struct lexicon *lexicon = &chain->lexicon;
	int64_t length = span->end - span->start;

	if (!profile || *span->snapshot.name || length > MAX_CHAIN_TIME / 2) {
		record_encode_interval(codec, span, profile, out);
		return;
	}
	if (chain->time + length > MAX_CHAIN_TIME || lexicon->records == RECORD_MAX_LINKS)
		record_chain_free(chain);
	put_profile(codec,
		    (struct record_kind){ .type = RECORD_INTERVAL, .link = lexicon->records + 1 },
		    span, profile, lexicon, out);
	chain->time += length;
	if (out->failed || lexicon_bytes(lexicon) > MAX_LEXICON_BYTES)
		record_chain_free(chain);
	else
		note_body(lexicon, reader_of(out->items, out->count));
}

void record_encode_end(struct record_codec *codec, struct buffer *out)
{
	CLEANUP(buffer_free) struct buffer head = { 0 };

	buffer_varint(&head, RECORD_END);
	put_record(codec, &head, NULL, false, out);
}

bool record_decode_prefix(struct reader prefix, struct record_sizes *sizes)
{
	const uint8_t *marker = reader_bytes(&prefix, RECORD_MARKER_SIZE);

	sizes->head = reader_u32(&prefix);
	sizes->body = reader_u32(&prefix);
	return !prefix.failed && !memcmp(marker, RECORD_MARKER, RECORD_MARKER_SIZE) &&
	       sizes->head && sizes->head <= RECORD_MAX_HEAD_SIZE &&
	       sizes->body <= RECORD_MAX_BODY_SIZE;
}

bool record_decode_head(struct record_codec *codec, struct reader head, struct record_kind *kind,
			struct span *span)
{
	CLEANUP(buffer_free) struct buffer plain = { 0 };

	return unpack(codec, head, RECORD_MAX_HEAD_SIZE, &plain) &&
	       head_decode(reader_of(plain.items, plain.count), kind, span);
}

bool record_decode_body(struct record_codec *codec, struct reader body, struct buffer *plain)
{
	plain->count = 0;
	return unpack(codec, body, RECORD_MAX_BODY_SIZE, plain);
}

static struct profile *unpack_profile(struct record_codec *codec, struct reader body,
				      struct lexicon *lexicon, struct error *error)
{
	CLEANUP(buffer_free) struct buffer plain = { 0 };

	if (record_decode_body(codec, body, &plain))
		return profile_decode(reader_of(plain.items, plain.count), lexicon, error);
	error_format(error, plain.failed ? ENOMEM : 0, "cannot unpack a stored profile");
	return NULL;
}

struct profile *record_decode_profile(struct record_codec *codec, struct reader body,
				      struct error *error)
{
	CLEANUP(lexicon_free) struct lexicon lexicon = { 0 };

	return unpack_profile(codec, body, &lexicon, error);
}

struct profile *record_decode_linked(struct record_codec *codec, struct lexicon *lexicon,
				     uint32_t link, struct reader body, struct error *error)
{
	if (!link)
		return record_decode_profile(codec, body, error);
	if (link == 1)
		lexicon_free(lexicon);
	if (link != lexicon->records + 1) {
		error_format(error, 0, "a stored profile builds on one that is damaged");
		return NULL;
	}

	struct profile *profile = unpack_profile(codec, body, lexicon, error);

	if (profile)
		note_body(lexicon, body);
	else
		lexicon_free(lexicon);
	return profile;
}
