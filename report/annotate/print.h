#pragma once

#include <jansson.h>

#include "annotate/annotation.h"

/* Appends lines that are safe for a terminal. */
void annotation_print(const struct annotation *annotation, struct buffer *out);
/* NULL when memory runs out. */
json_t *annotation_json(const struct annotation *annotation);
