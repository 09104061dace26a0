#include "base/text.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* These are "printable", yet reorder the rest of the line on screen. */
static bool changes_direction(wchar_t character)
{
	return (character >= 0x202a && character <= 0x202e) ||
	       (character >= 0x2066 && character <= 0x2069);
}

const char *text_printable(struct buffer *scratch, const char *text, const char *reserved)
{
	scratch->count = 0;
	for (size_t left = strlen(text), size; left; left -= size, text += size) {
		wchar_t character;

		size = mbrtowc(&character, text, left, &(mbstate_t){ 0 });
		if (size <= left && iswprint((wint_t)character) && !changes_direction(character) &&
		    !strchr(reserved, *text)) {
			buffer_bytes(scratch, text, size);
		} else {
			size = 1;
			buffer_printf(scratch, "\\x%02x", (unsigned char)*text);
		}
	}
	return buffer_text(scratch);
}

void text_print_message(const char *format, ...)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	char message[8192], *rest = message;
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	fprintf(stderr, "%s: %s\n", program_invocation_short_name,
		text_printable(&scratch, strsep(&rest, "\n"), ""));
	while (rest)
		fprintf(stderr, "  %s\n", text_printable(&scratch, strsep(&rest, "\n"), ""));
}

void text_print_notice(UNUSED void *unused, const char *message)
{
	text_print_message("%s", message);
}

char *text_trim(char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	for (size_t length = strlen(text); length && isspace((unsigned char)text[length - 1]);)
		text[--length] = 0;
	return text;
}

bool text_ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);

	return length >= suffix_length && !strcmp(text + length - suffix_length, suffix);
}

void text_copy(char *to, size_t size, const char *from)
{
	size_t length = strnlen(from, size - 1);

	memcpy(to, from, length);
	to[length] = 0;
}
