#include "top/draw.h"

#include <inttypes.h>

#include "base/quantity.h"
#include "base/text.h"
#include "top/health.h"
#include "top/keys.h"
#include "top/terminal.h"
#include "view/measure.h"
#include "view/quality.h"

#define MIN_COLUMNS 40
#define MIN_LINES 10
#define WIDE_COLUMNS 100
#define CORE_WIDTH 40
#define MIN_CORE_WIDTH 16
#define SHARE_BAR_WIDTH 12

static enum style heat(double percent, double medium, double high)
{
	if (percent >= high)
		return STYLE_HIGH;
	return percent >= medium ? STYLE_MEDIUM : STYLE_LOW;
}

/* Where both do not fit, the left one is cut. */
static void put_both_ends(int y, enum style left_style, const char *left, enum style right_style,
			  const char *right)
{
	int x = MAX(COLS - terminal_width(right), 0);

	terminal_put(y, 0, x - 1, left_style, left);
	terminal_put(y, x, COLS, right_style, right);
}

static void describe_source(const struct top_view *view, struct buffer *text)
{
	const struct source_options *options = &view->source.options;

	if (options->kind == SOURCE_STORES)
		vec_for_each(store, &view->input->stores.paths)
			buffer_printf(text, " %s", *store);
	else if (options->kind == SOURCE_SERVICE)
		buffer_printf(text, " caromd");
	else if (options->sampling.pid)
		buffer_printf(text, " sampling process %d", (int)options->sampling.pid);
	else
		buffer_printf(text, " sampling all processes");
	if (*view->snapshot.board)
		buffer_printf(text, " on %s", view->snapshot.board);
	if (*view->snapshot.phase)
		buffer_printf(text, ", phase %s", view->snapshot.phase);
}

static void draw_banner(const struct top_view *view)
{
	const struct snapshot *snapshot = &view->snapshot;
	CLEANUP(buffer_free) struct buffer left = { 0 };
	CLEANUP(buffer_free) struct buffer right = { 0 };

	buffer_printf(&left, " carom top:");
	describe_source(view, &left);
	if (view->is_paused)
		buffer_printf(&right, "PAUSED  ");
	if (snapshot->start)
		buffer_printf(&right, "%s to ", format_time(snapshot->start).text);
	if (snapshot->end)
		buffer_printf(&right, "%s ", format_time(snapshot->end).text);
	terminal_fill(0, STYLE_BANNER);
	put_both_ends(0, STYLE_BANNER, buffer_text(&left), STYLE_BANNER, buffer_text(&right));
}

static void describe_sampling(const struct top_view *view, struct buffer *text)
{
	const struct profile *profile = view->snapshot.profile;
	const char *event = view->listing.breakdown.events[0];
	CLEANUP(buffer_free) struct buffer modes = { 0 };
	struct fact rate;

	buffer_printf(text, " %s%s, %s mode", event,
		      profile_has_fact(profile, FACT_ESTIMATE, event) ? " (estimate)" : "",
		      quality_modes(&modes, profile));
	for (uint32_t cursor = 0; profile_next_fact(profile, FACT_RATE, &cursor, &rate);)
		buffer_printf(text, ", %s Hz", rate.text);
	buffer_printf(text, ": %s%s in %s", measure_text(event, view->listing.sum).text,
		      event_is_time(event) ? "" : " samples",
		      format_duration((int64_t)profile_fact_sum(profile, FACT_DURATION)).text);
}

static void draw_sampling(const struct top_view *view, int y)
{
	const struct losses *losses = &view->source.losses;
	CLEANUP(buffer_free) struct buffer left = { 0 };
	CLEANUP(buffer_free) struct buffer right = { 0 };

	if (view->snapshot.profile->facts.count)
		describe_sampling(view, &left);
	if (losses->throttled)
		buffer_printf(&right, "%" PRIu64 " throttled, ", losses->throttled);
	if (losses->dropped)
		buffer_printf(&right, "%" PRIu64 " dropped, ", losses->dropped);
	buffer_printf(&right, "%" PRIu64 " lost ", losses->lost);
	put_both_ends(y, STYLE_PLAIN, buffer_text(&left),
		      losses->lost || losses->throttled || losses->dropped ? STYLE_HIGH : STYLE_LOW,
		      buffer_text(&right));
}

static void draw_core(const struct core_load *core, int y, int x, int width, int digits)
{
	int start = terminal_printf(y, x, STYLE_ACCENT, " CPU%-*u ", digits, core->cpu);
	int end = x + width - (int)strlen("] 100% ");

	terminal_printf(y, start, STYLE_PLAIN, "[");
	terminal_bar(y, start + 1, end - start - 1, heat(core->percent, 60, 90), core->percent);
	terminal_printf(y, end, STYLE_PLAIN, "] %3.0f%%", core->percent);
}

/* Returns the line after them. */
static int draw_cores(const struct snapshot *snapshot, int y)
{
	int count = (int)snapshot->cores.count, max_lines = MAX(LINES / 6, 1);

	if (!count)
		return y;

	int wanted = MAX(MIN(COLS / CORE_WIDTH, count), howmany(count, max_lines));
	int across = MIN(wanted, COLS / MIN_CORE_WIDTH), width = COLS / across;
	int shown = count <= across * max_lines ? count : across * max_lines - 1;
	int digits = snprintf(NULL, 0, "%u", snapshot->cores.items[count - 1].cpu);

	for (int i = 0; i < shown; i++)
		draw_core(&snapshot->cores.items[i], y + i / across, i % across * width, width,
			  digits);
	if (shown < count)
		terminal_printf(y + shown / across, shown % across * width, STYLE_ACCENT,
				" %d more", count - shown);
	return y + MIN(howmany(count, across), max_lines);
}

static void draw_place(struct top_view *view, int y)
{
	static const char *const titles[] = {
		[GROUP_FUNCTION] = "Functions", [GROUP_PROCESS] = "Processes",
		[GROUP_THREAD] = "Threads",	[GROUP_UNIT] = "Units",
		[GROUP_OBJECT] = "Objects",
	};
	const struct top_step *step = view_step(view);
	const struct place *place = &step->place;
	CLEANUP(buffer_free) struct buffer left = { 0 };
	CLEANUP(buffer_free) struct buffer right = { 0 };

	buffer_printf(&left, " %s%s", place->focus ? "Calls of " : titles[place->by],
		      place->focus_name);
	if (place->scope_kind != GROUP_NONE)
		buffer_printf(&left, " in %s %s", grouping_name(place->scope_kind), place->scope);
	if (*place->filter)
		buffer_printf(&right, "filter: %s, ", place->filter);
	buffer_printf(&right, "by %s ", sort_names[step->order]);
	put_both_ends(y, STYLE_STRONG, buffer_text(&left), STYLE_ACCENT, buffer_text(&right));
}

struct layout {
	int bar, object, name; /* where the columns start; one that is left out has no width */
	bool counts_total;
};

static struct layout lay_out(struct top_view *view)
{
	const struct top_step *step = view_step(view);
	struct layout layout = { .bar = (int)strlen(">100.0% 100.0% 12345678  "),
				 .counts_total = step->order == SORT_TOTAL };

	layout.object = layout.bar + (COLS >= WIDE_COLUMNS ? SHARE_BAR_WIDTH + 1 : 0);
	/* Fixed, so that the names do not jump sideways as rows come and go. */
	layout.name =
		layout.object + (step->place.by == GROUP_FUNCTION ? MIN(COLS / 5, 28) + 2 : 0);
	return layout;
}

static void draw_titles(struct top_view *view, const struct layout *layout, int y)
{
	const char *name = grouping_name(view_step(view)->place.by);

	terminal_fill(y, STYLE_BANNER);
	terminal_printf(y, 0, STYLE_BANNER, " %6s %6s %8s", "Self", "Total",
			measure_title(view->listing.breakdown.events[0]));
	terminal_put(y, layout->object, layout->name - layout->object, STYLE_BANNER, "Object");
	terminal_printf(y, layout->name, STYLE_BANNER, "%c%s", *name - 'a' + 'A', name + 1);
}

static const char *emptiness(bool is_empty, bool is_filtered)
{
	if (!is_empty)
		return "";
	return is_filtered ? ": none matches" : ": none";
}

static void draw_heading(const struct listing *listing, const struct listing_row *row,
			 bool is_filtered, int y)
{
	bool is_empty = row + 1 == listing->rows.items + listing->rows.count || !row[1].entity;

	terminal_printf(y, 1, STYLE_STRONG, "%s%s",
			row->section == SECTION_CALLERS ? "Callers" : "Callees",
			emptiness(is_empty, is_filtered));
}

static void draw_row(const struct listing *listing, const struct listing_row *row,
		     const struct layout *layout, bool is_selected, int y)
{
	struct amount counted = layout->counts_total ? row->total : row->self;
	double self = listing_percent(listing, row->self),
	       share = listing_percent(listing, counted);
	enum style plain = is_selected ? STYLE_CURSOR : STYLE_PLAIN;

	terminal_fill(y, plain);

	int x = terminal_printf(
		y, 0, is_selected || amount_is_empty(row->self) ? plain : heat(self, 5, 20),
		"%c%5.1f%%", is_selected ? '>' : ' ', self);

	terminal_printf(y, x, plain, " %5.1f%% %8s", listing_percent(listing, row->total),
			measure_text(listing->breakdown.events[0], counted).text);
	terminal_bar(y, layout->bar, layout->object - layout->bar - 1, heat(share, 5, 20), share);
	terminal_put(y, layout->object, layout->name - layout->object - 2,
		     is_selected ? plain : STYLE_ACCENT, listing_object(listing, row));
	terminal_put(y, layout->name, COLS, plain, listing_name(listing, row));
}

static const char *why_empty(const struct top_view *view)
{
	if (view->listing.all.count)
		return "No row matches the filter; Esc clears it.";
	if (!view->snapshot.end && view->source.options.kind != SOURCE_STORES)
		return "Waiting for the first samples...";
	return "No samples in this period.";
}

static void draw_rows(struct top_view *view, int y, int end)
{
	const struct listing *listing = &view->listing;
	struct layout layout = lay_out(view);
	struct top_step *step = view_step(view);
	size_t count = listing->rows.count, room = (size_t)MAX(end - y - 2, 1);

	draw_place(view, y++);
	draw_titles(view, &layout, y++);
	view->rows_on_screen = room;
	step->first_shown = MIN(step->first_shown, MIN(step->cursor, count - MIN(room, count)));
	if (step->cursor >= step->first_shown + room)
		step->first_shown = step->cursor + 1 - room;
	if (!count)
		terminal_put(y, 1, COLS, STYLE_PLAIN, why_empty(view));
	for (size_t i = step->first_shown; i < count && y < end; i++, y++) {
		if (listing->rows.items[i].entity)
			draw_row(listing, &listing->rows.items[i], &layout, i == step->cursor, y);
		else
			draw_heading(listing, &listing->rows.items[i], *step->place.filter, y);
	}
}

/* Upwards from the line before `end`. Returns the first line used. */
static int draw_notes(const struct top_view *view, int end)
{
	char text[1024], more[32] = "(n) ";

	if (view->notes.count) {
		text_copy(text + 1, sizeof(text) - 1, intern_key(&view->notes, 0));
		*text = ' ';
		for (char *next = text; (next = strchr(next, '\n'));)
			*next = ' ';
		if (view->notes.count > 1)
			snprintf(more, sizeof(more), "(n: %" PRIu32 " more) ",
				 view->notes.count - 1);
		put_both_ends(--end, STYLE_MEDIUM, text, STYLE_STRONG, more);
	}
	if (view->unnamed_percent) {
		snprintf(text, sizeof(text),
			 " No names for %.0f%%; give --sysroot or --debug-dir for %s",
			 view->unnamed_percent, view->unnamed_object);
		put_both_ends(--end, STYLE_MEDIUM, text, STYLE_STRONG, "(n) ");
	}
	if (*view->source.problem.message)
		terminal_put(--end, 1, COLS, STYLE_HIGH, view->source.problem.message);
	return end;
}

/* The bytes of printable text that go on one line. No character is wider than its bytes. */
static size_t line_length(const char *text, size_t width)
{
	size_t length = strnlen(text, width + 1);

	if (length <= width)
		return length;

	const char *space = memrchr(text, ' ', width);

	if (space && (size_t)(space - text) > width / 3)
		return (size_t)(space - text) + 1;
	while ((text[width] & 0xc0) == 0x80)
		width--;
	return width;
}

/* Draws the lines from `first` on that fit, and returns how many there are in all. */
static size_t draw_wrapped(const char *text, size_t first, size_t room)
{
	CLEANUP(freep) char *copy = strdup(text);
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	size_t number = 0;

	for (char *rest = copy; rest;) {
		const char *next = text_printable(&scratch, strsep(&rest, "\n"), "");

		do {
			size_t length = line_length(next, (size_t)COLS - 2);

			if (number >= first && number - first < room)
				terminal_printf(1 + (int)(number - first), 1,
						number ? STYLE_PLAIN : STYLE_STRONG, "%.*s",
						(int)length, next);
			next += length;
			number++;
		} while (*next);
	}
	return number;
}

static void draw_page(struct top_view *view)
{
	const char *text = buffer_text(&view->page);
	size_t room = (size_t)LINES - 2, count = draw_wrapped(text, 0, 0);

	view->rows_on_screen = room;
	view->page_line = MIN(view->page_line, count - MIN(room, count));
	draw_wrapped(text, view->page_line, room);
	terminal_put(LINES - 1, 1, COLS, STYLE_ACCENT,
		     count > room ? "Up and Down scroll; any other key goes back"
				  : "Any key goes back");
}

static void draw_keys(int y)
{
	int x = 0;

	for (const struct binding *binding = key_bindings; binding->act; binding++) {
		if (!binding->short_label)
			continue;
		if (x + (int)(strlen(binding->short_label) + strlen(binding->short_help)) + 2 >
		    COLS)
			return;
		x = terminal_printf(y, x, STYLE_STRONG, " %s", binding->short_label);
		x = terminal_printf(y, x, STYLE_ACCENT, " %s", binding->short_help);
		x += COLS >= WIDE_COLUMNS;
	}
}

static void draw_bottom_line(struct top_view *view, int y)
{
	if (view->is_typing_filter) {
		int x = terminal_printf(y, 1, STYLE_STRONG, "Filter: %s",
					view_step(view)->place.filter);

		x = terminal_printf(y, x, STYLE_BANNER, " ");
		terminal_printf(y, x, STYLE_ACCENT, "  Enter keeps it, Esc clears it");
	} else if (view->hint) {
		terminal_put(y, 1, COLS, STYLE_MEDIUM, view->hint);
	} else {
		draw_keys(y);
	}
}

void draw_view(struct top_view *view)
{
	erase();
	if (COLS < MIN_COLUMNS || LINES < MIN_LINES) {
		terminal_printf(0, 0, STYLE_PLAIN, "top needs %dx%d", MIN_COLUMNS, MIN_LINES);
	} else if (view->page.count) {
		draw_banner(view);
		draw_page(view);
	} else {
		draw_banner(view);
		draw_sampling(view, 1);

		int y = draw_cores(&view->snapshot, 2);

		y = health_draw(&view->snapshot.vitals, &view->snapshot.growers, y);
		draw_rows(view, y, draw_notes(view, LINES - 1));
		draw_bottom_line(view, LINES - 1);
	}
	refresh();
}
