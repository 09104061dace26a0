#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "blackbox/reel.h"
#include "blackbox/reel_format.h"
#include "profile/merge.h"
#include "profile/trace.h"
#include "store/profile_codec.h"

/* As a store's heads allow. */
#define MAX_TIME (INT64_MAX / 8)
#define MAX_CPUS 4096
#define LOAD_LENGTH SECOND

struct block_header {
	uint8_t boot_id[16];
	uint32_t index; /* in its scene */
	int64_t start, end, wall_offset;
	uint64_t rate;
	uint32_t cpus;
};

struct player {
	struct profile *whole;
	struct span *span;

	struct profile *scene; /* or NULL; its tables have the reel's own numbers */
	const char *phase, *mode, *event;
	struct block_header header; /* of the last block */
	int64_t time;		    /* of the last sample, in the reel's unit */
	struct amount amount;
	uint64_t busy_samples; /* in the block */
};

static int64_t get_time(struct reader *in)
{
	uint64_t time = reader_varint(in);

	if (time > MAX_TIME)
		reader_fail(in);
	return in->failed ? 0 : (int64_t)time;
}

static bool get_header(struct reader *in, struct block_header *header)
{
	for (size_t i = 0; i < sizeof(header->boot_id); i++)
		header->boot_id[i] = reader_u8(in);
	header->index = reader_index(in, UINT32_MAX);
	header->start = get_time(in);
	header->end = header->start + get_time(in);
	header->wall_offset = reader_signed(in);
	header->rate = reader_varint(in);
	header->cpus = reader_index(in, MAX_CPUS + 1);
	return !in->failed && header->end - header->start <= DAY &&
	       header->wall_offset <= INT64_MAX / 2 && header->wall_offset >= -INT64_MAX / 2;
}

/* One that counts back from the newest. */
static uint32_t get_recent(struct reader *in, uint32_t count)
{
	return count - 1 - reader_index(in, count);
}

static bool get_frame(struct profile *scene, uint64_t first, struct reader *in)
{
	struct frame frame = { .object = (uint32_t)(first / 2), .is_return = first % 2 };
	uint32_t expected = scene->frames.count;

	frame.offset = reader_varint(in);
	frame.saved_name = reader_index(in, scene->strings.count);
	return first / 2 < scene->objects.count && profile_add_frame(scene, frame) == expected;
}

static bool get_stack(struct profile *scene, uint64_t frame, struct reader *in)
{
	uint32_t expected = scene->stacks.count, caller = get_recent(in, expected);

	return frame < scene->frames.count &&
	       profile_add_stack(scene, caller, (uint32_t)frame) == expected;
}

static bool get_labels(struct profile *scene, uint64_t count, struct reader *in)
{
	struct label labels[PROFILE_MAX_LABELS];
	uint32_t expected = scene->label_sets.count;

	if (count > ARRAY_SIZE(labels))
		return false;
	for (size_t i = 0; i < count; i++) {
		labels[i].key = reader_index(in, scene->strings.count);
		labels[i].value = reader_index(in, scene->strings.count);
	}
	return profile_add_labels(scene, labels, (size_t)count) == expected;
}

static bool get_row(struct profile *scene, uint64_t event, struct reader *in)
{
	struct row row = { .event = (uint32_t)event };
	uint32_t expected = scene->rows.count;

	row.labels = reader_index(in, scene->label_sets.count);
	row.stack = get_recent(in, scene->stacks.count);
	return event < scene->strings.count &&
	       profile_add_amount(scene, row, amount_of(0, 0)) == expected;
}

static bool get_sample(struct player *player, uint64_t age, struct reader *in)
{
	struct profile *scene = player->scene;
	int64_t step = reader_signed(in);

	if (in->failed || age >= scene->rows.count || step < -player->time ||
	    step > MAX_TIME / REEL_TIME_UNIT - player->time)
		return false;

	struct row row = *profile_row(scene, scene->rows.count - 1 - (uint32_t)age);

	player->time += step;
	trace_add(scene, row, player->amount, player->time * REEL_TIME_UNIT);
	if (!strcmp(profile_string(scene, row.event), player->event))
		player->busy_samples += player->amount.samples;
	return true;
}

static bool get_fact(struct profile *whole, struct reader *in)
{
	const char *key = reader_string(in), *text = reader_string(in);
	uint64_t number = reader_varint(in);

	if (!in->failed)
		profile_add_fact(whole, key, text, number);
	return true;
}

static bool get_symbol(struct profile *scene, uint64_t object, struct reader *in)
{
	struct saved_symbol symbol = { .object = (uint32_t)object };

	symbol.offset = reader_varint(in);
	symbol.size = reader_varint(in);
	symbol.name = reader_index(in, scene->strings.count);
	if (object >= scene->objects.count || in->failed)
		return false;
	profile_add_symbol(scene, symbol);
	return true;
}

static bool get_entry(struct player *player, struct reader *in)
{
	struct profile *scene = player->scene;
	uint32_t strings = scene->strings.count, objects = scene->objects.count;
	uint64_t code = reader_varint(in), first = code / REEL_KINDS;

	switch (code % REEL_KINDS) {
	case REEL_STRING:
		return profile_add_string(scene, reader_string(in)) == strings;
	case REEL_OBJECT:
		return profile_decode_object(in, scene) == objects;
	case REEL_FRAME:
		return get_frame(scene, first, in);
	case REEL_STACK:
		return get_stack(scene, first, in);
	case REEL_LABELS:
		return get_labels(scene, first, in);
	case REEL_ROW:
		return get_row(scene, first, in);
	case REEL_AMOUNT:
		player->amount = amount_thinned(first, reader_varint(in), 1);
		return first <= UINT16_MAX;
	case REEL_SAMPLE:
		return get_sample(player, first, in);
	case REEL_FACT:
		return get_fact(player->whole, in);
	case REEL_SYMBOL:
		return get_symbol(scene, first, in);
	default:
		return false;
	}
}

static void end_scene(struct player *player)
{
	CLEANUP(profile_freep) struct profile *scene = TAKE(player->scene);
	struct merge_options options = { .phase = player->phase, .keeps_times = true };

	if (scene && (profile_failed(scene) || !profile_merge(player->whole, scene, &options)))
		player->whole->failed = true;
}

static void begin_scene(struct player *player, struct reader *in)
{
	end_scene(player);
	text_copy(player->span->board, sizeof(player->span->board), reader_string(in));
	player->phase = reader_string(in);
	player->mode = reader_string(in);
	player->event = reader_string(in);
	if (in->failed)
		return;
	player->scene = profile_new();
	player->whole->failed |= !player->scene;
}

static bool goes_on_with(const struct load *last, const struct load *next)
{
	return last->end == next->start && last->end - last->start < LOAD_LENGTH;
}

static void note_load(struct player *player)
{
	const struct block_header *header = &player->header;
	struct span *span = player->span;
	size_t count = span->loads.count;
	struct load load = { .start = header->start,
			     .end = header->end,
			     .busy = player->busy_samples *
				     (header->rate ? SECOND / header->rate : 0),
			     .capacity = (uint64_t)(header->end - header->start) * header->cpus };

	if (count && goes_on_with(&span->loads.items[count - 1], &load))
		load_add(&span->loads.items[count - 1], &load);
	else if (!vec_push(&span->loads, load))
		player->whole->failed = true;
}

static void note_block(struct player *player)
{
	const struct block_header *header = &player->header;
	uint64_t length = (uint64_t)(header->end - header->start);
	struct span *span = player->span;
	char rate[24];

	snprintf(rate, sizeof(rate), "%" PRIu64, header->rate);
	profile_add_fact(player->whole, FACT_DURATION, "", length);
	profile_add_fact(player->whole, FACT_MODE, player->mode, length);
	profile_add_fact(player->whole, FACT_EVENT, player->event, length);
	if (header->rate)
		profile_add_fact(player->whole, FACT_RATE, rate, length);
	if (!span->end)
		span->start = header->start;
	span->end = header->end;
	span->wall_offset = header->wall_offset;
	player->whole->failed |= !span_add_phase_time(span, player->phase, (int64_t)length);
	note_load(player);
}

static void play_block(struct player *player, struct reader in)
{
	struct block_header header;

	if (!get_header(&in, &header) || header.start < player->span->end ||
	    memcmp(header.boot_id, player->span->boot_id, sizeof(header.boot_id)) != 0)
		return;
	if (!header.index)
		begin_scene(player, &in);
	else if (header.index != player->header.index + 1 || header.start != player->header.end)
		end_scene(player);
	if (!player->scene)
		return;
	player->header = header;
	player->time = header.start / REEL_TIME_UNIT;
	player->amount = amount_of(0, 0);
	player->busy_samples = 0;
	while (in.left)
		if (!get_entry(player, &in) || profile_failed(player->scene))
			reader_fail(&in);
	note_block(player);
	if (in.failed)
		end_scene(player);
}

static void find_last_boot(struct reader blocks, struct span *span)
{
	struct block_header header;

	while (blocks.left) {
		struct reader block = reader_blob(&blocks);

		if (get_header(&block, &header))
			memcpy(span->boot_id, header.boot_id, sizeof(span->boot_id));
	}
}

static bool find_consumers(const struct profile *whole, struct load *load)
{
	struct span span = { .start = load->start, .end = load->end };
	CLEANUP(profile_freep)
	struct profile *part = trace_clip(whole, &span, span.start, span.end);

	load->busy = MIN(load->busy, load->capacity);
	if (part)
		load_find_consumers(load, part);
	return part;
}

struct profile *reel_play(struct reader blocks, struct span *span)
{
	CLEANUP(profile_freep) struct profile *whole = profile_new();
	struct player player = { .whole = whole, .span = span };

	if (!whole)
		return NULL;
	whole->is_timed = true;
	find_last_boot(blocks, span);
	while (blocks.left)
		play_block(&player, reader_blob(&blocks));
	end_scene(&player);
	if (span->phases.count == 1) {
		text_copy(span->phase, sizeof(span->phase), span->phases.items->name);
		span->phases.count = 0;
	}
	vec_for_each(load, &span->loads)
		whole->failed |= !profile_failed(whole) && !find_consumers(whole, load);
	return profile_failed(whole) ? NULL : TAKE(whole);
}
