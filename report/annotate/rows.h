/* What the source listing and the code listing share. Running out of memory sets `failed`. */
#pragma once

#include "annotate/annotation.h"

/* Where an address comes from: a line of the annotated function, then those inlined into it. */
struct origin {
	size_t length; /* 0 if the address is not the function's */
	struct code_place places[MAX_INLINE_DEPTH];
	unsigned function_line;
};

/* False without debug information for that address. */
bool origin_find(struct annotation *annotation, const struct annotated_function *function,
		 uint64_t address, struct origin *origin);

uint32_t annotation_add_string(struct annotation *annotation, const char *text);
/* The text of that line, or 0. */
uint32_t annotation_line_text(struct annotation *annotation, struct code_place place);
void rows_add(struct annotation *annotation, struct annotation_rows *rows,
	      struct annotation_row row);
/* Puts a gap in the place of each long run of rows that are far from any sample. */
void rows_shorten(struct annotation *annotation, struct annotation_rows *rows);

void list_source(struct annotation *annotation, struct annotated_function *function);
/* False, with the reason, if it could list only the sampled addresses. */
bool list_code(struct annotation *annotation, struct annotated_function *function,
	       struct error *error);
