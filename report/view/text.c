#include <inttypes.h>
#include <wchar.h>

#include "base/quantity.h"
#include "base/text.h"
#include "view/formats.h"
#include "view/join.h"
#include "view/measure.h"

/* Deeper rows show their depth as a number, to stay on the screen. */
#define MAX_INDENT 30
#define MAX_OBJECT_WIDTH 28
#define RATIO_WIDTH 13

struct printer {
	const struct report *report;
	struct buffer scratch;
	int object_width;
};

static const char *printable(struct printer *printer, const char *text)
{
	return text_printable(&printer->scratch, text, "");
}

static const char *printable_string(struct printer *printer, uint32_t string)
{
	return printable(printer, breakdown_string(printer->report->breakdown, string));
}

static void print_summary(struct printer *printer)
{
	const struct report *report = printer->report;
	const char *event = report->breakdown->events[0];
	struct fact rate;

	if (!report->findings->intervals || !*event) {
		printf("No samples in %s\n", printable(printer, report->source));
		return;
	}
	printf("%s%s", printable(printer, measure_phrase(event, report->table->sum[0]).text),
	       profile_has_fact(report->profile, FACT_ESTIMATE, event) ? " (estimate)" : "");
	printf(" in %s; mode: %s",
	       format_duration((int64_t)profile_fact_sum(report->profile, FACT_DURATION)).text,
	       printable(printer, report->modes));
	for (uint32_t cursor = 0; profile_next_fact(report->profile, FACT_RATE, &cursor, &rate);)
		printf(", %s Hz", printable(printer, rate.text));
	printf("; %" PRIu64 " lost\n%s to %s; from %s\n",
	       profile_fact_sum(report->profile, FACT_LOST),
	       format_time(report->findings->start).text, format_time(report->findings->end).text,
	       printable(printer, report->source));
}

static int column_width(const char *title)
{
	return (int)MAX(strlen(title) + 1, 7);
}

static int ratio_width(const struct ratio *ratio)
{
	return MAX(column_width(ratio->name), RATIO_WIDTH);
}

/* With no digits that the error makes meaningless. */
static void print_ratio(const struct ratio *ratio, const struct amount *amounts)
{
	struct ratio_value result;
	char text[64] = "-";

	if (ratio_value(ratio, amounts, &result)) {
		int decimals = result.error >= 10 ? 0 : result.error >= 1 ? 1 : 2;

		snprintf(text, sizeof(text), "%.*f +-%.*f", decimals, result.value, decimals,
			 MAX(result.error, 0.01));
	}
	printf(" %*s", ratio_width(ratio), text);
}

/* The bytes of printable `text` that fit in so many columns, and in `*used` the columns. */
static int fitting_length(const char *text, int columns, int *used)
{
	int length = 0;
	wchar_t letter;

	*used = 0;
	for (int size; (size = mbtowc(&letter, text + length, MB_CUR_MAX)) > 0; length += size) {
		if (*used + wcwidth(letter) > columns)
			break;
		*used += wcwidth(letter);
	}
	return length;
}

static void print_object(const char *name, int width)
{
	int used, length = fitting_length(name, width, &used);
	const char *ending = name[length] ? ".." : "";

	if (*ending)
		length = fitting_length(name, width - 2, &used);
	printf("  %.*s%-*s", length, name, width - used, ending);
}

static void print_titles(struct printer *printer)
{
	const struct report *report = printer->report;

	printf("\n%s%7s %8s", report->is_callers ? "" : "   Self",
	       report->has_low_totals ? "Total*" : "Total",
	       measure_title(report->breakdown->events[0]));
	if (event_is_wait(report->breakdown->events[0]))
		printf(" %8s %8s", "Waits", "Longest");
	for (size_t event = 1; event < report->breakdown->event_count; event++)
		printf(" %*s", column_width(report->breakdown->events[event]),
		       printable(printer, report->breakdown->events[event]));
	for (const struct ratio *ratio = report->ratios.all;
	     ratio < report->ratios.all + report->ratios.count; ratio++)
		printf(" %*s%s", ratio_width(ratio) - ratio->is_estimate,
		       printable(printer, ratio->name), ratio->is_estimate ? "~" : "");
	join_text_titles(report->join);
	if (printer->object_width)
		printf("  %-*s", printer->object_width, "Object");
	printf("  %s\n", grouping_title(report->by));
}

static void print_numbers(const struct report *report, const struct table_row *row)
{
	const struct amount *shown = report->is_tree ? row->total : row->self;

	if (!report->is_callers)
		printf("%6.1f%%", table_percent(report->table, row->self, 0));
	printf("%6.1f%% %8s", table_percent(report->table, row->total, 0),
	       measure_text(report->breakdown->events[0], *shown).text);
	if (event_is_wait(report->breakdown->events[0]))
		printf(" %8" PRIu64 " %8s", shown->samples, format_length(shown->longest).text);
	for (size_t event = 1; event < report->breakdown->event_count; event++)
		printf(" %*.1f%%", column_width(report->breakdown->events[event]) - 1,
		       table_percent(report->table, shown, event));
	for (size_t i = 0; i < report->ratios.count; i++)
		print_ratio(&report->ratios.all[i], shown);
}

static void print_row(struct printer *printer, const struct table_row *row)
{
	const struct entity *entity = breakdown_entity(printer->report->breakdown, row->entity);

	print_numbers(printer->report, row);
	join_text_cells(printer->report->join, row);
	if (printer->object_width)
		print_object(printable_string(printer, entity->object), printer->object_width);
	printf("  %*s", 2 * (int)MIN(row->depth, MAX_INDENT), "");
	if (row->depth > MAX_INDENT)
		printf("(%" PRIu32 ") ", row->depth);
	fputs(printable_string(printer, entity->name), stdout);
	if (entity->function)
		printf("  %s", printable_string(printer, entity->function));
	if (entity->path && !printer->report->has_objects)
		printf("  %s", printable_string(printer, entity->path));
	if (entity->build_id && !printer->report->has_objects)
		printf("  %.12s", printable_string(printer, entity->build_id));
	puts(row->is_inlined ? " (inlined)" : "");
}

bool format_text(const struct report *report)
{
	struct printer printer = { .report = report };
	bool has_estimates = false;

	vec_for_each(row, &report->table->rows) {
		size_t width = strlen(printable_string(
			&printer, breakdown_entity(report->breakdown, row->entity)->object));

		if (report->has_objects)
			printer.object_width = MAX(printer.object_width,
						   (int)MIN(MAX(width, 6), MAX_OBJECT_WIDTH));
	}
	print_summary(&printer);
	if (report->table->rows.count)
		print_titles(&printer);
	vec_for_each(row, &report->table->rows)
		print_row(&printer, row);
	if (report->rows_left_out)
		printf("(%zu more rows; --all shows them)\n", report->rows_left_out);
	for (size_t i = 0; i < report->ratios.count; i++)
		has_estimates |= report->ratios.all[i].is_estimate;
	if (report->ratios.count)
		puts("+- is the error of sampling, at 95%; a longer recording narrows it");
	if (report->table->is_recursive)
		puts("It is recursive: a stack counts under each of its callers, which are followed as far as its own call before");
	if (has_estimates)
		puts("~ is an estimate: the core counts one of its events only approximately, or a timer read them");
	if (report->has_low_totals)
		puts("* at least: history that Carom 0.1 rolled up lacks the callers of its rarer stacks");
	join_text_footer(report->join);
	if (report->causes)
		wait_causes_print(report->causes, report->max_causes);

	bool ok = !printer.scratch.failed;

	buffer_free(&printer.scratch);
	return ok;
}
