/* The function's own lines in order, each followed by the sampled lines that were inlined into it.
 */
#include "annotate/rows.h"

/* The last line is found without a decoder, by asking at every address where Thumb code can start.
 */
#define SCAN_STEP 2
#define MAX_SCANNED_SIZE (1 << 20)
#define MAX_LISTED_LINES 100000

/* Node 0 is the root. Its children are the function's own lines. */
struct line_node {
	uint32_t parent;
	struct code_place place;
};

struct line_sum {
	struct line_node node;
	uint32_t id, function_line;
	struct amount amount;
};

struct line_tree {
	struct intern nodes;
	VEC(struct line_sum) sums; /* by node; sorted once the tree is complete */
};

static void line_tree_free(struct line_tree *tree)
{
	intern_free(&tree->nodes);
	vec_free(&tree->sums);
}

static struct line_sum *sum_of(struct line_tree *tree, struct line_node node)
{
	if (!vec_reserve(&tree->sums, tree->sums.count + 1))
		return NULL;

	uint32_t id = intern_add(&tree->nodes, &node, sizeof(node));

	if (tree->nodes.failed)
		return NULL;
	if (id == tree->sums.count)
		tree->sums.items[tree->sums.count++] = (struct line_sum){ node, .id = id + 1 };
	return &tree->sums.items[id];
}

static void add_hit(struct annotation *annotation, const struct annotated_function *function,
		    struct line_tree *tree, struct hit hit)
{
	struct origin origin;
	uint32_t parent = 0;

	origin_find(annotation, function, hit.address, &origin);
	for (size_t i = 0; i < origin.length && (!i || hit.amount.samples); i++) {
		struct line_sum *sum = sum_of(tree, (struct line_node){ parent, origin.places[i] });

		if (!sum) {
			annotation->failed = true;
			return;
		}
		amount_add(&sum->amount, hit.amount);
		sum->function_line = origin.function_line;
		parent = sum->id;
	}
}

static void add_all_lines(struct annotation *annotation, const struct annotated_function *function,
			  struct line_tree *tree)
{
	const struct symbol *last = NULL;

	vec_for_each(hit, &function->hits) {
		const struct symbol *symbol = binary_symbol(function->binary, hit->address);

		add_hit(annotation, function, tree, *hit);
		if (!symbol || symbol == last)
			continue;
		for (uint64_t offset = 0;
		     offset < MIN(symbol->end - symbol->start, MAX_SCANNED_SIZE);
		     offset += SCAN_STEP)
			add_hit(annotation, function, tree,
				(struct hit){ .address = symbol->start + offset });
		last = symbol;
	}
}

static int compare_sums(const void *left, const void *right)
{
	const struct line_node *a = &((const struct line_sum *)left)->node;
	const struct line_node *b = &((const struct line_sum *)right)->node;

	return COMPARE(a->parent, b->parent)
		       ?: COMPARE(a->place.function, b->place.function)
		       ?: COMPARE(a->place.file, b->place.file)
				  ?: COMPARE(a->place.line, b->place.line);
}

static void add_line(struct annotation *annotation, struct annotated_function *function,
		     const struct line_tree *tree, const struct line_sum *sum, unsigned depth)
{
	rows_add(annotation, &function->source,
		 (struct annotation_row){ ROW_LINE, depth, sum->node.place,
					  .text = annotation_line_text(annotation, sum->node.place),
					  .amount = sum->amount });
	if (!sum->amount.samples)
		return;
	vec_for_each(inner, &tree->sums)
		if (inner->node.parent == sum->id)
			add_line(annotation, function, tree, inner, depth + 1);
}

/* `first` up to `end` are the lines of one file that have code. */
static void add_file(struct annotation *annotation, struct annotated_function *function,
		     const struct line_tree *tree, const struct line_sum *first,
		     const struct line_sum *end)
{
	struct line_sum plain = { .node.place = first->node.place };
	const struct source_file *file =
		source_files_get(&annotation->files, &annotation->request->search,
				 annotation_string(annotation, first->node.place.file));
	size_t line_count = file ? file->starts.count : 0;
	uint32_t *line = &plain.node.place.line;

	rows_add(annotation, &function->source,
		 (struct annotation_row){
			 ROW_FILE, .place = { function->name, first->node.place.file, 0 },
			 .text = annotation_add_string(annotation, file ? file->path : NULL) });
	*line = 0;
	for (const struct line_sum *sum = first; sum < end; sum++) {
		uint32_t next = sum->node.place.line;

		if (!*line)
			*line = sum->function_line && sum->function_line < next ? sum->function_line
										: next;
		for (; *line < next && *line <= line_count && next - *line < MAX_LISTED_LINES;
		     ++*line)
			add_line(annotation, function, tree, &plain, 0);
		if (sum->amount.samples || (next && next <= line_count))
			add_line(annotation, function, tree, sum, 0);
		*line = next ? next + 1 : 0;
	}
}

void list_source(struct annotation *annotation, struct annotated_function *function)
{
	CLEANUP(line_tree_free)
	struct line_tree tree = { .nodes.key_size = sizeof(struct line_node) };

	add_all_lines(annotation, function, &tree);
	vec_sort(&tree.sums, compare_sums);

	const struct line_sum *all = tree.sums.items;

	for (size_t first = 0, end; first < tree.sums.count && !all[first].node.parent;
	     first = end) {
		uint64_t samples = 0;

		for (end = first; end < tree.sums.count && !all[end].node.parent &&
				  all[end].node.place.file == all[first].node.place.file;
		     end++)
			samples += all[end].amount.samples;
		if (samples)
			add_file(annotation, function, &tree, all + first, all + end);
	}
	rows_shorten(annotation, &function->source);
}
