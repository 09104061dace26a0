/* What every reading command takes: stores, selectors and where to look for symbols. */
#pragma once

#include "cli/cli.h"
#include "store/store_reader.h"
#include "symbols/finder.h"

#define DEFAULT_STORE "carom.data"

enum input_option {
	OPTION_SINCE = 0x100,
	OPTION_UNTIL,
	OPTION_LAST,
	OPTION_BOOT,
	OPTION_SNAPSHOT,
	OPTION_PHASE,
	OPTION_PROCESS,
	OPTION_UNIT,
	OPTION_CPU,
	OPTION_BOARD,
	OPTION_FIRMWARE,
	OPTION_EVENT,
	OPTION_LONGER_THAN,
	OPTION_ALL_THREADS,
	OPTION_SYSROOT,
	OPTION_DEBUG_DIR,
	OPTION_VMLINUX,
	OPTION_FIRST_OWN, /* a command numbers its own long options from here */
};

/* clang-format off */
#define INPUT_OPTIONS \
	{ "since", required_argument, NULL, OPTION_SINCE }, \
	{ "until", required_argument, NULL, OPTION_UNTIL }, \
	{ "last", required_argument, NULL, OPTION_LAST }, \
	{ "boot", required_argument, NULL, OPTION_BOOT }, \
	{ "snapshot", required_argument, NULL, OPTION_SNAPSHOT }, \
	{ "phase", required_argument, NULL, OPTION_PHASE }, \
	{ "process", required_argument, NULL, OPTION_PROCESS }, \
	{ "unit", required_argument, NULL, OPTION_UNIT }, \
	{ "cpu", required_argument, NULL, OPTION_CPU }, \
	{ "board", required_argument, NULL, OPTION_BOARD }, \
	{ "firmware", required_argument, NULL, OPTION_FIRMWARE }, \
	{ "event", required_argument, NULL, OPTION_EVENT }, \
	{ "longer-than", required_argument, NULL, OPTION_LONGER_THAN }, \
	{ "all-threads", no_argument, NULL, OPTION_ALL_THREADS }, \
	{ "sysroot", required_argument, NULL, OPTION_SYSROOT }, \
	{ "debug-dir", required_argument, NULL, OPTION_DEBUG_DIR }, \
	{ "vmlinux", required_argument, NULL, OPTION_VMLINUX }, \
	CLI_VERBOSE_OPTION, \
	CLI_HELP_OPTION

#define INPUT_USAGE \
	"Without a STORE, ./carom.data is read if it exists, else the service's store.\n" \
	"  -v, --verbose               every note on what limits the data, whole\n" \
	"\n" \
	"Selectors (names take commas and shell patterns):\n" \
	"  --since TIME, --until TIME  10m, \"2 hours ago\", 03:10, \"tuesday 03:10\", 2026-03-01\n" \
	"  --last TIME                 the end of whatever else is selected\n" \
	"  --boot N                    0 is the newest boot, and -1 the one before\n" \
	"  --snapshot NAME|NUMBER      the newest snapshot of that name, in place of the history\n" \
	"  --phase NAME                from 'carom mark NAME' to the next mark\n" \
	"  --process NAME|PID, --unit NAME, --cpu LIST, --board NAME, --firmware VERSION\n" \
	"  --event NAME                the event to show; default: the first one recorded\n" \
	"  --event wait|preempted|wall time off the CPU, or all of it; see 'carom record --waits'\n" \
	"  --event held|woken|running  waits with their holder or waker; exact time on the CPU\n" \
	"  --longer-than TIME          only the waits of at least that length\n" \
	"  --all-threads               also the threads that only ever sleep\n" \
	"\n" \
	"Symbols (only files with the recorded build ID are used):\n" \
	"  --sysroot DIR               a copy of the board's root, or of its debug files\n" \
	"  --debug-dir DIR|FILE        searched by build ID, to any depth\n" \
	"  --vmlinux FILE              gives kernel frames lines and inlined calls\n"
/* clang-format on */

struct wait_view {
	int64_t longer_than;
	bool has_all_threads;

	/* The command sets these. */
	bool drops_idle_threads, ends_at_own_code; /* as in struct event_choice */
	bool keeps_all_events;			   /* unless one is asked for */
	bool chooses_later;			   /* by time_event_choose() */
	struct notices notices;
};

/* Zero it, give it the options, then call input_finish(). */
struct input {
	struct path_list stores;
	struct store_query query;
	const char *event; /* as typed, or NULL */
	struct wait_view waits;
	struct profile *with_waits; /* all that was read, if the view shows only a part */
	struct symbol_options symbols;
	struct store_findings findings; /* of input_read() */
	const char *source;		/* names the stores for a heading, once they are open */
	bool wants_open_interval; /* what the service has not yet written, if its store is read */

	const char *since, *until;
	const char *snapshot; /* as typed, or NULL */
	int64_t last;	      /* until input_open() has made it a period */
	struct store_set set;
	struct path_list opened; /* `stores`, and then the open interval */
	int open_interval_fd;
	VEC(char *) owned;
};

void input_free(struct input *input);
/* Takes an option that cli_next_option() gave and that is one of INPUT_OPTIONS. */
void input_take_option(struct input *input, const struct command *command, int option);
/* Takes the remaining arguments as stores. */
void input_finish(struct input *input, const struct command *command, int argc, char **argv);
/* For a view: takes the service's open interval too, and holds notices for digest_print(). */
void input_serve_view(struct input *input);

/* By --event, or by --longer-than. */
bool input_has_event(const struct input *input);
/* Whether any time or boot was asked for. */
bool input_has_period(const struct input *input);
/* Makes `set` and `query` ready for use. Reading does this by itself. */
bool input_open(struct input *input, struct error *error);

/* Reads the stores. Selectors that match nothing are an error that says what there is. */
struct profile *input_read(struct input *input, struct error *error);
/* After reading with store_visit(): fails likewise if no interval matched. */
bool input_check_period(struct input *input, struct error *error);
/* The profile's own name for the chosen event, or NULL if it has no such event. */
const char *input_event(const struct input *input, const struct profile *profile,
			struct error *error);
