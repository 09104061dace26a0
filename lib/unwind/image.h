/* What is known of one ELF file, and the companions that are opened for it on demand. */
#pragma once

#include "base/buffer.h"
#include "unwind/go_table.h"
#include "unwind/table.h"
#include "unwind/unwind.h"

/* Bounds the tables held in memory. The last of an unwinder and its images frees it. */
struct table_budget {
	size_t bytes_left;
	size_t users;
};

/* NULL when memory runs out. */
struct table_budget *table_budget_new(void);
void table_budget_release(struct table_budget *budget);

struct unwind_image {
	const struct elf_file *file;
	unwind_open_companion *open_companion;
	void *context;

	/* Set by image_adopt(). */
	uint64_t serial;
	struct pages *pages;
	struct table_budget *budget;

	bool go_table_sought;
	struct go_table go_table;

	bool table_sought, has_table;
	struct byte_source table_file; /* empty if the table is in `table_bytes` */
	struct buffer table_bytes;
	struct table_header table_header;

	/* Of the 64-bit machines; cfi.c sets both. */
	struct cfi *cfi;
	void (*free_cfi)(struct cfi *cfi);
};

/* How many serial numbers an image takes: for its file, a table file and a table in memory. */
enum {
	IMAGE_SERIALS = 3
};

void image_adopt(struct unwind_image *image, uint64_t serial, struct pages *pages,
		 struct table_budget *budget);
struct view file_view(const struct elf_file *file, struct pages *pages, uint64_t serial);
struct view image_view(const struct unwind_image *image);
/* The separate debug file, for the caller to free, or NULL. */
struct elf_file *image_open_debug_file(const struct unwind_image *image);
/* An ARM rule from the image's table or, failing that, its own or its debug file's .debug_frame. */
bool image_find_in_table(struct unwind_image *image, uint32_t address, struct rule *rule);
/* NULL if it has no code in Go. */
const struct go_table *image_go_table(struct unwind_image *image);
