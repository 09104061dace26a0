#include "annotate/print.h"

#include <inttypes.h>

#include "base/text.h"
#include "view/json_output.h"
#include "view/measure.h"

#define AMOUNT_WIDTH 15

struct printer {
	const struct annotation *annotation;
	const struct annotated_function *function;
	struct buffer *out, scratch;
};

static void put_text(struct printer *printer, const char *before, const char *text)
{
	buffer_printf(printer->out, "%s%s", before, text_printable(&printer->scratch, text, ""));
}

static const char *string(const struct printer *printer, uint32_t id)
{
	return annotation_string(printer->annotation, id);
}

static void put_amount(struct printer *printer, struct amount amount)
{
	if (!amount_is_empty(amount))
		buffer_printf(printer->out, "%5.1f%% %8s",
			      annotation_percent(amount, printer->function->amount),
			      measure_text(printer->annotation->request->event, amount).text);
	else
		buffer_printf(printer->out, "%*s", AMOUNT_WIDTH, "");
}

/* Such as "> > mix hash.h:12  return x;" */
static void put_place(struct printer *printer, const struct annotation_row *row)
{
	const char *text = string(printer, row->text);

	for (unsigned i = 0; i < row->depth; i++)
		buffer_printf(printer->out, "> ");
	if (row->depth)
		put_text(printer, "", string(printer, row->place.function));
	put_text(printer, row->depth ? " " : "", basename(string(printer, row->place.file)));
	buffer_printf(printer->out, ":%" PRIu32, row->place.line);
	put_text(printer, *text ? "  " : "", text + strspn(text, " "));
}

static void put_line(struct printer *printer, const struct annotation_row *row)
{
	if (row->depth) {
		buffer_printf(printer->out, "%9s", "");
		put_place(printer, row);
	} else if (row->place.line) {
		buffer_printf(printer->out, " %6" PRIu32, row->place.line);
		put_text(printer, row->text ? "  " : "", string(printer, row->text));
	} else {
		buffer_printf(printer->out, "%9s(code that belongs to no line)", "");
	}
}

static void put_titles(struct printer *printer, const char *last)
{
	buffer_printf(printer->out, "\n Share %8s   %s",
		      measure_title(printer->annotation->request->event), last);
}

static void put_row(struct printer *printer, const struct annotation_row *row)
{
	if (row->kind != ROW_FILE && row->kind != ROW_SYMBOL)
		put_amount(printer, row->amount);
	switch (row->kind) {
	case ROW_FILE:
		put_titles(printer, "Line");
		put_text(printer, "  ", string(printer, row->text ?: row->place.file));
		break;
	case ROW_LINE:
		put_line(printer, row);
		break;
	case ROW_SYMBOL:
		put_titles(printer, "Address");
		put_text(printer,
			 row->place.function == printer->function->name ? "  " : "  inlined in ",
			 string(printer, strchr(string(printer, row->text), '.')
						 ? row->text
						 : row->place.function));
		break;
	case ROW_ORIGIN:
		buffer_printf(printer->out, "  ; ");
		put_place(printer, row);
		break;
	case ROW_INSTRUCTION:
	case ROW_DATA:
		buffer_printf(printer->out, "  %8" PRIx64, row->address);
		put_text(printer, row->text ? "  " : "", string(printer, row->text));
		break;
	case ROW_GAP:
		buffer_printf(printer->out, "    ...");
	}
	buffer_printf(printer->out, "\n");
}

static void put_function(struct printer *printer)
{
	const struct annotated_function *function = printer->function;
	const struct annotation_row *first = function->code.all.items;
	const char *event = printer->annotation->request->event;

	put_text(printer, "", string(printer, function->name));
	put_text(printer, " in ", string(printer, function->object));
	buffer_printf(printer->out, ": %s%s, %.1f%%", measure_text(event, function->amount).text,
		      event_is_time(event) ? "" : " samples",
		      annotation_percent(function->amount, printer->annotation->total));
	put_text(printer, " of ", event);
	buffer_printf(printer->out, "\n");
	vec_for_each(row, &function->source.all)
		put_row(printer, row);
	if (function->code.all.count && first->kind != ROW_SYMBOL)
		put_titles(printer, "Address\n");
	vec_for_each(row, &function->code.all)
		put_row(printer, row);
}

void annotation_print(const struct annotation *annotation, struct buffer *out)
{
	struct printer printer = { .annotation = annotation, .out = out };

	vec_for_each(function, &annotation->functions) {
		if (printer.function)
			buffer_printf(out, "\n");
		printer.function = function;
		put_function(&printer);
	}
	buffer_free(&printer.scratch);
}

static json_t *json_string_of(const struct annotation *annotation, uint32_t id)
{
	return id ? json_text(annotation_string(annotation, id)) : json_null();
}

static json_t *with_seconds(const struct annotation *annotation, json_t *object,
			    struct amount amount)
{
	if (event_is_time(annotation->request->event))
		json_object_set_new(object, "seconds", json_real(json_seconds(amount.weight)));
	return object;
}

static json_t *json_row(const struct annotation *annotation, const struct annotation_row *row,
			struct amount whole)
{
	char address[24];

	snprintf(address, sizeof(address), "0x%" PRIx64, row->address);
	return json_pack(
		"{s:s*, s:o*, s:o, s:o, s:I, s:i, s:o, s:I, s:f}", "address",
		row->kind == ROW_LINE ? NULL : address, "is_data",
		row->kind == ROW_LINE ? NULL : json_boolean(row->kind == ROW_DATA), "function",
		json_string_of(annotation, row->place.function), "file",
		json_string_of(annotation, row->place.file), "line", (json_int_t)row->place.line,
		"depth", (int)row->depth, "text", json_string_of(annotation, row->text), "samples",
		(json_int_t)row->amount.samples, "percent", annotation_percent(row->amount, whole));
}

/* jansson takes NULL anywhere, and fails at the top. */
static json_t *append(json_t *list, json_t *item)
{
	if (json_array_append_new(list, item) == 0)
		return list;
	json_decref(list);
	return NULL;
}

static json_t *json_rows(const struct annotation *annotation, const struct annotation_rows *rows,
			 struct amount whole)
{
	json_t *list = json_array();

	vec_for_each(row, &rows->all)
		if (row->kind == ROW_LINE || row->kind == ROW_INSTRUCTION || row->kind == ROW_DATA)
			list = append(list,
				      with_seconds(annotation, json_row(annotation, row, whole),
						   row->amount));
	return list;
}

static json_t *json_function(const struct annotation *annotation,
			     const struct annotated_function *function)
{
	return json_pack("{s:o, s:o, s:I, s:f, s:o, s:o}", "name",
			 json_string_of(annotation, function->name), "object",
			 json_string_of(annotation, function->object), "samples",
			 (json_int_t)function->amount.samples, "percent",
			 annotation_percent(function->amount, annotation->total), "lines",
			 json_rows(annotation, &function->source, function->amount), "instructions",
			 json_rows(annotation, &function->code, function->amount));
}

json_t *annotation_json(const struct annotation *annotation)
{
	json_t *list = json_array();

	vec_for_each(function, &annotation->functions)
		list = append(list, with_seconds(annotation, json_function(annotation, function),
						 function->amount));
	return with_seconds(annotation,
			    json_pack("{s:o, s:I, s:o}", "event",
				      json_text(annotation->request->event), "samples",
				      (json_int_t)annotation->total.samples, "functions", list),
			    annotation->total);
}
