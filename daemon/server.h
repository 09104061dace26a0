/* The control socket. Nothing here waits for a client. */
#pragma once

#include <poll.h>

#include "base/buffer.h"
#include "control/protocol.h"

#define SERVER_MAX_CLIENTS 16
#define SERVER_MAX_FDS (SERVER_MAX_CLIENTS + 1)

/* Acts on a request, and adds the body of the answer to `body`. For CONTROL_SNAPSHOT it adds
 * the whole answer, or nothing; the client then waits for server_answer_waiting(). */
typedef void server_handler(void *context, const struct control_request *request,
			    struct buffer *body);

struct server;

/* Replaces the socket of a dead daemon, and refuses that of a live one. */
struct server *server_open(const char *path, server_handler *handle, void *context,
			   struct error *error);
void server_close(struct server *server);

/* Fills all SERVER_MAX_FDS entries; after poll(), give them to server_serve(). */
void server_poll_fds(const struct server *server, struct pollfd *fds);
void server_serve(struct server *server, const struct pollfd *fds, int64_t now);
void server_answer_waiting(struct server *server, const struct buffer *answer);
bool server_has_watchers(const struct server *server);
/* A watcher that has fallen far behind is cut off. */
void server_broadcast(struct server *server, const struct buffer *bytes);
