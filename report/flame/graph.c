#include "flame/graph.h"

#include <limits.h>

#include "base/file.h"
#include "base/text.h"

void flame_graph_free(struct flame_graph *graph)
{
	intern_free(&graph->strings);
	intern_free(&graph->boxes);
	intern_free(&graph->nodes);
	intern_free(&graph->cells);
	vec_free(&graph->amounts);
}

static uint32_t add_box(struct flame_graph *graph, const char *name, const char *object,
			enum box_kind kind)
{
	struct box box = { .name = intern_add_string(&graph->strings, name), .kind = kind };

	box.object = intern_add_string(&graph->strings, object);
	return intern_add(&graph->boxes, &box, sizeof(box));
}

static uint32_t add_node(struct flame_graph *graph, uint32_t parent, uint32_t box)
{
	return intern_add(&graph->nodes, &(struct graph_node){ parent, box },
			  sizeof(struct graph_node));
}

static enum box_kind kind_of(const struct entity *entity, bool is_inlined)
{
	switch (entity->kind) {
	case ENTITY_LABEL:
		return BOX_LABEL;
	case ENTITY_KERNEL:
		return BOX_KERNEL;
	case ENTITY_CODE:
		return is_inlined ? BOX_INLINED : BOX_CODE;
	default:
		return BOX_UNNAMED;
	}
}

static uint32_t box_of(struct flame_graph *graph, const struct breakdown *breakdown,
		       const struct node *node, const struct entity_detail *detail)
{
	const struct entity *entity = breakdown_entity(breakdown, node->entity);
	const char *name = breakdown_string(breakdown, entity->name),
		   *object = breakdown_string(breakdown, entity->object);
	enum box_kind kind = kind_of(entity, node->is_inlined);
	char unnamed[NAME_MAX + 16];

	if (!detail)
		return add_box(graph, name, object, kind);
	/* Addresses, file names and inlining all change from build to build. */
	if (detail->kind == ENTITY_PLACE && entity->kind != ENTITY_PLACE)
		name = detail->file;
	if (detail->kind != ENTITY_ADDRESS)
		return add_box(graph, name, "", kind == BOX_LABEL ? kind : BOX_CODE);
	snprintf(unnamed, sizeof(unnamed), "%.*s (no name)", NAME_MAX, detail->file);
	return add_box(graph, unnamed, "", BOX_CODE);
}

uint32_t *graph_add_tree(struct flame_graph *graph, const struct breakdown *breakdown,
			 const struct entity_detail *details)
{
	CLEANUP(freep) uint32_t *nodes = calloc(breakdown->nodes.count, sizeof(*nodes));
	CLEANUP(freep)
	uint32_t *boxes = calloc(breakdown->entities.count, 2 * sizeof(*boxes));

	if (!nodes || !boxes)
		return NULL;
	graph->boxes.key_size = sizeof(struct box);
	graph->nodes.key_size = sizeof(struct graph_node);
	graph->cells.key_size = sizeof(struct flame_cell);
	add_node(graph, UINT32_MAX, add_box(graph, "all", "every stack", BOX_LABEL));
	for (uint32_t id = 1; id < breakdown->nodes.count; id++) {
		const struct node *node = breakdown_node(breakdown, id);
		uint32_t *box = &boxes[2 * (size_t)node->entity + node->is_inlined];
		const struct entity_detail *detail = details ? &details[node->entity] : NULL;

		if (detail && detail->hides_inlined && node->is_inlined) {
			nodes[id] = nodes[node->parent];
			continue;
		}
		*box = *box ?: box_of(graph, breakdown, node, detail);
		nodes[id] = add_node(graph, nodes[node->parent], *box);
	}
	graph->failed |= graph->strings.failed || graph->boxes.failed || graph->nodes.failed;
	return graph->failed ? NULL : TAKE(nodes);
}

void graph_add_amount(struct flame_graph *graph, struct flame_cell cell, struct amount amount)
{
	uint32_t id = intern_add(&graph->cells, &cell, sizeof(cell));

	if (graph->cells.failed || graph->failed)
		graph->failed = true;
	else if (id < graph->amounts.count)
		amount_add(&graph->amounts.items[id], amount);
	else
		graph->failed = !vec_push(&graph->amounts, amount);
}

void markup_text(struct buffer *out, const char *text)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	for (const char *next = text_printable(&scratch, text, ""); *next; next++) {
		if (strchr("<>&\"'", *next))
			buffer_printf(out, "&#%d;", *next);
		else
			buffer_bytes(out, next, 1);
	}
	out->failed |= scratch.failed;
}

bool graph_write(const struct flame_graph *graph, const char *path, const char *format,
		 struct error *error)
{
	CLEANUP(buffer_free) struct buffer out = { 0 };
	const char *extension = strrchr(path, '.');

	if (graph->failed)
		return fail_memory(error);
	if (!format && extension)
		format = extension + 1;
	if (format && !strcasecmp(format, "svg"))
		graph_as_svg(graph, &out);
	else
		graph_as_html(graph, &out);
	return file_replace(path, &out, error);
}
