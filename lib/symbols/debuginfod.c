#include "symbols/debuginfod.h"

#ifdef HAVE_DEBUGINFOD

#include <dlfcn.h>
#include <elfutils/debuginfod.h>

#include "base/text.h"

#define LOAD(library, function) ((__typeof__(function) *)dlsym(library, #function))

bool debuginfod_fetch(const struct build_id *id, char path[PATH_MAX])
{
	const char *servers = getenv(DEBUGINFOD_URLS_ENV_VAR);
	/* Loaded late, because it brings curl and TLS, which most commands never need. */
	void *library = servers && *servers ? dlopen("libdebuginfod.so.1", RTLD_LAZY) : NULL;
	debuginfod_client *client = library ? LOAD(library, debuginfod_begin)() : NULL;
	CLEANUP(freep) char *cached = NULL;

	if (!client)
		return false;

	CLEANUP(closep) int fd = LOAD(library, debuginfod_find_debuginfo)(client, id->bytes, id->size, &cached);

	LOAD(library, debuginfod_end)(client);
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
