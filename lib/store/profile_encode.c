/* Tables are sorted and written as columns of small differences, which is what zstd packs best. */
#include <string.h>

#include "store/profile_codec.h"

struct encoder {
	const struct profile *profile;
	uint32_t *frame_numbers, *stack_numbers; /* as written, by number in the profile */
	struct buffer section, columns[3];
};

/* Ends the section with the first `count` columns. */
static void put_columns(struct encoder *encoder, size_t count)
{
	for (struct buffer *column = encoder->columns; count--; column++) {
		buffer_blob(&encoder->section, column->items, column->count);
		encoder->section.failed |= column->failed;
		column->count = 0;
	}
}

/* The numbers 0 to count - 1, of which all from `first` on are sorted. */
static uint32_t *sorted_numbers(struct encoder *encoder, uint32_t first, uint32_t count,
				int (*compare)(const void *, const void *, void *))
{
	uint32_t *numbers = calloc((size_t)count + 1, sizeof(*numbers));

	if (!numbers) {
		encoder->section.failed = true;
		return NULL;
	}
	for (uint32_t i = 0; i < count; i++)
		numbers[i] = i;
	qsort_r(numbers + first, count - first, sizeof(*numbers), compare, encoder);
	return numbers;
}

static void put_strings(struct encoder *encoder)
{
	const struct intern *strings = &encoder->profile->strings;

	for (uint32_t id = 1; id < strings->count; id++)
		buffer_string(&encoder->section, intern_key(strings, id));
}

static void put_objects(struct encoder *encoder)
{
	for (uint32_t id = 1; id < encoder->profile->objects.count; id++) {
		const struct object *object = profile_object(encoder->profile, id);

		buffer_varint(&encoder->section, object->kind);
		buffer_varint(&encoder->section, object->path);
		buffer_varint(&encoder->section, object->identity_kind);
		buffer_blob(&encoder->section, object->identity.bytes, object->identity.size);
		buffer_varint(&encoder->section, object->has_bias);
		buffer_signed(&encoder->section, (int64_t)object->bias);
	}
}

static int compare_frames(const void *left, const void *right, void *context)
{
	const struct encoder *encoder = context;
	const struct frame *a = profile_frame(encoder->profile, *(const uint32_t *)left);
	const struct frame *b = profile_frame(encoder->profile, *(const uint32_t *)right);

	return COMPARE(a->object, b->object) ?: COMPARE(a->is_return, b->is_return) ?:
	       COMPARE(a->offset, b->offset) ?: COMPARE(a->saved_name, b->saved_name);
}

static void put_frames(struct encoder *encoder)
{
	uint32_t count = encoder->profile->frames.count;
	CLEANUP(freep) uint32_t *order = sorted_numbers(encoder, 1, count, compare_frames);
	struct frame last = { 0 };

	for (uint32_t i = 1; order && i < count; i++) {
		const struct frame *frame = profile_frame(encoder->profile, order[i]);
		uint64_t group = (uint64_t)frame->object * 2 + frame->is_return;
		uint64_t step = group - ((uint64_t)last.object * 2 + last.is_return);

		encoder->frame_numbers[order[i]] = i;
		buffer_varint(&encoder->columns[0], step);
		buffer_varint(&encoder->columns[1], frame->offset - (step ? 0 : last.offset));
		buffer_signed(&encoder->columns[2], (int64_t)frame->saved_name - last.saved_name);
		last = *frame;
	}
	put_columns(encoder, 3);
}

static int compare_stacks(const void *left, const void *right, void *context)
{
	const struct encoder *encoder = context;
	const struct stack *a = profile_stack(encoder->profile, *(const uint32_t *)left);
	const struct stack *b = profile_stack(encoder->profile, *(const uint32_t *)right);

	return COMPARE(a->caller, b->caller) ?:
	       COMPARE(encoder->frame_numbers[a->frame], encoder->frame_numbers[b->frame]);
}

/* The stacks form a tree. It is written depth first, and they are numbered in that order. */
static void put_stacks(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	uint32_t count = profile->stacks.count, written = 0;
	CLEANUP(freep) uint32_t *order = sorted_numbers(encoder, 1, count, compare_stacks);
	CLEANUP(freep) uint32_t *first_child = calloc(count, sizeof(*first_child));
	CLEANUP(freep) uint32_t *to_visit = calloc(count, sizeof(*to_visit));

	if (!order || !first_child || !to_visit) {
		encoder->section.failed = true;
		return;
	}
	for (uint32_t i = count - 1; i; i--)
		first_child[profile_stack(profile, order[i])->caller] = i;

	for (size_t waiting = 1; waiting;) {
		uint32_t id = to_visit[--waiting], first = first_child[id], end = first;
		uint32_t last_frame = 0;

		encoder->stack_numbers[id] = written++;
		for (; first && end < count && profile_stack(profile, order[end])->caller == id; end++) {
			uint32_t frame = encoder->frame_numbers[profile_stack(profile, order[end])->frame];

			buffer_varint(&encoder->columns[end == first ? 1 : 2], frame - last_frame);
			last_frame = frame;
		}
		buffer_varint(&encoder->columns[0], end - first);
		while (end > first)
			to_visit[waiting++] = order[--end];
	}
	put_columns(encoder, 3);
}

static void put_label_sets(struct encoder *encoder)
{
	for (uint32_t id = 1; id < encoder->profile->label_sets.count; id++) {
		size_t count;
		const struct label *labels = profile_labels(encoder->profile, id, &count);

		buffer_varint(&encoder->section, count);
		for (size_t i = 0; i < count; i++) {
			buffer_varint(&encoder->section, labels[i].key);
			buffer_varint(&encoder->section, labels[i].value);
		}
	}
}

static int compare_groups(const struct row *a, const struct row *b)
{
	return COMPARE(a->event, b->event) ?: COMPARE(a->labels, b->labels);
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct encoder *encoder = context;
	const struct row *a = profile_row(encoder->profile, *(const uint32_t *)left);
	const struct row *b = profile_row(encoder->profile, *(const uint32_t *)right);

	return compare_groups(a, b) ?:
	       COMPARE(encoder->stack_numbers[a->stack], encoder->stack_numbers[b->stack]);
}

/* Rows of one event and label set. With a fixed period, weights cost nothing. */
static void put_row_group(struct encoder *encoder, const uint32_t *ids, uint32_t count)
{
	const struct profile *profile = encoder->profile;
	struct amount first = profile->amounts.items[ids[0]];
	uint64_t period = first.samples ? first.weight / first.samples : 0;
	uint32_t last_stack = 0;

	buffer_varint(&encoder->columns[0], profile_row(profile, ids[0])->event);
	buffer_varint(&encoder->columns[0], profile_row(profile, ids[0])->labels);
	buffer_varint(&encoder->columns[0], period);
	buffer_varint(&encoder->columns[0], count);
	for (uint32_t i = 0; i < count; i++) {
		uint32_t stack = encoder->stack_numbers[profile_row(profile, ids[i])->stack];
		struct amount amount = profile->amounts.items[ids[i]];
		uint64_t excess = amount.weight - amount.samples * period;
		bool is_single = amount.samples == 1 && !excess;

		buffer_varint(&encoder->columns[1], (uint64_t)(stack - last_stack) * 2 + !is_single);
		if (!is_single) {
			buffer_varint(&encoder->columns[2], amount.samples);
			buffer_signed(&encoder->columns[2], (int64_t)excess);
		}
		last_stack = stack;
	}
}

static void put_rows(struct encoder *encoder)
{
	const struct profile *profile = encoder->profile;
	uint32_t count = profile->rows.count;
	CLEANUP(freep) uint32_t *order = sorted_numbers(encoder, 0, count, compare_rows);

	for (uint32_t start = 0, end = 0; order && start < count; start = end) {
		while (end < count && !compare_groups(profile_row(profile, order[start]),
						      profile_row(profile, order[end])))
			end++;
		put_row_group(encoder, order + start, end - start);
	}
	put_columns(encoder, 3);
}

static void put_facts(struct encoder *encoder)
{
	for (uint32_t id = 0; id < encoder->profile->facts.count; id++) {
		const struct label *fact = intern_key(&encoder->profile->facts, id);

		buffer_varint(&encoder->section, fact->key);
		buffer_varint(&encoder->section, fact->value);
		buffer_varint(&encoder->section, encoder->profile->fact_numbers.items[id]);
	}
}

static void put_symbols(struct encoder *encoder)
{
	for (uint32_t id = 0; id < encoder->profile->symbols.count; id++) {
		const struct saved_symbol *symbol = profile_symbol(encoder->profile, id);

		buffer_varint(&encoder->section, symbol->object);
		buffer_varint(&encoder->section, symbol->offset);
		buffer_varint(&encoder->section, symbol->size);
		buffer_varint(&encoder->section, symbol->name);
	}
}

void profile_encode(const struct profile *profile, struct buffer *out)
{
	static void (*const put_section[SECTION_COUNT])(struct encoder *) = {
		[SECTION_STRINGS] = put_strings,       [SECTION_OBJECTS] = put_objects,
		[SECTION_FRAMES] = put_frames,	       [SECTION_STACKS] = put_stacks,
		[SECTION_LABEL_SETS] = put_label_sets, [SECTION_ROWS] = put_rows,
		[SECTION_FACTS] = put_facts, [SECTION_SYMBOLS] = put_symbols,
	};
	CLEANUP(freep) uint32_t *frame_numbers = calloc(profile->frames.count, sizeof(uint32_t));
	CLEANUP(freep) uint32_t *stack_numbers = calloc(profile->stacks.count, sizeof(uint32_t));
	struct encoder encoder = { .profile = profile, .frame_numbers = frame_numbers, .stack_numbers = stack_numbers };

	if (!frame_numbers || !stack_numbers) {
		out->failed = true;
		return;
	}
	for (unsigned tag = SECTION_STRINGS; tag < SECTION_COUNT && !out->failed; tag++) {
		encoder.section.count = 0;
		put_section[tag](&encoder);
		buffer_varint(out, tag);
		buffer_blob(out, encoder.section.items, encoder.section.count);
		out->failed |= encoder.section.failed;
	}
	buffer_free(&encoder.section);
	for (size_t i = 0; i < ARRAY_SIZE(encoder.columns); i++)
		buffer_free(&encoder.columns[i]);
}
