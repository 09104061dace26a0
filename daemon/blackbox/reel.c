#include "blackbox/reel.h"

#include "blackbox/reel_format.h"

/* By the profile's numbers, those in the scene plus one; 0 for what it has not named yet. */
struct numbering {
	VEC(uint32_t) numbers;
	uint32_t named;
};

struct scene {
	int64_t start;
	struct buffer blocks;
};

struct reel {
	struct reel_limits limits;
	VEC(struct scene) scenes;
	uint32_t blocks_in_scene; /* 0 if the next block starts one */
	int64_t reached;	  /* by the profile's last block; 0 before its first */

	const struct profile *profile;
	struct numbering strings, objects, frames, stacks, label_sets, rows;
	VEC(uint32_t) path;
	struct buffer block;
};

struct reel *reel_new(void)
{
	return calloc(1, sizeof(struct reel));
}

static void end_scene(struct reel *reel)
{
	struct numbering *all[] = { &reel->strings, &reel->objects,    &reel->frames,
				    &reel->stacks,  &reel->label_sets, &reel->rows };

	for (size_t i = 0; i < ARRAY_SIZE(all); i++) {
		vec_free(&all[i]->numbers);
		all[i]->named = 0;
	}
	reel->blocks_in_scene = 0;
}

void reel_free(struct reel *reel)
{
	if (!reel)
		return;
	end_scene(reel);
	vec_for_each(scene, &reel->scenes)
		buffer_free(&scene->blocks);
	vec_free(&reel->scenes);
	vec_free(&reel->path);
	buffer_free(&reel->block);
	free(reel);
}

void reel_set_limits(struct reel *reel, struct reel_limits limits)
{
	reel->limits = limits;
}

static uint32_t name_next(struct numbering *numbering, uint32_t id)
{
	numbering->numbers.items[id] = ++numbering->named;
	return numbering->named - 1;
}

/* Every profile starts with a "none" in each table but that of rows. */
static bool make_room(struct numbering *numbering, size_t count, bool has_none)
{
	size_t had = numbering->numbers.count;

	if (count == had)
		return true;
	if (!vec_reserve(&numbering->numbers, count))
		return false;
	memset(numbering->numbers.items + had, 0, (count - had) * sizeof(uint32_t));
	numbering->numbers.count = count;
	if (!had && has_none)
		name_next(numbering, 0);
	return true;
}

static void put_entry(struct reel *reel, enum reel_entry kind, uint64_t first)
{
	buffer_varint(&reel->block, first * REEL_KINDS + kind);
}

static uint32_t string_number(struct reel *reel, uint32_t id)
{
	if (reel->strings.numbers.items[id])
		return reel->strings.numbers.items[id] - 1;
	put_entry(reel, REEL_STRING, 0);
	buffer_string(&reel->block, profile_string(reel->profile, id));
	return name_next(&reel->strings, id);
}

/* As a store has it. */
static uint32_t object_number(struct reel *reel, uint32_t id)
{
	if (reel->objects.numbers.items[id])
		return reel->objects.numbers.items[id] - 1;

	const struct object *object = profile_object(reel->profile, id);
	uint32_t path = string_number(reel, object->path);

	put_entry(reel, REEL_OBJECT, 0);
	buffer_varint(&reel->block, object->kind);
	buffer_varint(&reel->block, path);
	buffer_varint(&reel->block, object->identity_kind);
	buffer_blob(&reel->block, object->identity.bytes, object->identity.size);
	buffer_varint(&reel->block, object->has_bias);
	buffer_signed(&reel->block, (int64_t)object->bias);
	return name_next(&reel->objects, id);
}

static uint32_t frame_number(struct reel *reel, uint32_t id)
{
	if (reel->frames.numbers.items[id])
		return reel->frames.numbers.items[id] - 1;

	const struct frame *frame = profile_frame(reel->profile, id);
	uint32_t object = object_number(reel, frame->object);
	uint32_t name = string_number(reel, frame->saved_name);

	put_entry(reel, REEL_FRAME, 2 * (uint64_t)object + frame->is_return);
	buffer_varint(&reel->block, frame->offset);
	buffer_varint(&reel->block, name);
	return name_next(&reel->frames, id);
}

static uint32_t stack_number(struct reel *reel, uint32_t id)
{
	for (; !reel->stacks.numbers.items[id]; id = profile_stack(reel->profile, id)->caller)
		reel->block.failed |= !vec_push(&reel->path, id);

	uint32_t caller = reel->stacks.numbers.items[id] - 1;

	while (reel->path.count) {
		id = reel->path.items[--reel->path.count];

		uint32_t frame = frame_number(reel, profile_stack(reel->profile, id)->frame);

		put_entry(reel, REEL_STACK, frame);
		buffer_varint(&reel->block, reel->stacks.named - 1 - caller);
		caller = name_next(&reel->stacks, id);
	}
	return caller;
}

static uint32_t labels_number(struct reel *reel, uint32_t id)
{
	if (reel->label_sets.numbers.items[id])
		return reel->label_sets.numbers.items[id] - 1;

	size_t count;
	const struct label *labels = profile_labels(reel->profile, id, &count);

	for (size_t i = 0; i < count; i++) {
		string_number(reel, labels[i].key);
		string_number(reel, labels[i].value);
	}
	put_entry(reel, REEL_LABELS, count);
	for (size_t i = 0; i < count; i++) {
		buffer_varint(&reel->block, string_number(reel, labels[i].key));
		buffer_varint(&reel->block, string_number(reel, labels[i].value));
	}
	return name_next(&reel->label_sets, id);
}

static uint32_t row_number(struct reel *reel, uint32_t id)
{
	if (reel->rows.numbers.items[id])
		return reel->rows.numbers.items[id] - 1;

	const struct row *row = profile_row(reel->profile, id);
	uint32_t event = string_number(reel, row->event);
	uint32_t labels = labels_number(reel, row->labels);
	uint32_t stack = stack_number(reel, row->stack);

	put_entry(reel, REEL_ROW, event);
	buffer_varint(&reel->block, labels);
	buffer_varint(&reel->block, reel->stacks.named - 1 - stack);
	return name_next(&reel->rows, id);
}

/* On a Cortex-A9, dividing 64 bits takes as long as all else that is done for a sample here. */
static int64_t to_units(int64_t time, int64_t last_units)
{
	int64_t step = time - last_units * REEL_TIME_UNIT;

	if (step < 0 || step > UINT32_MAX)
		return time / REEL_TIME_UNIT;
	return last_units + (uint32_t)step / REEL_TIME_UNIT;
}

static void put_samples(struct reel *reel, int64_t start)
{
	struct timed_row last = { .time = start / REEL_TIME_UNIT };

	vec_for_each(timed, &reel->profile->trace) {
		uint32_t row = row_number(reel, timed->row);
		int64_t time = to_units(timed->time, last.time);

		if (timed->samples != last.samples || timed->weight != last.weight) {
			put_entry(reel, REEL_AMOUNT, timed->samples);
			buffer_varint(&reel->block, timed->weight);
		}
		put_entry(reel, REEL_SAMPLE, reel->rows.named - 1 - row);
		buffer_signed(&reel->block, time - last.time);
		last = *timed;
		last.time = time;
	}
}

/* The notes of each block say these for its own time, and the load follows from its samples. */
static bool is_told_by_blocks(const char *key)
{
	static const char *const keys[] = { FACT_DURATION, FACT_MODE, FACT_EVENT, FACT_RATE,
					    FACT_BUSY };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcmp(key, keys[i]))
			return true;
	return false;
}

static void put_facts_and_symbols(struct reel *reel)
{
	struct fact fact;

	for (uint32_t cursor = 0; profile_next_fact(reel->profile, NULL, &cursor, &fact);) {
		if (is_told_by_blocks(fact.key))
			continue;
		put_entry(reel, REEL_FACT, 0);
		buffer_string(&reel->block, fact.key);
		buffer_string(&reel->block, fact.text);
		buffer_varint(&reel->block, fact.number);
	}
	for (uint32_t id = 0; id < reel->profile->symbols.count; id++) {
		const struct saved_symbol *symbol = profile_symbol(reel->profile, id);
		uint32_t object = object_number(reel, symbol->object);
		uint32_t name = string_number(reel, symbol->name);

		put_entry(reel, REEL_SYMBOL, object);
		buffer_varint(&reel->block, symbol->offset);
		buffer_varint(&reel->block, symbol->size);
		buffer_varint(&reel->block, name);
	}
}

static void put_header(struct reel *reel, const struct reel_notes *notes, int64_t start)
{
	struct buffer *block = &reel->block;
	const struct span *span = notes->span;

	buffer_bytes(block, span->boot_id, sizeof(span->boot_id));
	buffer_varint(block, reel->blocks_in_scene);
	buffer_varint(block, (uint64_t)start);
	buffer_varint(block, (uint64_t)(span->end - start));
	buffer_signed(block, span->wall_offset);
	buffer_varint(block, notes->rate);
	buffer_varint(block, notes->cpus);
	if (reel->blocks_in_scene)
		return;
	buffer_string(block, span->board);
	buffer_string(block, span->phase);
	buffer_string(block, notes->mode);
	buffer_string(block, notes->event);
}

static bool begin_block(struct reel *reel, const struct profile *profile, int64_t start)
{
	reel->profile = profile;
	reel->block.count = 0;
	reel->block.failed = false;
	if (!reel->blocks_in_scene && !vec_push(&reel->scenes, (struct scene){ .start = start }))
		return false;
	return !profile_failed(profile) &&
	       make_room(&reel->strings, profile->strings.count, true) &&
	       make_room(&reel->objects, profile->objects.count, true) &&
	       make_room(&reel->frames, profile->frames.count, true) &&
	       make_room(&reel->stacks, profile->stacks.count, true) &&
	       make_room(&reel->label_sets, profile->label_sets.count, true) &&
	       make_room(&reel->rows, profile->rows.count, false);
}

static void drop_old_scenes(struct reel *reel, int64_t now)
{
	struct scene *scenes = reel->scenes.items;
	size_t bytes = 0;

	vec_for_each(scene, &reel->scenes)
		bytes += scene->blocks.count;
	while (reel->scenes.count > 1 &&
	       (bytes > reel->limits.bytes || scenes[1].start <= now - reel->limits.length)) {
		bytes -= scenes->blocks.count;
		buffer_free(&scenes->blocks);
		memmove(scenes, scenes + 1, --reel->scenes.count * sizeof(*scenes));
	}
}

static struct reader write_block(struct reel *reel, const struct profile *profile,
				 const struct reel_notes *notes, bool is_last)
{
	int64_t start = MAX(reel->reached, notes->span->start);

	reel->reached = notes->span->end;
	if (!reel->limits.length || !begin_block(reel, profile, start)) {
		end_scene(reel);
		return reader_of(NULL, 0);
	}
	put_header(reel, notes, start);
	put_samples(reel, start);
	if (is_last)
		put_facts_and_symbols(reel);

	struct buffer *blocks = &reel->scenes.items[reel->scenes.count - 1].blocks;
	size_t size = reel->block.failed ? 0 : reel->block.count, before = blocks->count;

	buffer_blob(blocks, reel->block.items, size);
	if (blocks->failed)
		blocks->count = before;
	reel->blocks_in_scene++;
	if (!size || blocks->failed || blocks->count >= reel->limits.scene_bytes)
		end_scene(reel);
	drop_old_scenes(reel, notes->span->end);
	return reader_of(reel->block.items, size);
}

struct reader reel_add(struct reel *reel, struct profile *profile, const struct reel_notes *notes)
{
	struct reader block = write_block(reel, profile, notes, false);

	profile->trace.count = 0;
	return block;
}

void reel_forget_profile(struct reel *reel)
{
	end_scene(reel);
	reel->reached = 0;
}

struct reader reel_finish(struct reel *reel, struct profile *profile,
			  const struct reel_notes *notes)
{
	struct reader block = write_block(reel, profile, notes, true);

	vec_free(&profile->trace);
	profile->is_timed = false;
	reel_forget_profile(reel);
	return block;
}

void reel_copy(const struct reel *reel, struct buffer *blocks)
{
	vec_for_each(scene, &reel->scenes)
		buffer_bytes(blocks, scene->blocks.items, scene->blocks.count);
}
