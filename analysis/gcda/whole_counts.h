/* From real numbers on arcs to counts that a run could have given. */
#pragma once

#include "gcda/notes.h"

/* Adds `flow`, which it uses up, to `counts`. They balance exactly. False when memory runs out. */
bool round_counts(const struct noted_function *function, double *flow, uint64_t *counts);
/*
 * Gives each loop a way in, and each function that so gains an entry a call. The way into a long
 * loop has no samples, and GCC discards all counts of a function that was never entered.
 */
bool connect_counts(const struct notes *notes, uint64_t **counts);
uint64_t block_runs(const struct noted_function *function, const uint64_t *counts, uint32_t block);
