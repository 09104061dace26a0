/* Reads the counters of clang's -fprofile-generate and -fprofile-instr-generate from memory. */
#pragma once

#include "counters/memory.h"
#include "counters/shape.h"

/* A call target is the number of a function, from 1; or this bit and a hash of its place. */
#define LLVM_TARGET_ELSEWHERE (UINT64_C(1) << 63)

struct address_range {
	uint64_t start, size;
};

/* Addresses in memory, not at link time. */
struct llvm_sections {
	struct address_range records, counters, bitmap, names;
	unsigned word_size;
	/* With 0, the one layout that fits every record is taken, until llvm_adopt_version(). */
	uint64_t version;
	/* In continuous mode the live bytes are this far from their sections. */
	uint64_t counter_bias, bitmap_bias;
	bool skips_values;
};

/* Leaves the size of `counters` at 0 if the object is not instrumented. */
bool llvm_locate(const struct loaded_object *object, struct llvm_sections *sections,
		 struct error *error);
/* Into zeroed counters, whose path and identity it leaves alone. The object needs no file. */
bool llvm_read(const struct loaded_object *object, const struct llvm_sections *sections,
	       struct counters *counters, struct error *error);

/* The version word that `file` holds, found by its symbols or by those of `debug`; or 0. */
uint64_t llvm_find_version(const struct elf_file *file, const struct elf_file *debug);
/* For counters that were read without it. Refuses a version whose layout is another. */
bool llvm_adopt_version(struct counters *counters, uint64_t version, struct error *error);
