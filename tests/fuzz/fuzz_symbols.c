/* The input is a whole ELF file, whose symbols, PLT and debug link are read. */
#include "fuzz.h"

#include "elf/debug_paths.h"
#include "symbols/plt.h"

static volatile size_t name_length;

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct error error;
	CLEANUP(elf_file_freep) struct elf_file *file = elf_file_from_memory(data, size, &error);
	CLEANUP(symbol_table_freep) struct symbol_table *table = symbol_table_new();
	CLEANUP(name_pool_free) struct name_pool pool = { 0 };

	if (!file || !table)
		return 0;
	name_length = strlen(debug_link_of(file).name ?: "");
	symbol_table_add(table, file, UINT64_MAX);
	plt_add_symbols(table, file, &pool);
	for (uint64_t address = 0; address < size; address += 6) {
		const struct symbol *symbol = symbol_table_find(table, address);

		if (symbol && (address < symbol->start || address >= symbol->end))
			abort();
		name_length = symbol ? strlen(symbol->name) : 0;
	}
	return 0;
}
