#include "top/listing.h"

#include "base/digest.h"

const enum grouping top_groupings[] = { GROUP_FUNCTION, GROUP_PROCESS, GROUP_THREAD, GROUP_UNIT,
					GROUP_OBJECT };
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

static bool is_scope(const struct place *place, const char *name)
{
	return !strncmp(name, place->scope, sizeof(place->scope) - 1);
}

/* A selection would take the name as a pattern, and cannot ask for rows that lack the label. */
struct amount *listing_amounts_in_scope(const struct profile *profile, const struct place *place)
{
	struct amount *amounts = calloc(profile->rows.count + 1, sizeof(*amounts));

	for (uint32_t id = 0; amounts && id < profile->rows.count; id++)
		if (!grouping_is_label(place->scope_kind) ||
		    is_scope(place, profile_label(profile, profile_row(profile, id)->labels,
						  grouping_name(place->scope_kind))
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

		if (amount_is_empty(row.total) || (place->scope_kind == GROUP_OBJECT &&
						   !is_scope(place, listing_object(listing, &row))))
			continue;
		if (!vec_push(&listing->all, row))
			return false;
	}
	return true;
}

/* The entity, plus one, under which a node is listed in that section; or 0. */
static uint32_t key_in_section(const struct breakdown *breakdown, uint32_t id, uint32_t focus,
			       enum section section)
{
	const struct node *node = breakdown_node(breakdown, id);
	uint32_t caller = breakdown_node(breakdown, node->parent)->entity;

	if (section == SECTION_CALLEES)
		return caller == focus ? node->entity + 1 : 0;
	if (node->entity != focus)
		return 0;
	return (section == SECTION_CALLERS ? caller : focus) + 1;
}

static bool list_section(struct listing *listing, uint32_t focus, enum section section)
{
	const struct breakdown *breakdown = &listing->breakdown;
	CLEANUP(freep) uint32_t *keys = calloc(breakdown->nodes.count, sizeof(*keys));
	CLEANUP(key_sums_free) struct key_sums sums = { 0 };
	struct call_tree tree = breakdown_tree(breakdown);

	if (!keys)
		return false;
	for (uint32_t id = 1; id < breakdown->nodes.count; id++)
		keys[id] = key_in_section(breakdown, id, focus, section);
	if (!call_tree_sum_by_key(&tree, keys, breakdown->entities.count + 1, &sums))
		return false;
	for (uint32_t entity = 0; entity < breakdown->entities.count; entity++) {
		size_t place = (entity + 1) * tree.width;
		struct listing_row row = { entity, section, sums.self[place], sums.total[place] };
		/* A row with no entity is the section's heading. */
		bool is_listed = entity ? !amount_is_empty(row.total) : section != SECTION_MAIN;

		if (is_listed && !vec_push(&listing->all, row))
			return false;
	}
	return true;
}

static bool list_calls(struct listing *listing, uint64_t identity)
{
	uint32_t count = listing->breakdown.entities.count, focus = count - 1;

	while (focus && listing_identity(listing, focus) != identity)
		focus--;
	if (focus && !list_section(listing, focus, SECTION_MAIN))
		return false;
	if (!listing->all.count)
		return true;
	return list_section(listing, focus, SECTION_CALLERS) &&
	       list_section(listing, focus, SECTION_CALLEES);
}

bool listing_build(struct listing *listing, const struct profile *profile,
		   struct symbolizer *symbolizer, const char *event, const struct place *place)
{
	struct breakdown_options options = {
		.by = place->by,
		.event = event,
	};
	CLEANUP(freep) struct amount *amounts = NULL;
	struct profile scoped = *profile;

	listing_free(listing);
	if (grouping_is_label(place->scope_kind)) {
		amounts = listing_amounts_in_scope(profile, place);
		scoped.amounts.items = amounts;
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
