#include "symbols/symbolizer.h"

struct symbolizer {
	struct finder *finder;
	struct intern identities; /* objects, without what belongs to one profile */
	VEC(struct binary *) binaries;
};

struct symbolizer *symbolizer_new(const struct symbol_options *options)
{
	CLEANUP(symbolizer_freep) struct symbolizer *symbolizer = calloc(1, sizeof(*symbolizer));

	if (!symbolizer)
		return NULL;
	symbolizer->identities.key_size = sizeof(struct object);
	symbolizer->finder = finder_new(options);
	return symbolizer->finder ? TAKE(symbolizer) : NULL;
}

void symbolizer_free(struct symbolizer *symbolizer)
{
	if (!symbolizer)
		return;
	vec_for_each(binary, &symbolizer->binaries)
		binary_free(*binary);
	vec_free(&symbolizer->binaries);
	intern_free(&symbolizer->identities);
	finder_free(symbolizer->finder);
	free(symbolizer);
}

static uint32_t hash_path(const char *path)
{
	uint32_t hash = 0;

	while (*path)
		hash = hash * 31 + (unsigned char)*path++;
	return hash;
}

struct binary *symbolizer_binary(struct symbolizer *symbolizer, const struct profile *profile,
				 uint32_t object_id)
{
	const struct object *object = profile_object(profile, object_id);
	const char *path = profile_string(profile, object->path);
	/* One build may have run from several paths, of which only some still hold it. */
	struct object key = { .path = hash_path(path),
			      .kind = object->kind,
			      .identity = object->identity };

	if ((object->kind != OBJECT_ELF && object->kind != OBJECT_KERNEL &&
	     object->kind != OBJECT_MODULE) ||
	    !vec_reserve(&symbolizer->binaries, symbolizer->binaries.count + 1))
		return NULL;

	uint32_t number = intern_add(&symbolizer->identities, &key, sizeof(key));

	if (symbolizer->identities.failed)
		return NULL;
	if (number == symbolizer->binaries.count)
		symbolizer->binaries.items[symbolizer->binaries.count++] =
			binary_open(symbolizer->finder, object, path);
	return symbolizer->binaries.items[number];
}

static const char *find_saved_name(const struct profile *profile, const struct frame *frame)
{
	uint64_t offset = frame->offset - frame->is_return;
	const struct saved_symbol *innermost = NULL;

	for (uint32_t id = 0; id < profile->symbols.count; id++) {
		const struct saved_symbol *symbol = profile_symbol(profile, id);

		if (offset - symbol->offset < symbol->size &&
		    (!innermost || symbol->offset > innermost->offset) &&
		    build_id_equal(&profile_object(profile, symbol->object)->identity,
				   &profile_object(profile, frame->object)->identity))
			innermost = symbol;
	}
	return innermost ? profile_string(profile, innermost->name) : NULL;
}

size_t symbolizer_resolve(struct symbolizer *symbolizer, const struct profile *profile,
			  uint32_t frame_id, bool with_source,
			  struct source_location chain[MAX_INLINE_DEPTH])
{
	const struct frame *frame = profile_frame(profile, frame_id);
	const struct object *object = profile_object(profile, frame->object);
	const char *saved_name =
		frame->saved_name ? profile_string(profile, frame->saved_name) : NULL;
	struct binary *binary = saved_name && !with_source
					? NULL
					: symbolizer_binary(symbolizer, profile, frame->object);
	const struct symbol *symbol = NULL;
	size_t length = 0;
	uint64_t address;

	/* A return address may be the first byte of the next function, or of the next line. */
	if (binary && binary_address(binary, object, frame->offset - frame->is_return, &address)) {
		symbol = binary_symbol(binary, address);

		/* A module's code need not start with .text; the saved name shows whether it does.
		 */
		bool is_placed = object->kind != OBJECT_MODULE ||
				 (symbol && saved_name && !strcmp(symbol->name, saved_name));

		if (!is_placed)
			symbol = NULL;
		else if (with_source || (!symbol && !binary_has_all_symbols(binary)))
			length = binary_locate(binary, address, chain);
	}
	if (length && !with_source)
		chain[0] = (struct source_location){ .function = chain[length - 1].function };
	if (!length)
		chain[0] = (struct source_location){ 0 };
	if (!length || !with_source)
		length = 1;

	const char **name = &chain[length - 1].function;

	*name = saved_name ?: symbol ? symbol->name : *name ?: find_saved_name(profile, frame);
	return length;
}

const char *object_short_name(struct buffer *scratch, const struct profile *profile,
			      uint32_t object_id)
{
	const struct object *object = profile_object(profile, object_id);
	const char *path = profile_string(profile, object->path);

	scratch->count = 0;
	if (object->kind == OBJECT_KERNEL || object->kind == OBJECT_MODULE)
		buffer_printf(scratch, "[%s]", path);
	else if (object->kind == OBJECT_CUT)
		buffer_printf(scratch, "[cut]");
	else
		buffer_printf(scratch, "%s", *path ? basename(path) : "[unknown]");
	return buffer_text(scratch);
}
