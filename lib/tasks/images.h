/* What processes have mapped as code. Nothing here opens a file: a task_source does that. */
#pragma once

#include "perf/records.h"
#include "tasks/shares.h"

#define ANONYMOUS_PATH "[anon]"
#define UNWIND_TABLE_FOLDER "/usr/lib/carom/unwind"

struct image {
	char *path;	 /* as the kernel gave it */
	char *true_path; /* from our own root, if the process had another; or NULL */
	struct file_key key;
	struct build_id recorded_id; /* in place of the key, in some of perf's recordings */
	bool was_deleted;	     /* when it was first mapped */
	enum unwind_place_kind place;
	bool is_generated; /* it has no ELF file, so only a JIT map can name it */

	uint64_t serial; /* changes when it gets an identity */
	enum identity_kind identity_kind;
	struct build_id identity;
	struct elf_file *elf; /* NULL until, or unless, the file has been read */
	struct unwind_image *unwind;

	/* The source's own. It is freed after `elf`. */
	void *origin;
	void (*free_origin)(void *origin);

	struct charge charge;
	unsigned references; /* from mappings, and from a profile that is being built */
	int64_t unused_since;
	bool is_listed; /* new mappings of its key get it */
};

/* A zeroed one is empty. */
struct images {
	VEC(struct image *) all;
	void *by_key; /* for tsearch() */
};

/* Whether it is one of the kernel's names for memory with no file. */
bool is_anonymous_path(const char *path);
/* NULL if a new one is needed, and `payer` has no room for it. */
struct image *images_get(struct images *images, const struct mmap_record *mmap,
			 struct share *payer);
/* A new image under the same key, which has come to name another file. NULL likewise. */
struct image *images_renew(struct images *images, struct image *image, struct share *payer);
/* Frees the images that have had no references for a while. */
void images_sweep(struct images *images, int64_t now);
void images_free(struct images *images);

/* Takes over `elf`. The companion's context is the image. */
void image_attach(struct image *image, struct elf_file *elf, unwind_open_companion *open_companion);
void image_set_build_id(struct image *image, const struct build_id *id);
void image_set_generated(struct image *image);
/* Whether a file might be found for it. */
bool is_system_path(const char *path);
bool image_has_path(const struct image *image);
/* Runtimes map their code twice from such a file, but one may hold a whole program too. */
bool image_is_memory_file(const struct image *image);
/* Writes the path of the table that 'carom unwind-table' made for that file. */
void image_table_path(const struct elf_file *file, char *path, size_t size);
