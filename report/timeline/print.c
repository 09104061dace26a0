#include "timeline/print.h"

#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/when.h"
#include "timeline/bar.h"
#include "timeline/signs.h"
#include "view/shell_words.h"
#include "view/vitals_output.h"

#define MIN_CONSUMER_PERCENT 0.5
#define DATE_LENGTH 10

struct period {
	struct short_text since, until;
};

/* Not so in the hour that comes twice when the clocks go back. */
static bool reads_back(int64_t time)
{
	struct error ignored;
	int64_t parsed;

	return parse_when(format_time(time).text, time, NULL, &parsed, &ignored) && parsed == time;
}

static struct short_text format_epoch(int64_t ns)
{
	struct short_text result;

	snprintf(result.text, sizeof(result.text), "@%" PRId64 ".%03d", ns / SECOND,
		 (int)(ns % SECOND / MILLISECOND));
	return result;
}

/* A reader takes every interval that a period touches, so these are rounded inwards. */
static struct period period_of(const struct load *load)
{
	int64_t since = roundup(load->start, SECOND), until = load->end / SECOND * SECOND;

	if (since < until && reads_back(since) && reads_back(until))
		return (struct period){ format_time(since), format_time(until) };
	return (struct period){ format_epoch(load->start + 2 * MILLISECOND),
				format_epoch(load->end - MILLISECOND) };
}

struct printer {
	const struct chart *chart;
	const struct track *track;
	const struct input *input;
	size_t columns;
	bool dates_each_row;
	char date[DATE_LENGTH + 1];
	struct buffer scratch;
};

static const char *printable(struct printer *printer, const char *text)
{
	return text_printable(&printer->scratch, text, "");
}

/* As many as fit, and at least one. */
static void print_consumers(struct printer *printer, const struct load *load, size_t column)
{
	for (size_t i = 0; i < load->consumer_count; i++) {
		double percent = load_percent(load, load->consumers[i].busy);
		char text[128];

		column += (size_t)snprintf(text, sizeof(text), "%s %s %.0f%%", i ? "," : "",
					   printable(printer, load->consumers[i].process), percent);
		if (percent < MIN_CONSUMER_PERCENT || (i && column > printer->columns))
			break;
		fputs(text, stdout);
	}
	putchar('\n');
}

/* Returns the columns used. A new date gets a line of its own first. */
static size_t print_time(struct printer *printer, int64_t time)
{
	struct short_text text = format_time(time);

	if (!printer->dates_each_row && strncmp(text.text, printer->date, DATE_LENGTH)) {
		text_copy(printer->date, sizeof(printer->date), text.text);
		puts(printer->date);
	}

	int width = printf("%s", text.text + (printer->dates_each_row ? 0 : DATE_LENGTH + 1));

	if (printer->chart->step < SECOND)
		width += printf(".%d", (int)(time % SECOND / (SECOND / 10)));
	return (size_t)width;
}

static void print_row(struct printer *printer, const struct entry *row)
{
	double mean = load_percent(&row->load, row->load.busy);
	size_t column = print_time(printer, row->load.start);

	if (printer->chart->subject != SHOW_LOAD) {
		signs_print_row(printer->chart, printer->track, &row->load.vitals,
				printer->columns - MIN(column, printer->columns));
		return;
	}
	column += (size_t)printf(" %3.0f%% %3.0f%% |%s|", mean, row->peak_percent,
				 chart_bar(mean, row->peak_percent).text);
	print_consumers(printer, &row->load, column);
}

static void print_entry(struct printer *printer, const struct entry *entry)
{
	int64_t length = entry->load.end - entry->load.start;

	if (entry->kind == ENTRY_LOAD) {
		print_row(printer, entry);
		return;
	}
	print_time(printer, entry->load.start);
	if (entry->kind == ENTRY_GAP)
		printf(" == gap: nothing was recorded for %s\n", format_duration(length).text);
	else if (entry->kind == ENTRY_REBOOT && length >= 0)
		printf(" == reboot: recording went on %s later, as boot %d\n",
		       format_duration(length).text, entry->boot);
	else if (entry->kind == ENTRY_REBOOT)
		printf(" == reboot: the clock went back by %s for boot %d\n",
		       format_duration(-length).text, entry->boot);
	else if (*entry->phase)
		printf(" == mark: %s\n", printable(printer, entry->phase));
	else
		puts(" == end of the phase");
}

static void print_report_command(struct printer *printer, const struct track *track)
{
	const struct input *input = printer->input;
	const struct selection *selection = &input->query.selection;
	struct period period = period_of(&track->peak.load);
	struct buffer *command = &printer->scratch;

	command->count = 0;
	vec_for_each(store, &input->stores.paths)
		shell_add_argument(command, "", *store);
	shell_add_argument(command, "--snapshot", input->snapshot);
	shell_add_argument(command, "--since", period.since.text);
	shell_add_argument(command, "--until", period.until.text);
	if (track->peak.boot.confused_with <= 0 || track->peak.boot.is_confused_with_earlier)
		buffer_printf(command, " --boot %d", track->peak.boot.number);
	shell_add_argument(command, "--board",
			   selection->board || printer->chart->tracks.count > 1 ? track->board
										: NULL);
	shell_add_argument(command, "--process", selection->process);
	shell_add_argument(command, "--unit", selection->unit);
	shell_add_argument(command, "--cpu", selection->cpu);
	printf("  carom report%s\n", buffer_text(command));
}

static void print_peak(struct printer *printer, const struct track *track)
{
	const struct peak *peak = &track->peak;
	int64_t length = peak->load.end - peak->load.start;
	int64_t interval = peak->interval_end - peak->interval_start;
	double percent = load_percent(&peak->load, peak->load.busy);

	putchar('\n');
	if (!peak->load.busy) {
		puts("Idle throughout.");
		return;
	}
	print_consumers(printer, &peak->load,
			(size_t)printf("Busiest: %.*g%% for %s from %s;", percent < 1 ? 1 : 3,
				       percent < 1 ? percent : round(percent),
				       format_duration(length).text,
				       format_time(peak->load.start).text));
	if (!peak->has_samples) {
		puts("Its samples have expired; a larger store keeps them for longer.");
		return;
	}
	/* Loads are stored in milliseconds, and intervals in nanoseconds. */
	if (interval > length + MILLISECOND)
		printf("Its samples were rolled up with the others of %s:\n",
		       format_duration(interval).text);
	print_report_command(printer, track);
}

static void print_titles(struct printer *printer)
{
	const struct chart *chart = printer->chart;

	printf("%s%s: ", printer->track == chart->tracks.items ? "" : "\n",
	       printable(printer, printer->track->board));
	if (chart->subject == SHOW_LOAD)
		fputs("load in percent of all cores", stdout);
	else
		signs_print_title(chart, printer->track);
	printf(", %s a row; from %s\n\n%-*s", format_duration(chart->step).text,
	       printable(printer, printer->input->source), chart->step < SECOND ? 10 : 8, "Time");
	if (chart->subject == SHOW_LOAD)
		printf(" Mean Peak  %-*s  Top consumers\n", BAR_WIDTH, "# mean, - peak");
	else
		signs_print_heading(chart);
}

bool chart_print_text(const struct chart *chart, const struct input *input, size_t columns)
{
	struct printer printer = { .chart = chart, .input = input, .columns = columns };

	vec_for_each(track, &chart->tracks) {
		printer.track = track;
		print_titles(&printer);
		*printer.date = 0;
		vec_for_each(entry, &track->entries)
			print_entry(&printer, entry);
		if (chart->subject != SHOW_LOAD)
			signs_print_summary(chart, track);
		else if (track->peak.load.capacity)
			print_peak(&printer, track);
	}

	bool ok = !printer.scratch.failed;

	buffer_free(&printer.scratch);
	return ok;
}

static void print_overview_row(struct printer *printer, const struct overview_row *row)
{
	double mean = load_percent(&row->load, row->load.busy), peak = row->busiest->peak_percent;
	size_t column = print_time(printer, row->load.start);

	column += (size_t)printf(" %6zu %3.0f%% %3.0f%% |%s| %s:", row->boards, mean, peak,
				 chart_bar(mean, peak).text,
				 printable(printer, row->busiest_track->board));
	print_consumers(printer, &row->busiest->load, column);
}

static double peak_percent(const struct track *track)
{
	return load_percent(&track->peak.load, track->peak.load.busy);
}

bool chart_print_overview(const struct chart *chart, const struct overview *overview,
			  const struct input *input, size_t columns)
{
	/* Each row has its date, as a line for each day would double their number. */
	struct printer printer = {
		.chart = chart, .input = input, .columns = columns, .dates_each_row = true
	};
	const struct track *busiest = chart->tracks.items;

	printf("%zu boards: load in percent of all cores, %s a row; from %s\n\n",
	       chart->tracks.count, format_duration(overview->step).text,
	       printable(&printer, input->source));
	printf("%-*s Boards Mean Peak  %-*s  Board with the peak\n",
	       DATE_LENGTH + (chart->step < SECOND ? 11 : 9), "Time", BAR_WIDTH, "# mean, - peak");
	vec_for_each(row, &overview->rows)
		print_overview_row(&printer, row);
	puts("(--board NAME charts one board, and --all each)");
	vec_for_each(track, &chart->tracks)
		busiest = peak_percent(track) > peak_percent(busiest) ? track : busiest;
	if (busiest->peak.load.capacity)
		print_peak(&printer, busiest);

	bool ok = !printer.scratch.failed;

	buffer_free(&printer.scratch);
	return ok;
}

static double seconds(int64_t ns)
{
	int64_t milliseconds = ns / MILLISECOND;

	return (double)milliseconds / 1000;
}

static double rounded(double percent)
{
	return (double)(int64_t)(percent * 100 + 0.5) / 100;
}

static json_t *load_json(const struct load *load)
{
	json_t *consumers = json_array();

	for (size_t i = 0; i < load->consumer_count; i++) {
		const struct consumer *consumer = &load->consumers[i];

		json_array_append_new(
			consumers, json_pack("{so sf sf}", "process", json_text(consumer->process),
					     "percent", rounded(load_percent(load, consumer->busy)),
					     "cpu_seconds", seconds((int64_t)consumer->busy)));
	}
	return json_pack("{sf sf sf sf so}", "start", seconds(load->start), "end",
			 seconds(load->end), "percent", rounded(load_percent(load, load->busy)),
			 "cpu_seconds", seconds((int64_t)load->busy), "consumers", consumers);
}

/* Releases `more`. NULL if either is. */
static json_t *joined(json_t *object, json_t *more)
{
	if (json_object_update_new(object, more) == 0)
		return object;
	json_decref(object);
	return NULL;
}

static json_t *entry_json(const struct entry *entry)
{
	static const char *const kinds[] = { "load", "mark", "gap", "reboot" };
	json_t *object =
		json_pack("{ss si sf sf}", "type", kinds[entry->kind], "boot", entry->boot, "start",
			  seconds(entry->load.start), "end", seconds(entry->load.end));

	if (entry->kind == ENTRY_LOAD)
		object = joined(joined(object, load_json(&entry->load)),
				json_pack("{sf so}", "peak_percent", rounded(entry->peak_percent),
					  "vitals", vitals_json(&entry->load.vitals)));
	if (entry->kind == ENTRY_LOAD || entry->kind == ENTRY_MARK)
		object = joined(object,
				json_pack("{so}", "phase",
					  *entry->phase ? json_text(entry->phase) : json_null()));
	return object;
}

static json_t *peak_json(const struct peak *peak)
{
	struct period period = period_of(&peak->load);

	if (!peak->load.capacity)
		return json_null();
	return joined(load_json(&peak->load),
		      json_pack("{ss ss sb}", "since", period.since.text, "until",
				period.until.text, "has_samples", peak->has_samples));
}

bool chart_print_json(const struct chart *chart, json_t *more)
{
	json_t *boards = json_array();
	bool ok = true;

	vec_for_each(track, &chart->tracks) {
		json_t *rows = json_array();

		vec_for_each(entry, &track->entries)
			ok &= json_array_append_new(rows, entry_json(entry)) == 0;
		ok &= json_array_append_new(
			      boards,
			      json_pack("{so so so so so}", "board", json_text(track->board),
					"busiest", peak_json(&track->peak), "vitals",
					vitals_json(&track->vitals), "growing",
					growers_json(&track->growers), "rows", rows)) == 0;
	}
	return json_print(joined(
		       json_pack("{sf so}", "step_seconds", seconds(chart->step), "boards", boards),
		       more)) &&
	       ok;
}
