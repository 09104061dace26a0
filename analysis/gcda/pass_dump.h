/* The text of -fdump-ipa-profile-lineno-blocks-details-asmname. */
#pragma once

#include "gcda/notes.h"

/*
 * Fills in the functions from `first` on, which have their graphs. The dump is no stable interface,
 * so it fails unless the dump shows each arc of each of them.
 */
bool pass_dump_read(struct notes *notes, uint32_t first, FILE *dump, struct error *error);
