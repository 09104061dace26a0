#include "profile/os_release.h"

#include "base/file.h"
#include "base/text.h"

/* The best first: the product's own version, its distribution's, and that of a rolling one. */
static const char *const keys[] = { "IMAGE_VERSION", "VERSION_ID", "BUILD_ID" };

/* As a shell reads one word. Commas become dots, because selectors are lists with commas. */
static void unquote(const char *value, char version[SPAN_NAME_SIZE])
{
	char quote = *value == '"' || *value == '\'' ? *value : 0;
	size_t length = 0;

	for (value += quote != 0; *value && length + 1 < SPAN_NAME_SIZE; value++) {
		if (*value == (quote ?: ' '))
			break;
		if (*value == '\\' && quote != '\'' && value[1])
			value++;
		version[length++] = *value == ',' ? '.' : *value;
	}
	version[length] = 0;
}

void os_release_parse_version(char *os_release, char version[SPAN_NAME_SIZE])
{
	char found[ARRAY_SIZE(keys)][SPAN_NAME_SIZE] = { 0 };

	for (char *line; (line = strsep(&os_release, "\n"));) {
		char *value = text_trim(line);
		const char *key = strsep(&value, "=");

		for (size_t i = 0; value && i < ARRAY_SIZE(keys); i++)
			if (!strcmp(key, keys[i]))
				unquote(value, found[i]);
	}
	*version = 0;
	for (size_t i = 0; i < ARRAY_SIZE(keys) && !*version; i++)
		text_copy(version, SPAN_NAME_SIZE, found[i]);
}

void os_release_read_version(char version[SPAN_NAME_SIZE])
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	*version = 0;
	if ((file_read(&text, "/etc/os-release") || file_read(&text, "/usr/lib/os-release")) &&
	    *buffer_text(&text))
		os_release_parse_version((char *)text.items, version);
}
