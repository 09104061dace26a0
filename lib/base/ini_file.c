#include "base/ini_file.h"

#include <ctype.h>
#include <ini.h>
#include <string.h>

#include "base/text.h"

struct parse {
	FILE *stream;
	ini_visitor *visit;
	void *context;
	struct error *error;
	char *line;
	size_t line_capacity;
	int line_number;
	bool failed;
};

static void cut_comment(char *line)
{
	for (char *hash = strchr(line, '#'); hash; hash = strchr(hash + 1, '#'))
		if (hash == line || isspace((unsigned char)hash[-1]))
			*hash = 0;
}

/* Text copied from a web page has these in the place of spaces. */
static void replace_no_break_spaces(char *line)
{
	for (char *found; (found = strstr(line, "\u00a0"));) {
		*found = ' ';
		memmove(found + 1, found + 2, strlen(found + 1));
	}
}

/* Trims, because inih takes an indented line as more of the value before it. */
static char *next_line(char *to, int size, void *context)
{
	struct parse *parse = context;
	ssize_t length =
		parse->failed ? -1 : getline(&parse->line, &parse->line_capacity, parse->stream);

	if (length < 0)
		return NULL;
	parse->line_number++;
	if (strlen(parse->line) != (size_t)length) {
		parse->failed = !fail(parse->error,
				      "this is not UTF-8 text; save the file as UTF-8, not UTF-16");
		return NULL;
	}
	replace_no_break_spaces(parse->line);
	if (strchr(text_trim(parse->line), '\r')) {
		parse->failed = !fail(parse->error,
				      "lines end with CR alone; save the file with LF or CRLF");
		return NULL;
	}
	cut_comment(parse->line);

	const char *line = text_trim(parse->line);

	if (strlen(line) + 1 >= (size_t)size && *line != ';') {
		parse->failed = !fail(parse->error, "the line is longer than %d bytes", size - 2);
		return NULL;
	}
	text_copy(to, (size_t)size, line);
	return to;
}

static int handle_pair(void *context, const char *section, const char *key, const char *value)
{
	struct parse *parse = context;
	char plain_section[64], plain_key[64], plain_value[INI_MAX_LINE];
	size_t length = strlen(value);
	bool is_quoted = length >= 2 && strchr("\"'", value[0]) && value[length - 1] == value[0];

	text_copy(plain_section, sizeof(plain_section), section);
	text_copy(plain_key, sizeof(plain_key), key);
	for (char *next = plain_key; *next; next++)
		*next = *next == '-' || *next == ' ' ? '_' : (char)tolower((unsigned char)*next);
	snprintf(plain_value, sizeof(plain_value), "%.*s", (int)length - 2 * is_quoted,
		 value + is_quoted);
	parse->failed = !parse->visit(parse->context, text_trim(plain_section), plain_key,
				      plain_value, parse->error);
	return 1;
}

bool ini_read_stream(FILE *stream, const char *name, ini_visitor *visit, void *context,
		     struct error *error)
{
	struct parse parse = {
		.stream = stream, .visit = visit, .context = context, .error = error
	};
	int bad_line = ini_parse_stream(next_line, &parse, handle_pair, &parse);

	free(parse.line);
	if (ferror(stream))
		return fail_errno(error, "cannot read %s", name);
	if (bad_line)
		return fail(error, "%s:%d: expected 'key = value' or '[section]'", name, bad_line);
	return !parse.failed || fail(error, "%s:%d: %s", name, parse.line_number, error->message);
}

bool ini_read_file(const char *path, ini_visitor *visit, void *context, struct error *error)
{
	CLEANUP(fclosep) FILE *stream = fopen(path, "re");

	return stream ? ini_read_stream(stream, path, visit, context, error)
		      : fail_errno(error, "cannot read %s", path);
}
