#include "top/listing.h"

#include "base/digest.h"

const char *const grouping_names[] = { "function", LABEL_PROCESS, LABEL_THREAD,
				       LABEL_UNIT, "object",	  NULL };
const char *const sort_names[] = { "self", "total", "name", NULL };

void listing_free(struct listing *listing)
{
	breakdown_free(&listing->breakdown);
	vec_free(&listing->all);
	vec_free(&listing->rows);
	*listing = (struct listing){ 0 };
}

const char *listing_name(const struct listing *listing, const struct listing_row *row)
{
	return breakdown_string(&listing->breakdown,
				breakdown_entity(&listing->breakdown, row->entity)->name);
}

const char *listing_object(const struct listing *listing, const struct listing_row *row)
{
	return breakdown_string(&listing->breakdown,
				breakdown_entity(&listing->breakdown, row->entity)->object);
}

uint64_t listing_identity(const struct listing *listing, uint32_t entity)
{
	const struct entity *parts = breakdown_entity(&listing->breakdown, entity);
	const uint32_t strings[] = { parts->name, parts->object, parts->path, parts->build_id };
	uint64_t hash = DIGEST_START;

	for (size_t i = 0; i < ARRAY_SIZE(strings); i++) {
		const char *text = breakdown_string(&listing->breakdown, strings[i]);

		hash = digest_bytes(hash, text, strlen(text) + 1);
	}
	return hash ?: 1;
}

static bool is_label(enum grouping grouping)
{
	return grouping != GROUP_FUNCTION && grouping != GROUP_OBJECT;
}

static bool is_scope(const struct place *place, const char *name)
{
	return !strncmp(name, place->scope, sizeof(place->scope) - 1);
}

/* A selection would take the name as a pattern, and cannot ask for rows that lack the label. */
struct amount *listing_amounts_in_scope(const struct profile *profile, const struct place *place)
{
	struct amount *amounts = calloc(profile->rows.count + 1, sizeof(*amounts));

	for (uint32_t id = 0; amounts && id < profile->rows.count; id++)
		if (!is_label(place->scope_kind) ||
		    is_scope(place, profile_label(profile, profile_row(profile, id)->labels,
						  grouping_names[place->scope_kind])
					    ?: "[none]"))
			amounts[id] = profile->amounts.items[id];
	return amounts;
}

static bool list_flat(struct listing *listing, const struct place *place)
{
	CLEANUP(table_free) struct table table = { 0 };

	if (!table_flat(&table, &listing->breakdown, false))
		return false;
	vec_for_each(found, &table.rows) {
		struct listing_row row = { found->entity, SECTION_MAIN, *found->self,
					   *found->total };

		if (!row.total.samples || (place->scope_kind == GROUP_OBJECT &&
					   !is_scope(place, listing_object(listing, &row))))
			continue;
		if (!vec_push(&listing->all, row))
			return false;
	}
	return true;
}

struct call_sum {
	struct amount self, total;
	uint32_t last_stack;
};

/* However often recursion repeats a call, it counts once in a stack. */
static void add_call(struct call_sum *sum, uint32_t stack, struct amount amount, bool is_self)
{
	if (is_self)
		amount_add(&sum->self, amount);
	if (sum->last_stack != stack)
		amount_add(&sum->total, amount);
	sum->last_stack = stack;
}

/* `sums` goes by section, then by entity. */
static void sum_calls(const struct breakdown *breakdown, uint32_t focus, struct call_sum *sums)
{
	size_t count = breakdown->entities.count;

	for (uint32_t leaf = 1; leaf < breakdown->nodes.count; leaf++) {
		struct amount amount = *breakdown_self(breakdown, leaf);

		for (uint32_t id = leaf; id && amount.samples;) {
			const struct node *node = breakdown_node(breakdown, id);
			uint32_t caller = breakdown_node(breakdown, node->parent)->entity;

			if (node->entity == focus) {
				add_call(&sums[focus], leaf, amount, id == leaf);
				add_call(&sums[SECTION_CALLERS * count + caller], leaf, amount,
					 id == leaf);
			}
			if (caller == focus)
				add_call(&sums[SECTION_CALLEES * count + node->entity], leaf,
					 amount, id == leaf);
			id = node->parent;
		}
	}
}

static bool list_calls(struct listing *listing, uint64_t identity)
{
	uint32_t count = listing->breakdown.entities.count, focus = count - 1;

	while (focus && listing_identity(listing, focus) != identity)
		focus--;
	if (!focus)
		return true;

	CLEANUP(freep) struct call_sum *sums = calloc(count, (SECTION_CALLEES + 1) * sizeof(*sums));

	if (!sums)
		return false;
	sum_calls(&listing->breakdown, focus, sums);
	for (enum section section = SECTION_MAIN; section <= SECTION_CALLEES; section++) {
		for (uint32_t entity = 0; entity < count; entity++) {
			const struct call_sum *sum = &sums[section * count + entity];
			bool is_listed = entity ? sum->total.samples : section != SECTION_MAIN;
			struct listing_row row = { entity, section, sum->self, sum->total };

			if (sums[focus].total.samples && is_listed && !vec_push(&listing->all, row))
				return false;
		}
	}
	return true;
}

bool listing_build(struct listing *listing, const struct profile *profile,
		   struct symbolizer *symbolizer, const char *event, const struct place *place)
{
	struct breakdown_options options = {
		.by = is_label(place->by)	  ? BY_LABEL
		      : place->by == GROUP_OBJECT ? BY_OBJECT
						  : BY_FUNCTION,
		.label = grouping_names[place->by],
		.event = event,
	};
	CLEANUP(freep) struct amount *amounts = NULL;
	struct profile scoped = *profile;

	listing_free(listing);
	if (is_label(place->scope_kind)) {
		scoped.amounts.items = amounts = listing_amounts_in_scope(profile, place);
		if (!amounts)
			return false;
	}
	listing->sum = profile_total(&scoped, event);
	return breakdown_build(&listing->breakdown, &scoped, symbolizer, &options) &&
	       (place->focus ? list_calls(listing, place->focus) : list_flat(listing, place)) &&
	       vec_reserve(&listing->rows, listing->all.count);
}

struct ordering {
	const struct listing *listing;
	enum sort_order order;
};

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct listing_row *a = left, *b = right;
	const struct ordering *by = context;
	int by_self = COMPARE(b->self.weight, a->self.weight);
	int by_total = COMPARE(b->total.weight, a->total.weight);

	if (a->section != b->section)
		return COMPARE(a->section, b->section);
	if (!a->entity || !b->entity)
		return COMPARE(a->entity, b->entity);
	if (by->order == SORT_SELF && by_self)
		return by_self;
	if (by->order != SORT_NAME && (by_total || by_self))
		return by_total ?: by_self;
	return strcasecmp(listing_name(by->listing, a), listing_name(by->listing, b))
		       ?: COMPARE(a->entity, b->entity);
}

void listing_arrange(struct listing *listing, const struct place *place, enum sort_order order)
{
	listing->rows.count = 0;
	vec_for_each(row, &listing->all)
		if (!row->entity || (place->focus && row->section == SECTION_MAIN) ||
		    strcasestr(listing_name(listing, row), place->filter) ||
		    strcasestr(listing_object(listing, row), place->filter))
			listing->rows.items[listing->rows.count++] = *row;
	if (listing->rows.count)
		qsort_r(listing->rows.items, listing->rows.count, sizeof(*listing->rows.items),
			compare_rows, &(struct ordering){ listing, order });
}
