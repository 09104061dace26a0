/* INI files as people save them: a BOM, CRLF, indentation, letter case and quotes do not matter. */
#pragma once

#include "base/error.h"

/* `key` is in lower case, with '_' for '-' and ' '. The message gets the file and line put first. */
typedef bool ini_visitor(void *context, const char *section, const char *key, const char *value,
			 struct error *error);

/* `name` is for messages. */
bool ini_read_stream(FILE *stream, const char *name, ini_visitor *visit, void *context,
		     struct error *error);
bool ini_read_file(const char *path, ini_visitor *visit, void *context, struct error *error);
