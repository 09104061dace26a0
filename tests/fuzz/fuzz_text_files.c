/* The input is the daemon's configuration file, a runtime's map of generated code, and
 * /proc/PID/maps. */
#include "fuzz.h"

#include "config.h"
#include "tasks/jit_map.h"
#include "tasks/proc_maps.h"

static void read_as_jit_map(const char *path, const uint8_t *data, size_t size)
{
	struct shares shares = { .limits.memory = 1 << 20 };
	struct jit_source source = {
		&direct_access, { .kind = PROC_PATH, .path = path }, share_new(&shares, NULL), 0, 0
	};
	uint64_t address = strtoull((char[9]){ size ? (char)data[0] : 0 }, NULL, 16);
	struct jit_map map = { 0 };

	jit_map_update(&map, &source);

	const struct jit_symbol *symbol = jit_map_find(&map, address);

	if (symbol && (address < symbol->start || jit_map_find(&map, symbol->end - 1) != symbol))
		abort();
	jit_map_free(&map);
	if (shares.total.bytes[USE_JIT_NAMES])
		abort();
	share_release(source.payer);
	shares_free(&shares);
}

static void read_as_maps(const uint8_t *data, size_t size)
{
	CLEANUP(freep) char *copy = strndup(size ? (const char *)data : "", size);
	struct maps_entry entry;

	for (char *rest = copy; maps_next(&rest, &entry);)
		if (entry.end <= entry.start || maps_path_length(entry.path) > size)
			abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *path = fuzz_file(data, size);
	struct config config;
	struct error error;

	if (config_load(&(struct config_source){ .path = path }, &config, &error) &&
	    (!config.rate || config.rate > MAX_RATE || config.interval <= 0 || !*config.store))
		abort();
	read_as_jit_map(path, data, size);
	read_as_maps(data, size);
	return 0;
}
