/* The input is a request to the daemon, then its status, then what it sends to a watcher. */
#include "fuzz.h"

#include <sys/socket.h>

#include "control/client.h"

static void parse_request(const uint8_t *data, size_t size)
{
	CLEANUP(freep) char *line = strndup((const char *)data, MIN(size, CONTROL_MAX_LINE - 1));
	struct control_request request;
	struct error error;

	line[strcspn(line, "\n")] = 0;
	if (control_parse_request(line, &request, &error) && request.verb == CONTROL_MARK &&
	    (strlen(request.argument) >= SPAN_NAME_SIZE || strpbrk(request.argument, ",\r\033")))
		abort();
}

static void parse_status(const uint8_t *data, size_t size)
{
	CLEANUP(freep) char *body = strndup((const char *)data, size);
	const char *key, *value;

	for (char *rest = body; control_next_status(&rest, &key, &value);)
		if (strpbrk(key, " \n") || strchr(value, '\n'))
			abort();
}

static void watch(const uint8_t *data, size_t size)
{
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	CLEANUP(span_free) struct span span = { 0 };
	struct profile *profile;
	struct error error;
	int ends[2];

	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) < 0 ||
	    !file_write_all(ends[1], data, size))
		abort();
	close(ends[1]);
	while ((profile = control_read_interval(ends[0], codec, &span, &error)))
		profile_free(profile);
	close(ends[0]);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	parse_request(data, size);
	parse_status(data, size);
	watch(data, size);
	return 0;
}
