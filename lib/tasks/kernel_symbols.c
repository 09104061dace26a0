#include "tasks/kernel_symbols.h"

#include <inttypes.h>
#include <pthread.h>

#include "base/serial.h"
#include "base/text.h"
#include "tasks/kallsyms.h"
#include "tasks/packed_names.h"

#define READER_STACK_SIZE (128 << 10)

/* Eight bytes each, since a kernel has some 100,000. */
struct kernel_symbol {
	uint32_t offset; /* in its part */
	uint32_t name;
};

struct part {
	struct kernel_part shown;
	VEC(struct kernel_symbol) symbols;
	struct packed_names names;
	bool is_out_of_order;
	int64_t build_checked_at;
};

struct part_list {
	VEC(struct part) parts;
};

struct kernel_symbols {
	struct part kernel;
	struct part_list modules;
	int64_t modules_checked_at;
	bool are_hidden;
	/* Until it is joined, `kernel` and `modules` are its own. */
	pthread_t reader;
	bool is_reading;
	char found_name[PACKED_NAME_SIZE];
};

static void part_free(struct part *part)
{
	vec_free(&part->symbols);
	packed_names_free(&part->names);
}

static void part_list_free(struct part_list *list)
{
	vec_for_each(part, &list->parts)
		part_free(part);
	vec_free(&list->parts);
}

static bool part_holds(const struct part *part, uint64_t address)
{
	return part->shown.start <= address && address < part->shown.end;
}

/* A module's size includes its data, so its range may reach over a later module's code. */
static struct part *find_module(const struct part_list *modules, uint64_t address)
{
	struct part *nearest = NULL;

	vec_for_each(module, &modules->parts)
		if (part_holds(module, address) &&
		    (!nearest || module->shown.start > nearest->shown.start))
			nearest = module;
	return nearest;
}

static uint64_t without_thumb_bit(uint64_t address)
{
#ifdef __arm__
	return address & ~UINT64_C(1);
#else
	return address;
#endif
}

static void list_modules(struct part_list *modules)
{
	CLEANUP(fclosep) FILE *file = fopen("/proc/modules", "re");
	CLEANUP(freep) char *line = NULL;
	size_t capacity = 0;

	while (file && getline(&line, &capacity, file) > 0) {
		struct part module = { .shown.is_module = true };
		uint64_t size;

		if (sscanf(line, "%63s %" SCNu64 " %*s %*s %*s %" SCNx64, module.shown.name, &size,
			   &module.shown.start) != 3 ||
		    !module.shown.start)
			continue;
		module.shown.end = module.shown.start + size;
		if (!vec_push(&modules->parts, module))
			return;
	}
}

/* Of several names for one address the first is kept: kallsyms lists the best one first. */
static void add_symbol(struct part *part, uint64_t address, const char *name)
{
	struct kernel_symbol symbol = { .offset = (uint32_t)(address - part->shown.start) };

	if (part->symbols.count) {
		uint32_t last = part->symbols.items[part->symbols.count - 1].offset;

		if (symbol.offset == last)
			return;
		part->is_out_of_order |= symbol.offset < last;
	}
	symbol.name = packed_names_add(&part->names, name);
	part->names.numbers.failed |= !vec_push(&part->symbols, symbol);
}

static bool is_named(const struct kallsyms_entry *entry, const char *name)
{
	return entry->name[0] == name[0] && entry->name[1] == name[1] && !strcmp(entry->name, name);
}

static void add_kernel_symbol(struct part *kernel, uint64_t address,
			      const struct kallsyms_entry *entry)
{
	if (is_named(entry, "_stext")) {
		kernel->shown.start = address;
		kernel->shown.end = UINT64_MAX;
	} else if (is_named(entry, "_etext")) {
		kernel->shown.end = address;
	} else if (entry->is_function && part_holds(kernel, address)) {
		add_symbol(kernel, address, entry->name);
	}
}

static bool add_if_of_module(void *context, const struct kallsyms_entry *entry)
{
	struct kernel_symbols *symbols = context;
	uint64_t address = without_thumb_bit(entry->address);
	struct part *module = *entry->module ? find_module(&symbols->modules, address) : NULL;

	if (module && entry->is_function)
		add_symbol(module, address, entry->name);
	return true;
}

static bool add_any(void *context, const struct kallsyms_entry *entry)
{
	struct kernel_symbols *symbols = context;

	if (*entry->module)
		return add_if_of_module(symbols, entry);
	add_kernel_symbol(&symbols->kernel, without_thumb_bit(entry->address), entry);
	/* The kernel takes long over each line, and only modules come after its own code. */
	return symbols->modules.parts.count || !is_named(entry, "_etext");
}

/* Hidden addresses all read as zero. */
static bool note_if_shown(void *context, const struct kallsyms_entry *entry)
{
	struct kernel_symbols *symbols = context;

	symbols->are_hidden = !entry->address;
	return symbols->are_hidden && !is_named(entry, "_stext");
}

static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;

	return COMPARE(a->offset, b->offset) ?: COMPARE(b->name, a->name);
}

static bool read_build_id(const struct kernel_part *part, struct build_id *id)
{
	return running_kernel_build_id(part->is_module ? part->name : NULL, id);
}

static void finish_part(struct part *part)
{
	/* With names missing, their addresses would get their neighbours'. */
	if (packed_names_failed(&part->names))
		part->symbols.count = 0;
	if (part->is_out_of_order)
		vec_sort(&part->symbols, compare_symbols);
	read_build_id(&part->shown, &part->shown.build_id);
	part->shown.serial = serial_next();
}

static void finish_modules(struct kernel_symbols *symbols)
{
	vec_for_each(module, &symbols->modules.parts)
		finish_part(module);
}

static void *read_all(void *context)
{
	struct kernel_symbols *symbols = context;

	list_modules(&symbols->modules);
	kallsyms_read(RUNNING_KALLSYMS, add_any, symbols);
	return NULL;
}

static void finish_all(struct kernel_symbols *symbols)
{
	finish_part(&symbols->kernel);
	finish_modules(symbols);
	if (symbols->kernel.shown.end == UINT64_MAX)
		symbols->kernel.shown.end = 0;
}

/* This takes longer than all else at the start, which can go on meanwhile. */
static void start_reading(struct kernel_symbols *symbols)
{
	pthread_attr_t attributes;

	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, READER_STACK_SIZE);
	symbols->is_reading = !pthread_create(&symbols->reader, &attributes, read_all, symbols);
	pthread_attr_destroy(&attributes);
	if (symbols->is_reading)
		return;
	read_all(symbols);
	finish_all(symbols);
}

void kernel_symbols_await(struct kernel_symbols *symbols)
{
	if (!symbols->is_reading)
		return;
	pthread_join(symbols->reader, NULL);
	symbols->is_reading = false;
	finish_all(symbols);
}

static bool same_modules(const struct part_list *left, const struct part_list *right)
{
	if (left->parts.count != right->parts.count)
		return false;
	for (size_t i = 0; i < left->parts.count; i++) {
		const struct kernel_part *a = &left->parts.items[i].shown,
					 *b = &right->parts.items[i].shown;

		if (a->start != b->start || a->end != b->end || strcmp(a->name, b->name))
			return false;
	}
	return true;
}

static void refresh_modules(struct kernel_symbols *symbols)
{
	struct part_list current = { 0 };

	list_modules(&current);
	if (same_modules(&current, &symbols->modules)) {
		part_list_free(&current);
		return;
	}
	part_list_free(&symbols->modules);
	symbols->modules = current;
	kallsyms_read(RUNNING_KALLSYMS, add_if_of_module, symbols);
	finish_modules(symbols);
}

/* A module that is rebuilt and loaded again often keeps its address and its size. */
static bool is_rebuilt(struct part *module, int64_t now)
{
	struct build_id current;

	if (module->build_checked_at == now)
		return false;
	module->build_checked_at = now;
	return read_build_id(&module->shown, &current) &&
	       !build_id_equal(&current, &module->shown.build_id);
}

static struct part *find_current_module(struct kernel_symbols *symbols, uint64_t address,
					int64_t now)
{
	if (symbols->modules_checked_at != now && !symbols->are_hidden) {
		symbols->modules_checked_at = now;
		refresh_modules(symbols);
	}

	struct part *module = find_module(&symbols->modules, address);

	if (!module || !is_rebuilt(module, now))
		return module;
	part_list_free(&symbols->modules);
	refresh_modules(symbols);
	return find_module(&symbols->modules, address);
}

struct kernel_symbols *kernel_symbols_new(void)
{
	struct kernel_symbols *symbols = calloc(1, sizeof(*symbols));

	if (!symbols)
		return NULL;
	text_copy(symbols->kernel.shown.name, sizeof(symbols->kernel.shown.name), "kernel");
	symbols->are_hidden = true;
	kallsyms_read(RUNNING_KALLSYMS, note_if_shown, symbols);
	if (!symbols->are_hidden)
		start_reading(symbols);
	return symbols;
}

void kernel_symbols_free(struct kernel_symbols *symbols)
{
	if (!symbols)
		return;
	kernel_symbols_await(symbols);
	part_free(&symbols->kernel);
	part_list_free(&symbols->modules);
	free(symbols);
}

bool kernel_symbols_are_hidden(const struct kernel_symbols *symbols)
{
	return symbols->are_hidden;
}

static const struct kernel_symbol *find_symbol(const struct part *part, uint64_t address)
{
	size_t low = 0, high = part_holds(part, address) ? part->symbols.count : 0;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (part->symbols.items[middle].offset <= address - part->shown.start)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? &part->symbols.items[low - 1] : NULL;
}

struct kernel_place kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address,
					bool is_return, int64_t now)
{
	kernel_symbols_await(symbols);
	address = without_thumb_bit(address);

	uint64_t inside = address - is_return;
	struct part *part = part_holds(&symbols->kernel, inside)
				    ? &symbols->kernel
				    : find_current_module(symbols, inside, now);

	if (!part)
		return (struct kernel_place){ 0 };

	const struct kernel_symbol *symbol = find_symbol(part, inside);

	return (struct kernel_place){
		&part->shown, address - part->shown.start,
		symbol ? packed_names_get(&part->names, symbol->name, symbols->found_name) : NULL
	};
}
