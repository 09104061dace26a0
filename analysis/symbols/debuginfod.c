#include "symbols/debuginfod.h"

#ifdef HAVE_DEBUGINFOD

#include <elfutils/debuginfod.h>

#include "base/late.h"
#include "base/text.h"

bool debuginfod_fetch(const struct build_id *id, char path[PATH_MAX])
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	/* Loaded late, because it brings curl and TLS, which most commands never need. */
	void *library = servers && *servers ? late_library("libdebuginfod.so.1") : NULL;
	debuginfod_client *client = library ? LATE(library, debuginfod_begin)() : NULL;
	CLEANUP(freep) char *cached = NULL;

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
