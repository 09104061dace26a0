/* The folders of the store and the socket, which the daemon's own user may have no right to make.
 */
#pragma once

#include <pwd.h>

#include "base/error.h"

/* Makes it, with any missing parents. A folder that is made here is given to `user`, unless NULL.
 */
bool folder_make(const char *path, const struct passwd *user, struct error *error);

/* A child that stays root, and does nothing but make one folder again. A zeroed one is absent. */
struct folder_keeper {
	pid_t pid;
	int socket;
};

/* As root. None is started where `user` could make the folder anyway. */
bool folder_keeper_start(struct folder_keeper *keeper, const char *path, const struct passwd *user,
			 struct error *error);
void folder_keeper_stop(struct folder_keeper *keeper);
/* Returns when it has tried. */
void folder_keeper_ask(const struct folder_keeper *keeper);
