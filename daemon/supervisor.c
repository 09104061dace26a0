#include "supervisor.h"

bool supervisor_is_present(void)
{
	return getenv("NOTIFY_SOCKET") && getenv("RUNTIME_DIRECTORY");
}

#ifdef HAVE_SYSTEMD

#include <stdarg.h>
#include <systemd/sd-daemon.h>

void supervisor_tell(const char *format, ...)
{
	char state[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(state, sizeof(state), format, arguments);
	va_end(arguments);
	sd_notify(0, state);
}

int64_t supervisor_watchdog_period(void)
{
	uint64_t microseconds;

	return sd_watchdog_enabled(0, &microseconds) > 0 ? (int64_t)microseconds * 1000 / 3 : 0;
}

#else

void supervisor_tell(UNUSED const char *format, ...)
{
}

int64_t supervisor_watchdog_period(void)
{
	return 0;
}

#endif
