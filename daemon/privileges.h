/* The process that parses other people's files keeps only what sampling needs. */
#pragma once

#include <pwd.h>

#include "config.h"

/* The configured user if we are root and it exists; else NULL, and we stay who we are. */
const struct passwd *privileges_find_user(const struct config *config,
					  const struct notices *notices);
/* All capabilities are still held afterwards. */
bool privileges_become_user(const struct passwd *user, struct error *error);
bool privileges_keep_for_sampling(struct error *error);
bool privileges_keep_for_opening(struct error *error);
/* Turns the capabilities that this thread has kept on or off. */
bool privileges_use(bool is_wanted);
/* For the real-time thread: each thread has capabilities of its own. */
bool privileges_keep_for_scheduling(struct error *error);
