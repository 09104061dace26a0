#include "recorder/used_images.h"

#include "elf/symbol_table.h"

/* The file may be any user's, and the daemon must stay small. */
#define MAX_SYMBOL_TABLE_SIZE (4 << 20)
#define MAX_NAME_LENGTH 4096

uint32_t used_images_object(struct used_images *used, struct profile *profile, uint32_t generation,
			    struct image *image, uint64_t offset)
{
	if (image->object.generation == generation)
		return image->object.value;

	struct object object = {
		.kind = image->place == UNWIND_IN_IMAGE ? OBJECT_ELF : OBJECT_ANONYMOUS,
		.identity_kind = image->identity_kind,
		.identity = image->identity,
	};
	uint64_t address;

	object.has_bias = image->elf && elf_file_address_of(image->elf, offset, &address);
	object.bias = object.has_bias ? address - offset : 0;
	image->object = (struct memo){ generation, profile_add_object(profile, image->path, object) };
	if (vec_push(&used->images, image))
		image->references++;
	return image->object.value;
}

static void save_symbols(const struct image *image, struct profile *profile)
{
	CLEANUP(symbol_table_freep) struct symbol_table *table = symbol_table_new();

	if (!table)
		return;
	symbol_table_add(table, image->elf, MAX_SYMBOL_TABLE_SIZE);
	for (uint32_t id = 0; id < profile->frames.count; id++) {
		const struct frame *frame = profile_frame(profile, id);
		uint64_t offset = frame->offset - frame->is_return, address;
		const struct symbol *symbol = frame->object == image->object.value && elf_file_address_of(image->elf, offset, &address)
						      ? symbol_table_find(table, address) : NULL;

		if (symbol && strnlen(symbol->name, MAX_NAME_LENGTH) < MAX_NAME_LENGTH)
			profile_add_symbol(profile, (struct saved_symbol){ offset - (address - symbol->start), symbol->end - symbol->start,
									   frame->object, profile_add_string(profile, symbol->name) });
	}
}

void used_images_release(struct used_images *used, struct profile *profile)
{
	vec_for_each(image, &used->images) {
		if (image_is_fleeting(*image))
			save_symbols(*image, profile);
		(*image)->references--;
	}
	used->images.count = 0;
}
