#include "store/record.h"

#include <zstd.h>

#include "base/clock.h"
#include "base/text.h"
#include "store/profile_codec.h"

/* Bounds on stored times, about 73 years from boot and 146 from 1970, so that sums cannot overflow.
 */
#define MAX_UPTIME (INT64_MAX / 4)
#define MAX_WALL_OFFSET (INT64_MAX / 2)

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

static size_t pack(struct record_codec *codec, const struct buffer *plain, size_t limit,
		   struct buffer *out)
{
	size_t room = ZSTD_compressBound(plain->count);
	uint8_t *to = buffer_extend(out, room);
	bool ok = to && !plain->failed && room <= limit && packer_of(codec);
	size_t size = ok ? ZSTD_compress2(codec->packer, to, room, plain->items, plain->count) : 0;

	if (!ok || ZSTD_isError(size)) {
		out->failed = true;
		return 0;
	}
	out->count -= room - size;
	return size;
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
		       const struct buffer *body, struct buffer *out)
{
	size_t start = out->count;

	buffer_extend(out, RECORD_PREFIX_SIZE);

	uint32_t head_size = htole32((uint32_t)pack(codec, head, RECORD_MAX_HEAD_SIZE, out));
	uint32_t body_size =
		htole32(body ? (uint32_t)pack(codec, body, RECORD_MAX_BODY_SIZE, out) : 0);

	if (out->failed)
		return;
	memcpy(out->items + start, RECORD_MARKER, RECORD_MARKER_SIZE);
	memcpy(out->items + start + 4, &head_size, 4);
	memcpy(out->items + start + 8, &body_size, 4);
}

/* Joining records from a damaged store may give any sum; the new record must still be readable. */
static void put_time(struct buffer *head, int64_t time, int64_t unit)
{
	buffer_varint(head, (uint64_t)(MIN(MAX(time, 0), MAX_UPTIME) / unit));
}

/* In milliseconds, each start counted from the one before. */
static void put_loads(const struct span *span, struct buffer *head)
{
	int64_t last_start = span->start / MILLISECOND;

	buffer_varint(head, span->loads.count);
	vec_for_each(load, &span->loads) {
		int64_t start = load->start / MILLISECOND;

		buffer_signed(head, start - last_start);
		put_time(head, load->end - start * MILLISECOND, MILLISECOND);
		put_time(head, (int64_t)load->busy, MILLISECOND);
		put_time(head, (int64_t)load->capacity, MILLISECOND);
		buffer_varint(head, load->consumer_count);
		for (size_t i = 0; i < load->consumer_count; i++) {
			buffer_string(head, load->consumers[i].process);
			put_time(head, (int64_t)load->consumers[i].busy, MILLISECOND);
		}
		last_start = start;
	}
}

void record_encode(struct record_codec *codec, enum record_type type, const struct span *span,
		   const struct buffer *body, struct buffer *out)
{
	CLEANUP(buffer_free) struct buffer head = { 0 };

	buffer_varint(&head, type);
	buffer_string(&head, span->board);
	buffer_bytes(&head, span->boot_id, sizeof(span->boot_id));
	put_time(&head, span->start, 1);
	put_time(&head, span->end - span->start, 1);
	buffer_signed(&head, span->wall_offset);
	buffer_string(&head, span->phase);
	put_loads(span, &head);
	put_record(codec, &head, body, out);
}

void record_encode_interval(struct record_codec *codec, const struct span *span,
			    const struct profile *profile, struct buffer *out)
{
	CLEANUP(buffer_free) struct buffer body = { 0 };

	if (profile)
		profile_encode(profile, &body);
	record_encode(codec, RECORD_INTERVAL, span, profile ? &body : NULL, out);
}

void record_encode_end(struct record_codec *codec, struct buffer *out)
{
	CLEANUP(buffer_free) struct buffer head = { 0 };

	buffer_varint(&head, RECORD_END);
	put_record(codec, &head, NULL, out);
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

static int64_t get_time(struct reader *head, int64_t unit)
{
	uint64_t count = reader_varint(head);

	if (count > (uint64_t)(MAX_UPTIME / unit))
		reader_fail(head);
	return head->failed ? 0 : (int64_t)count * unit;
}

static bool get_load(struct reader *head, int64_t *start, struct load *load)
{
	int64_t step = reader_signed(head);

	if (step < -*start || step > MAX_UPTIME / MILLISECOND - *start)
		return false;
	*start += step;
	load->start = *start * MILLISECOND;
	load->end = load->start + get_time(head, MILLISECOND);
	load->busy = (uint64_t)get_time(head, MILLISECOND);
	load->capacity = (uint64_t)get_time(head, MILLISECOND);
	load->consumer_count = reader_index(head, LOAD_MAX_CONSUMERS + 1);
	for (size_t i = 0; i < load->consumer_count; i++) {
		struct consumer *consumer = &load->consumers[i];

		text_copy(consumer->process, sizeof(consumer->process), reader_string(head));
		consumer->busy = (uint64_t)get_time(head, MILLISECOND);
	}
	return !head->failed;
}

static bool get_span(struct reader *head, struct span *span)
{
	text_copy(span->board, sizeof(span->board), reader_string(head));
	for (size_t i = 0; i < sizeof(span->boot_id); i++)
		span->boot_id[i] = reader_u8(head);
	span->start = get_time(head, 1);
	span->end = span->start + get_time(head, 1);
	span->wall_offset = reader_signed(head);
	text_copy(span->phase, sizeof(span->phase), reader_string(head));
	span->loads.count = 0;

	int64_t start = span->start / MILLISECOND;

	for (uint32_t count = reader_index(head, 1 << 16); count; count--) {
		struct load load = { 0 };

		if (!get_load(head, &start, &load) || !vec_push(&span->loads, load))
			return false;
	}
	/* Later releases may add fields after these. */
	return !head->failed && span->wall_offset <= MAX_WALL_OFFSET &&
	       span->wall_offset >= -MAX_WALL_OFFSET;
}

bool record_decode_head(struct record_codec *codec, struct reader head, uint64_t *type,
			struct span *span)
{
	CLEANUP(buffer_free) struct buffer plain = { 0 };

	if (!unpack(codec, head, RECORD_MAX_HEAD_SIZE, &plain))
		return false;

	struct reader fields = reader_of(plain.items, plain.count);

	*type = reader_varint(&fields);
	return *type == RECORD_INTERVAL || record_is_of_counters(*type) ? get_span(&fields, span)
									: !fields.failed;
}

bool record_decode_body(struct record_codec *codec, struct reader body, struct buffer *plain)
{
	plain->count = 0;
	return unpack(codec, body, RECORD_MAX_BODY_SIZE, plain);
}

struct profile *record_decode_profile(struct record_codec *codec, struct reader body,
				      struct error *error)
{
	CLEANUP(buffer_free) struct buffer plain = { 0 };

	if (record_decode_body(codec, body, &plain))
		return profile_decode(reader_of(plain.items, plain.count), error);
	error_format(error, plain.failed ? ENOMEM : 0, "cannot unpack a stored profile");
	return NULL;
}
