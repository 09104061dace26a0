#include "store/trace_codec.h"

/* A stack whose children are being read. */
struct parent {
	uint32_t stack, children_left;
	struct lexicon_place place;
	bool has_had_child;
	struct frame last_child;
};

struct decoder {
	struct profile *profile;
	struct lexicon *lexicon;
	struct reader sections[SECTION_END];
	/* By their numbers in the lexicon, those in the profile; 0 until they are used. */
	uint32_t *strings, *objects, *frames;
	uint32_t frames_mapped;
	VEC(struct row_group) groups;
	uint32_t recent[RECENT_GROUPS];
	struct stack *stacks;
	struct row *rows;
	uint32_t stack_count, stacks_read, row_count;
	VEC(struct parent) parents;
};

static bool get_new_strings(struct profile *tables, struct reader *in)
{
	while (in->left) {
		uint32_t count = tables->strings.count;

		if (count >= STORE_MAX_TABLE_SIZE ||
		    profile_add_string(tables, reader_string(in)) != count)
			return false;
	}
	return true;
}

static bool get_new_objects(struct profile *tables, struct reader *in)
{
	while (in->left) {
		uint32_t count = tables->objects.count;

		if (count >= STORE_MAX_TABLE_SIZE || profile_decode_object(in, tables) != count)
			return false;
	}
	return true;
}

static uint32_t own_string(struct decoder *decoder, uint32_t known)
{
	if (known && !decoder->strings[known])
		decoder->strings[known] = profile_add_string(
			decoder->profile, profile_string(decoder->lexicon->tables, known));
	return decoder->strings[known];
}

static uint32_t own_object(struct decoder *decoder, uint32_t known)
{
	const struct profile *tables = decoder->lexicon->tables;
	const struct object *object = profile_object(tables, known);

	if (known && !decoder->objects[known])
		decoder->objects[known] = profile_add_object(
			decoder->profile, profile_string(tables, object->path), *object);
	return decoder->objects[known];
}

/* `known` is its number in the lexicon, or 0. */
static uint32_t own_frame(struct decoder *decoder, struct frame frame, uint32_t known)
{
	bool is_mapped = known && known < decoder->frames_mapped;

	if (is_mapped && decoder->frames[known])
		return decoder->frames[known];
	frame.object = own_object(decoder, frame.object);
	frame.saved_name = own_string(decoder, frame.saved_name);

	uint32_t id = profile_add_frame(decoder->profile, frame);

	if (is_mapped)
		decoder->frames[known] = id;
	return id;
}

static uint32_t get_string(struct decoder *decoder, struct reader *in)
{
	return own_string(decoder, reader_index(in, decoder->lexicon->tables->strings.count));
}

static bool get_label_sets(struct decoder *decoder)
{
	struct reader *in = &decoder->sections[SECTION_LABELS];
	struct label labels[PROFILE_MAX_LABELS];

	while (in->left) {
		uint32_t count = reader_index(in, PROFILE_MAX_LABELS + 1);
		uint32_t number = decoder->profile->label_sets.count;

		for (uint32_t i = 0; i < count; i++) {
			labels[i].key = get_string(decoder, in);
			labels[i].value = get_string(decoder, in);
		}
		if (number >= STORE_MAX_TABLE_SIZE ||
		    profile_add_labels(decoder->profile, labels, count) != number)
			return false;
	}
	return true;
}

static bool get_groups(struct decoder *decoder)
{
	struct reader *in = &decoder->sections[SECTION_GROUPS];
	uint64_t labels = 0;

	while (in->left) {
		struct row_group group = { .event = get_string(decoder, in) };

		labels += (uint64_t)reader_signed(in);
		group.labels = (uint32_t)labels;
		group.period = reader_varint(in);
		group.samples = reader_varint(in);
		group.real = reader_varint(in);
		if (labels >= decoder->profile->label_sets.count ||
		    decoder->groups.count >= decoder->row_count)
			return false;
		decoder->profile->failed |= !vec_push(&decoder->groups, group);
	}
	return true;
}

static bool get_row(struct decoder *decoder, uint32_t stack)
{
	struct profile *profile = decoder->profile;
	struct reader *spelled = &decoder->sections[SECTION_AMOUNTS];
	uint32_t code = reader_index(&decoder->sections[SECTION_ROW_CODES], UINT32_MAX);
	uint32_t place = code / AMOUNT_CODES;
	uint32_t number = place < RECENT_GROUPS ? decoder->recent[place] : place - RECENT_GROUPS;

	if (number >= decoder->groups.count || profile->amounts.count == decoder->row_count)
		return false;
	recent_groups_use(decoder->recent, place, number);

	const struct row_group *group = &decoder->groups.items[number];
	uint64_t samples = group->samples + code % AMOUNT_CODES, excess = 0, real = group->real;

	if (code % AMOUNT_CODES == AMOUNT_SPELLED) {
		samples = reader_varint(spelled);
		excess = (uint64_t)reader_signed(spelled);
		real = reader_varint(spelled);
	}
	decoder->rows[profile->amounts.count] = (struct row){ group->event, group->labels, stack };
	profile->amounts.items[profile->amounts.count++] =
		amount_thinned(samples, samples * group->period + excess, real);
	return true;
}

static uint32_t get_count(struct decoder *decoder, uint32_t in_shape)
{
	if (in_shape < SHAPE_LIMIT)
		return in_shape;
	return in_shape +
	       reader_index(&decoder->sections[SECTION_LARGE_COUNTS], STORE_MAX_TABLE_SIZE);
}

static bool get_shape_and_rows(struct decoder *decoder, uint32_t stack, bool is_return,
			       uint32_t *children)
{
	struct reader *shapes =
		&decoder->sections[is_return ? SECTION_CALL_SHAPES : SECTION_LEAF_SHAPES];
	uint32_t shape = reader_index(shapes, (size_t)(SHAPE_LIMIT + 1) * (SHAPE_LIMIT + 1));

	*children = get_count(decoder, shape / (SHAPE_LIMIT + 1));
	for (uint32_t rows = get_count(decoder, shape % (SHAPE_LIMIT + 1)); rows; rows--)
		if (!get_row(decoder, stack))
			return false;
	return true;
}

static uint64_t get_wide(struct decoder *decoder, enum body_section section)
{
	return reader_varint(&decoder->sections[section]) << 8 |
	       reader_u8(&decoder->sections[SECTION_LOW_BYTES]);
}

static bool get_far_frame(struct decoder *decoder, bool is_known, uint32_t caller,
			  struct frame *frame)
{
	const struct profile *tables = decoder->lexicon->tables;

	if (is_known) {
		uint64_t known = get_wide(decoder, SECTION_KNOWN_FRAMES);

		if (known >= tables->frames.count)
			return false;
		*frame = *profile_frame(tables, (uint32_t)known);
		return true;
	}

	uint64_t code = (uint64_t)reader_signed(&decoder->sections[SECTION_FAR_FRAMES]) +
			4 * (uint64_t)profile_frame(tables, caller)->object;

	if (code / 4 >= tables->objects.count)
		return false;
	*frame = (struct frame){ .object = (uint32_t)(code / 4), .is_return = code & 1 };
	if (code & 2)
		frame->saved_name =
			reader_index(&decoder->sections[SECTION_FAR_NAMES], tables->strings.count);
	frame->offset = get_wide(decoder, SECTION_FAR_OFFSETS);
	return true;
}

/* What a move gives. */
struct arrival {
	struct frame frame; /* with the lexicon's numbers */
	enum move_kind kind;
	uint32_t known; /* for MOVE_SAME */
	int64_t step;
};

static bool get_move(struct decoder *decoder, struct parent *parent, struct arrival *arrival)
{
	uint32_t move = reader_index(&decoder->sections[SECTION_MOVES],
				     (size_t)(LEXICON_MAX_RANK + 1) * MOVE_KINDS);
	uint32_t rank = move / MOVE_KINDS;

	*arrival = (struct arrival){ .frame = parent->last_child, .kind = move % MOVE_KINDS };
	if (arrival->kind == MOVE_FAR)
		return get_far_frame(decoder, rank, parent->place.caller, &arrival->frame);
	if (!rank && (!parent->has_had_child || arrival->kind == MOVE_SAME))
		return false;
	if (rank) {
		arrival->known = lexicon_use(decoder->lexicon, &parent->place, rank);
		arrival->frame = *profile_frame(decoder->lexicon->tables, arrival->known);
	}
	if (arrival->kind == MOVE_SAME)
		return true;
	arrival->known = 0;
	arrival->step =
		reader_signed(&decoder->sections[rank ? SECTION_STEPS : SECTION_SIBLING_STEPS]);
	arrival->frame.offset += (uint64_t)arrival->step;
	arrival->frame.is_return = arrival->kind == MOVE_NEAR_RETURN;
	return true;
}

static bool get_child(struct decoder *decoder, struct parent *parent)
{
	struct parent child = { .stack = decoder->stacks_read + 1 };
	struct arrival arrival;

	if (decoder->stacks_read == decoder->stack_count || !get_move(decoder, parent, &arrival) ||
	    !get_shape_and_rows(decoder, child.stack, arrival.frame.is_return,
				&child.children_left))
		return false;
	child.place.caller = arrival.known;
	if (arrival.kind == MOVE_FAR ||
	    (arrival.kind != MOVE_SAME &&
	     lexicon_wants_near_frame(arrival.step, child.children_left)))
		child.place.caller =
			lexicon_remember(decoder->lexicon, &parent->place, arrival.frame);
	decoder->stacks[decoder->stacks_read++] =
		(struct stack){ parent->stack,
				own_frame(decoder, arrival.frame, child.place.caller) };
	parent->children_left--;
	parent->has_had_child = true;
	parent->last_child = arrival.frame;
	if (!child.children_left)
		return true;
	if (decoder->parents.count >= STORE_MAX_STACK_DEPTH)
		return false;
	decoder->profile->failed |= !vec_push(&decoder->parents, child);
	return !decoder->profile->failed;
}

static bool get_tree(struct decoder *decoder)
{
	struct parent root = { 0 };

	if (!get_shape_and_rows(decoder, 0, true, &root.children_left))
		return false;
	decoder->profile->failed |= !vec_push(&decoder->parents, root);
	while (decoder->parents.count) {
		struct parent *parent = &decoder->parents.items[decoder->parents.count - 1];

		if (!parent->children_left)
			decoder->parents.count--;
		else if (!get_child(decoder, parent))
			return false;
	}
	return decoder->stacks_read == decoder->stack_count &&
	       decoder->profile->amounts.count == decoder->row_count;
}

static bool get_facts(struct decoder *decoder)
{
	const struct profile *tables = decoder->lexicon->tables;
	struct reader *in = &decoder->sections[SECTION_FACT_LIST];

	while (in->left && decoder->profile->facts.count < STORE_MAX_TABLE_SIZE) {
		const char *key = profile_string(tables, reader_index(in, tables->strings.count));
		const char *text = profile_string(tables, reader_index(in, tables->strings.count));

		profile_add_fact(decoder->profile, key, text, reader_varint(in));
	}
	return !in->left;
}

static bool get_symbols(struct decoder *decoder)
{
	struct reader *in = &decoder->sections[SECTION_SYMBOL_LIST];

	while (in->left && decoder->profile->symbols.count < STORE_MAX_TABLE_SIZE) {
		uint32_t object = reader_index(in, decoder->lexicon->tables->objects.count);
		struct saved_symbol symbol = { .object = own_object(decoder, object) };

		symbol.offset = reader_varint(in);
		symbol.size = reader_varint(in);
		symbol.name = get_string(decoder, in);
		profile_add_symbol(decoder->profile, symbol);
	}
	return !in->left;
}

/* Stacks and rows are nearly all of a body, and are taken without being hashed. */
static bool make_tables(struct decoder *decoder)
{
	struct reader *sizes = &decoder->sections[SECTION_SIZES];
	struct profile *profile = decoder->profile;
	uint64_t check = reader_varint(sizes);

	decoder->stack_count = reader_index(
		sizes, MIN(decoder->sections[SECTION_MOVES].left + 1, STORE_MAX_TABLE_SIZE));
	decoder->row_count = reader_index(
		sizes, MIN(decoder->sections[SECTION_ROW_CODES].left, STORE_MAX_TABLE_SIZE) + 1);
	if (sizes->failed || check != decoder->lexicon->check ||
	    decoder->lexicon->successors.count > STORE_MAX_TABLE_SIZE)
		return false;
	if (decoder->stack_count)
		decoder->stacks = intern_extend(&profile->stacks, decoder->stack_count);
	if (decoder->row_count)
		decoder->rows = intern_extend(&profile->rows, decoder->row_count);
	profile->failed |= !vec_reserve(&profile->amounts, decoder->row_count);
	return !profile_failed(profile);
}

static bool get_sections(struct decoder *decoder)
{
	struct profile *tables = decoder->lexicon->tables;

	if (!make_tables(decoder) ||
	    !get_new_strings(tables, &decoder->sections[SECTION_NEW_STRINGS]) ||
	    !get_new_objects(tables, &decoder->sections[SECTION_NEW_OBJECTS]))
		return false;
	decoder->frames_mapped = tables->frames.count + decoder->stack_count;

	CLEANUP(freep)
	uint32_t *maps = calloc((size_t)tables->strings.count + tables->objects.count +
					decoder->frames_mapped,
				sizeof(*maps));

	decoder->profile->failed |= !maps;
	if (!maps)
		return false;
	decoder->strings = maps;
	decoder->objects = decoder->strings + tables->strings.count;
	decoder->frames = decoder->objects + tables->objects.count;
	return get_label_sets(decoder) && get_groups(decoder) && get_facts(decoder) &&
	       get_tree(decoder) && get_symbols(decoder) &&
	       trace_decode(decoder->profile, decoder->sections);
}

static bool decode(struct reader body, struct lexicon *lexicon, struct profile *profile)
{
	struct decoder decoder = { .profile = profile, .lexicon = lexicon };

	while (body.left) {
		uint64_t tag = reader_varint(&body);
		struct reader section = reader_blob(&body);

		/* Later releases may add sections. */
		if (tag < SECTION_END)
			decoder.sections[tag] = section;
	}

	bool ok = !body.failed && lexicon_begin(lexicon) && get_sections(&decoder);

	for (size_t tag = 0; tag < SECTION_END; tag++)
		ok = ok && !decoder.sections[tag].failed;
	vec_free(&decoder.groups);
	vec_free(&decoder.parents);
	return ok;
}

struct profile *profile_decode(struct reader body, struct lexicon *lexicon, struct error *error)
{
	CLEANUP(profile_freep) struct profile *profile = profile_new();
	bool is_format_1 = !body.left || *body.next != SECTION_SIZES;
	bool ok = profile && (is_format_1 ? profile_decode_format_1(body, profile)
					  : decode(body, lexicon, profile));

	if (!profile || profile_failed(profile) || lexicon_failed(lexicon))
		error_format(error, ENOMEM, "cannot read a profile");
	else if (!ok)
		error_format(error, 0,
			     "a stored profile is malformed, or past the format's limits");
	else
		return TAKE(profile);
	return NULL;
}
