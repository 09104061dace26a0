#include "server.h"

#include <sys/socket.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/text.h"

#define REQUEST_TIMEOUT (5 * SECOND)
#define DEAF_TIME (200 * MILLISECOND)
/* The others' places stay free for requests. */
#define MAX_WATCHERS (SERVER_MAX_CLIENTS / 2)
#define MAX_UNSENT (256 << 10)

enum client_state {
	ABSENT,
	ASKING,
	WAITING,
	ANSWERED,
	WATCHING
};

struct client {
	enum client_state state;
	int fd;
	int64_t accepted_at;
	size_t line_length;
	char line[CONTROL_MAX_LINE];
	struct buffer unsent;
};

struct server {
	struct sockaddr_un address;
	int fd;
	server_handler *handle;
	void *context;
	/* Out of descriptors, the socket would stay readable and the loop spin. */
	int64_t deaf_until;
	bool is_deaf;
	struct client clients[SERVER_MAX_CLIENTS];
};

static bool remove_dead_socket(const struct sockaddr_un *address, struct error *error)
{
	CLEANUP(closep) int probe = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	const char *path = address->sun_path;
	struct stat status;

	if (lstat(path, &status) < 0)
		return true;
	if (!S_ISSOCK(status.st_mode))
		return fail(error, "%s exists and is not a socket; move it away or give --socket",
			    path);
	if (connect(probe, (const struct sockaddr *)address, sizeof(*address)) == 0 ||
	    errno == EAGAIN)
		return fail(error, "another daemon is listening on %s; stop it or give --socket",
			    path);
	return (errno == ECONNREFUSED && unlink(path) == 0) ||
	       fail_errno(error, "cannot replace the socket %s", path);
}

static int listen_on(const struct sockaddr_un *address, struct error *error)
{
	CLEANUP(closep) int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	/* Connecting needs write permission, which only the owner and the group get. */
	mode_t mask = umask(0117);
	bool ok = fd >= 0 && bind(fd, (const struct sockaddr *)address, sizeof(*address)) == 0 &&
		  listen(fd, SERVER_MAX_CLIENTS) == 0;

	umask(mask);
	if (ok)
		return take_fd(&fd);
	error_format(error, 0,
		     "cannot listen on %s: %s; give --socket with a place that this user may write",
		     address->sun_path, strerror(errno));
	return -1;
}

struct server *server_open(const char *path, server_handler *handle, void *context,
			   struct error *error)
{
	CLEANUP(freep) struct server *server = calloc(1, sizeof(*server));

	if (!(server || fail_memory(error)) || !control_address(path, &server->address, error) ||
	    !remove_dead_socket(&server->address, error))
		return NULL;
	server->handle = handle;
	server->context = context;
	server->fd = listen_on(&server->address, error);
	return server->fd < 0 ? NULL : TAKE(server);
}

static void drop(struct client *client)
{
	if (client->state != ABSENT)
		close(client->fd);
	buffer_free(&client->unsent);
	*client = (struct client){ .state = ABSENT };
}

void server_close(struct server *server)
{
	if (!server)
		return;
	for (size_t i = 0; i < SERVER_MAX_CLIENTS; i++)
		drop(&server->clients[i]);
	unlink(server->address.sun_path);
	close(server->fd);
	free(server);
}

static size_t count_watchers(const struct server *server)
{
	size_t count = 0;

	for (size_t i = 0; i < SERVER_MAX_CLIENTS; i++)
		count += server->clients[i].state == WATCHING;
	return count;
}

bool server_has_watchers(const struct server *server)
{
	return count_watchers(server) > 0;
}

static void flush(struct client *client)
{
	struct buffer *unsent = &client->unsent;
	ssize_t sent =
		unsent->failed ? -1 : send(client->fd, unsent->items, unsent->count, MSG_NOSIGNAL);

	if (sent > 0) {
		unsent->count -= (size_t)sent;
		memmove(unsent->items, unsent->items + sent, unsent->count);
	}
	if (unsent->failed || (sent < 0 && errno != EAGAIN) ||
	    (client->state == ANSWERED && !unsent->count))
		drop(client);
}

static void answer(struct server *server, struct client *client, bool is_whole)
{
	struct control_request request;
	struct error error;
	bool ok = is_whole ? control_parse_request(client->line, &request, &error)
			   : fail(&error, "the request is too long");

	if (ok && request.verb == CONTROL_WATCH && count_watchers(server) >= MAX_WATCHERS)
		ok = fail(&error, "%d clients are watching already; close one", MAX_WATCHERS);
	client->state = ANSWERED;
	if (!ok || request.verb != CONTROL_SNAPSHOT)
		buffer_printf(&client->unsent, "%s%s\n", ok ? "ok" : "error ",
			      ok ? "" : error.message);
	if (ok)
		server->handle(server->context, &request, &client->unsent);
	if (ok && request.verb == CONTROL_WATCH)
		client->state = WATCHING;
	if (client->unsent.count || client->unsent.failed)
		flush(client);
	else
		client->state = WAITING;
}

void server_answer_waiting(struct server *server, const struct buffer *answer)
{
	for (struct client *client = server->clients; client < server->clients + SERVER_MAX_CLIENTS;
	     client++) {
		if (client->state != WAITING)
			continue;
		client->state = ANSWERED;
		buffer_bytes(&client->unsent, answer->items, answer->count);
		flush(client);
	}
}

static void read_request(struct server *server, struct client *client)
{
	size_t room = sizeof(client->line) - 1 - client->line_length;
	ssize_t got = recv(client->fd, client->line + client->line_length, room, 0);

	if (got <= 0) {
		/* A request may end with the stream instead of a newline. */
		if (!got && client->line_length)
			answer(server, client, true);
		else if (!got || errno != EAGAIN)
			drop(client);
		return;
	}
	client->line_length += (size_t)got;

	char *newline = memchr(client->line, '\n', client->line_length);

	if (newline)
		*newline = 0;
	if (newline || (size_t)got == room)
		answer(server, client, newline);
}

/* When all places are taken, the client that has dawdled longest gives up its own. */
static void accept_client(struct server *server, int64_t now)
{
	int fd = accept4(server->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
	struct client *place = NULL;

	for (struct client *client = server->clients; client < server->clients + SERVER_MAX_CLIENTS;
	     client++)
		if (client->state != WATCHING &&
		    (!place || client->accepted_at < place->accepted_at))
			place = client;
	if (fd < 0 && errno != EAGAIN)
		server->deaf_until = now + DEAF_TIME;
	if (fd < 0 || !place)
		return;
	drop(place);
	*place = (struct client){ .state = ASKING, .fd = fd, .accepted_at = now };
}

static short awaited_events(const struct client *client)
{
	if (client->state == ASKING)
		return POLLIN;
	return client->unsent.count ? POLLOUT : 0;
}

void server_poll_fds(const struct server *server, struct pollfd *fds)
{
	for (size_t i = 0; i < SERVER_MAX_CLIENTS; i++) {
		const struct client *client = &server->clients[i];

		fds[i] = (struct pollfd){ .fd = client->state == ABSENT ? -1 : client->fd,
					  .events = awaited_events(client) };
	}
	fds[SERVER_MAX_CLIENTS] =
		(struct pollfd){ .fd = server->is_deaf ? -1 : server->fd, .events = POLLIN };
}

void server_serve(struct server *server, const struct pollfd *fds, int64_t now)
{
	for (size_t i = 0; i < SERVER_MAX_CLIENTS; i++) {
		struct client *client = &server->clients[i];
		bool is_overdue = client->state != WATCHING && client->state != WAITING &&
				  now - client->accepted_at > REQUEST_TIMEOUT;

		if (client->state == ABSENT)
			continue;
		if (client->state == ASKING && fds[i].revents)
			read_request(server, client);
		else if (is_overdue || fds[i].revents & (POLLHUP | POLLERR))
			drop(client);
		else if (fds[i].revents)
			flush(client);
	}
	if (fds[SERVER_MAX_CLIENTS].revents)
		accept_client(server, now);
	server->is_deaf = now < server->deaf_until;
}

void server_broadcast(struct server *server, const struct buffer *bytes)
{
	for (struct client *client = server->clients; client < server->clients + SERVER_MAX_CLIENTS;
	     client++) {
		if (client->state != WATCHING || bytes->failed)
			continue;
		client->unsent.failed |= client->unsent.count > MAX_UNSENT;
		buffer_bytes(&client->unsent, bytes->items, bytes->count);
		flush(client);
	}
}
