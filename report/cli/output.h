/* Keeps a command's output from destroying what cannot be made again. */
#pragma once

#include "cli/input.h"

/*
 * Fails if `path` is one of the input's stores, a part of any store, or an ELF file, which covers
 * every program and debug file that is found on the way. NULL and "-" pass.
 */
bool output_check(const char *path, const struct input *input, struct error *error);
/* Fails if `path` is the file given for `option`. Either may be NULL. */
bool output_check_apart(const char *path, const char *other, const char *option,
			struct error *error);
