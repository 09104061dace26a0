/* What the rows of a view can be: the words of --by and --root. */
#pragma once

#include "cli/cli.h"

enum grouping {
	GROUP_NONE,
	GROUP_FUNCTION,
	GROUP_OBJECT,
	GROUP_LINE,
	/* These are labels, and their names are the labels' keys. */
	GROUP_PROCESS,
	GROUP_THREAD,
	GROUP_UNIT,
	GROUP_CPU,
	GROUP_PID,
	GROUP_TID,
	GROUP_PHASE,
	GROUP_BOARD,
	GROUP_FIRMWARE,
	GROUP_COUNT
};

const char *grouping_name(enum grouping grouping);
/* For the head of a column. */
const char *grouping_title(enum grouping grouping);
/* The one of `offered` that is named by `value`; else cli_misuse(). */
enum grouping grouping_choose(const struct command *command, const char *option, const char *value,
			      const enum grouping *offered, size_t count);

static inline bool grouping_is_label(enum grouping grouping)
{
	return grouping >= GROUP_PROCESS;
}
