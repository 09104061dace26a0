#include "view/table.h"

void table_free(struct table *table)
{
	vec_free(&table->rows);
	free(table->amounts);
	*table = (struct table){ 0 };
}

static void add_amounts(struct amount *sums, const struct amount *amounts, size_t count)
{
	for (size_t event = 0; event < count; event++)
		amount_add(&sums[event], amounts[event]);
}

/* By node, then by event: its own samples and those of all below it. */
static struct amount *sum_subtrees(const struct breakdown *breakdown)
{
	size_t width = breakdown->event_count;
	struct amount *totals = calloc(breakdown->self.count, sizeof(*totals));

	if (!totals)
		return NULL;
	memcpy(totals, breakdown->self.items, breakdown->self.count * sizeof(*totals));
	for (uint32_t id = breakdown->nodes.count - 1; id; id--)
		add_amounts(totals + breakdown_node(breakdown, id)->parent * width,
			    totals + id * width, width);
	return totals;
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

	return COMPARE(first->parent, second->parent) ?: COMPARE(by->totals[b * width].weight, by->totals[a * width].weight) ?:
	       compare_names(by->breakdown, first->entity, second->entity);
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

	table->amounts = sum_subtrees(breakdown);
	if (!table->amounts || !first_child || !next_sibling ||
	    !vec_reserve(&table->rows, breakdown->nodes.count) ||
	    !link_nodes(breakdown, table->amounts, first_child, next_sibling))
		return false;
	add_amounts(table->sum, table->amounts, width);
	for (uint32_t id = first_child[0], depth = 0; id;) {
		const struct node *node = breakdown_node(breakdown, id);

		table->rows.items[table->rows.count++] =
			(struct table_row){ node->entity, depth, node->is_inlined,
					    breakdown_self(breakdown, id),
					    table->amounts + id * width };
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

	return (by->sorts_by_total ? by_total ?: by_self : by_self ?: by_total) ?: compare_names(by->breakdown, a->entity, b->entity);
}

bool table_flat(struct table *table, const struct breakdown *breakdown, bool sorts_by_total)
{
	size_t width = breakdown->event_count, count = breakdown->entities.count;
	CLEANUP(table_free) struct table tree = { 0 };
	CLEANUP(freep) uint32_t *times_on_path = calloc(count, sizeof(*times_on_path));
	CLEANUP(freep) uint32_t *path = calloc(breakdown->nodes.count, sizeof(*path));
	uint32_t depth = 0;

	table->amounts = calloc(2 * count * width, sizeof(*table->amounts));
	if (!times_on_path || !path || !table->amounts || !vec_reserve(&table->rows, count) ||
	    !table_tree(&tree, breakdown))
		return false;
	memcpy(table->sum, tree.sum, sizeof(table->sum));
	vec_for_each(row, &tree.rows) {
		struct amount *self = table->amounts + 2 * width * row->entity;

		while (depth > row->depth)
			times_on_path[path[--depth]]--;
		path[depth++] = row->entity;
		add_amounts(self, row->self, width);
		if (!times_on_path[row->entity]++)
			add_amounts(self + width, row->total, width);
	}
	for (uint32_t entity = 1; entity < count; entity++) {
		const struct amount *self = table->amounts + 2 * width * entity;

		table->rows.items[table->rows.count++] =
			(struct table_row){ .entity = entity, .self = self, .total = self + width };
	}
	qsort_r(table->rows.items, table->rows.count, sizeof(*table->rows.items), compare_rows,
		&(struct ordering){ .breakdown = breakdown, .sorts_by_total = sorts_by_total });
	return true;
}

bool breakdown_invert(struct breakdown *breakdown, const bool *is_wanted)
{
	size_t width = breakdown->event_count;
	CLEANUP(freep) struct amount *totals = sum_subtrees(breakdown);
	CLEANUP(freep) bool *is_covered = calloc(breakdown->nodes.count, sizeof(*is_covered));
	CLEANUP(intern_free) struct intern nodes = breakdown->nodes;

	breakdown->nodes = (struct intern){ .key_size = nodes.key_size };
	breakdown->self.count = 0;
	breakdown_add_node(breakdown, (struct node){ .parent = UINT32_MAX });
	if (!totals || !is_covered)
		return false;
	for (uint32_t id = 1; id < nodes.count && !breakdown->failed; id++) {
		const struct node *node = intern_key(&nodes, id);
		uint32_t inverted = 0;

		is_covered[id] = is_covered[node->parent] || is_wanted[node->entity];
		if (!is_covered[id] || is_covered[node->parent])
			continue;
		for (; node->entity; node = intern_key(&nodes, node->parent))
			inverted = breakdown_add_node(
				breakdown, (struct node){ inverted, node->entity,
							  inverted && node->is_inlined });
		add_amounts(breakdown_self(breakdown, inverted), totals + id * width, width);
	}
	return !breakdown->failed;
}
