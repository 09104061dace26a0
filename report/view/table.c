#include "view/table.h"

void table_free(struct table *table)
{
	vec_free(&table->rows);
	key_sums_free(&table->sums);
	*table = (struct table){ 0 };
}

static struct amount *sum_subtrees(const struct breakdown *breakdown)
{
	struct call_tree tree = breakdown_tree(breakdown);

	return call_tree_totals(&tree);
}

static int compare_names(const struct breakdown *breakdown, uint32_t left, uint32_t right)
{
	return strcmp(breakdown_string(breakdown, breakdown_entity(breakdown, left)->name),
		      breakdown_string(breakdown, breakdown_entity(breakdown, right)->name))
		       ?: COMPARE(left, right);
}

struct ordering {
	const struct breakdown *breakdown;
	const struct amount *totals;
	bool sorts_by_total;
};

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct ordering *by = context;
	size_t a = *(const uint32_t *)left, b = *(const uint32_t *)right,
	       width = by->breakdown->event_count;
	const struct node *first = breakdown_node(by->breakdown, (uint32_t)a),
			  *second = breakdown_node(by->breakdown, (uint32_t)b);

	if (first->parent != second->parent)
		return COMPARE(first->parent, second->parent);

	int by_weight = COMPARE(by->totals[b * width].weight, by->totals[a * width].weight);

	return by_weight ?: compare_names(by->breakdown, first->entity, second->entity);
}

/* Links the children of each node, heaviest first; 0 ends a list. */
static bool link_nodes(const struct breakdown *breakdown, const struct amount *totals,
		       uint32_t *first_child, uint32_t *next_sibling)
{
	uint32_t count = breakdown->nodes.count;
	CLEANUP(freep) uint32_t *order = calloc(count, sizeof(*order));

	if (!order)
		return false;
	for (uint32_t id = 0; id < count; id++)
		order[id] = id;
	qsort_r(order + 1, count - 1, sizeof(*order), compare_nodes,
		&(struct ordering){ .breakdown = breakdown, .totals = totals });
	for (uint32_t i = count - 1; i; i--) {
		uint32_t *first = &first_child[breakdown_node(breakdown, order[i])->parent];

		next_sibling[order[i]] = *first;
		*first = order[i];
	}
	return true;
}

bool table_tree(struct table *table, const struct breakdown *breakdown)
{
	size_t width = breakdown->event_count;
	CLEANUP(freep) uint32_t *first_child = calloc(breakdown->nodes.count, sizeof(*first_child));
	CLEANUP(freep)
	uint32_t *next_sibling = calloc(breakdown->nodes.count, sizeof(*next_sibling));

	table->sums.total = table->sums.total ?: sum_subtrees(breakdown);
	if (!table->sums.total || !first_child || !next_sibling ||
	    !vec_reserve(&table->rows, breakdown->nodes.count) ||
	    !link_nodes(breakdown, table->sums.total, first_child, next_sibling))
		return false;
	amounts_add(table->sum, table->sums.total, width);
	for (uint32_t id = first_child[0], depth = 0; id;) {
		const struct node *node = breakdown_node(breakdown, id);

		table->rows.items[table->rows.count++] =
			(struct table_row){ node->entity, depth, node->is_inlined,
					    breakdown_self(breakdown, id),
					    table->sums.total + id * width };
		if (first_child[id]) {
			id = first_child[id];
			depth++;
			continue;
		}
		for (; id && !next_sibling[id]; depth--)
			id = breakdown_node(breakdown, id)->parent;
		id = next_sibling[id];
	}
	return true;
}

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct table_row *a = left, *b = right;
	const struct ordering *by = context;
	int by_self = COMPARE(b->self->weight, a->self->weight),
	    by_total = COMPARE(b->total->weight, a->total->weight);

	if (by->sorts_by_total && by_total)
		return by_total;
	if (by_self)
		return by_self;
	return by_total ?: compare_names(by->breakdown, a->entity, b->entity);
}

bool table_flat(struct table *table, const struct breakdown *breakdown, bool sorts_by_total)
{
	size_t width = breakdown->event_count, count = breakdown->entities.count;
	CLEANUP(freep) uint32_t *entities = calloc(breakdown->nodes.count, sizeof(*entities));
	struct call_tree tree = breakdown_tree(breakdown);

	if (!entities || !vec_reserve(&table->rows, count))
		return false;
	for (uint32_t id = 0; id < breakdown->nodes.count; id++) {
		entities[id] = breakdown_node(breakdown, id)->entity;
		amounts_add(table->sum, breakdown_self(breakdown, id), width);
	}
	if (!call_tree_sum_by_key(&tree, entities, count, &table->sums))
		return false;
	for (uint32_t entity = 1; entity < count; entity++)
		table->rows.items[table->rows.count++] =
			(struct table_row){ .entity = entity,
					    .self = table->sums.self + entity * width,
					    .total = table->sums.total + entity * width };
	qsort_r(table->rows.items, table->rows.count, sizeof(*table->rows.items), compare_rows,
		&(struct ordering){ .breakdown = breakdown, .sorts_by_total = sorts_by_total });
	return true;
}
