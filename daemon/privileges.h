/* The process that parses other people's files keeps only what sampling needs. */
#pragma once

#include "config.h"

/*
 * As root: hands the store and the socket's folder to the configured user, and becomes that user
 * with all capabilities still held. As anyone else it does nothing.
 */
bool privileges_become_user(const struct config *config, const struct notices *notices,
			    struct error *error);
bool privileges_keep_for_sampling(struct error *error);
bool privileges_keep_for_opening(struct error *error);
