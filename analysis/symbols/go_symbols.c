#include "symbols/go_symbols.h"

#include "unwind/image.h"

bool go_add_symbols(struct symbol_table *table, const struct elf_file *file, struct name_pool *pool)
{
	CLEANUP(freep) struct pages *pages = calloc(1, sizeof(*pages));
	struct view bytes = file_view(file, pages, 1);
	char name[GO_NAME_SIZE];
	struct go_table go;

	if (!pages || !go_table_open(file, &bytes, &go))
		return false;
	if (symbol_table_is_whole(table) ||
	    !vec_reserve(&pool->names, pool->names.count + go.function_count))
		return true;
	for (uint32_t i = 0; i < go.function_count; i++) {
		struct go_function function = go_table_function(&go, &bytes, i);

		go_function_name(&go, &bytes, &function, name, sizeof(name));

		char *kept = *name ? strdup(name) : NULL;

		if (!kept)
			continue;
		pool->names.items[pool->names.count++] = kept;
		symbol_table_add_one(table,
				     (struct symbol){ function.start, function.end, kept, 0 });
	}
	return true;
}
