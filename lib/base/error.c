#include "base/error.h"

#include <stdarg.h>
#include <string.h>

void error_format(struct error *error, int code, const char *format, ...)
{
	/* Formatted aside, because an argument may be the message that this one replaces. */
	struct error result = { .code = code };
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(result.message, sizeof(result.message), format, arguments);
	va_end(arguments);
	if (code) {
		size_t length = strlen(result.message);

		snprintf(result.message + length, sizeof(result.message) - length, ": %s",
			 strerror(code));
	}
	*error = result;
}

void notice(const struct notices *notices, const char *format, ...)
{
	char message[2048];
	va_list arguments;

	if (!notices->receive)
		return;
	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	notices->receive(notices->context, message);
}
