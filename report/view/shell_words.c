#include "view/shell_words.h"

#include "base/text.h"

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@"

void shell_add_argument(struct buffer *command, const char *option, const char *value)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	if (!value)
		return;
	buffer_printf(command, "%s%s ", *option ? " " : "", option);
	if (*value && !value[strspn(value, PLAIN_CHARACTERS)]) {
		buffer_printf(command, "%s", value);
		return;
	}

	const char *escaped = text_printable(&scratch, value, "'\\");

	buffer_printf(command, "%s'%s'", strcmp(escaped, value) ? "$" : "", escaped);
	command->failed |= scratch.failed;
}
