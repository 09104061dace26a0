#include "control/client.h"

#include <sys/socket.h>
#include <sys/time.h>

#define TIMEOUT_SECONDS 15
#define INIT_SCRIPT "/etc/init.d/caromd"

const char *control_socket_path(const char *option)
{
	return option ?: getenv("CAROM_SOCKET") ?: DEFAULT_SOCKET_PATH;
}

bool control_found_no_daemon(const struct error *error)
{
	return error->code == ENOENT || error->code == ECONNREFUSED;
}

/* The test of sd_booted(3). */
static bool runs_systemd(void)
{
	return access("/run/systemd/system", F_OK) == 0;
}

const char *control_trouble_advice(void)
{
	return runs_systemd() ? "see 'systemctl status caromd'" : "see its log";
}

static const char *start_command(void)
{
	if (runs_systemd())
		return "systemctl start caromd";
	return access(INIT_SCRIPT, X_OK) == 0 ? INIT_SCRIPT " start" : "caromd";
}

static bool fail_to_receive(ssize_t result, struct error *error)
{
	if (result < 0 && errno == EAGAIN)
		return fail(error, "caromd did not answer in %d s; %s", TIMEOUT_SECONDS,
			    control_trouble_advice());
	return fail(error, "caromd closed the connection; %s", control_trouble_advice());
}

static bool receive(int fd, void *bytes, size_t size, struct error *error)
{
	for (uint8_t *next = bytes; size;) {
		ssize_t got = TEMP_FAILURE_RETRY(recv(fd, next, size, 0));

		if (got <= 0)
			return fail_to_receive(got, error);
		next += got;
		size -= (size_t)got;
	}
	return true;
}

static bool connect_to(int fd, const char *path, struct error *error)
{
	struct timeval timeout = { .tv_sec = TIMEOUT_SECONDS };
	struct sockaddr_un address;

	if (!control_address(path, &address, error))
		return false;
	setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof(timeout));
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof(timeout));
	if (connect(fd, (const struct sockaddr *)&address, sizeof(address)) == 0)
		return true;

	int code = errno;

	if (code == EACCES)
		error_format(error, 0,
			     "cannot reach caromd at %s: %s; run as root or join the group 'carom'",
			     path, strerror(code));
	else
		error_format(error, 0,
			     "cannot reach caromd at %s: %s; start it with '%s', or give --socket",
			     path, strerror(code), start_command());
	error->code = code;
	return false;
}

static bool read_answer(int fd, struct error *error)
{
	char line[sizeof(error->message) / 2] = "";

	/* Byte by byte, so that none of the body is taken. */
	for (size_t length = 0; length + 1 < sizeof(line) && !strchr(line, '\n'); length++)
		if (!receive(fd, line + length, 1, error))
			return false;
	line[strcspn(line, "\n")] = 0;
	if (!strncmp(line, "error ", 6))
		return fail(error, "caromd: %s", line + 6);
	return !strcmp(line, "ok") || fail(error, "what answers on the socket is not caromd");
}

int control_send(const char *path, struct control_request request, struct error *error)
{
	CLEANUP(closep) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	char line[CONTROL_MAX_LINE];

	snprintf(line, sizeof(line), "%s %s\n", control_verb_name(request.verb),
		 request.argument ?: "");
	if (!connect_to(fd, path, error))
		return -1;
	/* If this fails, so does the read, with a better message. */
	send(fd, line, strlen(line), MSG_NOSIGNAL);
	return read_answer(fd, error) ? take_fd(&fd) : -1;
}

bool control_ask(const char *path, struct control_request request, struct buffer *body,
		 struct error *error)
{
	CLEANUP(closep) int fd = control_send(path, request, error);
	uint8_t chunk[1024];
	ssize_t got;

	if (fd < 0)
		return false;
	while ((got = recv(fd, chunk, sizeof(chunk), 0)) > 0 && !body->failed)
		buffer_bytes(body, chunk, (size_t)got);
	return body->failed ? fail_memory(error) : got == 0 || fail_to_receive(got, error);
}

struct profile *control_read_interval(int fd, struct record_codec *codec, struct span *span,
				      struct error *error)
{
	CLEANUP(buffer_free) struct buffer parts = { 0 };
	uint8_t prefix[RECORD_PREFIX_SIZE];
	struct record_sizes sizes;
	struct record_kind kind = { 0 };

	while (kind.type != RECORD_INTERVAL) {
		if (!receive(fd, prefix, sizeof(prefix), error))
			return NULL;
		parts.count = 0;

		bool ok = record_decode_prefix(reader_of(prefix, sizeof(prefix)), &sizes) &&
			  buffer_extend(&parts, (size_t)sizes.head + sizes.body);

		if (ok && !receive(fd, parts.items, parts.count, error))
			return NULL;
		if (!ok ||
		    !record_decode_head(codec, reader_of(parts.items, sizes.head), &kind, span)) {
			error_format(error, 0, "caromd sent a record that cannot be read");
			return NULL;
		}
	}
	return record_decode_profile(codec, reader_of(parts.items + sizes.head, sizes.body), error);
}

bool control_next_status(char **rest, const char **key, const char **value)
{
	char *line = strsep(rest, "\n");

	if (!line || !*line)
		return false;
	*key = strsep(&line, " ");
	*value = line ?: "";
	return true;
}
