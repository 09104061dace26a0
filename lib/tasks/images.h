/* The files that processes have mapped as code. Each is opened once, while it can still be had. */
#pragma once

#include "base/vec.h"
#include "perf/records.h"
#include "profile/profile.h"
#include "tasks/proc_files.h"

#define UNWIND_TABLE_FOLDER "/usr/lib/carom/unwind"

/* What the recorder last made of something; good while its generation is the recorder's. */
struct memo {
	uint32_t generation, value;
};

struct image {
	char *path;
	enum unwind_place_kind place;
	bool is_generated; /* anonymous memory, which a JIT map may name */
	enum identity_kind identity_kind;
	struct build_id identity;
	struct elf_file *elf; /* NULL if the file that was mapped could not be opened */
	struct unwind_image *unwind;
	struct memo object;

	unsigned references; /* from mappings, and from the recorder */
	uint64_t device, inode;
	int fd; /* owned by `elf` */
	int64_t modified;
};

struct images {
	struct proc_opener opener;
	VEC(struct image *) all;
};

/* NULL if memory runs out. `age` is the time since the mapping was made. */
struct image *images_get(struct images *images, const struct mmap_record *mmap, int64_t age);
/* Whether the kernel gives that name to memory with no lasting file. */
bool image_path_is_generated(const char *path);
/* Whether its names can be had now and never again: it is the vDSO, or a deleted file. */
bool image_is_fleeting(const struct image *image);
/* Frees the images whose `references` have dropped to 0. */
void images_sweep(struct images *images);
void images_free(struct images *images);
