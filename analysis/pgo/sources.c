#include "pgo/sources.h"

void sources_free(struct sources *sources)
{
	buffer_free(&sources->name);
	vec_free(&sources->folded);
}

static bool is_mangled(const char *name)
{
	return !strncmp(name, "_Z", 2);
}

static bool is_listed(const struct sources *sources, const char *name)
{
	vec_for_each(folded, &sources->folded)
		if (!strcmp(folded->name, name))
			return true;
	return false;
}

static void begin_function(struct sources *sources, const struct symbol *symbol, const char *kept)
{
	struct debug_info *info = binary_debug_info(sources->binary);

	sources->symbol = symbol;
	sources->folded.count = 0;
	sources->name.count = 0;
	/* GCC gives no linkage name to lambdas and others that are local, so theirs would merge. */
	if (is_mangled(symbol->name) && !is_mangled(kept))
		buffer_bytes(&sources->name, symbol->name, strcspn(symbol->name, "."));
	for (const struct symbol *alias = symbol; alias;
	     alias = binary_alias(sources->binary, alias)) {
		struct folded_function folded;

		if (binary_alias(sources->binary, symbol) && strcmp(alias->name, kept) != 0 &&
		    !is_listed(sources, alias->name) &&
		    debug_info_find_folded(info, symbol->start, alias->name, &folded))
			sources->failed |= !vec_push(&sources->folded, folded);
	}
	sources->failed |= sources->name.failed;
}

size_t sources_locate(struct sources *sources, uint64_t address,
		      struct source_location chain[MAX_INLINE_DEPTH])
{
	size_t length = binary_locate(sources->binary, address, chain);
	const struct symbol *symbol = binary_symbol(sources->binary, address);

	if (!length || !symbol || !chain[length - 1].function) {
		sources->symbol = NULL;
		sources->folded.count = 0;
		return length;
	}
	if (symbol != sources->symbol)
		begin_function(sources, symbol, chain[length - 1].function);
	if (sources->name.count)
		chain[length - 1].function = buffer_text(&sources->name);
	return length;
}
