/* The tree of a function's callers. */
#include "view/table.h"

/* A node's place in depth-first order, and how many nodes its subtree has. */
struct extent_in_order {
	uint32_t first, size;
};

struct inversion {
	struct breakdown *breakdown;
	struct intern nodes; /* of the tree as it was */
	struct amount *totals;
	/* By new node. */
	VEC(struct amount) new_totals;
	VEC(uint32_t) counted_until;
};

static void inversion_free(struct inversion *inversion)
{
	intern_free(&inversion->nodes);
	free(inversion->totals);
	vec_free(&inversion->new_totals);
	vec_free(&inversion->counted_until);
}

static const struct node *old_node(const struct inversion *inversion, uint32_t id)
{
	return intern_key(&inversion->nodes, id);
}

static void order_nodes(const struct inversion *inversion, struct extent_in_order *extents,
			uint32_t *order)
{
	uint32_t count = inversion->nodes.count;

	/* Until a node's parent has its place, `first` counts from there. */
	for (uint32_t id = count - 1; id; id--) {
		struct extent_in_order *parent = &extents[old_node(inversion, id)->parent];

		extents[id].size++;
		extents[id].first = parent->size + 1;
		parent->size += extents[id].size;
	}
	for (uint32_t id = 1; id < count; id++) {
		extents[id].first += extents[old_node(inversion, id)->parent].first;
		order[extents[id].first] = id;
	}
}

static uint32_t add_node(struct inversion *inversion, struct node node)
{
	struct breakdown *breakdown = inversion->breakdown;
	uint32_t id = breakdown_add_node(breakdown, node);

	if (breakdown->failed || id < inversion->counted_until.count)
		return id;
	breakdown->failed = !vec_push(&inversion->counted_until, 0);
	for (size_t event = 0; event < breakdown->event_count; event++)
		breakdown->failed |= !vec_push(&inversion->new_totals, (struct amount){ 0 });
	return id;
}

/* Follows one call outwards, as far as the root or the function's own call before it. */
static void add_call(struct inversion *inversion, uint32_t call, struct extent_in_order extent,
		     bool *is_recursive)
{
	struct breakdown *breakdown = inversion->breakdown;
	size_t width = breakdown->event_count;
	const struct amount *amounts = inversion->totals + call * width;
	uint32_t inverted = 0;

	for (uint32_t id = call; id; id = old_node(inversion, id)->parent) {
		const struct node *node = old_node(inversion, id);

		inverted = add_node(inversion, (struct node){ inverted, node->entity,
							      inverted && node->is_inlined });
		if (breakdown->failed)
			return;
		/* Otherwise a call further out has counted these stacks here. */
		if (extent.first >= inversion->counted_until.items[inverted]) {
			amounts_add(inversion->new_totals.items + inverted * width, amounts, width);
			inversion->counted_until.items[inverted] = extent.first + extent.size;
		}
		if (id != call && node->entity == old_node(inversion, call)->entity) {
			*is_recursive = true;
			return;
		}
	}
	amounts_add(breakdown_self(breakdown, inverted), amounts, width);
}

bool table_callers(struct table *table, struct breakdown *breakdown, const bool *is_wanted)
{
	struct call_tree tree = breakdown_tree(breakdown);
	uint32_t count = breakdown->nodes.count;
	CLEANUP(freep) struct extent_in_order *extents = calloc(count, sizeof(*extents));
	CLEANUP(freep) uint32_t *order = calloc(count, sizeof(*order));
	CLEANUP(inversion_free)
	struct inversion inversion = { .breakdown = breakdown,
				       .nodes = breakdown->nodes,
				       .totals = call_tree_totals(&tree) };

	breakdown->nodes = (struct intern){ .key_size = inversion.nodes.key_size };
	breakdown->self.count = 0;
	add_node(&inversion, (struct node){ .parent = UINT32_MAX });
	if (!extents || !order || !inversion.totals || breakdown->failed)
		return false;
	amounts_add(inversion.new_totals.items, inversion.totals, breakdown->event_count);
	order_nodes(&inversion, extents, order);
	for (uint32_t i = 1; i < count && !breakdown->failed; i++)
		if (is_wanted[old_node(&inversion, order[i])->entity])
			add_call(&inversion, order[i], extents[order[i]], &table->is_recursive);
	table->sums.total = TAKE(inversion.new_totals.items);
	return !breakdown->failed && table_tree(table, breakdown);
}
