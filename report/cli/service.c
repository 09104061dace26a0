#include "cli/service.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "base/ini_file.h"
#include "control/client.h"
#include "store/pack.h"

/* A service whose disk is behind waits 100 ms for it, and then gives nothing. */
#define MAX_TRIES 20

static bool ask(enum control_verb verb, struct buffer *body)
{
	struct error ignored;

	return control_ask(control_socket_path(NULL), (struct control_request){ .verb = verb },
			   body, &ignored);
}

static char *ask_for_store(void)
{
	CLEANUP(buffer_free) struct buffer status = { 0 };
	const char *key, *value;

	if (!ask(CONTROL_STATUS, &status) || !*buffer_text(&status))
		return NULL;
	for (char *rest = (char *)status.items; control_next_status(&rest, &key, &value);)
		if (!strcmp(key, "store"))
			return strdup(value);
	return NULL;
}

static bool take_store_setting(void *context, const char *section, const char *key,
			       const char *value, UNUSED struct error *error)
{
	char **path = context;

	if (!strcasecmp(section, "store") && !strcmp(key, "path") && *value == '/') {
		free(*path);
		*path = strdup(value);
	}
	return true;
}

/* Mistakes in the file are the daemon's to report. */
static char *read_store_setting(void)
{
	struct error ignored;
	char *path = NULL;

	(void)ini_read_file(DEFAULT_CONFIG_PATH, take_store_setting, &path, &ignored);
	return path;
}

char *service_store_path(void)
{
	return ask_for_store() ?: read_store_setting() ?: strdup(DEFAULT_SERVICE_STORE);
}

/* A copy has the mark too, but not the same file. */
static bool find_mark(const char *store, struct stat *mark)
{
	CLEANUP(closep) int fd = open(store, O_PATH | O_DIRECTORY | O_CLOEXEC);

	return fd >= 0 && fstatat(fd, STORE_SERVICE_MARK, mark, 0) == 0;
}

static bool is_written_by_service(const char *const *paths, size_t count)
{
	CLEANUP(freep) char *live_path = NULL;
	struct stat mark, live;

	for (size_t i = 0; i < count; i++) {
		if (!find_mark(paths[i], &mark))
			continue;
		live_path = live_path ?: ask_for_store();
		if (!live_path || !find_mark(live_path, &live))
			return false;
		if (mark.st_dev == live.st_dev && mark.st_ino == live.st_ino)
			return true;
	}
	return false;
}

int service_fetch_open_interval(const char *const *paths, size_t count)
{
	CLEANUP(buffer_free) struct buffer pack = { 0 };

	if (!is_written_by_service(paths, count))
		return -1;
	store_pack_begin(&pack);
	for (int tries = 0; pack.count == SEGMENT_HEADER_SIZE; tries++)
		if (tries == MAX_TRIES || !ask(CONTROL_OPEN, &pack))
			return -1;

	CLEANUP(closep) int fd = memfd_create("open interval", MFD_CLOEXEC);

	return fd >= 0 && write(fd, pack.items, pack.count) == (ssize_t)pack.count ? take_fd(&fd)
										   : -1;
}
