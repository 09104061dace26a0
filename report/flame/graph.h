/*
 * What a flame graph shows: a call tree, with the samples that end at each node in each column.
 * The columns are the slices of a timeline, or the two sides of a comparison.
 */
#pragma once

#include "view/breakdown.h"
#include "view/noise.h"

/* The page's script knows these values. */
enum box_kind {
	BOX_CODE = 0,
	BOX_INLINED = 1,
	BOX_KERNEL = 2,
	BOX_LABEL = 3,	 /* a process, for example */
	BOX_UNNAMED = 4, /* an address, or the root of cut stacks */
};

struct box {
	uint32_t name, object; /* strings */
	uint32_t kind;
};

/* Node 0 is the root. A parent's number is below its children's. */
struct graph_node {
	uint32_t parent, box;
};

struct flame_cell {
	uint32_t column, node;
};

enum {
	COLUMN_BEFORE,
	COLUMN_AFTER
};

/* How a comparison draws an entity of one side. */
struct entity_detail {
	enum entity_kind kind; /* its own, or that of code with no name */
	const char *file;      /* which that code is called after */
	bool hides_inlined;    /* where it is inlined, it counts for its caller */
};

/* Zero it, then set the members of the last group. */
struct flame_graph {
	struct intern strings, boxes, nodes, cells;
	VEC(struct amount) amounts; /* by cell */
	bool failed;

	const char *title, *summary, *event;
	const struct intern *notes;
	const struct timeline *timeline; /* NULL in a comparison */
	const char *vital_strips;	 /* JSON, or NULL */
	const struct lanes *lanes;	 /* NULL unless the profile is timed */
	const struct scales *scales;	 /* NULL except in a comparison */
};

void flame_graph_free(struct flame_graph *graph);
/*
 * Adds the breakdown's tree, and returns the graph's node for each of its nodes, for the caller to
 * free. NULL when memory runs out. A comparison gives `details`, by entity, and its functions are
 * told apart by name alone; others give NULL.
 */
uint32_t *graph_add_tree(struct flame_graph *graph, const struct breakdown *breakdown,
			 const struct entity_detail *details);
void graph_add_amount(struct flame_graph *graph, struct flame_cell cell, struct amount amount);

/* HTML, or SVG if `path` ends so and `format` is NULL. "-" is standard output. */
bool graph_write(const struct flame_graph *graph, const char *path, const char *format,
		 struct error *error);
/* These append to `out`, which notes any failure. */
void graph_as_html(const struct flame_graph *graph, struct buffer *out);
void graph_as_svg(const struct flame_graph *graph, struct buffer *out);
/* Appends `text` so that it stays text in HTML and XML, in an attribute too. */
void markup_text(struct buffer *out, const char *text);

static inline const char *graph_string(const struct flame_graph *graph, uint32_t id)
{
	return intern_key(&graph->strings, id);
}

static inline const struct box *graph_box(const struct flame_graph *graph, uint32_t id)
{
	return intern_key(&graph->boxes, id);
}

static inline const struct graph_node *graph_node(const struct flame_graph *graph, uint32_t id)
{
	return intern_key(&graph->nodes, id);
}

static inline const struct flame_cell *graph_cell(const struct flame_graph *graph, uint32_t id)
{
	return intern_key(&graph->cells, id);
}
