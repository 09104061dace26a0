#include "symbols/binary.h"

#include <elfutils/libdwelf.h>
#include <elfutils/libdwfl.h>
#include <lzma.h>

#include "elf/compressed.h"
#include "symbols/go_symbols.h"
#include "symbols/libdw.h"
#include "symbols/plt.h"

#define MAX_MINI_DEBUG_SIZE (256 << 20)

struct binary {
	struct finder *finder;
	enum object_kind kind;
	struct found_files files, shared_dwarf_files;
	struct elf_file *mini_debug;
	struct symbol_table *symbols;
	struct name_pool made_names;
	uint64_t kernel_start; /* or 0 */

	bool has_go_code;
	struct starts *starts; /* made on first use */

	bool has_tried_dwarf;
	struct error dwarf_problem; /* its message is empty if there is none */
	Dwarf *dwarf, *shared_dwarf;
	Dwfl *module; /* owns a module's Dwarf, whose relocations it applies */
	Dwfl_Callbacks callbacks;
	uint64_t module_start; /* where it has put .text */
	struct debug_info *debug_info;
};

/* MiniDebugInfo: an xz-compressed ELF file with the function symbols that .dynsym lacks. */
static struct elf_file *open_mini_debug(const struct elf_file *program)
{
	Elf_Data *packed = elf_rawdata(elf_file_section(program, ".gnu_debugdata"), NULL);
	CLEANUP(buffer_free) struct buffer plain = { 0 };
	CLEANUP(lzma_end) lzma_stream stream = LZMA_STREAM_INIT;
	struct error ignored;

	if (!packed || !packed->d_buf)
		return NULL;

	lzma_ret status = lzma_stream_decoder(&stream, MAX_MINI_DEBUG_SIZE, 0);

	stream.next_in = packed->d_buf;
	stream.avail_in = packed->d_size;
	while (status == LZMA_OK && plain.count < MAX_MINI_DEBUG_SIZE &&
	       (stream.next_out = buffer_extend(&plain, 1 << 16))) {
		stream.avail_out = 1 << 16;
		status = lzma_code(&stream, LZMA_FINISH);
	}
	return status == LZMA_STREAM_END
		       ? elf_file_from_memory(plain.items, (size_t)stream.total_out, &ignored)
		       : NULL;
}

struct binary *binary_open(struct finder *finder, const struct object *object, const char *path)
{
	struct binary *binary = calloc(1, sizeof(*binary));

	if (binary)
		binary->symbols = symbol_table_new();
	if (!binary || !binary->symbols) {
		free(binary);
		return NULL;
	}
	binary->finder = finder;
	binary->kind = object->kind;
	finder_find(finder, object, path, &binary->files);
	if (binary->files.program)
		binary->mini_debug = open_mini_debug(binary->files.program);

	const struct elf_file *const files[] = { binary->files.program, binary->files.debug,
						 binary->mini_debug };

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		if (files[i])
			symbol_table_add(binary->symbols, files[i], UINT64_MAX);
	if (binary->files.program) {
		binary->has_go_code =
			go_add_symbols(binary->symbols, binary->files.program, &binary->made_names);
		plt_add_symbols(binary->symbols, binary->files.program, &binary->made_names);
	}

	const struct symbol *start = object->kind == OBJECT_KERNEL
					     ? symbol_table_find_name(binary->symbols, "_stext")
					     : NULL;

	binary->kernel_start = start ? start->start : 0;
	return binary;
}

void binary_free(struct binary *binary)
{
	if (!binary)
		return;
	debug_info_free(binary->debug_info);
	if (binary->has_tried_dwarf) {
		LIBDW(dwfl_end)(binary->module);
		LIBDW(dwarf_end)(binary->dwarf);
		LIBDW(dwarf_end)(binary->shared_dwarf);
	}
	starts_free(binary->starts);
	symbol_table_free(binary->symbols);
	name_pool_free(&binary->made_names);
	elf_file_free(binary->mini_debug);
	found_files_free(&binary->files);
	found_files_free(&binary->shared_dwarf_files);
	free(binary);
}

const struct found_files *binary_files(const struct binary *binary)
{
	return &binary->files;
}

bool binary_address(struct binary *binary, const struct object *object, uint64_t offset,
		    uint64_t *address)
{
	if (object->kind == OBJECT_ELF && binary->files.program)
		return elf_file_address_of(binary->files.program, offset, address);
	*address = offset + object->bias + binary->kernel_start;
	return object->kind == OBJECT_MODULE || object->has_bias || binary->kernel_start;
}

const struct symbol *binary_symbol(struct binary *binary, uint64_t address)
{
	return symbol_table_find(binary->symbols, address);
}

const struct symbol *binary_alias(const struct binary *binary, const struct symbol *symbol)
{
	return symbol_table_alias(binary->symbols, symbol);
}

bool binary_guess_function(struct binary *binary, uint64_t offset, struct found_function *function)
{
	if (binary->kind != OBJECT_ELF || !binary->files.program)
		return false;
	if (!binary->starts)
		binary->starts = starts_new(binary->files.program, binary->symbols);
	return binary->starts && starts_find(binary->starts, offset, function);
}

bool binary_has_go_code(const struct binary *binary)
{
	return binary->has_go_code;
}

bool binary_has_all_symbols(const struct binary *binary)
{
	return symbol_table_is_whole(binary->symbols);
}

static Dwarf *open_dwarf(struct binary *binary, const struct elf_file *file)
{
	Elf *elf = elf_file_handle(file);

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (!elf_section_unpack_zstd(file, section, &binary->dwarf_problem))
			return NULL;

	Dwarf *dwarf = LIBDW(dwarf_begin_elf)(elf, DWARF_C_READ, NULL);

	if (!dwarf)
		error_format(&binary->dwarf_problem, 0, "libdw says: %s", LIBDW(dwarf_errmsg)(-1));
	return dwarf;
}

/* dwz moves what a package's debug files have in common into one more file. */
static void attach_shared_dwarf(struct binary *binary)
{
	struct object shared = { .kind = OBJECT_ELF, .identity_kind = IDENTITY_BUILD_ID };
	struct found_files *files = &binary->shared_dwarf_files;
	const char *path;
	const void *id;
	ssize_t size = LIBDW(dwelf_dwarf_gnu_debugaltlink)(binary->dwarf, &path, &id);

	if (size <= 0 || size > BUILD_ID_MAX_SIZE)
		return;
	shared.identity.size = (uint8_t)size;
	memcpy(shared.identity.bytes, id, (size_t)size);
	finder_find(binary->finder, &shared, path, files);
	if (files->debug || files->program)
		binary->shared_dwarf = open_dwarf(binary, files->debug ?: files->program);
	if (binary->shared_dwarf)
		LIBDW(dwarf_setalt)(binary->dwarf, binary->shared_dwarf);
}

static Dwarf *open_module_dwarf(struct binary *binary, const struct elf_file *file,
				const char *path)
{
	Dwarf_Addr bias;
	GElf_Shdr text;

	binary->callbacks.section_address = LIBDW(dwfl_offline_section_address);
	binary->module = path ? LIBDW(dwfl_begin)(&binary->callbacks) : NULL;

	Dwfl_Module *module =
		binary->module ? LIBDW(dwfl_report_offline)(binary->module, "", path, -1) : NULL;
	Dwarf *dwarf = module && !LIBDW(dwfl_report_end)(binary->module, NULL, NULL)
			       ? LIBDW(dwfl_module_getdwarf)(module, &bias)
			       : NULL;

	if (!dwarf || !gelf_getshdr(elf_getscn(LIBDW(dwarf_getelf)(dwarf),
					       elf_ndxscn(elf_file_section(file, ".text"))),
				    &text))
		return NULL;
	binary->module_start = text.sh_addr;
	return dwarf;
}

static Dwarf *open_program_dwarf(struct binary *binary, const struct elf_file *file)
{
	binary->dwarf = open_dwarf(binary, file);
	if (binary->dwarf)
		attach_shared_dwarf(binary);
	return binary->dwarf;
}

static void report_problem(struct binary *binary, const char *path)
{
	notice(finder_notices(binary->finder), "cannot read all the debug data of %s: %s", path,
	       binary->dwarf_problem.message);
}

static const char *dwarf_path(const struct found_files *files)
{
	return elf_has_dwarf(files->program) ? files->program_path : files->debug_path;
}

struct debug_info *binary_debug_info(struct binary *binary)
{
	const struct found_files *files = &binary->files;
	const struct elf_file *file = elf_has_dwarf(files->program) ? files->program : files->debug;

	if (binary->has_tried_dwarf || !elf_has_dwarf(file) ||
	    !libdw_load(finder_notices(binary->finder)))
		return binary->debug_info;
	binary->has_tried_dwarf = true;

	Dwarf *dwarf = binary->kind == OBJECT_MODULE
			       ? open_module_dwarf(binary, file, dwarf_path(files))
			       : open_program_dwarf(binary, file);

	if (dwarf)
		binary->debug_info = debug_info_new(dwarf);
	else if (!*binary->dwarf_problem.message)
		error_format(&binary->dwarf_problem, 0, "libdw says: %s", LIBDW(dwfl_errmsg)(-1));
	if (*binary->dwarf_problem.message)
		report_problem(binary, dwarf_path(files));
	return binary->debug_info;
}

size_t binary_locate(struct binary *binary, uint64_t address,
		     struct source_location chain[MAX_INLINE_DEPTH])
{
	struct debug_info *info = binary_debug_info(binary);
	size_t length = info ? debug_info_locate(info, binary->module_start + address, chain) : 0;

	for (size_t i = 0; binary->has_go_code && i < length; i++)
		chain[i].is_verbatim = chain[i].function && *chain[i].function != '_';
	if (info && debug_info_missing_part(info) && !*binary->dwarf_problem.message) {
		error_format(
			&binary->dwarf_problem, 0,
			"it is split DWARF, and %s, which has the inlined calls, is neither beside it nor where it was compiled",
			debug_info_missing_part(info));
		report_problem(binary, dwarf_path(&binary->files));
	}
	return length;
}

const char *binary_dwarf_problem(const struct binary *binary)
{
	if (*binary->dwarf_problem.message)
		return binary->dwarf_problem.message;
	if (dwarf_path(&binary->files) && *libdw.problem)
		return "libdw is not installed";
	return NULL;
}
