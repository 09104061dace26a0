#include "perfdata/kernel.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/serial.h"
#include "base/text.h"
#include "elf/symbol_table.h"
#include "tasks/kallsyms.h"

/* The path in the kernel's mmap record; the name of a symbol follows, and its address is the
 * offset. */
#define KERNEL_PATH "[kernel.kallsyms]"

#define NO_NAMES_CAVEAT \
	"perf.data holds no kernel names; import it again with --kallsyms and a copy of the recorded machine's /proc/kallsyms, or with --vmlinux"
#define HIDDEN_CAVEAT \
	"kernel addresses were hidden from perf, so kernel time has no names; record as root, with kernel.kptr_restrict below 2"

struct module {
	uint64_t start;
	struct kernel_part part;
};

struct listed_symbol {
	uint64_t address;
	uint32_t name, module; /* places in `names`; the kernel's own have an empty module */
};

/* The contents of a kallsyms file, which may be of another boot. */
struct symbol_list {
	VEC(struct listed_symbol) symbols;
	struct buffer names;
	uint64_t anchor, start, end;
	bool may_name_modules;
};

struct recorded_kernel {
	const struct recorded_files *files;
	const char *kallsyms;
	struct kernel_part part; /* its start is 0 until the address of _stext is known */
	char anchor_name[32];
	uint64_t anchor;
	VEC(struct module) modules; /* sorted */

	bool has_sought_names;
	struct symbol_list list;
	struct elf_file *vmlinux;
	struct symbol_table *vmlinux_symbols;
	uint64_t slide; /* a recorded address minus the one in the list or in vmlinux */
};

struct recorded_kernel *recorded_kernel_new(const struct recorded_files *files,
					    const char *kallsyms)
{
	struct recorded_kernel *kernel = calloc(1, sizeof(*kernel));

	if (kernel)
		*kernel = (struct recorded_kernel){
			files, kallsyms, .part = { .name = "kernel", .serial = serial_next() }
		};
	return kernel;
}

static void symbol_list_free(struct symbol_list *list)
{
	vec_free(&list->symbols);
	buffer_free(&list->names);
	*list = (struct symbol_list){ 0 };
}

void recorded_kernel_free(struct recorded_kernel *kernel)
{
	if (!kernel)
		return;
	vec_free(&kernel->modules);
	symbol_list_free(&kernel->list);
	symbol_table_free(kernel->vmlinux_symbols);
	elf_file_free(kernel->vmlinux);
	free(kernel);
}

static struct build_id build_id_of(const struct recorded_kernel *kernel,
				   const struct mmap_record *mmap, const char *path)
{
	const struct build_id *listed = perf_header_build_id(kernel->files->header, path);

	return listed && !mmap->build_id.size ? *listed : mmap->build_id;
}

/* From "/lib/modules/6.1/snd-pcm.ko.xz" or "[snd_pcm]" to the name that the kernel uses. */
static void name_module(struct kernel_part *part, const char *path)
{
	const char *name = basename(path) + (*path == '[');

	snprintf(part->name, sizeof(part->name), "%.*s", (int)strcspn(name, ".]"), name);
	for (char *dash; (dash = strchr(part->name, '-'));)
		*dash = '_';
}

bool recorded_kernel_map(struct recorded_kernel *kernel, const struct mmap_record *mmap)
{
	if (!strncmp(mmap->path, KERNEL_PATH, strlen(KERNEL_PATH))) {
		text_copy(kernel->anchor_name, sizeof(kernel->anchor_name),
			  mmap->path + strlen(KERNEL_PATH));
		kernel->anchor = mmap->offset;
		kernel->part.end = mmap->start + mmap->size;
		kernel->part.build_id = mmap->build_id;
		return true;
	}

	struct module *module = vec_insert_sorted(&kernel->modules, start, mmap->start);

	if (!module)
		return false;
	*module = (struct module){ mmap->start,
				   { mmap->start, mmap->start + mmap->size, .is_module = true,
				     .build_id = build_id_of(kernel, mmap, mmap->path),
				     .serial = serial_next() } };
	name_module(&module->part, mmap->path);
	return true;
}

static uint64_t without_thumb_bit(const struct recorded_kernel *kernel, uint64_t address)
{
	bool is_arm = !strncmp(kernel->files->header->architecture, "arm", 3);

	return is_arm ? address & ~UINT64_C(1) : address;
}

static const char *list_text(const struct symbol_list *list, uint32_t place)
{
	return (const char *)list->names.items + place;
}

static bool add_entry(void *context, const struct kallsyms_entry *entry)
{
	struct recorded_kernel *kernel = context;
	struct symbol_list *list = &kernel->list;
	uint64_t address = without_thumb_bit(kernel, entry->address);
	bool is_own = !*entry->module;

	if (is_own && !strcmp(entry->name, kernel->anchor_name))
		list->anchor = address;
	if (is_own && !strcmp(entry->name, "_stext")) {
		list->start = address;
	} else if (is_own && !strcmp(entry->name, "_etext")) {
		list->end = address;
	} else if (entry->is_function) {
		struct listed_symbol symbol = { address, (uint32_t)list->names.count, 0 };

		buffer_string(&list->names, entry->name);
		symbol.module = (uint32_t)list->names.count;
		buffer_string(&list->names, entry->module);
		if (!vec_push(&list->symbols, symbol))
			list->names.failed = true;
	}
	return true;
}

/* Of several names for one address the first is found: kallsyms lists the best one first. */
static int compare_symbols(const void *left, const void *right)
{
	const struct listed_symbol *a = left, *b = right;

	return COMPARE(a->address, b->address) ?: COMPARE(b->name, a->name);
}

static bool read_list(struct recorded_kernel *kernel, const char *path)
{
	struct symbol_list *list = &kernel->list;

	kallsyms_read(path, add_entry, kernel);
	if (!list->anchor || !list->start || list->names.failed) {
		symbol_list_free(list);
		return false;
	}
	vec_sort(&list->symbols, compare_symbols);
	kernel->slide = kernel->anchor - list->anchor;
	kernel->part.start = list->start + kernel->slide;
	return true;
}

static bool read_given_list(struct recorded_kernel *kernel)
{
	if (!kernel->kallsyms)
		return false;
	kernel->list.may_name_modules = true;
	if (read_list(kernel, kernel->kallsyms))
		return true;
	notice(&kernel->files->options->notices,
	       "refused %s: it gives no address for %s and _stext; copy /proc/kallsyms as root",
	       kernel->kallsyms, kernel->anchor_name);
	return false;
}

/* With no build ID recorded, the same host name and the same address have to do. */
static bool read_running_list(struct recorded_kernel *kernel)
{
	const struct build_id *recorded = &kernel->part.build_id;
	struct build_id running = { 0 };

	running_kernel_build_id(NULL, &running);
	if (!(recorded->size ? build_id_equal(recorded, &running)
			     : perf_header_is_local(kernel->files->header)) ||
	    !read_list(kernel, RUNNING_KALLSYMS))
		return false;
	if (!recorded->size && kernel->slide) {
		symbol_list_free(&kernel->list);
		kernel->part.start = 0;
		return false;
	}
	kernel->part.build_id = running;
	kernel->list.may_name_modules = !kernel->slide;
	return true;
}

static struct elf_file *open_vmlinux(const struct recorded_kernel *kernel)
{
	const char *given = kernel->files->options->vmlinux;
	struct object object = { .kind = OBJECT_KERNEL,
				 .identity_kind = IDENTITY_BUILD_ID,
				 .identity = kernel->part.build_id };
	CLEANUP(found_files_free) struct found_files found = { 0 };
	struct error ignored;

	if (!object.identity.size) {
		int fd = given ? file_open_regular(given) : -1;

		return fd < 0 ? NULL : elf_file_open(fd, &ignored);
	}
	finder_find(kernel->files->finder, &object, kernel->part.name, &found);
	return found.debug ? TAKE(found.debug) : TAKE(found.program);
}

static bool read_vmlinux(struct recorded_kernel *kernel)
{
	CLEANUP(symbol_table_freep) struct symbol_table *symbols = symbol_table_new();

	kernel->vmlinux = open_vmlinux(kernel);
	if (!symbols || !kernel->vmlinux)
		return false;
	symbol_table_add(symbols, kernel->vmlinux, UINT64_MAX);

	const struct symbol *anchor = symbol_table_find_name(symbols, kernel->anchor_name);
	const struct symbol *start = symbol_table_find_name(symbols, "_stext");

	if (!anchor || !start)
		return false;
	kernel->slide = kernel->anchor - anchor->start;
	kernel->part.start = start->start + kernel->slide;
	kernel->part.build_id = *elf_file_build_id(kernel->vmlinux);
	kernel->vmlinux_symbols = TAKE(symbols);
	return true;
}

static void seek_names(struct recorded_kernel *kernel)
{
	const struct build_id *listed = perf_header_build_id(kernel->files->header, KERNEL_PATH);
	char cached[PATH_MAX];

	kernel->has_sought_names = true;
	if (listed && !kernel->part.build_id.size)
		kernel->part.build_id = *listed;
	if (!strcmp(kernel->anchor_name, "_stext") ||
	    !strcmp(kernel->files->header->architecture, "x86_64"))
		kernel->part.start = kernel->anchor;
	if (!kernel->anchor || !kernel->files->finder || read_given_list(kernel) ||
	    read_running_list(kernel))
		return;
	if (!perf_cache_path(&kernel->part.build_id, "kallsyms", cached) ||
	    !read_list(kernel, cached))
		read_vmlinux(kernel);
}

static const char *name_in_kernel(struct recorded_kernel *kernel, uint64_t address)
{
	const struct symbol_list *list = &kernel->list;

	address -= kernel->slide;
	if (kernel->vmlinux_symbols) {
		const struct symbol *symbol = symbol_table_find(kernel->vmlinux_symbols, address);

		return symbol ? symbol->name : NULL;
	}

	const struct listed_symbol *symbol = vec_floor(&list->symbols, address, address);

	/* The last function before _etext does not reach over the data behind it. */
	if (!symbol || *list_text(list, symbol->module) ||
	    (symbol->address < list->end && address >= list->end))
		return NULL;
	return list_text(list, symbol->name);
}

/* The list counts only if it has the module at the recorded address. */
static const char *name_in_module(const struct symbol_list *list, const struct kernel_part *module,
				  uint64_t address)
{
	const struct listed_symbol *first = vec_floor(&list->symbols, address, module->start);
	const struct listed_symbol *symbol = vec_floor(&list->symbols, address, address);

	if (!list->may_name_modules || !first || !symbol || first->address != module->start ||
	    strcmp(list_text(list, first->module), module->name) != 0 ||
	    strcmp(list_text(list, symbol->module), module->name) != 0)
		return NULL;
	return list_text(list, symbol->name);
}

struct kernel_place recorded_kernel_find(struct recorded_kernel *kernel, uint64_t address,
					 bool is_return)
{
	if (!kernel->has_sought_names)
		seek_names(kernel);
	address = without_thumb_bit(kernel, address);

	uint64_t inside = address - is_return;
	struct module *module = vec_floor(&kernel->modules, start, inside);

	if (module && inside < module->part.end)
		return (struct kernel_place){ &module->part, address - module->start,
					      name_in_module(&kernel->list, &module->part,
							     inside) };
	if (!kernel->part.start || inside < kernel->part.start || inside >= kernel->part.end)
		return (struct kernel_place){ 0 };
	return (struct kernel_place){ &kernel->part, address - kernel->part.start,
				      name_in_kernel(kernel, inside) };
}

const char *recorded_kernel_caveat(const struct recorded_kernel *kernel)
{
	if (!kernel->has_sought_names || kernel->list.symbols.count || kernel->vmlinux_symbols)
		return NULL;
	return kernel->anchor ? NO_NAMES_CAVEAT : HIDDEN_CAVEAT;
}
