/* One statement of a dump, as GCC prints it. */
#pragma once

#include "gcda/notes.h"

/* Part of the statement's text. */
struct word {
	const char *text;
	size_t length;
};

struct gimple {
	const char *path; /* or NULL */
	unsigned line, column;
	const char *text; /* without any location */
	enum statement_kind kind;
	struct word callee;
	/* Of "if (LEFT OPERATOR RIGHT)" and "RESULT = LEFT OPERATOR RIGHT;". */
	struct word result, left, right;
	enum relation relation;
};

/* Changes `line`, and borrows it and `path`. False for what gives no code and marks none. */
bool gimple_parse(struct gimple *gimple, char *line, struct buffer *path);
