#include "pgo/line_profile.h"

static uint32_t add_node(struct line_profile *profile, struct line_key key)
{
	uint32_t id = intern_add(&profile->keys, &key, sizeof(key));

	profile->failed |=
		profile->names.failed || profile->keys.failed ||
		(id == profile->nodes.count && !vec_push(&profile->nodes, (struct line_node){ 0 }));
	return profile->failed ? 0 : id;
}

void line_profile_init(struct line_profile *profile)
{
	*profile = (struct line_profile){ .keys.key_size = sizeof(struct line_key) };
	intern_add_string(&profile->names, "");
	add_node(profile, (struct line_key){ .parent = UINT32_MAX, .kind = NODE_INSTANCE });
}

void line_profile_free(struct line_profile *profile)
{
	intern_free(&profile->names);
	intern_free(&profile->keys);
	vec_free(&profile->nodes);
	vec_free(&profile->name_uses);
}

/* Clang packs the base discriminator and then a duplication factor, each in 1, 7 or 14 bits. */
static unsigned take_field(unsigned *packed)
{
	unsigned bits = *packed >> 1;
	bool is_absent = *packed & 1, is_long = bits & 0x20;

	if (is_absent) {
		*packed >>= 1;
		return 0;
	}
	*packed >>= is_long ? 14 : 7;
	return (bits & 0x1f) | (is_long ? bits >> 1 & 0xfe0 : 0);
}

static struct source_position position_of(const struct source_location *location,
					  enum discriminators discriminators, unsigned *duplicates)
{
	unsigned packed = discriminators == DISCRIMINATORS_PACKED ? location->discriminator : 0;
	struct source_position position = { line_offset_of(location), take_field(&packed) };

	if (discriminators == DISCRIMINATORS_PLAIN)
		position.discriminator = location->discriminator & 0xffff;
	*duplicates = take_field(&packed) ?: 1;
	return position;
}

/* A control character would break the lines of a text profile. */
static bool is_fit_name(const char *name)
{
	const char *next = name;

	while (next && (unsigned char)*next > ' ')
		next++;
	return next != name && !*next;
}

static uint32_t add_function_name(struct line_profile *profile,
				  const struct source_location *location)
{
	uint32_t name = intern_add_string(&profile->names, location->function);

	while (!profile->failed && profile->name_uses.count <= name)
		profile->failed |= !vec_push(&profile->name_uses, (struct name_use){ 0 });
	if (profile->failed)
		return 0;

	struct name_use *use = &profile->name_uses.items[name];

	use->function_line = use->function_line ?: location->function_line;
	use->is_shared |= use->function_line != location->function_line ||
			  !strcmp(location->function, "operator()");
	return name;
}

uint32_t line_profile_add(struct line_profile *profile, const struct source_location *chain,
			  size_t length, enum discriminators discriminators, uint64_t count)
{
	struct line_key key = { .kind = NODE_INSTANCE };
	unsigned duplicates = 1;

	for (size_t i = 0; i < length; i++)
		if (!is_fit_name(chain[i].function))
			return 0;
	if (!length)
		return 0;
	while (length--) {
		key.name = add_function_name(profile, &chain[length]);
		key.parent = add_node(profile, key);
		key.position = position_of(&chain[length], discriminators, &duplicates);
	}

	uint32_t id =
		add_node(profile, (struct line_key){ key.parent, NODE_LINE, key.position, 0 });

	if (!id)
		return 0;

	struct line_node *line = &profile->nodes.items[id];

	if (line->copy != profile->copy)
		line->copy_count = 0;
	line->copy = profile->copy;
	/* One pass through an unrolled loop stands for several through the source. */
	count = MAX(count * duplicates, line->copy_count);
	line->count += count - line->copy_count;
	line->copy_count = count;
	return id;
}

void line_profile_add_target(struct line_profile *profile, uint32_t line, const char *name,
			     uint64_t count)
{
	if (!line || !count || !is_fit_name(name))
		return;

	uint32_t id = add_node(
		profile, (struct line_key){ .parent = line,
					    .kind = NODE_TARGET,
					    .name = intern_add_string(&profile->names, name) });

	if (id)
		profile->nodes.items[id].count += count;
}

uint32_t line_profile_function_of(const struct line_profile *profile, uint32_t node)
{
	while (node && line_profile_key(profile, node)->parent)
		node = line_profile_key(profile, node)->parent;
	return node;
}

/* Finds or makes what `node` would be if the inlined call `top`, above it, were a function. */
static uint32_t outline(struct line_profile *profile, uint32_t node, uint32_t top)
{
	struct line_key key = *line_profile_key(profile, node);

	key.parent = node == top ? 0 : outline(profile, key.parent, top);
	key.position = node == top ? (struct source_position){ 0 } : key.position;
	return add_node(profile, key);
}

void line_profile_add_outlines(struct line_profile *profile)
{
	size_t count = profile->nodes.count;
	CLEANUP(freep) struct line_node *old = calloc(count, sizeof(*old));

	line_profile_finish(profile);
	profile->failed |= !old;
	if (profile->failed || profile->has_outlines)
		return;
	profile->has_outlines = true;
	memcpy(old, profile->nodes.items, count * sizeof(*old));
	for (uint32_t id = 1; id < count; id++) {
		struct line_key key = *line_profile_key(profile, id);
		/* Its first line runs once for each call. */
		bool is_entry = key.kind == NODE_LINE && old[key.parent].first_child == id;

		for (uint32_t top = key.parent;
		     key.kind != NODE_INSTANCE && line_profile_key(profile, top)->parent;
		     top = line_profile_key(profile, top)->parent) {
			if (line_profile_key(profile, top)->kind != NODE_INSTANCE ||
			    profile->name_uses.items[line_profile_key(profile, top)->name]
				    .is_shared)
				continue;

			uint32_t twin = outline(profile, id, top);

			if (!twin)
				return;
			profile->nodes.items[twin].count += old[id].count;
			if (is_entry && top == key.parent)
				profile->nodes.items[line_profile_key(profile, twin)->parent]
					.entries += old[id].count;
		}
	}
	line_profile_finish(profile);
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct line_profile *profile = context;
	uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
	const struct line_key *a = line_profile_key(profile, first);
	const struct line_key *b = line_profile_key(profile, second);

	return COMPARE(a->kind, b->kind) ?: COMPARE(a->position.line_offset, b->position.line_offset) ?:
	       COMPARE(a->position.discriminator, b->position.discriminator) ?:
	       COMPARE(profile->nodes.items[second].count, profile->nodes.items[first].count) ?:
	       COMPARE(first, second);
}

void line_profile_finish(struct line_profile *profile)
{
	uint32_t count = (uint32_t)profile->nodes.count;
	struct line_node *nodes = profile->nodes.items;
	CLEANUP(freep) uint32_t *order = calloc(count + 1U, sizeof(*order));

	profile->failed |= !order;
	if (profile->failed)
		return;
	for (uint32_t id = 0; id < count; id++) {
		order[id] = id;
		nodes[id].first_child = 0;
		if (line_profile_key(profile, id)->kind == NODE_INSTANCE)
			nodes[id].count = 0;
	}
	for (uint32_t id = count - 1; id; id--)
		if (line_profile_key(profile, id)->kind != NODE_TARGET)
			nodes[line_profile_key(profile, id)->parent].count += nodes[id].count;
	qsort_r(order + 1, count - 1, sizeof(*order), compare_nodes, profile);
	while (--count) {
		struct line_node *parent = &nodes[line_profile_key(profile, order[count])->parent];

		nodes[order[count]].next_sibling = parent->first_child;
		parent->first_child = order[count];
	}
}
