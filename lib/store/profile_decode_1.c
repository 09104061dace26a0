/* The body of an interval in store format 1, which Carom 0.1 wrote. */
#include <string.h>

#include "store/profile_codec.h"

/*
 * A table holds no entry twice, so each must get the number of its position. That makes the
 * numbers in the body usable as they are.
 */
#define GOT_NEXT_NUMBER(table, addition)                                     \
	({                                                                   \
		uint32_t expected_ = (table)->count;                         \
		expected_ < STORE_MAX_TABLE_SIZE && (addition) == expected_; \
	})

/* Frames, stacks and rows are nearly all of a body, and are taken without being hashed. */
static void *extend_table(struct intern *table, size_t count)
{
	return count <= STORE_MAX_TABLE_SIZE - table->count ? intern_extend(table, (uint32_t)count)
							    : NULL;
}

static bool get_strings(struct profile *profile, struct reader *in)
{
	while (in->left)
		if (!GOT_NEXT_NUMBER(&profile->strings,
				     profile_add_string(profile, reader_string(in))))
			return false;
	return true;
}

uint32_t profile_decode_object(struct reader *in, struct profile *profile)
{
	struct object object = { .kind = (uint8_t)reader_index(in, UINT8_MAX + 1) };
	const char *path = profile_string(profile, reader_index(in, profile->strings.count));

	object.identity_kind = (uint8_t)reader_index(in, UINT8_MAX + 1);
	object.identity.size = (uint8_t)reader_index(in, BUILD_ID_MAX_SIZE + 1);
	for (size_t i = 0; i < object.identity.size; i++)
		object.identity.bytes[i] = reader_u8(in);
	object.has_bias = reader_index(in, 2);
	object.bias = (uint64_t)reader_signed(in);
	return profile_add_object(profile, path, object);
}

static bool get_objects(struct profile *profile, struct reader *in)
{
	while (in->left)
		if (!GOT_NEXT_NUMBER(&profile->objects, profile_decode_object(in, profile)))
			return false;
	return true;
}

static bool get_frames(struct profile *profile, struct reader *in)
{
	struct reader groups = reader_blob(in), offsets = reader_blob(in), names = reader_blob(in);
	uint64_t group = 0, offset = 0, name = 0;
	size_t count = reader_count_varints(groups);
	struct frame *frames = extend_table(&profile->frames, count);

	for (size_t i = 0; frames && i < count; i++) {
		uint32_t step = reader_index(&groups, UINT32_MAX);

		group += step;
		offset = (step ? 0 : offset) + reader_varint(&offsets);
		name += (uint64_t)reader_signed(&names);
		if (group / 2 >= profile->objects.count || name >= profile->strings.count)
			return false;
		frames[i] =
			(struct frame){ offset, (uint32_t)(group / 2), group % 2, (uint32_t)name };
	}
	return frames && !groups.left && !groups.failed && !offsets.failed && !names.failed;
}

struct waiting_stack {
	struct stack stack;
	uint32_t depth;
};

struct stack_columns {
	struct reader child_counts, first_frames, frame_steps;
	size_t unseen; /* stacks that are neither placed nor waiting */
	VEC(struct waiting_stack) waiting;
};

/* Puts the children of `caller` on the waiting list, the first one last. */
static inline bool get_children(const struct profile *profile, struct stack_columns *in,
				uint32_t caller, uint32_t depth)
{
	uint32_t count = reader_index(&in->child_counts, in->unseen + 1);
	size_t end = in->waiting.count + count;
	uint64_t frame = 0;

	if ((count && depth >= STORE_MAX_STACK_DEPTH) || !vec_reserve(&in->waiting, end))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		frame += reader_index(i ? &in->frame_steps : &in->first_frames, UINT32_MAX);
		if (frame >= profile->frames.count)
			return false;
		in->waiting.items[end - 1 - i] =
			(struct waiting_stack){ { caller, (uint32_t)frame }, depth + 1 };
	}
	in->waiting.count = end;
	in->unseen -= count;
	return true;
}

static bool get_stacks(struct profile *profile, struct reader *in)
{
	struct stack_columns columns = { .child_counts = reader_blob(in) };
	uint32_t number = profile->stacks.count;

	columns.first_frames = reader_blob(in);
	columns.frame_steps = reader_blob(in);
	/* The empty stack has a count of children too. */
	columns.unseen = reader_count_varints(columns.child_counts) - 1;

	struct stack *stacks = extend_table(&profile->stacks, columns.unseen);
	bool ok = stacks && get_children(profile, &columns, 0, 0);

	while (ok && columns.waiting.count) {
		struct waiting_stack next = columns.waiting.items[--columns.waiting.count];

		*stacks++ = next.stack;
		ok = get_children(profile, &columns, number++, next.depth);
	}
	vec_free(&columns.waiting);
	return ok && !columns.unseen && !columns.child_counts.failed &&
	       !columns.first_frames.failed && !columns.frame_steps.failed;
}

static bool get_label_sets(struct profile *profile, struct reader *in)
{
	struct label labels[PROFILE_MAX_LABELS];

	while (in->left) {
		uint32_t count = reader_index(in, PROFILE_MAX_LABELS + 1);

		for (uint32_t i = 0; i < count; i++) {
			labels[i].key = reader_index(in, profile->strings.count);
			labels[i].value = reader_index(in, profile->strings.count);
		}
		if (!GOT_NEXT_NUMBER(&profile->label_sets,
				     profile_add_labels(profile, labels, count)))
			return false;
	}
	return true;
}

static bool get_rows(struct profile *profile, struct reader *in)
{
	struct reader groups = reader_blob(in), stacks = reader_blob(in), amounts = reader_blob(in);
	size_t unseen = reader_count_varints(stacks);
	struct row *rows = extend_table(&profile->rows, unseen);

	profile->failed |= !vec_reserve(&profile->amounts, profile->rows.count);
	while (rows && !profile->failed && groups.left) {
		struct row row = { .event = reader_index(&groups, profile->strings.count) };

		row.labels = reader_index(&groups, profile->label_sets.count);

		uint64_t period = reader_varint(&groups);

		for (uint32_t count = reader_index(&groups, unseen + 1); count; count--, unseen--) {
			uint64_t step = reader_varint(&stacks);
			struct amount amount = amount_of(1, period);

			if (step / 2 >= profile->stacks.count - row.stack)
				return false;
			row.stack += (uint32_t)(step / 2);
			if (step % 2) {
				amount.samples = reader_varint(&amounts);
				amount.weight =
					amount.samples * period + (uint64_t)reader_signed(&amounts);
			}
			*rows++ = row;
			profile->amounts.items[profile->amounts.count++] = amount;
		}
	}
	return rows && !unseen && !groups.failed && !stacks.failed && !amounts.failed;
}

static bool get_facts(struct profile *profile, struct reader *in)
{
	while (in->left && profile->facts.count < STORE_MAX_TABLE_SIZE) {
		const char *key = profile_string(profile, reader_index(in, profile->strings.count));
		const char *text =
			profile_string(profile, reader_index(in, profile->strings.count));

		profile_add_fact(profile, key, text, reader_varint(in));
	}
	return !in->left;
}

static bool get_symbols(struct profile *profile, struct reader *in)
{
	while (in->left && profile->symbols.count < STORE_MAX_TABLE_SIZE) {
		struct saved_symbol symbol = { .object = reader_index(in, profile->objects.count) };

		symbol.offset = reader_varint(in);
		symbol.size = reader_varint(in);
		symbol.name = reader_index(in, profile->strings.count);
		profile_add_symbol(profile, symbol);
	}
	return !in->left;
}

bool profile_decode_format_1(struct reader body, struct profile *profile)
{
	static bool (*const get_section[])(struct profile *, struct reader *) = {
		NULL,		get_strings, get_objects, get_frames,  get_stacks,
		get_label_sets, get_rows,    get_facts,	  get_symbols,
	};

	while (body.left) {
		uint64_t tag = reader_varint(&body);
		struct reader section = reader_blob(&body);

		if (tag && tag < ARRAY_SIZE(get_section) && !get_section[tag](profile, &section))
			return false;
		if (section.failed)
			return false;
	}
	return true;
}
