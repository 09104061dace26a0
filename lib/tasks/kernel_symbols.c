#include "tasks/kernel_symbols.h"

#include <inttypes.h>

#include "base/serial.h"
#include "base/text.h"
#include "tasks/kallsyms.h"
#include "tasks/name_reading.h"

struct module {
	struct kernel_part part;
	struct part_names names;
	bool is_named, is_loaded;
	bool is_listed; /* in the latest reading of /proc/modules */
	int64_t build_checked_at;
	VEC(uint32_t) early_hits; /* offsets that were looked for before it was named */
};

struct kernel_symbols {
	struct read_part kernel;
	VEC(struct module) modules;
	int64_t modules_checked_at;
	bool are_hidden;
	struct name_reading reading;
	bool is_reading;
	struct kernel_function found;
};

static void module_free(struct module *module)
{
	part_names_free(&module->names);
	vec_free(&module->early_hits);
}

/* A module's size includes its data, so its range may reach over a later module's code. */
static struct module *find_module(const struct kernel_symbols *symbols, uint64_t address)
{
	struct module *nearest = NULL;

	vec_for_each(module, &symbols->modules)
		if (module->is_loaded && kernel_part_holds(&module->part, address) &&
		    (!nearest || module->part.start > nearest->part.start))
			nearest = module;
	return nearest;
}

static bool is_in_same_place(const struct kernel_part *a, const struct kernel_part *b)
{
	return a->start == b->start && a->end == b->end && !strcmp(a->name, b->name);
}

static void note_listed(struct kernel_symbols *symbols, struct kernel_part part)
{
	vec_for_each(known, &symbols->modules) {
		if (known->is_loaded && is_in_same_place(&known->part, &part)) {
			known->is_listed = true;
			return;
		}
	}

	struct module module = { .part = part, .is_loaded = true, .is_listed = true };

	running_kernel_build_id(part.name, &module.part.build_id);
	module.part.serial = serial_next();
	/* Without memory, its code is in no part until the next try. */
	(void)vec_push(&symbols->modules, module);
}

/* One that was hit stays until its names are taken. */
static void forget_unloaded(struct kernel_symbols *symbols)
{
	size_t kept = 0;

	vec_for_each(module, &symbols->modules) {
		if (module->is_loaded || module->early_hits.count)
			symbols->modules.items[kept++] = *module;
		else
			module_free(module);
	}
	symbols->modules.count = kept;
}

static void list_modules(struct kernel_symbols *symbols)
{
	CLEANUP(fclosep) FILE *file = fopen("/proc/modules", "re");
	CLEANUP(freep) char *line = NULL;
	size_t capacity = 0;

	vec_for_each(module, &symbols->modules)
		module->is_listed = false;
	while (file && getline(&line, &capacity, file) > 0) {
		struct kernel_part part = { .is_module = true };
		uint64_t size;
		int fields = sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, part.name, &size,
				    &part.start);

		if (fields != 3 || !part.start)
			continue;
		part.end = part.start + size;
		note_listed(symbols, part);
	}
	vec_for_each(module, &symbols->modules)
		module->is_loaded = module->is_listed;
	forget_unloaded(symbols);
}

/* For all loaded modules that have no names yet. */
static void start_reading(struct kernel_symbols *symbols)
{
	vec_for_each(module, &symbols->modules)
		if (module->is_loaded && !module->is_named)
			(void)vec_push(&symbols->reading.modules,
				       (struct read_part){ .part = module->part });
	symbols->is_reading = true;
	name_reading_start(&symbols->reading);
}

static void take_names(struct kernel_symbols *symbols, struct read_part *read)
{
	vec_for_each(module, &symbols->modules) {
		if (module->part.serial != read->part.serial)
			continue;
		module->names = read->names;
		module->is_named = true;
		read->names = (struct part_names){ 0 };
	}
}

void kernel_symbols_await(struct kernel_symbols *symbols)
{
	struct name_reading *reading = &symbols->reading;

	if (!symbols->is_reading)
		return;
	name_reading_await(reading);
	if (reading->wants_kernel) {
		symbols->kernel = reading->kernel;
		reading->kernel = (struct read_part){ 0 };
	}
	vec_for_each(read, &reading->modules)
		take_names(symbols, read);
	name_reading_clear(reading);
	symbols->is_reading = false;
}

/* Hidden addresses all read as zero. */
static bool note_if_shown(void *context, const struct kallsyms_entry *entry)
{
	struct kernel_symbols *symbols = context;

	symbols->are_hidden = !entry->address;
	return symbols->are_hidden && !kallsyms_is_named(entry, "_stext");
}

struct kernel_symbols *kernel_symbols_new(void)
{
	struct kernel_symbols *symbols = calloc(1, sizeof(*symbols));

	if (!symbols)
		return NULL;
	symbols->are_hidden = true;
	kallsyms_read(RUNNING_KALLSYMS, note_if_shown, symbols);
	if (symbols->are_hidden)
		return symbols;

	struct kernel_part *kernel = &symbols->reading.kernel.part;

	text_copy(kernel->name, sizeof(kernel->name), "kernel");
	running_kernel_build_id(NULL, &kernel->build_id);
	kernel->serial = serial_next();
	symbols->reading.wants_kernel = true;
	list_modules(symbols);
	start_reading(symbols);
	return symbols;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	if (!symbols)
		return;
	name_reading_clear(&symbols->reading);
	part_names_free(&symbols->kernel.names);
	vec_for_each(module, &symbols->modules)
		module_free(module);
	vec_free(&symbols->modules);
	free(symbols);
}

bool kernel_symbols_are_hidden(const struct kernel_symbols *symbols)
{
	return symbols->are_hidden;
}

static struct module *find_current_module(struct kernel_symbols *symbols, uint64_t address,
					  int64_t now)
{
	if (symbols->modules_checked_at != now && !symbols->are_hidden) {
		symbols->modules_checked_at = now;
		list_modules(symbols);
	}

	struct module *module = find_module(symbols, address);

	if (!module || module->build_checked_at == now)
		return module;
	module->build_checked_at = now;
	/* A module that is rebuilt and loaded again often keeps its address and its size. */
	if (!kernel_part_is_rebuilt(&module->part))
		return module;
	module->is_loaded = false;
	list_modules(symbols);
	return find_module(symbols, address);
}

static void await_names_of(struct kernel_symbols *symbols, const struct module *module)
{
	kernel_symbols_await(symbols);
	if (module->is_named || !module->is_loaded)
		return;
	start_reading(symbols);
	kernel_symbols_await(symbols);
}

static void seek_names(struct kernel_symbols *symbols, struct module *module, uint32_t offset)
{
	if (symbols->reading.is_done)
		kernel_symbols_await(symbols);
	if (module->is_named)
		return;
	if (!symbols->is_reading)
		start_reading(symbols);
	/* Names that come late are tied to their frames by the build ID. */
	if (!module->part.build_id.size || !vec_push(&module->early_hits, offset))
		await_names_of(symbols, module);
}

static struct kernel_place place_in(struct kernel_symbols *symbols, const struct kernel_part *part,
				    const struct part_names *names, uint64_t address,
				    bool is_return)
{
	struct kernel_place place = { part, address - part->start, NULL };

	if (part_names_find(names, (uint32_t)place.offset - is_return, &symbols->found))
		place.name = symbols->found.name;
	return place;
}

struct kernel_place kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address,
					bool is_return, int64_t now)
{
	const struct read_part *kernel = &symbols->kernel;

	if (symbols->reading.wants_kernel)
		kernel_symbols_await(symbols);
	address = live_code_address(address);

	uint64_t inside = address - is_return;

	if (kernel_part_holds(&kernel->part, inside))
		return place_in(symbols, &kernel->part, &kernel->names, address, is_return);

	struct module *module = find_current_module(symbols, inside, now);

	if (!module)
		return (struct kernel_place){ 0 };
	if (!module->is_named)
		seek_names(symbols, module, (uint32_t)(inside - module->part.start));
	return place_in(symbols, &module->part, &module->names, address, is_return);
}

void kernel_symbols_take_late(struct kernel_symbols *symbols, late_name_visitor *visit,
			      void *context)
{
	vec_for_each(module, &symbols->modules) {
		if (module->early_hits.count && !module->is_named)
			await_names_of(symbols, module);
		vec_for_each(offset, &module->early_hits)
			if (part_names_find(&module->names, *offset, &symbols->found))
				visit(context, &module->part, &symbols->found);
		vec_free(&module->early_hits);
	}
	forget_unloaded(symbols);
}
