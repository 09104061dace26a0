#include "symbols/debuginfod.h"

#ifdef HAVE_DEBUGINFOD

#include <elfutils/debuginfod.h>

#include "base/late.h"
#include "base/text.h"

/* It brings curl and TLS. */
static struct late_library library = { .name = "libdebuginfod.so.1" };

bool debuginfod_fetch(const struct build_id *id, char path[PATH_MAX])
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	CLEANUP(freep) char *cached = NULL;

	if (!servers || !*servers || !late_library_load(&library))
		return false;

	debuginfod_client *client = LATE(library, debuginfod_begin)();

	if (!client)
		return false;

	CLEANUP(closep)
	int fd = LATE(library, debuginfod_find_debuginfo)(client, id->bytes, id->size, &cached);

	LATE(library, debuginfod_end)(client);
	text_copy(path, PATH_MAX, fd >= 0 ? cached : "");
	return fd >= 0;
}

#else

bool debuginfod_fetch(UNUSED const struct build_id *id, char path[PATH_MAX])
{
	*path = 0;
	return false;
}

#endif
