#include "timeline/print.h"

#include <math.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "timeline/bar.h"
#include "timeline/load_period.h"
#include "timeline/signs.h"
#include "view/shell_words.h"

#define MIN_CONSUMER_PERCENT 0.5
#define DATE_LENGTH 10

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

static bool has_consumers(const struct load *load)
{
	return load->consumer_count &&
	       load_percent(load, load->consumers[0].busy) >= MIN_CONSUMER_PERCENT;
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
	struct load_period period = load_period_of(&track->peak.load);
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

	int column =
		printf("Busiest: %.*g%% for %s from %s%s", percent < 1 ? 1 : 3,
		       percent < 1 ? percent : round(percent), format_duration(length).text,
		       format_time(peak->load.start).text, has_consumers(&peak->load) ? ";" : "");

	print_consumers(printer, &peak->load, (size_t)column);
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
