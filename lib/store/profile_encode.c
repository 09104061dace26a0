/*
 * The call tree is written depth first, each frame as a move from one that the lexicon expects
 * there. Numbers of one kind go into one section, which is what zstd packs best.
 */
#include "profile/call_order.h"
#include "store/trace_codec.h"

/* Further than this, a step says no more than the offset itself. */
#define MAX_NEAR_STEP 8191

struct encoder {
	const struct profile *profile;
	struct lexicon *lexicon;
	struct call_order order;
	struct buffer sections[SECTION_END];
	uint32_t *strings, *objects;	  /* their numbers in the lexicon; 0 until they are used */
	uint32_t *first_rows, *next_rows; /* by stack and by row: a row plus one */
	uint32_t *row_groups;
	uint32_t *row_places, rows_put; /* in the body */
	VEC(struct row_group) groups;
	uint32_t recent[RECENT_GROUPS];
	VEC(struct lexicon_place) callers; /* of each stack on the way to the current one */
};

static void put(struct encoder *encoder, enum body_section section, uint64_t number)
{
	buffer_varint(&encoder->sections[section], number);
}

/* Its low byte is as good as random, and would blur what the rest has in common with its like. */
static void put_wide(struct encoder *encoder, enum body_section section, uint64_t number)
{
	buffer_integer(&encoder->sections[SECTION_LOW_BYTES], number, 1);
	put(encoder, section, number >> 8);
}

static uint32_t string_number(struct encoder *encoder, uint32_t id)
{
	struct profile *tables = encoder->lexicon->tables;
	const char *text = profile_string(encoder->profile, id);
	uint32_t count = tables->strings.count;

	if (!id || encoder->strings[id])
		return encoder->strings[id];
	encoder->strings[id] = profile_add_string(tables, text);
	if (encoder->strings[id] == count)
		buffer_string(&encoder->sections[SECTION_NEW_STRINGS], text);
	return encoder->strings[id];
}

static uint32_t object_number(struct encoder *encoder, uint32_t id)
{
	struct profile *tables = encoder->lexicon->tables;
	const struct object *object = profile_object(encoder->profile, id);
	struct buffer *section = &encoder->sections[SECTION_NEW_OBJECTS];
	uint32_t count = tables->objects.count;

	if (!id || encoder->objects[id])
		return encoder->objects[id];

	uint32_t path = string_number(encoder, object->path);

	encoder->objects[id] =
		profile_add_object(tables, profile_string(encoder->profile, object->path), *object);
	if (encoder->objects[id] != count)
		return encoder->objects[id];
	buffer_varint(section, object->kind);
	buffer_varint(section, path);
	buffer_varint(section, object->identity_kind);
	buffer_blob(section, object->identity.bytes, object->identity.size);
	buffer_varint(section, object->has_bias);
	buffer_signed(section, (int64_t)object->bias);
	return count;
}

static void put_label_sets(struct encoder *encoder)
{
	for (uint32_t id = 1; id < encoder->profile->label_sets.count; id++) {
		size_t count;
		const struct label *labels = profile_labels(encoder->profile, id, &count);

		put(encoder, SECTION_LABELS, count);
		for (size_t i = 0; i < count; i++) {
			put(encoder, SECTION_LABELS, string_number(encoder, labels[i].key));
			put(encoder, SECTION_LABELS, string_number(encoder, labels[i].value));
		}
	}
}

static uint64_t stored_real(struct amount amount)
{
	return amount.thinning ? (uint64_t)MAX(MIN(amount_real_samples(amount), 0x1p62) + 0.5, 1)
			       : 0;
}

/* The usual amount of a group is its smallest. With a fixed period, weights then cost nothing. */
static bool find_groups(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	CLEANUP(intern_free) struct intern keys = { .key_size = 2 * sizeof(uint32_t) };

	for (uint32_t id = 0; id < profile->rows.count; id++) {
		const struct row *row = profile_row(profile, id);
		struct amount amount = profile->amounts.items[id];
		uint32_t key[] = { row->event, row->labels },
			 number = intern_add(&keys, key, sizeof(key));

		if (keys.failed || !vec_reserve(&encoder->groups, keys.count))
			return false;
		if (number == encoder->groups.count ||
		    amount.samples < encoder->groups.items[number].samples)
			encoder->groups.items[number] =
				(struct row_group){ row->event, row->labels,
						    amount.weight / MAX(amount.samples, 1),
						    amount.samples, stored_real(amount) };
		encoder->groups.count = keys.count;
		encoder->row_groups[id] = number;
	}
	for (uint32_t id = profile->rows.count; id--;) {
		uint32_t *first = &encoder->first_rows[profile_row(profile, id)->stack];

		encoder->next_rows[id] = *first;
		*first = id + 1;
	}
	return true;
}

static void put_groups(struct encoder *encoder)
{
	uint32_t last_labels = 0;

	vec_for_each(group, &encoder->groups) {
		put(encoder, SECTION_GROUPS, string_number(encoder, group->event));
		buffer_signed(&encoder->sections[SECTION_GROUPS],
			      (int64_t)group->labels - last_labels);
		put(encoder, SECTION_GROUPS, group->period);
		put(encoder, SECTION_GROUPS, group->samples);
		put(encoder, SECTION_GROUPS, group->real);
		last_labels = group->labels;
	}
}

static void put_row(struct encoder *encoder, uint32_t id)
{
	uint32_t number = encoder->row_groups[id];
	const struct row_group *group = &encoder->groups.items[number];
	struct amount amount = encoder->profile->amounts.items[id];
	uint64_t excess = amount.weight - amount.samples * group->period,
		 real = stored_real(amount);
	uint64_t more = amount.samples - group->samples;
	bool is_spelled = excess || real != group->real || more > AMOUNT_ONE_MORE;
	uint64_t place = 0;

	encoder->row_places[id] = encoder->rows_put++;
	while (place < RECENT_GROUPS && encoder->recent[place] != number)
		place++;
	recent_groups_use(encoder->recent, (size_t)place, number);
	if (place == RECENT_GROUPS)
		place += number;
	put(encoder, SECTION_ROW_CODES,
	    place * AMOUNT_CODES + (is_spelled ? AMOUNT_SPELLED : more));
	if (!is_spelled)
		return;
	put(encoder, SECTION_AMOUNTS, amount.samples);
	buffer_signed(&encoder->sections[SECTION_AMOUNTS], (int64_t)excess);
	put(encoder, SECTION_AMOUNTS, real);
}

static void put_shape_and_rows(struct encoder *encoder, uint32_t stack, bool is_return)
{
	uint32_t children = 0, rows = 0;

	for (uint32_t id = encoder->order.first_child[stack]; id;
	     id = encoder->order.next_sibling[id])
		children++;
	for (uint32_t row = encoder->first_rows[stack]; row; row = encoder->next_rows[row - 1]) {
		put_row(encoder, row - 1);
		rows++;
	}
	put(encoder, is_return ? SECTION_CALL_SHAPES : SECTION_LEAF_SHAPES,
	    MIN(children, SHAPE_LIMIT) * (SHAPE_LIMIT + 1) + MIN(rows, SHAPE_LIMIT));
	if (children >= SHAPE_LIMIT)
		put(encoder, SECTION_LARGE_COUNTS, children - SHAPE_LIMIT);
	if (rows >= SHAPE_LIMIT)
		put(encoder, SECTION_LARGE_COUNTS, rows - SHAPE_LIMIT);
}

struct move {
	enum move_kind kind;
	uint32_t rank; /* among the caller's successors; 0 is the sibling before */
	int64_t step;
	uint64_t cost; /* about 2 to the power of its bits */
};

static void consider(struct move *best, const struct frame *frame, const struct frame *known,
		     uint32_t rank)
{
	uint64_t step = frame->offset - known->offset, distance = MIN(step, -step);
	struct move move = { MOVE_NEAR_PC + frame->is_return, rank, (int64_t)step,
			     (distance + 1) * (rank + 1) };

	if (known->object != frame->object || known->saved_name != frame->saved_name ||
	    distance > MAX_NEAR_STEP)
		return;
	if (rank && !step && known->is_return == frame->is_return)
		move = (struct move){ MOVE_SAME, rank, 0, 0 };
	if (move.cost < best->cost)
		*best = move;
}

static struct move choose_move(const struct lexicon *lexicon, struct lexicon_place place,
			       const struct frame *frame, const struct frame *sibling)
{
	struct move best = { .kind = MOVE_FAR, .cost = UINT64_MAX };
	uint32_t link = lexicon_next(lexicon, place, place.last);

	if (sibling)
		consider(&best, frame, sibling, 0);
	for (uint32_t rank = 1; link && rank <= LEXICON_MAX_RANK && best.cost; rank++) {
		const struct successor *successor = &lexicon->successors.items[link];

		consider(&best, frame, profile_frame(lexicon->tables, successor->frame), rank);
		link = lexicon_next(lexicon, place, link);
	}
	return best;
}

/* A rank of 1 says that the lexicon has the frame, under another caller. */
static void put_far_frame(struct encoder *encoder, const struct frame *frame, uint32_t caller)
{
	const struct profile *tables = encoder->lexicon->tables;
	uint32_t known = 0;
	bool is_known = intern_find(&tables->frames, frame, sizeof(*frame), &known);
	int64_t object_step = (int64_t)frame->object - profile_frame(tables, caller)->object;

	put(encoder, SECTION_MOVES, is_known * MOVE_KINDS + MOVE_FAR);
	if (is_known) {
		put_wide(encoder, SECTION_KNOWN_FRAMES, known);
		return;
	}
	buffer_signed(&encoder->sections[SECTION_FAR_FRAMES],
		      object_step * 4 + (frame->saved_name ? 2 : 0) + frame->is_return);
	if (frame->saved_name)
		put(encoder, SECTION_FAR_NAMES, frame->saved_name);
	put_wide(encoder, SECTION_FAR_OFFSETS, frame->offset);
}

static struct frame frame_of(struct encoder *encoder, uint32_t stack)
{
	struct frame frame =
		*profile_frame(encoder->profile, profile_stack(encoder->profile, stack)->frame);

	frame.object = object_number(encoder, frame.object);
	frame.saved_name = string_number(encoder, frame.saved_name);
	return frame;
}

/* `sibling` is the stack before it with the same caller, or 0. Returns its frame in the lexicon. */
static uint32_t put_stack(struct encoder *encoder, uint32_t stack, uint32_t sibling,
			  struct lexicon_place *place)
{
	struct frame before = frame_of(encoder, sibling), frame = frame_of(encoder, stack);
	struct move move = choose_move(encoder->lexicon, *place, &frame, sibling ? &before : NULL);
	uint32_t known = 0;

	put_shape_and_rows(encoder, stack, frame.is_return);
	if (move.kind == MOVE_FAR) {
		put_far_frame(encoder, &frame, place->caller);
		return lexicon_remember(encoder->lexicon, place, frame);
	}
	put(encoder, SECTION_MOVES, move.rank * MOVE_KINDS + move.kind);
	if (move.rank)
		known = lexicon_use(encoder->lexicon, place, move.rank);
	if (move.kind == MOVE_SAME)
		return known;
	buffer_signed(&encoder->sections[move.rank ? SECTION_STEPS : SECTION_SIBLING_STEPS],
		      move.step);
	if (lexicon_wants_near_frame(move.step, encoder->order.first_child[stack]))
		return lexicon_remember(encoder->lexicon, place, frame);
	return 0;
}

static bool put_tree(struct encoder *encoder)
{
	const struct call_order *order = &encoder->order;
	uint32_t stack = order->first_child[0], sibling = 0;
	struct lexicon_place place = { 0 };

	put_shape_and_rows(encoder, 0, true);
	while (stack) {
		uint32_t known = put_stack(encoder, stack, sibling, &place);

		if (order->first_child[stack]) {
			if (!vec_push(&encoder->callers, place))
				return false;
			place = (struct lexicon_place){ .caller = known };
			sibling = 0;
			stack = order->first_child[stack];
			continue;
		}
		while (encoder->callers.count && !order->next_sibling[stack]) {
			place = encoder->callers.items[--encoder->callers.count];
			stack = profile_stack(encoder->profile, stack)->caller;
		}
		sibling = stack;
		stack = order->next_sibling[stack];
	}
	return true;
}

static void put_facts(struct encoder *encoder)
{
	for (uint32_t id = 0; id < encoder->profile->facts.count; id++) {
		const struct label *fact = intern_key(&encoder->profile->facts, id);

		put(encoder, SECTION_FACT_LIST, string_number(encoder, fact->key));
		put(encoder, SECTION_FACT_LIST, string_number(encoder, fact->value));
		put(encoder, SECTION_FACT_LIST, encoder->profile->fact_numbers.items[id]);
	}
}

static void put_symbols(struct encoder *encoder)
{
	for (uint32_t id = 0; id < encoder->profile->symbols.count; id++) {
		const struct saved_symbol *symbol = profile_symbol(encoder->profile, id);

		put(encoder, SECTION_SYMBOL_LIST, object_number(encoder, symbol->object));
		put(encoder, SECTION_SYMBOL_LIST, symbol->offset);
		put(encoder, SECTION_SYMBOL_LIST, symbol->size);
		put(encoder, SECTION_SYMBOL_LIST, string_number(encoder, symbol->name));
	}
}

static bool fill_sections(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	CLEANUP(freep)
	uint32_t *maps = calloc((size_t)profile->strings.count + profile->objects.count +
					profile->stacks.count + 3 * (size_t)profile->rows.count,
				sizeof(*maps));

	if (!maps || !lexicon_begin(encoder->lexicon) || !call_order_make(&encoder->order, profile))
		return false;
	encoder->strings = maps;
	encoder->objects = encoder->strings + profile->strings.count;
	encoder->first_rows = encoder->objects + profile->objects.count;
	encoder->next_rows = encoder->first_rows + profile->stacks.count;
	encoder->row_groups = encoder->next_rows + profile->rows.count;
	encoder->row_places = encoder->row_groups + profile->rows.count;
	if (!find_groups(encoder))
		return false;
	put(encoder, SECTION_SIZES, encoder->lexicon->check);
	put(encoder, SECTION_SIZES, profile->stacks.count - 1);
	put(encoder, SECTION_SIZES, profile->rows.count);
	put_label_sets(encoder);
	put_groups(encoder);
	put_facts(encoder);
	put_symbols(encoder);
	if (!put_tree(encoder))
		return false;
	if (profile->is_timed)
		trace_encode(profile, encoder->row_places, encoder->sections);
	return !lexicon_failed(encoder->lexicon);
}

void profile_encode(const struct profile *profile, struct lexicon *lexicon, struct buffer *out)
{
	struct encoder encoder = { .profile = profile, .lexicon = lexicon };

	out->failed |= !fill_sections(&encoder);
	for (unsigned tag = SECTION_SIZES; tag < SECTION_END; tag++) {
		struct buffer *section = &encoder.sections[tag];

		if (section->count) {
			buffer_varint(out, tag);
			buffer_blob(out, section->items, section->count);
		}
		out->failed |= section->failed;
		buffer_free(section);
	}
	call_order_free(&encoder.order);
	vec_free(&encoder.groups);
	vec_free(&encoder.callers);
}
