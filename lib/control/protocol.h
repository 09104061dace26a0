/*
 * The control socket: a stream on which the client sends one line, and the daemon answers "ok" and
 * a body, or "error MESSAGE". docs/service.md describes each request.
 */
#pragma once

#include <sys/un.h>

#include "base/error.h"

#define DEFAULT_SOCKET_PATH "/run/carom/control"
#define DEFAULT_CONFIG_PATH "/etc/carom/caromd.conf"
#define DEFAULT_SERVICE_STORE "/var/lib/carom"
#define CONTROL_MAX_LINE 256

enum control_verb {
	CONTROL_STATUS, /* the body is "key value" lines */
	CONTROL_MARK,	/* starts a phase, or ends it if the argument is empty */
	CONTROL_OPEN,	/* the body is the interval that is not yet written, and an end record */
	CONTROL_WATCH,	/* the body is an interval record every second, without end */
	CONTROL_CHECK,	/* the body has the keys "config" and "problem": what a reload would say */
	CONTROL_SNAPSHOT, /* is answered when it is on the disk: "name", "number" and "seconds" */
};

struct control_request {
	enum control_verb verb;
	const char *argument;
};

/* `line` has no newline, and is cut up. */
bool control_parse_request(char *line, struct control_request *request, struct error *error);
const char *control_verb_name(enum control_verb verb);
/* For phases and boards, which selectors must be able to name. */
bool control_check_name(const char *name, struct error *error);
bool control_check_snapshot_name(const char *name, struct error *error);
bool control_address(const char *path, struct sockaddr_un *address, struct error *error);
