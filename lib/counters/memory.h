/* The memory that counters are read from, whether of a live process, a core file or a dump. */
#pragma once

#include "base/vec.h"
#include "perf/records.h"

/* A part of the address space that is mapped from a file. */
struct region {
	uint64_t start, end, offset;
	struct file_key key; /* zeros where it is not known */
	char *path;
	bool is_shared; /* writable, and shared with the file */
};

struct memory {
	/* All of the bytes, or false. No aligned 64-bit word is torn. */
	bool (*read)(void *context, uint64_t address, void *bytes, size_t size);
	void (*close)(void *context); /* may be NULL */
	void *context;
	VEC(struct region) regions; /* in order; a source need not have any */
};

void memory_free(struct memory *memory);
/* Copies the path. False when memory runs out. */
bool memory_add_region(struct memory *memory, struct region region);
const struct region *memory_region_at(const struct memory *memory, uint64_t address);
/* Such memory could act on being read. */
bool region_is_device(const struct region *region);
bool region_may_start_object(const struct region *region);

static inline bool memory_read(const struct memory *memory, uint64_t address, void *bytes,
			       size_t size)
{
	return !size || memory->read(memory->context, address, bytes, size);
}

/* A program or library in some memory. It owns nothing. */
struct loaded_object {
	const struct memory *memory;
	const char *path;
	const struct elf_file *file;
	const struct elf_file *debug; /* its separate symbols, or NULL */
	uint64_t bias;		      /* address in memory minus address at link time */
};

/* Sets the bias. False unless `region` is the file's first segment, as a loader maps it. */
bool object_place(struct loaded_object *object, const struct region *region);
/* Constant data that the memory lacks, as a core file does, comes from the file. */
bool object_read(const struct loaded_object *object, uint64_t address, void *bytes, size_t size);
/* 4 or 8. */
unsigned elf_word_size(const struct elf_file *file);

/* Link-time addresses by name. Those that `file`, which may be NULL, lacks stay as they are. */
void elf_find_variables(const struct elf_file *file, const char *const *names, uint64_t *addresses,
			size_t count);
