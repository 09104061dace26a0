/*
 * Many names in little memory. A kernel's are made of a few thousand words with underscores between
 * them, so each is kept as the numbers of its words. A zeroed one is empty.
 */
#pragma once

#include "base/intern.h"

/* The kernel's KSYM_NAME_LEN. */
#define PACKED_NAME_SIZE 512

struct packed_names {
	struct intern words;
	struct buffer numbers;
};

void packed_names_free(struct packed_names *names);
/* Returns its key; a later name's is larger. */
uint32_t packed_names_add(struct packed_names *names, const char *name);
/* Whether memory ever ran out. No key may be used then. */
bool packed_names_failed(const struct packed_names *names);
/* Fills `name`, cutting what does not fit, and returns it. */
const char *packed_names_get(const struct packed_names *names, uint32_t key,
			     char name[PACKED_NAME_SIZE]);
