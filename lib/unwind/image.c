#include "unwind/image.h"

#include "unwind/table_build.h"

/* An image whose rules do not fit is unwound from its code. Table files are read piecemeal. */
enum {
	TABLE_BUDGET = 1 << 20,
	MAX_DEBUG_FRAME_SIZE = 512 << 10,
};

struct table_budget *table_budget_new(void)
{
	struct table_budget *budget = malloc(sizeof(*budget));

	if (budget)
		*budget = (struct table_budget){ .bytes_left = TABLE_BUDGET, .users = 1 };
	return budget;
}

void table_budget_release(struct table_budget *budget)
{
	if (budget && !--budget->users)
		free(budget);
}

struct unwind_image *unwind_image_new(const struct elf_file *file,
				      unwind_open_companion *open_companion, void *context)
{
	struct unwind_image *image = calloc(1, sizeof(*image));

	if (!image)
		return NULL;
	image->file = file;
	image->open_companion = open_companion;
	image->context = context;
	return image;
}

void unwind_image_free(struct unwind_image *image)
{
	if (!image)
		return;
	if (image->cfi)
		image->free_cfi(image->cfi);
	if (image->budget)
		image->budget->bytes_left += image->table_bytes.capacity;
	table_budget_release(image->budget);
	buffer_free(&image->table_bytes);
	byte_source_close(&image->table_file);
	free(image);
}

void image_adopt(struct unwind_image *image, uint64_t serial, struct pages *pages,
		 struct table_budget *budget)
{
	image->serial = serial;
	image->pages = pages;
	image->budget = budget;
	budget->users++;
}

static size_t read_file(const void *file, uint64_t offset, void *bytes, size_t size)
{
	size_t got = elf_file_read(file, offset, bytes, size);

	return got == size || offset + got >= elf_file_size(file) ? got : VIEW_READ_FAILED;
}

struct view file_view(const struct elf_file *file, struct pages *pages, uint64_t serial)
{
	return (struct view){ .pages = pages, .serial = serial, .read = read_file, .file = file };
}

struct view image_view(const struct unwind_image *image)
{
	return file_view(image->file, image->pages, image->serial);
}

static bool open_companion(const struct unwind_image *image, enum unwind_companion kind,
			   struct byte_source *source)
{
	return image->open_companion &&
	       image->open_companion(image->context, image->file, kind, source);
}

struct elf_file *image_open_debug_file(const struct unwind_image *image)
{
	struct byte_source source;
	struct error ignored;

	if (!open_companion(image, UNWIND_DEBUG_FILE, &source))
		return NULL;

	CLEANUP(elf_file_freep) struct elf_file *debug = elf_file_from_source(source, &ignored);

	if (!debug || elf_file_machine(debug) != elf_file_machine(image->file) ||
	    !build_id_equal(elf_file_build_id(debug), elf_file_build_id(image->file)))
		return NULL;
	return TAKE(debug);
}

static size_t read_table(const void *owner, uint64_t offset, void *bytes, size_t size)
{
	const struct unwind_image *image = owner;
	const struct byte_source *file = &image->table_file;
	uint64_t whole = file->read ? file->size : image->table_bytes.count;

	if (offset >= whole)
		return 0;
	size = (size_t)MIN(size, whole - offset);
	if (file->read)
		return file->read(file->context, offset, bytes, size) ? size : VIEW_READ_FAILED;
	memcpy(bytes, image->table_bytes.items + offset, size);
	return size;
}

static struct view table_view(const struct unwind_image *image)
{
	uint64_t serial = image->serial + (image->table_file.read ? 1 : 2);

	return (struct view){
		.pages = image->pages, .serial = serial, .read = read_table, .file = image
	};
}

static bool check_table(struct unwind_image *image)
{
	struct view bytes = table_view(image);

	return table_read_header(&bytes, elf_file_build_id(image->file), &image->table_header);
}

static bool open_table(struct unwind_image *image)
{
	/* Without a build ID nothing would tie a table to this file. */
	if (!elf_file_build_id(image->file)->size ||
	    !open_companion(image, UNWIND_TABLE, &image->table_file))
		return false;
	if (check_table(image))
		return true;
	byte_source_close(&image->table_file);
	return false;
}

static bool build_table(struct unwind_image *image, const struct elf_file *source)
{
	CLEANUP(buffer_free) struct buffer table = { 0 };
	struct error ignored;

	if (!source || !table_build(source, MAX_DEBUG_FRAME_SIZE, &table, &ignored) ||
	    table.capacity > image->budget->bytes_left)
		return false;
	image->budget->bytes_left -= table.capacity;
	image->table_bytes = table;
	table = (struct buffer){ 0 };
	return true;
}

static bool seek_table(struct unwind_image *image)
{
	if (open_table(image))
		return true;
	if (build_table(image, image->file))
		return check_table(image);
	CLEANUP(elf_file_freep) struct elf_file *debug = image_open_debug_file(image);

	return build_table(image, debug) && check_table(image);
}

bool image_find_in_table(struct unwind_image *image, uint32_t address, struct rule *rule)
{
	if (!image->table_sought)
		image->has_table = seek_table(image);
	image->table_sought = true;

	struct view bytes = table_view(image);

	return image->has_table && table_find(&bytes, &image->table_header, address, rule);
}

const struct go_table *image_go_table(struct unwind_image *image)
{
	if (!image->go_table_sought) {
		struct view bytes = image_view(image);
		uint32_t failures = image->pages->failures;

		go_table_open(image->file, &bytes, &image->go_table);
		image->go_table_sought = image->pages->failures == failures;
	}
	return image->go_table.function_count ? &image->go_table : NULL;
}

bool unwind_image_name_go_code(struct unwind_image *image, uint64_t address, struct go_name *found)
{
	const struct go_table *table = image->serial ? image_go_table(image) : NULL;
	struct view bytes = image_view(image);
	struct go_function function;

	if (!table || !go_table_find(table, &bytes, address, &function))
		return false;
	found->start = function.start;
	found->end = function.end;
	go_function_name(table, &bytes, &function, found->text, sizeof(found->text));
	return true;
}
