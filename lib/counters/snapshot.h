/*
 * Memory that changes while it is read, seen page by page as it was when first asked for. A 32-bit
 * core writes a 64-bit counter in two steps, so a word counts only once a second look confirms it.
 */
#pragma once

#include "counters/memory.h"

#define SNAPSHOT_PAGE_SIZE 4096

/* Wraps `memory`, whose read() is then asked only for whole pages and may tear words. */
bool snapshot_wrap(struct memory *memory);
