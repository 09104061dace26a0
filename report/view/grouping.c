#include "view/grouping.h"

#include "profile/profile.h"

static const struct {
	const char *name, *title;
} words[GROUP_COUNT] = {
	[GROUP_NONE] = { "none", "" },
	[GROUP_FUNCTION] = { "function", "Function" },
	[GROUP_OBJECT] = { "object", "Object" },
	[GROUP_LINE] = { "line", "Line" },
	[GROUP_PROCESS] = { LABEL_PROCESS, "Process" },
	[GROUP_THREAD] = { LABEL_THREAD, "Thread" },
	[GROUP_UNIT] = { LABEL_UNIT, "Unit" },
	[GROUP_CPU] = { LABEL_CPU, "CPU" },
	[GROUP_PID] = { LABEL_PID, "PID" },
	[GROUP_TID] = { LABEL_TID, "TID" },
	[GROUP_PHASE] = { LABEL_PHASE, "Phase" },
	[GROUP_BOARD] = { LABEL_BOARD, "Board" },
	[GROUP_FIRMWARE] = { LABEL_FIRMWARE, "Firmware" },
};

const char *grouping_name(enum grouping grouping)
{
	return words[grouping].name;
}

const char *grouping_title(enum grouping grouping)
{
	return words[grouping].title;
}

enum grouping grouping_choose(const struct command *command, const char *option, const char *value,
			      const enum grouping *offered, size_t count)
{
	const char *names[GROUP_COUNT + 1] = { 0 };

	for (size_t i = 0; i < count; i++)
		names[i] = grouping_name(offered[i]);
	return offered[cli_choose(command, option, value, names)];
}
