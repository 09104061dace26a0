/* The page: its fixed parts from page/, around the graph as JSON. model.js reads that. */
#include <inttypes.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "flame/graph.h"
#include "flame/lanes.h"
#include "flame/timeline.h"
#include "flame_page.inc"
#include "profile/waits.h"
#include "view/notes.h"

/* With no '<' in it, nothing can end the script element or start a comment there. */
static void put_string(struct buffer *out, const char *before, const char *text)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	buffer_printf(out, "%s\"", before);
	for (const char *next = text_printable(&scratch, text, ""); *next; next++) {
		if (strchr("<\"\\", *next))
			buffer_printf(out, "\\u%04x", *next);
		else
			buffer_bytes(out, next, 1);
	}
	buffer_bytes(out, "\"", 1);
	out->failed |= scratch.failed;
}

/* There are millions, which is too many for printf() or for a JSON library's objects. */
static void put_number(struct buffer *out, bool is_first, uint64_t number)
{
	char digits[24], *start = digits + sizeof(digits);

	do
		*--start = (char)('0' + number % 10);
	while (number /= 10);
	if (!is_first)
		*--start = ',';
	buffer_bytes(out, start, (size_t)(digits + sizeof(digits) - start));
}

static void put_notes(const struct intern *notes, struct buffer *out)
{
	buffer_printf(out, ",\n\"notes\":[");
	for (uint32_t id = 0; id < notes->count; id++) {
		CLEANUP(freep) char *note = strdup(intern_key(notes, id));

		buffer_printf(out, id ? ",[" : "[");
		for (char *rest = note, *line; (line = strsep(&rest, "\n"));)
			put_string(out, line == note ? "" : ",", line);
		buffer_printf(out, "]");
		out->failed |= !note;
	}
	buffer_printf(out, "]");
}

/* Rounded down, like the text beside it. */
static double seconds_of(int64_t ns)
{
	int64_t milliseconds = ns / MILLISECOND;

	return (double)milliseconds / 1000;
}

static void put_processes(const struct flame_slice *slice, struct buffer *out)
{
	buffer_printf(out, ",\"processes\":[");
	for (size_t i = 0; i < SLICE_PROCESSES && slice->busiest[i].weight; i++) {
		put_string(out, i ? ",[" : "[", slice->busiest[i].name);
		put_number(out, false, slice->busiest[i].weight);
		buffer_printf(out, "]");
	}
	buffer_printf(out, "]");
}

static void put_timeline(const struct timeline *timeline, struct buffer *out)
{
	buffer_printf(out, ",\n\"slices\":[");
	for (size_t i = 0; i < timeline->count; i++) {
		const struct flame_slice *slice = &timeline->slices[i];

		buffer_printf(out, "%s{\"start\":%.3f,\"end\":%.3f,\"recorded\":%.6f", i ? "," : "",
			      seconds_of(slice->start), seconds_of(slice->end),
			      (double)slice->recorded / SECOND);
		put_string(out, ",\"from\":", format_time(slice->start).text);
		put_string(out, ",\"to\":", format_time(slice->end).text);
		put_string(out, ",\"phase\":", slice->phase);
		put_processes(slice, out);
		buffer_printf(out, "}");
	}
	buffer_printf(out, "]");
}

static void put_threads(const struct traced_threads *threads, struct buffer *out)
{
	char text[256];

	vec_for_each(thread, &threads->all) {
		bool has_own_name = *thread->name && strcmp(thread->name, thread->process) != 0;

		snprintf(text, sizeof(text), "%s%s%s %" PRId32, thread->process,
			 has_own_name ? ": " : "", has_own_name ? thread->name : "", thread->tid);
		put_string(out, thread == threads->all.items ? "{\"name\":" : ",{\"name\":", text);
		snprintf(text, sizeof(text), "%s/%" PRId32, thread->board, thread->tid);
		put_string(out, ",\"id\":", text);
		buffer_printf(out, ",\"samples\":%" PRIu64 ",\"hasWaits\":%s}", thread->samples,
			      thread->has_waits ? "true" : "false");
	}
}

static void put_lanes(const struct lanes *lanes, struct buffer *out)
{
	time_t start = (time_t)(lanes->start / SECOND);
	struct tm local = { 0 };

	localtime_r(&start, &local);
	buffer_printf(out,
		      ",\n\"lanes\":{\"start\":%.6f,\"length\":%" PRId64
		      ",\"zone\":%ld,\"cellsLast\":%s,\"threads\":[",
		      (double)lanes->start / SECOND, (lanes->end - lanes->start) / 1000,
		      local.tm_gmtoff, lanes->cells_last ? "true" : "false");
	put_threads(&lanes->threads, out);
	buffer_printf(out, "],\n\"stretches\":[");
	vec_for_each(stretch, &lanes->stretches) {
		put_number(out, stretch == lanes->stretches.items, stretch->lane);
		put_number(out, false, stretch->state);
		put_number(out, false, stretch->end);
		put_number(out, false, stretch->length);
	}
	buffer_printf(out, "],\n\"cells\":[");
	vec_for_each(cell, &lanes->cells) {
		put_number(out, cell == lanes->cells.items, cell->lane);
		put_number(out, false, cell->node);
		put_number(out, false, cell->end);
		put_number(out, false, cell->samples);
		put_number(out, false, cell->weight);
	}
	buffer_printf(out, "]}");
}

static void put_tree(const struct flame_graph *graph, struct buffer *out)
{
	buffer_printf(out, ",\n\"strings\":[");
	for (uint32_t id = 0; id < graph->strings.count; id++)
		put_string(out, id ? "," : "", graph_string(graph, id));
	buffer_printf(out, "],\n\"boxes\":[");
	for (uint32_t id = 0; id < graph->boxes.count; id++) {
		put_number(out, !id, graph_box(graph, id)->name);
		put_number(out, false, graph_box(graph, id)->object);
		put_number(out, false, graph_box(graph, id)->kind);
	}
	/* A parent is given as its distance back, which is mostly one digit. */
	buffer_printf(out, "],\n\"nodes\":[0,0");
	for (uint32_t id = 1; id < graph->nodes.count; id++) {
		put_number(out, false, id - graph_node(graph, id)->parent);
		put_number(out, false, graph_node(graph, id)->box);
	}
	buffer_printf(out, "],\n\"cells\":[");
	for (uint32_t id = 0; id < graph->cells.count; id++) {
		put_number(out, !id, graph_cell(graph, id)->column);
		put_number(out, false, graph_cell(graph, id)->node);
		put_number(out, false, graph->amounts.items[id].samples);
		put_number(out, false, graph->amounts.items[id].weight);
	}
	buffer_printf(out, "],\n\"thinning\":[");
	for (uint32_t id = 0; graph->scales && id < graph->cells.count; id++)
		put_number(out, !id, graph->amounts.items[id].thinning);
	buffer_printf(out, "]");
}

static void put_data(const struct flame_graph *graph, struct buffer *out)
{
	put_string(out, "{\"summary\":", graph->summary);
	put_string(out, ",\"event\":", graph->event);
	buffer_printf(out, ",\"isTime\":%s", event_is_time(graph->event) ? "true" : "false");
	buffer_printf(out, ",\"isTimer\":%s", event_name_is_timer(graph->event) ? "true" : "false");
	put_notes(graph->notes, out);
	if (graph->timeline)
		put_timeline(graph->timeline, out);
	if (graph->vital_strips)
		buffer_printf(out, ",\n\"vitals\":%s", graph->vital_strips);
	if (graph->lanes)
		put_lanes(graph->lanes, out);
	if (graph->scales)
		buffer_printf(out, ",\n\"percentPerWeight\":[%.17g,%.17g],\"isShare\":%s",
			      graph->scales->before.percent_per_weight,
			      graph->scales->after.percent_per_weight,
			      graph->scales->is_share ? "true" : "false");
	if (graph->scales)
		buffer_printf(out, ",\"grain\":[%.17g,%.17g],\"pruned\":[%" PRIu64 ",%" PRIu64 "]",
			      graph->scales->before.grain, graph->scales->after.grain,
			      graph->scales->before.pruned, graph->scales->after.pruned);
	put_tree(graph, out);
	buffer_printf(out, "}");
}

void graph_as_html(const struct flame_graph *graph, struct buffer *out)
{
	buffer_printf(
		out,
		"<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
		"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
		"<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'\">\n"
		"<title>");
	markup_text(out, graph->title);
	buffer_printf(out, "</title>\n<style>\n%s</style>\n%s", style_css, body_html);
	buffer_printf(out, "<script id=\"data\" type=\"application/json\">");
	put_data(graph, out);
	buffer_printf(out, "</script>\n<script>\n%s</script>\n</html>\n", scripts_js);
}
