/*
 * The protocol of sd_notify(3), which systemd keeps stable for this use. libsystemd and the five
 * libraries that it brings would take a sixth of an idle daemon's memory.
 */
#include "supervisor.h"

#include <stdarg.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/clock.h"

bool supervisor_is_present(void)
{
	return getenv("NOTIFY_SOCKET") && getenv("RUNTIME_DIRECTORY");
}

static void send_state(const char *path, const char *state)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	size_t length = strnlen(path, sizeof(address.sun_path));
	CLEANUP(closep) int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);

	memcpy(address.sun_path, path, length);
	/* That marks an abstract name. */
	if (*path == '@')
		*address.sun_path = 0;
	if (fd >= 0)
		sendto(fd, state, strlen(state), MSG_NOSIGNAL, (const struct sockaddr *)&address,
		       (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length));
}

void supervisor_tell(const char *format, ...)
{
	const char *path = getenv("NOTIFY_SOCKET");
	char state[2048];
	va_list arguments;

	if (!path)
		return;
	va_start(arguments, format);
	vsnprintf(state, sizeof(state), format, arguments);
	va_end(arguments);
	send_state(path, state);
}

int64_t supervisor_watchdog_period(void)
{
	const char *microseconds = getenv("WATCHDOG_USEC"), *pid = getenv("WATCHDOG_PID");

	if (!microseconds || (pid && strtol(pid, NULL, 10) != getpid()))
		return 0;
	return (int64_t)MIN(strtoull(microseconds, NULL, 10), (uint64_t)(DAY / MICROSECOND)) *
	       MICROSECOND / 3;
}
