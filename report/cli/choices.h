/* For an error: the names that an option could have had, each once, and only the first few. */
#pragma once

#include "base/buffer.h"
#include "base/intern.h"

struct choices {
	struct intern seen;
	struct buffer text;
};

void choices_free(struct choices *choices);
/* NULL and "" are no names. */
void choices_add(struct choices *choices, const char *name);
/* "a, b, ...", or NULL if there are none. */
const char *choices_text(struct choices *choices);
