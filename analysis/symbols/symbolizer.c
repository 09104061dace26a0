#include "symbols/symbolizer.h"

#include <inttypes.h>

#include "symbols/demangle.h"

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

static const struct saved_symbol *find_saved(const struct profile *profile,
					     const struct frame *frame)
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
	return innermost;
}

static const char *find_saved_name(const struct profile *profile, const struct frame *frame)
{
	const struct saved_symbol *saved = find_saved(profile, frame);

	return saved && saved->name ? profile_string(profile, saved->name) : NULL;
}

static const char *name_when_recorded(const struct profile *profile, const struct frame *frame)
{
	if (frame->saved_name)
		return profile_string(profile, frame->saved_name);
	if (profile_object(profile, frame->object)->kind == OBJECT_MODULE)
		return find_saved_name(profile, frame);
	return NULL;
}

/* Go's function "main.cold" is not the cold part of main(). */
static bool is_verbatim(const struct object *object, const struct binary *binary, const char *name)
{
	bool has_go_code = object->identity_kind == IDENTITY_GO_BUILD_ID ||
			   (binary && binary_has_go_code(binary));

	return object->kind == OBJECT_JIT || (has_go_code && name && *name != '_');
}

size_t symbolizer_resolve(struct symbolizer *symbolizer, const struct profile *profile,
			  uint32_t frame_id, bool with_source,
			  struct source_location chain[MAX_INLINE_DEPTH])
{
	const struct frame *frame = profile_frame(profile, frame_id);
	const struct object *object = profile_object(profile, frame->object);
	const char *saved_name = name_when_recorded(profile, frame);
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

	if (saved_name || symbol)
		*name = saved_name ?: symbol->name;
	else if (!*name)
		*name = find_saved_name(profile, frame);
	for (size_t i = 0; i < length; i++)
		chain[i].is_verbatim = is_verbatim(object, binary, chain[i].function);
	return length;
}

/* Its function's start if that can be told, and else its own offset. */
static uint64_t start_of_unnamed(struct symbolizer *symbolizer, const struct profile *profile,
				 const struct frame *frame)
{
	struct binary *binary = symbolizer_binary(symbolizer, profile, frame->object);
	struct found_function function;

	if (binary && binary_guess_function(binary, frame->offset - frame->is_return, &function))
		return function.start;

	const struct saved_symbol *saved = find_saved(profile, frame);

	return saved ? saved->offset : frame->offset;
}

const char *symbolizer_shown_name(struct buffer *scratch, struct symbolizer *symbolizer,
				  const struct profile *profile, const struct frame *frame,
				  const struct source_location *location)
{
	enum object_kind kind = profile_object(profile, frame->object)->kind;

	if (location->function)
		return shown_function(scratch, location);
	object_short_name(scratch, profile, frame->object);
	if (kind == OBJECT_ELF || kind == OBJECT_MODULE)
		buffer_printf(scratch, "+0x%" PRIx64, start_of_unnamed(symbolizer, profile, frame));
	return buffer_text(scratch);
}

const char *shown_function(struct buffer *scratch, const struct source_location *location)
{
	if (!location->function)
		return "";
	return location->is_verbatim ? location->function : demangle(scratch, location->function);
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
