/* The command of `record` or `stat`. It waits before its exec, so that the events can start first.
 */
#pragma once

#include <signal.h>

#include "base/error.h"

struct child {
	pid_t pid; /* 0 once it has been reaped */
	int channel;
	int status; /* as a shell gives it */
};

/* The command starts with the signal mask `mask`. */
bool child_prepare(struct child *child, char *const *argv, const sigset_t *mask,
		   struct error *error);
/* Lets it run. If the exec fails, `status` is 126 or 127. */
bool child_release(struct child *child, const char *name, struct error *error);
/* Ends it if it still runs: by SIGTERM, and by SIGKILL if that is not enough. */
void child_end(struct child *child);

/* Turns the signals that end a run into a descriptor. `original` is the mask for the command. */
bool child_take_signals(int *signal_fd, sigset_t *original, struct error *error);
/* Passes those signals on, and is true once the command has ended. With NULL, once one has come. */
bool child_is_told_to_stop(struct child *child, int signal_fd);
