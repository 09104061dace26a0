#include "gcda/gimple.h"

#include <ctype.h>

#include "base/text.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$*"

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* Takes ":NUMBER" off the end of the text from `start` to `*end`. */
static bool take_last_number(const char *start, const char **end, unsigned *number)
{
	const char *digits = *end;

	while (digits > start && isdigit((unsigned char)digits[-1]))
		digits--;
	if (digits == *end || digits == start || digits[-1] != ':')
		return false;
	*number = (unsigned)strtoul(digits, NULL, 10);
	*end = digits - 1;
	return true;
}

struct location {
	struct word path;
	unsigned line, column;
};

/* The length of "[PATH:LINE:COLUMN] " or "[PATH:LINE:COLUMN discrim N] " at `text`, or 0. */
static size_t parse_location(const char *text, struct location *location)
{
	const char *close = text + 1 + strcspn(text + 1, "[]");

	if (!starts_with(close, "] "))
		return 0;
	if (starts_with(text, "[0:0")) {
		*location = (struct location){ 0 };
		return (size_t)(close + 2 - text);
	}

	const char *end =
		memmem(text, (size_t)(close - text), " discrim ", strlen(" discrim ")) ?: close;

	if (!take_last_number(text, &end, &location->column) ||
	    !take_last_number(text, &end, &location->line))
		return 0;
	location->path = (struct word){ text + 1, (size_t)(end - text - 1) };
	return (size_t)(close + 2 - text);
}

/* Operands have locations too. Only one at the very start is the statement's. */
static void take_locations(struct gimple *gimple, char *text, struct buffer *path)
{
	char *kept = text;

	for (const char *next = text; *next;) {
		struct location location;
		size_t length = *next == '[' ? parse_location(next, &location) : 0;

		if (length && next == text && location.line) {
			path->count = 0;
			buffer_bytes(path, location.path.text, location.path.length);
			gimple->path = buffer_text(path);
			gimple->line = location.line;
			gimple->column = location.column;
		}
		if (length)
			next += length;
		else
			*kept++ = *next++;
	}
	*kept = 0;
}

/* Such as "f (", "_3 (", "p_2(D) (" and "OBJ_TYPE_REF(". Internal functions start with a dot. */
static struct word callee_at(const char *text)
{
	size_t length = strspn(text, NAME_CHARACTERS);

	if (starts_with(text, "OBJ_TYPE_REF("))
		return (struct word){ text, length };
	if (starts_with(text + length, "(D)"))
		length += strlen("(D)");
	if (starts_with(text + length, "(ab)"))
		length += strlen("(ab)");
	if (!starts_with(text + length, " (") || *text == '.' || starts_with(text, "__asm__"))
		length = 0;
	return (struct word){ text, length };
}

static struct word take_word(const char **text)
{
	struct word word = { *text, strcspn(*text, " ") };

	*text += word.length;
	*text += **text == ' ';
	return word;
}

static enum relation relation_of(struct word operator)
{
	if (operator.length == 2 && starts_with(operator.text, "=="))
		return RELATION_EQUAL;
	if (operator.length == 2 && starts_with(operator.text, "!="))
		return RELATION_UNEQUAL;
	if (operator.length != 1 &&(operator.length != 2 || operator.text[1] != '='))
		return RELATION_UNKNOWN;
	if (*operator.text == '<')
		return RELATION_LESS;
	return *operator.text == '>' ? RELATION_GREATER : RELATION_UNKNOWN;
}

/* "LEFT OPERATOR RIGHT" and one closing character. */
static void parse_operation(struct gimple *gimple, const char *text)
{
	struct word left = take_word(&text);
	struct word operator= take_word(&text);
	struct word right = take_word(&text);

	if (*text || !right.length)
		return;
	gimple->left = left;
	gimple->right = (struct word){ right.text, right.length - 1 };
	gimple->relation = relation_of(operator);
}

static void parse_work(struct gimple *gimple, const char *text)
{
	const char *equals = strstr(text, " = ") ?: strstr(text, " ={v} ");
	const char *value = equals ? strchr(equals + 1, ' ') + 1 : NULL;

	gimple->kind = STATEMENT_OTHER;
	gimple->callee = callee_at(text);
	if (!gimple->callee.length && value)
		gimple->callee = callee_at(value);
	if (gimple->callee.length) {
		gimple->kind = STATEMENT_CALL;
	} else if (value) {
		gimple->result = (struct word){ text, (size_t)(equals - text) };
		parse_operation(gimple, value);
		if (*text == '*' || starts_with(text, "MEM") ||
		    memmem(text, gimple->result.length, "->", 2))
			gimple->kind = STATEMENT_STORE;
	}
}

bool gimple_parse(struct gimple *gimple, char *line, struct buffer *path)
{
	char *text = text_trim(line);

	*gimple = (struct gimple){ .text = text };
	take_locations(gimple, text, path);
	if (starts_with(text, "# DEBUG BEGIN_STMT") || starts_with(text, "# DEBUG INLINE_ENTRY")) {
		gimple->kind = STATEMENT_MARKER;
		return true;
	}
	if (!*text || strchr("#</", *text) || starts_with(text, "goto ") ||
	    text_ends_with(text, ":") || strstr(text, "{CLOBBER"))
		return false;
	gimple->kind = STATEMENT_BRANCH;
	if (starts_with(text, "if ("))
		parse_operation(gimple, text + strlen("if ("));
	else if (!starts_with(text, "switch ("))
		parse_work(gimple, text);
	return true;
}
