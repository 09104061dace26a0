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

PRINTF_LIKE(3, 0)
static void send_notice(const struct notices *notices, double gravity, const char *format,
			va_list arguments)
{
	char message[2048];

	vsnprintf(message, sizeof(message), format, arguments);
	if (notices->receive_graded)
		notices->receive_graded(notices->context, gravity, message);
	else if (notices->receive)
		notices->receive(notices->context, message);
}

void notice(const struct notices *notices, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	send_notice(notices, GRAVITY_USUAL, format, arguments);
	va_end(arguments);
}

void notice_graded(const struct notices *notices, double gravity, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	send_notice(notices, gravity, format, arguments);
	va_end(arguments);
}
