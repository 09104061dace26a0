#include "cli/progress.h"

#include <string.h>

#include "base/clock.h"
#include "base/util.h"

#define FIRST_DELAY (300 * MILLISECOND)
#define REFRESH (100 * MILLISECOND)
#define WIPE "\033[K"

/* Static, as the terminal is. */
static int64_t due;
static bool is_shown, is_silenced;

static bool is_watched(void)
{
	pid_t foreground = tcgetpgrp(STDERR_FILENO);

	return isatty(STDERR_FILENO) && strcmp(getenv("TERM") ?: "dumb", "dumb") &&
	       (foreground < 0 || foreground == getpgrp());
}

void progress_show(const char *activity, uint64_t done, uint64_t total)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC_COARSE);

	due = due ?: now + FIRST_DELAY;
	if (now < due)
		return;
	due = now + REFRESH;
	if (is_silenced || !is_watched())
		return;
	/* The cursor goes back, so that a message that comes unannounced writes over the line. */
	fprintf(stderr, "%s: %d%%" WIPE "\r", activity,
		(int)(100 * (double)MIN(done, total) / (double)MAX(total, 1)));
	is_shown = true;
}

void progress_clear(void)
{
	if (is_shown)
		fputs(WIPE, stderr);
	is_shown = false;
}

void progress_silence(void)
{
	progress_clear();
	is_silenced = true;
}

void progress_show_part(void *activity, double part)
{
	progress_show(activity, (uint64_t)(1000 * part), 1000);
}
