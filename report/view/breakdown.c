#include "view/breakdown.h"

#include "cli/progress.h"

/* The entities of one frame, outermost first. */
struct frame_entities {
	uint32_t first, count; /* in `entity_runs`; a count of 0 means not looked at yet */
	bool is_unnamed;
};

/* The node that a stack led to when it was last placed, under that root. */
struct placed_stack {
	uint32_t root, node;
};

struct builder {
	struct breakdown *breakdown;
	const struct profile *profile;
	struct symbolizer *symbolizer;
	const struct breakdown_options *options;
	struct frame_entities *frames;
	VEC(uint32_t) entity_runs;
	struct placed_stack *stacks;
	VEC(uint32_t) path;
	struct buffer scratch;
};

void breakdown_free(struct breakdown *breakdown)
{
	intern_free(&breakdown->strings);
	intern_free(&breakdown->entities);
	intern_free(&breakdown->nodes);
	vec_free(&breakdown->self);
	vec_free(&breakdown->unnamed);
}

uint32_t breakdown_add_node(struct breakdown *breakdown, struct node node)
{
	size_t width = breakdown->event_count;

	breakdown->failed |= !vec_reserve(&breakdown->self, breakdown->self.count + width);
	if (breakdown->failed)
		return 0;

	uint32_t id = intern_add(&breakdown->nodes, &node, sizeof(node));

	breakdown->failed = breakdown->nodes.failed;
	if (!breakdown->failed && id * width == breakdown->self.count) {
		memset(breakdown_self(breakdown, id), 0, width * sizeof(struct amount));
		breakdown->self.count += width;
	}
	return id;
}

static uint32_t add_string(const struct builder *builder, const char *text)
{
	return intern_add_string(&builder->breakdown->strings, text ?: "");
}

static uint32_t add_entity(const struct builder *builder, struct entity entity)
{
	if (builder->options->is_folded)
		entity = (struct entity){ .name = entity.name };
	return intern_add(&builder->breakdown->entities, &entity, sizeof(entity));
}

static struct entity object_entity(struct builder *builder, uint32_t id)
{
	const struct object *object = profile_object(builder->profile, id);
	struct entity entity = { .object = add_string(builder,
						      object_short_name(&builder->scratch,
									builder->profile, id)) };
	char digits[BUILD_ID_TEXT_SIZE];

	entity.name = entity.object;
	entity.kind = object->kind == OBJECT_ELF ? ENTITY_CODE : ENTITY_PLACE;
	if (object->kind == OBJECT_ELF)
		entity.path = add_string(builder, profile_string(builder->profile, object->path));
	entity.build_id = add_string(
		builder, identity_format(object->identity_kind, &object->identity, digits));
	return entity;
}

static uint32_t add_formatted(struct builder *builder, const char *text, const char *separator,
			      const char *number)
{
	builder->scratch.count = 0;
	buffer_printf(&builder->scratch, "%s%s%s", text, separator, number);
	return add_string(builder, buffer_text(&builder->scratch));
}

static struct entity code_entity(struct builder *builder, const struct frame *frame,
				 const struct source_location *location)
{
	const struct object *object = profile_object(builder->profile, frame->object);
	struct entity entity = object_entity(builder, frame->object);
	char number[24];
	bool is_kernel = object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE;

	entity.name =
		add_string(builder, symbolizer_shown_name(&builder->scratch, builder->symbolizer,
							  builder->profile, frame, location));
	if (location->function)
		entity.kind = is_kernel ? ENTITY_KERNEL : ENTITY_CODE;
	else if (object->kind == OBJECT_ELF || object->kind == OBJECT_MODULE)
		entity.kind = ENTITY_ADDRESS;
	if (builder->options->by == GROUP_LINE && location->file && location->line) {
		snprintf(number, sizeof(number), "%u", location->line);
		entity.function = entity.name;
		entity.file = add_string(builder, location->file);
		entity.name = add_formatted(builder, basename(location->file), ":", number);
	}
	return entity;
}

static const struct frame_entities *entities_of(struct builder *builder, uint32_t id)
{
	const struct breakdown_options *options = builder->options;
	const struct frame *frame = profile_frame(builder->profile, id);
	struct frame_entities *found = &builder->frames[id];
	struct source_location chain[MAX_INLINE_DEPTH];

	if (found->count)
		return found;

	size_t length =
		options->by == GROUP_OBJECT
			? 1
			: symbolizer_resolve(builder->symbolizer, builder->profile, id,
					     options->with_inlined || options->by == GROUP_LINE,
					     chain);

	found->first = (uint32_t)builder->entity_runs.count;
	found->is_unnamed =
		options->by != GROUP_OBJECT &&
		!(options->by == GROUP_LINE ? chain[0].file : chain[length - 1].function);
	while (length--) {
		struct entity entity = options->by == GROUP_OBJECT
					       ? object_entity(builder, frame->object)
					       : code_entity(builder, frame, &chain[length]);

		if (vec_push(&builder->entity_runs, add_entity(builder, entity)))
			found->count++;
		else
			builder->breakdown->failed = true;
	}
	return found;
}

static uint32_t place_frame(struct builder *builder, uint32_t node, uint32_t frame)
{
	const struct frame_entities *found = entities_of(builder, frame);

	for (uint32_t i = 0; i < found->count; i++) {
		uint32_t entity = builder->entity_runs.items[found->first + i];

		if (builder->options->by != GROUP_OBJECT ||
		    breakdown_node(builder->breakdown, node)->entity != entity)
			node = breakdown_add_node(
				builder->breakdown,
				(struct node){ node, entity, i && !builder->options->is_folded });
	}
	return node;
}

static uint32_t place_stack(struct builder *builder, uint32_t root, uint32_t stack)
{
	struct placed_stack *placed = builder->stacks;

	for (; stack && (!placed[stack].node || placed[stack].root != root);
	     stack = profile_stack(builder->profile, stack)->caller)
		builder->breakdown->failed |= !vec_push(&builder->path, stack);

	uint32_t node = stack ? placed[stack].node : root;

	while (builder->path.count && !builder->breakdown->failed) {
		stack = builder->path.items[--builder->path.count];
		node = place_frame(builder, node, profile_stack(builder->profile, stack)->frame);
		placed[stack] = (struct placed_stack){ root, node };
	}
	return node;
}

static uint32_t place_label(struct builder *builder, uint32_t parent, uint32_t labels,
			    const char *key)
{
	struct entity entity = { .name = add_string(builder,
						    profile_label(builder->profile, labels, key)
							    ?: "[none]") };

	return breakdown_add_node(
		builder->breakdown,
		(struct node){ .parent = parent, .entity = add_entity(builder, entity) });
}

static uint32_t place_root(struct builder *builder, uint32_t labels)
{
	const struct breakdown_options *options = builder->options;

	if (options->root)
		return place_label(builder, 0, labels, grouping_name(options->root));
	return options->is_folded ? place_label(builder, 0, labels, LABEL_PROCESS) : 0;
}

static uint32_t place_row(struct builder *builder, uint32_t root, const struct row *row)
{
	if (grouping_is_label(builder->options->by))
		return place_label(builder, root, row->labels, grouping_name(builder->options->by));
	return row->stack ? place_stack(builder, root, row->stack) : place_frame(builder, root, 0);
}

static void add_row(struct builder *builder, uint32_t id, size_t event, uint32_t *roots)
{
	const struct breakdown_options *options = builder->options;
	const struct row *row = profile_row(builder->profile, id);
	struct amount amount = builder->profile->amounts.items[id];
	struct breakdown *breakdown = builder->breakdown;

	if (!roots[row->labels])
		roots[row->labels] = place_root(builder, row->labels);

	uint32_t node = place_row(builder, roots[row->labels], row);
	uint32_t frame = profile_stack(builder->profile, row->stack)->frame;

	if (breakdown->failed)
		return;
	if (options->row_nodes)
		options->row_nodes[id] = node;
	amount_add(&breakdown_self(breakdown, node)[event], amount);
	if (!event && builder->frames[frame].is_unnamed)
		breakdown->unnamed.items[profile_frame(builder->profile, frame)->object] +=
			amount.weight;
}

/* Adds it if there is room; BREAKDOWN_MAX_EVENTS if there is none. */
static size_t event_number(struct breakdown *breakdown, const char *name)
{
	size_t number = 0;

	while (number < breakdown->event_count && breakdown->events[number] != name)
		number++;
	if (number == breakdown->event_count && number < BREAKDOWN_MAX_EVENTS)
		breakdown->events[breakdown->event_count++] = name;
	return number;
}

static void start(struct breakdown *breakdown, const struct profile *profile, const char *event)
{
	uint32_t name;

	breakdown->entities.key_size = sizeof(struct entity);
	breakdown->nodes.key_size = sizeof(struct node);
	intern_add_string(&breakdown->strings, "");
	intern_add(&breakdown->entities, &(struct entity){ 0 }, sizeof(struct entity));
	/* The profile's own copy, so that events can be told apart by address. */
	event_number(breakdown, intern_find(&profile->strings, event, strlen(event) + 1, &name)
					? profile_string(profile, name)
					: event);
	for (uint32_t id = 0; id < profile->rows.count; id++)
		event_number(breakdown, profile_string(profile, profile_row(profile, id)->event));
	breakdown_add_node(breakdown, (struct node){ .parent = UINT32_MAX });
	for (uint32_t id = 0; id < profile->objects.count; id++)
		breakdown->failed |= !vec_push(&breakdown->unnamed, 0);
}

bool breakdown_build(struct breakdown *breakdown, const struct profile *profile,
		     struct symbolizer *symbolizer, const struct breakdown_options *options)
{
	CLEANUP(freep)
	struct frame_entities *frames = calloc(profile->frames.count, sizeof(*frames));
	CLEANUP(freep) struct placed_stack *stacks = calloc(profile->stacks.count, sizeof(*stacks));
	CLEANUP(freep) uint32_t *roots = calloc(profile->label_sets.count, sizeof(*roots));
	struct builder builder = { .breakdown = breakdown,
				   .profile = profile,
				   .symbolizer = symbolizer,
				   .options = options,
				   .frames = frames,
				   .stacks = stacks };

	if (!frames || !roots || !stacks)
		return false;
	start(breakdown, profile, options->event);
	for (uint32_t id = 0;
	     id < profile->rows.count && !breakdown->failed && !breakdown->strings.failed; id++) {
		size_t event = event_number(
			breakdown, profile_string(profile, profile_row(profile, id)->event));

		if (event < BREAKDOWN_MAX_EVENTS)
			add_row(&builder, id, event, roots);
		progress_show("Naming functions", id, profile->rows.count);
	}
	progress_clear();
	vec_free(&builder.entity_runs);
	vec_free(&builder.path);
	buffer_free(&builder.scratch);
	return !breakdown->failed && !breakdown->strings.failed && !breakdown->entities.failed;
}
