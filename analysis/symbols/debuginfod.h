#pragma once

#include <limits.h>

#include "elf/elf_file.h"

/* Gets a debug file into the user's cache. No server is asked unless DEBUGINFOD_URLS names one. */
bool debuginfod_fetch(const struct build_id *id, char path[PATH_MAX]);
