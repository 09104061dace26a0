/* A picture with no script, for documents and tickets. Hovering over a box gives its figures. */
#include <inttypes.h>
#include <math.h>

#include "base/text.h"
#include "flame/graph.h"
#include "view/measure.h"

#define WIDTH 1200
#define MARGIN 10
#define ROW 17
#define HEADER 54
#define CHARACTER_WIDTH 7.3
#define MIN_BOX_WIDTH 0.2
#define NOTE_CHARACTERS 160

struct placed {
	struct amount totals[2]; /* by side; a plain graph has only the first */
	double left, next_left, width;
	uint32_t depth;
};

struct drawing {
	const struct flame_graph *graph;
	struct placed *nodes;
	size_t sampled_nodes;
	struct buffer *out;
};

/* A comparison gives both sides room, so that what has gone shows as well as what is new. */
static double size_of(const struct flame_graph *graph, const struct placed *node)
{
	if (!graph->scales)
		return (double)node->totals[0].weight;
	return side_percent(&graph->scales->before, node->totals[COLUMN_BEFORE]) +
	       side_percent(&graph->scales->after, node->totals[COLUMN_AFTER]);
}

static void sum_up(struct drawing *drawing)
{
	const struct flame_graph *graph = drawing->graph;
	struct placed *nodes = drawing->nodes;

	for (uint32_t id = 0; id < graph->cells.count; id++) {
		const struct flame_cell *cell = graph_cell(graph, id);

		amount_add(&nodes[cell->node].totals[graph->scales ? cell->column : 0],
			   graph->amounts.items[id]);
	}
	for (uint32_t id = graph->nodes.count - 1; id; id--) {
		for (size_t side = 0; side < 2; side++)
			amount_add(&nodes[graph_node(graph, id)->parent].totals[side],
				   nodes[id].totals[side]);
		drawing->sampled_nodes += size_of(graph, &nodes[id]) > 0;
	}
}

static int compare_nodes(const void *left, const void *right, void *context)
{
	const struct flame_graph *graph = context;
	const struct graph_node *a = graph_node(graph, *(const uint32_t *)left),
				*b = graph_node(graph, *(const uint32_t *)right);

	if (a->parent != b->parent)
		return COMPARE(a->parent, b->parent);
	return strcmp(graph_string(graph, graph_box(graph, a->box)->name),
		      graph_string(graph, graph_box(graph, b->box)->name))
		       ?: COMPARE(a->box, b->box);
}

/* Returns the number of rows. `order` has room for every node. */
static uint32_t place(const struct drawing *drawing, uint32_t *order)
{
	const struct flame_graph *graph = drawing->graph;
	struct placed *nodes = drawing->nodes;
	double scale = (WIDTH - 2 * MARGIN) / fmax(size_of(graph, nodes), 1);
	uint32_t rows = 1;

	for (uint32_t id = 0; id < graph->nodes.count; id++)
		order[id] = id;
	qsort_r(order + 1, graph->nodes.count - 1, sizeof(*order), compare_nodes, (void *)graph);
	nodes->left = nodes->next_left = MARGIN;
	nodes->width = WIDTH - 2 * MARGIN;
	for (uint32_t i = 1; i < graph->nodes.count; i++) {
		struct placed *node = &nodes[order[i]],
			      *parent = &nodes[graph_node(graph, order[i])->parent];

		node->left = node->next_left = parent->next_left;
		node->width = size_of(graph, node) * scale;
		node->depth = parent->depth + 1;
		parent->next_left += node->width;
		if (node->width >= MIN_BOX_WIDTH)
			rows = MAX(rows, node->depth + 1);
	}
	return rows;
}

static void put_plain_box(const struct drawing *drawing, const struct placed *node,
			  const struct box *box, char colour[32])
{
	static const int hues[][2] = { [BOX_CODE] = { 12, 85 },
				       [BOX_INLINED] = { 140, 42 },
				       [BOX_KERNEL] = { 195, 60 },
				       [BOX_LABEL] = { 255, 35 },
				       [BOX_UNNAMED] = { 30, 6 } };
	const char *object = graph_string(drawing->graph, box->object);
	uint32_t hash = 0;

	for (const char *next = graph_string(drawing->graph, box->name); *next; next++)
		hash = hash * 31 + (unsigned char)*next;
	snprintf(colour, 32, "hsl(%d,%d%%,%d%%)", hues[box->kind][0] + (int)(hash % 33),
		 hues[box->kind][1], 68 + (int)(hash % 9));
	buffer_printf(drawing->out, "%s%s", box->kind == BOX_INLINED ? " (inlined)" : "",
		      *object ? "\n" : "");
	markup_text(drawing->out, object);
	buffer_printf(drawing->out, "\n%.2f%%, %s%s", 100 * node->width / drawing->nodes->width,
		      measure_text(drawing->graph->event, node->totals[0]).text,
		      event_is_time(drawing->graph->event) ? "" : " samples");
}

static void put_compared_box(const struct drawing *drawing, const struct placed *node,
			     char colour[32])
{
	const struct scales *scales = drawing->graph->scales;
	double before = side_percent(&scales->before, node->totals[COLUMN_BEFORE]),
	       after = side_percent(&scales->after, node->totals[COLUMN_AFTER]);
	bool is_noise = change_is_noise(scales, node->totals[COLUMN_BEFORE],
					node->totals[COLUMN_AFTER], drawing->sampled_nodes);

	snprintf(colour, 32, "hsl(%d,%d%%,%.0f%%)", after > before ? 5 : 212, is_noise ? 0 : 85,
		 is_noise ? 86 : 84 - 22 * fabs(after - before) / fmax(before, after));
	buffer_printf(drawing->out, "\n%.2f%% before, %.2f%% after: %+.2f%s", before, after,
		      after - before, is_noise ? ", within noise" : "");
}

/* As much of `text` as has that many characters. */
static void put_shortened(struct buffer *out, const char *text, size_t characters)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	const char *printable = text_printable(&scratch, text, "");
	size_t count = 0, last_start = 0;

	for (size_t at = 0; printable[at]; at++) {
		if ((printable[at] & 0xc0) == 0x80)
			continue;
		if (count++ == characters) {
			scratch.count = last_start;
			buffer_printf(&scratch, "…");
			break;
		}
		last_start = at;
	}
	markup_text(out, buffer_text(&scratch));
}

static void put_box(const struct drawing *drawing, uint32_t id, uint32_t rows)
{
	const struct flame_graph *graph = drawing->graph;
	const struct placed *node = &drawing->nodes[id];
	const struct box *box = graph_box(graph, graph_node(graph, id)->box);
	uint32_t top = HEADER + (rows - 1 - node->depth) * ROW;
	struct buffer *out = drawing->out;
	char colour[32];

	buffer_printf(out, "<g><title>");
	markup_text(out, graph_string(graph, box->name));
	if (graph->scales)
		put_compared_box(drawing, node, colour);
	else
		put_plain_box(drawing, node, box, colour);
	buffer_printf(out,
		      "</title><rect x=\"%.2f\" y=\"%" PRIu32
		      "\" width=\"%.2f\" height=\"%d\" fill=\"%s\"/>",
		      node->left, top, node->width - (node->width > 2 ? 0.7 : 0), ROW - 1, colour);
	if (node->width > 6 + 3 * CHARACTER_WIDTH) {
		buffer_printf(out, "<text x=\"%.2f\" y=\"%" PRIu32 "\">", node->left + 3, top + 12);
		put_shortened(out, graph_string(graph, box->name),
			      (size_t)((node->width - 6) / CHARACTER_WIDTH));
		buffer_printf(out, "</text>");
	}
	buffer_printf(out, "</g>\n");
}

static void put_line(struct buffer *out, uint32_t y, int size, const char *text)
{
	CLEANUP(freep) char *line = strndup(text, strcspn(text, "\n"));

	buffer_printf(out, "<text x=\"%d\" y=\"%" PRIu32 "\" font-size=\"%d\">", MARGIN, y, size);
	put_shortened(out, line ?: "", NOTE_CHARACTERS);
	buffer_printf(out, "</text>\n");
	out->failed |= !line;
}

void graph_as_svg(const struct flame_graph *graph, struct buffer *out)
{
	CLEANUP(freep) struct placed *nodes = calloc(graph->nodes.count, sizeof(*nodes));
	CLEANUP(freep) uint32_t *order = calloc(graph->nodes.count, sizeof(*order));
	struct drawing drawing = { .graph = graph, .nodes = nodes, .out = out };

	if (!nodes || !order) {
		out->failed = true;
		return;
	}
	sum_up(&drawing);

	uint32_t rows = place(&drawing, order), y = HEADER + rows * ROW;
	uint32_t height = y + (graph->notes->count + !!graph->scales) * ROW + MARGIN;

	buffer_printf(out,
		      "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu32
		      "\" viewBox=\"0 0 %d %" PRIu32
		      "\" font-family=\"monospace\" font-size=\"12\">\n"
		      "<rect width=\"100%%\" height=\"100%%\" fill=\"white\"/>\n",
		      WIDTH, height, WIDTH, height);
	put_line(out, 24, 17, graph->title);
	put_line(out, 43, 12, graph->summary);
	for (uint32_t id = 0; id < graph->nodes.count; id++)
		if (nodes[id].width >= MIN_BOX_WIDTH)
			put_box(&drawing, id, rows);
	if (graph->scales)
		put_line(
			out, y += ROW, 12,
			"Red grew, blue shrank, grey is within noise. Widths are before plus after.");
	for (uint32_t id = 0; id < graph->notes->count; id++)
		put_line(out, y += ROW, 12, intern_key(graph->notes, id));
	buffer_printf(out, "</svg>\n");
}
