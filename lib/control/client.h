/* The client's side of the control socket. */
#pragma once

#include "control/protocol.h"
#include "store/record.h"

/* `option` if it is given, else $CAROM_SOCKET, else the service's. */
const char *control_socket_path(const char *option);
/* Whether that failure of a request means that no daemon is running. */
bool control_found_no_daemon(const struct error *error);

/* Where to look when the service does not answer, on this system. */
const char *control_trouble_advice(void);

/* Returns the socket, at the start of the body; or -1. */
int control_send(const char *path, struct control_request request, struct error *error);
/* Sends the request and reads the whole body. */
bool control_ask(const char *path, struct control_request request, struct buffer *body,
		 struct error *error);
/* Reads the next record after CONTROL_WATCH; call it when `fd` is readable. */
struct profile *control_read_interval(int fd, struct record_codec *codec, struct span *span,
				      struct error *error);

/* Steps through a status body, cutting it up. */
bool control_next_status(char **rest, const char **key, const char **value);
