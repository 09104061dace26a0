#include "control/protocol.h"

#include <sys/socket.h>

#include "base/text.h"
#include "profile/span.h"

static const char *const verb_names[] = { "status", "mark", "open", "watch", "check", "snapshot" };

const char *control_verb_name(enum control_verb verb)
{
	return verb_names[verb];
}

bool control_check_name(const char *name, struct error *error)
{
	for (const char *next = name; *next; next++)
		if ((unsigned char)*next < ' ' || *next == 0x7f || *next == ',')
			return fail(error, "a name cannot hold commas or control characters");
	return strlen(name) < SPAN_NAME_SIZE ||
	       fail(error, "a name can have at most %d bytes", SPAN_NAME_SIZE - 1);
}

bool control_check_snapshot_name(const char *name, struct error *error)
{
	if (!*name)
		return fail(error, "give the snapshot a name");
	if (!name[strspn(name, "0123456789")])
		return fail(error,
			    "snapshots have numbers already, so a name needs more than digits");
	return control_check_name(name, error);
}

static bool check_argument(const struct control_request *request, struct error *error)
{
	if (request->verb == CONTROL_SNAPSHOT)
		return control_check_snapshot_name(request->argument, error);
	return request->verb != CONTROL_MARK || control_check_name(request->argument, error);
}

bool control_parse_request(char *line, struct control_request *request, struct error *error)
{
	char *rest = text_trim(line);
	const char *verb = strsep(&rest, " ");

	request->argument = rest ? text_trim(rest) : "";
	for (size_t i = 0; i < ARRAY_SIZE(verb_names); i++) {
		request->verb = (enum control_verb)i;
		if (!strcasecmp(verb, verb_names[i]))
			return check_argument(request, error);
	}
	return fail(
		error,
		"unknown request; this daemon knows status, mark, open, snapshot, watch and check");
}

bool control_address(const char *path, struct sockaddr_un *address, struct error *error)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	text_copy(address->sun_path, sizeof(address->sun_path), path);
	return (*path && strlen(path) < sizeof(address->sun_path)) ||
	       fail(error, "a socket's path must have 1 to %zu bytes: '%s'",
		    sizeof(address->sun_path) - 1, path);
}
