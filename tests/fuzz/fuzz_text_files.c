/* The input is the daemon's configuration file, and then a runtime's map of generated code. */
#include "fuzz.h"

#include <fcntl.h>

#include "config.h"
#include "tasks/jit_map.h"

static int open_map(void *path, UNUSED const struct proc_file *file)
{
	return open(path, O_RDONLY | O_CLOEXEC);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size);
	CLEANUP(jit_map_free) struct jit_map map = { 0 };
	struct config config;
	struct error error;
	uint64_t end = 0;

	if (config_load(&(struct config_source){ .path = path }, &config, &error) &&
	    (!config.rate || config.rate > MAX_RATE || config.interval <= 0 || !*config.store))
		abort();
	jit_map_update(&map, &(struct proc_opener){ open_map, (void *)path }, 1, 1);
	vec_for_each(symbol, &map.symbols) {
		if (symbol->start < end || jit_map_find(&map, symbol->end - 1) != symbol)
			abort();
		end = symbol->end;
	}
	return 0;
}
