#include <inttypes.h>

#include "base/text.h"
#include "view/formats.h"
#include "view/join.h"
#include "view/json_output.h"
#include "view/measure.h"

/* Quoted as RFC 4180 has it. A leading apostrophe keeps a spreadsheet from running a formula. */
void csv_print_cell(const char *separator, const char *text, const char *suffix)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	const char *safe = text_printable(&scratch, text, ""), *start = safe + strspn(safe, " ");
	const char *quote = strpbrk(safe, ",;\" ") ? "\"" : "";

	printf("%s%s%s", separator, quote, *start && strchr("=+-@", *start) ? "'" : "");
	for (; *safe; safe++)
		printf(*safe == '"' ? "%c\"" : "%c", *safe);
	printf("%s%s", suffix, quote);
}

static void print_header(const struct report *report)
{
	printf("name,self,total,self_percent,total_percent,object%s%s",
	       !strcmp(grouping_name(report->by), "line") ? ",function,file" : "",
	       report->is_tree ? ",depth" : "");
	if (event_is_wait(report->breakdown->events[0]))
		printf(",waits,longest");
	for (size_t event = 1; event < report->breakdown->event_count; event++) {
		csv_print_cell(",", report->breakdown->events[event], "_self_percent");
		csv_print_cell(",", report->breakdown->events[event], "_total_percent");
	}
	for (size_t i = 0; i < report->ratios.count; i++)
		csv_print_cell(",", report->ratios.all[i].name,
			       report->ratios.all[i].is_estimate ? "_estimate" : "");
	join_csv_titles(report->join);
	for (size_t i = 0; i < report->ratios.count; i++)
		csv_print_cell(",", report->ratios.all[i].name, "_error");
	putchar('\n');
}

static void print_percents(const struct report *report, const struct table_row *row, size_t event)
{
	printf(",%.2f,%.2f", table_percent(report->table, row->self, event),
	       table_percent(report->table, row->total, event));
}

static void print_ratios(const struct report *report, const struct table_row *row, bool are_errors)
{
	struct ratio_value result;

	for (size_t i = 0; i < report->ratios.count; i++) {
		putchar(',');
		if (ratio_value(&report->ratios.all[i], report->is_tree ? row->total : row->self,
				&result))
			printf("%.3f", are_errors ? result.error : result.value);
	}
}

static void print_waits(const struct amount *amount)
{
	printf(",%" PRIu64 ",%.6f", amount->samples, json_seconds(amount->longest));
}

static void print_row(const struct report *report, const struct table_row *row)
{
	const struct breakdown *breakdown = report->breakdown;
	const struct entity *entity = breakdown_entity(breakdown, row->entity);

	csv_print_cell("", breakdown_string(breakdown, entity->name), "");
	if (event_is_time(breakdown->events[0]))
		printf(",%.6f,%.6f", json_seconds(row->self->weight),
		       json_seconds(row->total->weight));
	else
		printf(",%" PRIu64 ",%" PRIu64, row->self->samples, row->total->samples);
	print_percents(report, row, 0);
	csv_print_cell(",", breakdown_string(breakdown, entity->object), "");
	if (!strcmp(grouping_name(report->by), "line")) {
		csv_print_cell(",", breakdown_string(breakdown, entity->function), "");
		csv_print_cell(",", breakdown_string(breakdown, entity->file), "");
	}
	if (report->is_tree)
		printf(",%" PRIu32, row->depth);
	if (event_is_wait(breakdown->events[0]))
		print_waits(report->is_tree ? row->total : row->self);
	for (size_t event = 1; event < breakdown->event_count; event++)
		print_percents(report, row, event);
	print_ratios(report, row, false);
	join_csv_cells(report->join, row);
	print_ratios(report, row, true);
	putchar('\n');
}

bool format_csv(const struct report *report)
{
	print_header(report);
	vec_for_each(row, &report->table->rows)
		print_row(report, row);
	return true;
}
