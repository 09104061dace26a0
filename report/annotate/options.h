/* The options that say where source files are, for annotate and top. */
#pragma once

#include "annotate/source_files.h"
#include "cli/cli.h"

#define DEFAULT_CONTEXT 8

enum source_option {
	OPTION_SOURCE_MAP = 0x200,
	OPTION_SOURCE_DIR,
};

/* clang-format off */
#define SOURCE_OPTIONS \
	{ "source-map", required_argument, NULL, OPTION_SOURCE_MAP }, \
	{ "source-dir", required_argument, NULL, OPTION_SOURCE_DIR }

#define SOURCE_USAGE \
	"Source files (also sought under each --sysroot, as for /usr/src/debug):\n" \
	"  --source-map FROM=TO        what was compiled in FROM is now in TO\n" \
	"  --source-dir DIR            tried with ever shorter tails of each path\n"
/* clang-format on */

/* Takes one of SOURCE_OPTIONS from cli_next_option(), and exits on a mistake. */
void source_search_take_option(struct source_search *search, const struct command *command,
			       int option);
void source_search_free(struct source_search *search);
