#include "top/keys.h"

#include "top/annotated_page.h"
#include "top/terminal.h"
#include "view/quality.h"

/* More rows than any listing has, and safe to add to a cursor. */
#define ALL_THE_WAY (INT_MAX / 2)

static void move_rows(struct top_view *view, int rows)
{
	if (view->page.count)
		view->page_line = (size_t)MAX((ptrdiff_t)view->page_line + rows, 0);
	else
		view_move(view, rows);
}

static void move_screens(struct top_view *view, int screens)
{
	move_rows(view, screens * (int)MAX(view->rows_on_screen, 1));
}

static void enter(struct top_view *view, UNUSED int argument)
{
	view_enter(view);
}

static void leave(struct top_view *view, UNUSED int argument)
{
	view_leave(view);
}

static void group_by(struct top_view *view, int grouping)
{
	view_group_by(view, grouping);
}

static void group_by_next(struct top_view *view, UNUSED int argument)
{
	size_t now = 0;

	while (top_groupings[now] != view->steps[0].place.by)
		now++;
	view_group_by(view, top_groupings[(now + 1) % TOP_GROUPINGS]);
}

static void start_filter(struct top_view *view, UNUSED int argument)
{
	view->is_typing_filter = true;
}

static void sort_by_next(struct top_view *view, UNUSED int argument)
{
	view_step(view)->order = (view_step(view)->order + 1) % SORT_COUNT;
}

static void toggle_pause(struct top_view *view, UNUSED int argument)
{
	if (view->source.options.kind == SOURCE_STORES)
		view->hint = "A store stands still; there is nothing to pause";
	else
		view->is_paused = !view->is_paused;
}

static void show_next_event(struct top_view *view, UNUSED int argument)
{
	if (!view_next_event(view))
		view->hint =
			"No other event has samples; ask for several, as in -e cycles,instructions";
}

static void show_waits(struct top_view *view, UNUSED int argument)
{
	view->hint = view_next_time_event(view);
}

static void add_paragraph(void *page, const char *text)
{
	buffer_printf(page, "%s\n\n", text);
}

static void show_notes(struct top_view *view, UNUSED int argument)
{
	struct notices page = { .receive = add_paragraph, .context = &view->page };

	add_paragraph(&view->page, "Notes");
	if (*view->source.problem.message)
		add_paragraph(&view->page, view->source.problem.message);
	quality_explain_names(view->snapshot.profile, &view->listing.breakdown, view->symbolizer,
			      "name", &page);
	if (view->unnamed_percent)
		add_paragraph(
			&view->page,
			"If the debug files are on another machine, copy the store there and run 'carom top STORE --sysroot DIR'.");
	for (uint32_t id = 0; id < view->notes.count; id++)
		add_paragraph(&view->page, intern_key(&view->notes, id));
	if (!view->notes.count && !view->unnamed_percent)
		add_paragraph(&view->page, "The sampling has no known weakness.");
}

static void show_help(struct top_view *view, UNUSED int argument)
{
	buffer_printf(&view->page, "Keys\n");
	for (const struct binding *binding = key_bindings; binding->act; binding++)
		if (binding->label)
			buffer_printf(&view->page, "  %-22s %s\n", binding->label, binding->help);
	buffer_printf(
		&view->page,
		"\nSelf is the share of samples in the row itself; Total adds what it calls.\n"
		"For a caller or a callee, both count only the samples of that call.");
}

static void redraw(UNUSED struct top_view *view, UNUSED int argument)
{
	clearok(curscr, true);
}

static void quit(struct top_view *view, UNUSED int argument)
{
	view->wants_to_quit = true;
}

/* clang-format off */
const struct binding key_bindings[] = {
	{ { KEY_UP, 'k' }, "Up, Down, k, j", "move", .act = move_rows, -1 },
	{ { KEY_DOWN, 'j' }, .act = move_rows, 1 },
	{ { KEY_PPAGE, KEY_CONTROL('B') }, "PgUp, PgDn, ^B, ^F", "move by a screen", .act = move_screens, -1 },
	{ { KEY_NPAGE, KEY_CONTROL('F') }, .act = move_screens, 1 },
	{ { KEY_HOME, 'g' }, "Home, End, g, G", "go to the first or the last row", .act = move_rows, -ALL_THE_WAY },
	{ { KEY_END, 'G' }, .act = move_rows, ALL_THE_WAY },
	{ { '?', 'h', KEY_F(1) }, "?, h", "this help", "?", "help", .act = show_help },
	{ { 'q', 'Q' }, "q", "quit", "q", "quit", .act = quit },
	{ { KEY_ENTER, KEY_RIGHT }, "Enter, Right", "callers and callees; of other rows, their functions", "Enter", "open", .act = enter },
	{ { KEY_ESCAPE, KEY_LEFT, KEY_BACKSPACE }, "Esc, Left, Backspace", "clear the filter, or go back", "Esc", "back", .act = leave },
	{ { 'a' }, "a", "annotate: the function's lines and instructions", "a", "annotate", .act = annotate_selected },
	{ { 'f' }, "f, p, t, u, o", "rows by function, process, thread, unit or object", .act = group_by, GROUP_FUNCTION },
	{ { 'p' }, .act = group_by, GROUP_PROCESS },
	{ { 't' }, .act = group_by, GROUP_THREAD },
	{ { 'u' }, .act = group_by, GROUP_UNIT },
	{ { 'o' }, .act = group_by, GROUP_OBJECT },
	{ { '\t' }, "Tab", "the next of those", "Tab", "rows", .act = group_by_next },
	{ { '/' }, "/", "filter by a part of the name or the object", "/", "filter", .act = start_filter },
	{ { 's' }, "s", "sort by self, total or name", "s", "sort", .act = sort_by_next },
	{ { ' ' }, "Space", "pause the screen, or go on", "Space", "pause", .act = toggle_pause },
	{ { 'e' }, "e", "the next event", "e", "event", .act = show_next_event },
	{ { 'w' }, "w", "waits; then preemption, wall time, and samples again", "w", "waits", .act = show_waits },
	{ { 'n' }, "n", "notes: losses, cut stacks, missing names", "n", "notes", .act = show_notes },
	{ { KEY_CONTROL('L') }, "^L", "draw the screen again", .act = redraw },
	{ .act = NULL },
};
/* clang-format on */

static const struct binding *find_binding(int key)
{
	for (const struct binding *binding = key_bindings; binding->act; binding++)
		for (size_t i = 0; i < ARRAY_SIZE(binding->keys) && binding->keys[i]; i++)
			if (binding->keys[i] == key)
				return binding;
	return NULL;
}

static void type_filter(struct top_view *view, int key)
{
	char *text = view_step(view)->place.filter;
	size_t length = strlen(text);

	if (key == KEY_ESCAPE || key == KEY_CONTROL('U'))
		length = 0;
	else if (key >= ' ' && key <= UCHAR_MAX && length + 1 < PLACE_NAME_SIZE)
		text[length++] = (char)key;
	else if (key == KEY_BACKSPACE)
		/* All the bytes of a UTF-8 character. */
		while (length && (text[--length] & 0xc0) == 0x80)
			continue;
	text[length] = 0;
	view->is_typing_filter = key != KEY_ESCAPE && key != KEY_ENTER;
}

void keys_handle(struct top_view *view, int key)
{
	const struct binding *binding = find_binding(key);
	bool keeps_the_screen = binding && (binding->act == move_rows ||
					    binding->act == move_screens || binding->act == redraw);

	if (key == KEY_RESIZE)
		return;
	view->hint = NULL;
	if (view->is_typing_filter && !(keeps_the_screen && (key < ' ' || key > UCHAR_MAX))) {
		type_filter(view, key);
	} else if (view->page.count && !keeps_the_screen) {
		buffer_free(&view->page);
		view->page_line = 0;
	} else if (binding) {
		binding->act(view, binding->argument);
	}
}
