/* What all commands share. Only they print and choose exit statuses. */
#pragma once

#include <getopt.h>

#include "base/error.h"

enum {
	EXIT_USAGE = 2
};

struct command {
	const char *name, *summary;
	const char *usage; /* with the options and an example */
	/* argv[0] is the command's name. */
	int (*run)(const struct command *command, int argc, char **argv);
};

extern const struct command annotate_command, counters_command, diff_command, doctor_command,
	events_command, export_command, flame_command, import_command, mark_command, merge_command,
	pack_command, pgo_command, push_command, record_command, report_command, snapshot_command,
	stacks_command, stat_command, status_command, timeline_command, top_command,
	unwind_table_command;

/* Prints to standard error. */
extern const struct notices cli_notices;

#define CLI_HELP_OPTION                        \
	{                                      \
		"help", no_argument, NULL, 'h' \
	}

#define CLI_VERBOSE_OPTION                        \
	{                                         \
		"verbose", no_argument, NULL, 'v' \
	}

/* getopt_long(), which deals with -h, -v and mistakes by itself. `letters` needs neither. */
int cli_next_option(const struct command *command, int argc, char **argv, const char *letters,
		    const struct option *options);
/* Prints the mistake and exits with EXIT_USAGE. */
_Noreturn void cli_misuse(const struct command *command, const char *format, ...) PRINTF_LIKE(2, 3);
/* For the result of parsing an option's value: cli_misuse() unless it is true. */
void cli_check(const struct command *command, bool ok, const struct error *error);
/* The index of `value` in `choices`, which ends with NULL; else cli_misuse(). */
int cli_choose(const struct command *command, const char *option, const char *value,
	       const char *const *choices);
/* For a --format of text or json. */
bool cli_wants_json(const struct command *command, const char *format);
void cli_refuse_arguments(const struct command *command, int argc, char **argv);
/* Prints the error unless `ok`, and gives the exit status. */
int cli_finish(bool ok, const struct error *error);
