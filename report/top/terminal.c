#include "top/terminal.h"

#include <langinfo.h>
#include <locale.h>
#include <signal.h>
#include <stdarg.h>
#include <term.h>
#include <termios.h>
#include <wchar.h>

#include "base/text.h"
#include "cli/progress.h"

/* Long enough for the rest of a key's sequence on a slow serial line. */
#define ESCAPE_DELAY_MS 100

/* Static, because a signal handler needs it. */
static struct {
	SCREEN *screen;
	struct termios original_modes;
	struct buffer farewell;
	bool is_unicode, is_coloured;
} terminal;

static const struct {
	short colour;
	attr_t with_colour, without_colour;
} styles[] = {
	[STYLE_PLAIN] = { -1, A_NORMAL, A_NORMAL },
	[STYLE_STRONG] = { -1, A_BOLD, A_BOLD },
	[STYLE_BANNER] = { -1, A_REVERSE, A_REVERSE },
	[STYLE_CURSOR] = { COLOR_CYAN, A_REVERSE, A_REVERSE },
	[STYLE_ACCENT] = { COLOR_CYAN, A_NORMAL, A_NORMAL },
	[STYLE_LOW] = { COLOR_GREEN, A_NORMAL, A_NORMAL },
	[STYLE_MEDIUM] = { COLOR_YELLOW, A_NORMAL, A_NORMAL },
	[STYLE_HIGH] = { COLOR_RED, A_BOLD, A_BOLD },
};

bool terminal_check(struct error *error)
{
	int status;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO))
		return fail(
			error,
			"top needs a terminal; use 'ssh -t', or 'carom report' for a pipe or a file");

	bool is_known = setupterm(NULL, STDOUT_FILENO, &status) == OK;
	bool can_draw = is_known && tigetstr("cup");

	if (is_known)
		del_curterm(cur_term);
	return can_draw ||
	       fail(error, "the terminal type '%s' %s; try TERM=vt100", getenv("TERM") ?: "",
		    is_known ? "cannot move its cursor" : "has no terminfo entry");
}

static int add_to_farewell(int byte)
{
	buffer_integer(&terminal.farewell, (uint64_t)byte, 1);
	return byte;
}

/* endwin() is not safe in a handler, so its work is prepared as bytes. */
static void prepare_farewell(void)
{
	static const char *const capabilities[] = { "sgr0", "cnorm", "rmkx", "rmcup" };

	/* A terminal stops the cursor at its last line, whatever its size is by then. */
	tputs(tiparm(tigetstr("cup"), 998, 0), 1, add_to_farewell);
	buffer_printf(&terminal.farewell, "\r\n");
	for (size_t i = 0; i < ARRAY_SIZE(capabilities); i++)
		if (tigetstr(capabilities[i]))
			tputs(tigetstr(capabilities[i]), 1, add_to_farewell);
}

static void restore_and_die(int number)
{
	/* While suspended, the terminal is the shell's. isendwin() only reads a flag. */
	if (!isendwin()) {
		tcsetattr(STDOUT_FILENO, TCSANOW, &terminal.original_modes);
		(void)!write(STDOUT_FILENO, terminal.farewell.items, terminal.farewell.count);
	}
	raise(number);
}

/* ncurses itself sees to suspending and resizing. */
static void catch_fatal_signals(void)
{
	static const int numbers[] = { SIGHUP,	SIGINT,	 SIGQUIT, SIGILL,  SIGTRAP, SIGABRT,
				       SIGBUS,	SIGFPE,	 SIGUSR1, SIGSEGV, SIGUSR2, SIGPIPE,
				       SIGALRM, SIGTERM, SIGXCPU, SIGXFSZ, SIGSYS };
	struct sigaction action = { .sa_handler = restore_and_die, .sa_flags = SA_RESETHAND }, old;

	sigfillset(&action.sa_mask);
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (sigaction(numbers[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
			sigaction(numbers[i], &action, NULL);
}

/* Behind a serial line that says "vt100" is usually an emulator that sends these too. */
static void define_common_keys(void)
{
	static const struct {
		const char *sequence;
		int key;
	} keys[] = { { "\033[A", KEY_UP },    { "\033[B", KEY_DOWN },	{ "\033[C", KEY_RIGHT },
		     { "\033[D", KEY_LEFT },  { "\033[5~", KEY_PPAGE }, { "\033[6~", KEY_NPAGE },
		     { "\033[1~", KEY_HOME }, { "\033[4~", KEY_END },	{ "\033OH", KEY_HOME },
		     { "\033OF", KEY_END } };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		define_key(keys[i].sequence, keys[i].key);
}

static void choose_looks(bool wants_ascii)
{
	/* A login on a serial line has the system's locale, whatever the terminal can show. */
	terminal.is_unicode =
		!wants_ascii && has_colors() && !strcmp(nl_langinfo(CODESET), "UTF-8");
	if (!terminal.is_unicode)
		setlocale(LC_CTYPE, "C");
	terminal.is_coloured = has_colors() && !*(getenv("NO_COLOR") ?: "") &&
			       start_color() == OK && use_default_colors() == OK;
	for (size_t style = 1; terminal.is_coloured && style < ARRAY_SIZE(styles); style++)
		init_pair((short)style, styles[style].colour, -1);
}

bool terminal_open(bool wants_ascii, struct error *error)
{
	if (!setlocale(LC_CTYPE, ""))
		wants_ascii = true;
	tcgetattr(STDOUT_FILENO, &terminal.original_modes);
	catch_fatal_signals();
	progress_silence();
	terminal.screen = newterm(NULL, stdout, stdin);
	if (!terminal.screen)
		return fail(error, "cannot set up the terminal; try TERM=vt100");
	prepare_farewell();
	choose_looks(wants_ascii);
	cbreak();
	noecho();
	curs_set(0);
	nodelay(stdscr, true);
	keypad(stdscr, true);
	set_escdelay(ESCAPE_DELAY_MS);
	define_common_keys();
	return true;
}

void terminal_close(void)
{
	/* With no second screen to leave, the prompt would be written over the last line. */
	terminal_fill(LINES - 1, STYLE_PLAIN);
	refresh();
	endwin();
}

int terminal_next_key(void)
{
	int key = getch();

	if (key == '\n' || key == '\r')
		return KEY_ENTER;
	return key == '\b' || key == 127 ? KEY_BACKSPACE : key;
}

static void use_style(enum style style)
{
	attrset(terminal.is_coloured ? styles[style].with_colour | COLOR_PAIR(style)
				     : styles[style].without_colour);
}

/* How many bytes of printable text fit in `*width` columns, which becomes the number used. */
static size_t fit(const char *text, int *width)
{
	size_t length = 0;
	wchar_t character;
	int used = 0;

	for (int size; (size = mbtowc(&character, text + length, MB_CUR_MAX)) > 0; length += size) {
		if (wcwidth(character) > *width - used)
			break;
		used += wcwidth(character);
	}
	*width = used;
	return length;
}

int terminal_width(const char *text)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	int width = INT_MAX;

	fit(text_printable(&scratch, text, ""), &width);
	return width;
}

int terminal_put(int y, int x, int width, enum style style, const char *text)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	const char *printable = text_printable(&scratch, text, "");
	int room = MIN(width, COLS - x), used = room;

	if (room <= 0 || move(y, x) == ERR)
		return x;
	use_style(style);

	bool is_cut = printable[fit(printable, &used)];

	used = room - is_cut;
	addnstr(printable, (int)fit(printable, &used));
	if (is_cut)
		addstr(terminal.is_unicode ? "…" : "~");
	return x + used + is_cut;
}

int terminal_printf(int y, int x, enum style style, const char *format, ...)
{
	char text[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	return terminal_put(y, x, COLS, style, text);
}

void terminal_fill(int y, enum style style)
{
	use_style(style);
	for (int x = 0; x < COLS; x++)
		mvaddch(y, x, ' ');
}

static const char *bar_cell(bool is_full)
{
	if (!terminal.is_unicode)
		return "#";
	return is_full ? "█" : "▌";
}

void terminal_bar(int y, int x, int width, enum style style, double percent)
{
	/* The Linux console's font has no finer blocks than these. */
	int halves = (int)(MIN(percent, 100) * width / 50 + 0.5);

	use_style(style);
	for (int i = 0; i < width && 2 * i < halves && x + i < COLS; i++)
		mvaddstr(y, x + i, bar_cell(2 * i + 1 < halves));
}
