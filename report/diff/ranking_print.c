#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "diff/ranking.h"
#include "profile/waits.h"
#include "view/formats.h"
#include "view/json_output.h"
#include "view/notes.h"
#include "view/shell_words.h"

static struct short_text format_load(const struct board_change *row, size_t side)
{
	struct short_text result;
	double load = ranking_load(row, side);

	if (event_name_is_timer(row->event) || event_is_time(row->event))
		snprintf(result.text, sizeof(result.text), "%.1f%%", 100 * load / SECOND);
	else if (load >= 1e5)
		snprintf(result.text, sizeof(result.text), "%.1f M/s", load / 1e6);
	else
		snprintf(result.text, sizeof(result.text), "%.1f/s", load);
	return result;
}

static struct short_text format_growth(double growth)
{
	struct short_text result = { "new" };

	if (isfinite(growth))
		snprintf(result.text, sizeof(result.text), "%+.0f%%", round(growth) ?: 0);
	return result;
}

static void print_row(const struct board_change *row, int width, struct buffer *scratch)
{
	printf("%10s %10s %7s %-5s  %-*s", format_load(row, COLUMN_BEFORE).text,
	       format_load(row, COLUMN_AFTER).text, format_growth(row->growth).text,
	       row->is_noise ? "noise" : "", row->culprit ? width : 0,
	       text_printable(scratch, row->board, ""));
	if (row->culprit)
		printf("  %s %+.0f", text_printable(scratch, row->culprit, ""),
		       row->culprit_growth);
	putchar('\n');
}

/* How many words that option takes up at `argv`: 0 if it is not there. */
static size_t words_of(const char *option, char *const *argv)
{
	size_t length = strlen(option);

	if (strncmp(*argv, option, length))
		return 0;
	if ((*argv)[length] == '=')
		return 1;
	return !(*argv)[length] && argv[1] ? 2 : 0;
}

static void print_next_command(const char *board, char *const *argv, bool has_two_stores,
			       struct buffer *command)
{
	command->count = 0;
	shell_add_argument(command, "--board", board);
	for (argv++; *argv;) {
		size_t dropped = words_of("--by", argv) + words_of("--board", argv);

		if (!dropped)
			shell_add_argument(command, "", *argv);
		argv += dropped ?: 1;
	}
	/* Two stores would otherwise be compared by their shares. */
	if (has_two_stores)
		shell_add_argument(command, "--normalize", "time");
	printf("The functions of the first:\n  carom diff%s\n", buffer_text(command));
}

static void print_summary(const struct ranking *ranking)
{
	printf("Of %zu board%s, %zu grew and %zu shrank by more than sampling noise; the median is %s\n",
	       ranking->rows.count, ranking->rows.count == 1 ? "" : "s", ranking->grown,
	       ranking->shrunk, format_growth(ranking->median_growth).text);
	if (ranking->one_sided[COLUMN_BEFORE] || ranking->one_sided[COLUMN_AFTER])
		printf("Left out: %zu with only a before, and %zu with only an after\n",
		       ranking->one_sided[COLUMN_BEFORE], ranking->one_sided[COLUMN_AFTER]);
}

bool ranking_print_text(const struct ranking *ranking, const struct comparison *comparison,
			size_t rows, char *const *argv)
{
	const char *before = comparison->sides[COLUMN_BEFORE].input.source,
		   *after = comparison->sides[COLUMN_AFTER].input.source;
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	size_t width = strlen("Board");

	for (size_t i = 0; i < rows; i++)
		width = MAX(width,
			    strlen(text_printable(&scratch, ranking->rows.items[i].board, "")));
	printf("Each board against itself, in percent of one core or thread, or events a second; from %s",
	       text_printable(&scratch, before, ""));
	if (strcmp(before, after))
		printf(", then %s", text_printable(&scratch, after, ""));
	printf("\n\n    Before      After  Change        %-*s  Grew most, by points of the change\n",
	       (int)width, "Board");
	for (size_t i = 0; i < rows; i++)
		print_row(&ranking->rows.items[i], (int)width, &scratch);
	if (rows < ranking->rows.count)
		printf("(%zu more rows; --all shows them)\n", ranking->rows.count - rows);
	print_summary(ranking);
	if (ranking->grown)
		print_next_command(ranking->rows.items[0].board, argv, strcmp(before, after) != 0,
				   &scratch);
	return !scratch.failed;
}

static json_t *growth_json(double growth)
{
	return isfinite(growth) ? json_real(json_rounded(growth)) : json_null();
}

static json_t *row_json(const struct board_change *row)
{
	json_t *culprit = row->culprit ? json_pack("{so sf}", "name", json_text(row->culprit),
						   "change", json_rounded(row->culprit_growth))
				       : json_null();

	return json_pack("{so so sf sf so sb sI sI so}", "name", json_text(row->board), "event",
			 json_text(row->event), "before", json_rounded(ranking_load(row, 0)),
			 "after", json_rounded(ranking_load(row, 1)), "change",
			 growth_json(row->growth), "noise", row->is_noise, "before_samples",
			 (json_int_t)row->amounts[0].samples, "after_samples",
			 (json_int_t)row->amounts[1].samples, "grew_most", culprit);
}

bool ranking_print_json(const struct ranking *ranking, const struct comparison *comparison,
			size_t rows)
{
	json_t *list = json_array();
	bool ok = true;

	for (size_t i = 0; ok && i < rows; i++)
		ok = json_array_append_new(list, row_json(&ranking->rows.items[i])) == 0;
	return json_print(json_pack("{s{so} s{so} ss sI sI so so so}", "before", "source",
				    json_text(comparison->sides[0].input.source), "after", "source",
				    json_text(comparison->sides[1].input.source), "by", "board",
				    "only_before", (json_int_t)ranking->one_sided[0], "only_after",
				    (json_int_t)ranking->one_sided[1], "median_change",
				    growth_json(ranking->median_growth), "notes",
				    json_notes(&comparison->notes), "rows", list)) &&
	       ok;
}

bool ranking_print_csv(const struct ranking *ranking, size_t rows)
{
	puts("name,before,after,change,noise,before_samples,after_samples,event,grew_most");
	for (size_t i = 0; i < rows; i++) {
		const struct board_change *row = &ranking->rows.items[i];

		csv_print_cell("", row->board, "");
		printf(",%.3f,%.3f,", ranking_load(row, 0), ranking_load(row, 1));
		if (isfinite(row->growth))
			printf("%.3f", row->growth);
		printf(",%s,%" PRIu64 ",%" PRIu64, row->is_noise ? "true" : "false",
		       row->amounts[0].samples, row->amounts[1].samples);
		csv_print_cell(",", row->event, "");
		csv_print_cell(",", row->culprit ?: "", "");
		putchar('\n');
	}
	return true;
}
