#include "view/call_tree.h"

static uint32_t parent_of(const struct call_tree *tree, uint32_t node)
{
	return *(const uint32_t *)intern_key(tree->nodes, node);
}

struct amount *call_tree_totals(const struct call_tree *tree)
{
	size_t width = tree->width, count = tree->nodes->count * width;
	struct amount *totals = calloc(count, sizeof(*totals));

	if (!totals)
		return NULL;
	memcpy(totals, tree->self, count * sizeof(*totals));
	for (uint32_t id = tree->nodes->count - 1; id; id--)
		amounts_add(totals + parent_of(tree, id) * width, totals + id * width, width);
	return totals;
}

void key_sums_free(struct key_sums *sums)
{
	free(TAKE(sums->self));
	free(TAKE(sums->total));
}

/* 0 ends a list. */
struct links {
	uint32_t first_child, next_sibling;
};

static struct links *link_nodes(const struct call_tree *tree)
{
	struct links *links = calloc(tree->nodes->count, sizeof(*links));

	for (uint32_t id = 1; links && id < tree->nodes->count; id++) {
		struct links *parent = &links[parent_of(tree, id)];

		links[id].next_sibling = parent->first_child;
		parent->first_child = id;
	}
	return links;
}

bool call_tree_sum_by_key(const struct call_tree *tree, const uint32_t *keys, size_t key_count,
			  struct key_sums *sums)
{
	CLEANUP(freep) struct amount *totals = call_tree_totals(tree);
	CLEANUP(freep) struct links *links = link_nodes(tree);
	CLEANUP(freep) uint32_t *times_on_path = calloc(key_count, sizeof(*times_on_path));
	size_t width = tree->width;

	sums->self = calloc(key_count * width, sizeof(*sums->self));
	sums->total = calloc(key_count * width, sizeof(*sums->total));
	if (!totals || !links || !times_on_path || !sums->self || !sums->total)
		return false;
	for (uint32_t id = links[0].first_child; id;) {
		amounts_add(sums->self + keys[id] * width, tree->self + id * width, width);
		if (!times_on_path[keys[id]])
			amounts_add(sums->total + keys[id] * width, totals + id * width, width);
		times_on_path[keys[id]]++;
		if (links[id].first_child) {
			id = links[id].first_child;
			continue;
		}
		for (; id && !links[id].next_sibling; id = parent_of(tree, id))
			times_on_path[keys[id]]--;
		if (id)
			times_on_path[keys[id]]--;
		id = links[id].next_sibling;
	}
	return true;
}
