#include "recorder/used_images.h"

#include "elf/symbol_table.h"

/* The file may be any user's, and the daemon must stay small. */
#define MAX_SYMBOL_TABLE_SIZE (4 << 20)
#define MAX_NAME_LENGTH 4096

static uint32_t add_object(struct profile *profile, const struct image *image, uint64_t offset)
{
	struct object object = {
		.kind = image->place == UNWIND_IN_IMAGE ? OBJECT_ELF : OBJECT_ANONYMOUS,
		.identity_kind = image->identity_kind,
		.identity = image->identity,
	};
	const char *path = image->true_path ?: image->path;
	uint64_t address;

	if (image->elf && elf_file_address_of(image->elf, offset, &address)) {
		object.has_bias = true;
		object.bias = address - offset;
	}
	return profile_add_object(profile, image->is_generated ? ANONYMOUS_PATH : path, object);
}

static uint32_t find_object(struct used_images *used, struct profile *profile, struct image *image,
			    uint64_t offset)
{
	struct id_key key = { .first = image->serial };
	uint32_t object;

	if (id_cache_find(&used->objects, key, &object))
		return object;
	object = add_object(profile, image, offset);
	id_cache_add(&used->objects, key, object);
	if (vec_push(&used->all, (struct used_image){ image, image->serial, object }))
		image->references++;
	return object;
}

uint32_t used_images_object(struct used_images *used, struct profile *profile, struct image *image,
			    uint64_t offset)
{
	if (image->serial != used->last_serial)
		used->last_object = find_object(used, profile, image, offset);
	used->last_serial = image->serial;
	return used->last_object;
}

static void save_symbol(struct profile *profile, const struct frame *frame,
			const struct image *image, struct symbol_table *table)
{
	uint64_t offset = frame->offset - frame->is_return, address;

	if (!elf_file_address_of(image->elf, offset, &address))
		return;

	const struct symbol *symbol = symbol_table_find(table, address);
	struct symbol of_go;
	struct go_name go;

	if (!symbol && image->unwind && unwind_image_name_go_code(image->unwind, address, &go)) {
		of_go = (struct symbol){ go.start, go.end, go.text, 0 };
		symbol = &of_go;
	}
	if (!symbol || strnlen(symbol->name, MAX_NAME_LENGTH) == MAX_NAME_LENGTH)
		return;

	struct saved_symbol saved = { offset - (address - symbol->start),
				      symbol->end - symbol->start, frame->object, 0 };

	saved.name = profile_add_string(profile, symbol->name);
	profile_add_symbol(profile, saved);
}

static int compare_addresses(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* A NULL `wanted` costs more, and also finds the symbols that have no size. */
static void save_symbols(const struct used_image *used, const struct wanted_addresses *wanted,
			 struct profile *profile)
{
	struct error ignored;
	/* A handle of its own, so that the tables do not stay in memory. */
	CLEANUP(elf_file_freep) struct elf_file *file = elf_file_reopen(used->image->elf, &ignored);
	CLEANUP(symbol_table_freep) struct symbol_table *table = symbol_table_new();

	if (!file || !table)
		return;
	symbol_table_limit(table, wanted);
	symbol_table_add(table, file, MAX_SYMBOL_TABLE_SIZE);
	for (uint32_t id = 0; id < profile->frames.count; id++)
		if (profile_frame(profile, id)->object == used->object)
			save_symbol(profile, profile_frame(profile, id), used->image, table);
}

/* This is done at each interval, and the rings cannot wait for a large table to be sorted. */
static void save_symbols_quickly(const struct used_image *used, struct profile *profile)
{
	struct wanted_addresses wanted = { 0 };
	uint64_t address;

	for (uint32_t id = 0; id < profile->frames.count; id++) {
		const struct frame *frame = profile_frame(profile, id);

		if (frame->object == used->object &&
		    elf_file_address_of(used->image->elf, frame->offset - frame->is_return,
					&address))
			(void)vec_push(&wanted.sorted, address);
	}
	vec_sort(&wanted.sorted, compare_addresses);
	save_symbols(used, &wanted, profile);
	vec_free(&wanted.sorted);
}

static bool is_own_build(const struct image *image)
{
	return !is_system_path(image->path) && elf_file_section(image->elf, ".symtab");
}

void used_images_save_names(const struct used_images *used, const struct task_source *source,
			    bool expects_rebuilds, struct profile *profile)
{
	vec_for_each(entry, &used->all) {
		struct image *image = entry->image;

		if (!image->elf || image->serial != entry->serial)
			continue;
		if (source->is_fleeting(source->context, image))
			save_symbols(entry, NULL, profile);
		else if (expects_rebuilds && is_own_build(image))
			save_symbols_quickly(entry, profile);
	}
}

void used_images_release(struct used_images *used)
{
	vec_for_each(entry, &used->all)
		entry->image->references--;
	vec_free(&used->all);
	id_cache_clear(&used->objects);
	used->last_serial = 0;
}
