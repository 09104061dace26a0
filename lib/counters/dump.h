/* Memory that was copied off a target in pieces, as a source of counters. */
#pragma once

#include "base/buffer.h"
#include "counters/llvm_read.h"

struct dump_piece {
	uint64_t address, size;
	int fd;		 /* or -1, if its bytes are in `held` */
	uint64_t offset; /* in `held` */
};

/* A zeroed one is empty. */
struct dump {
	VEC(struct dump_piece) pieces; /* by address; they do not overlap */
	struct buffer held;
};

void dump_free(struct dump *dump);
/* Copies the bytes. */
bool dump_add_bytes(struct dump *dump, uint64_t address, const void *bytes, size_t size,
		    struct error *error);
/* A raw file, which may be all of a large memory: only what is asked for is read. */
bool dump_add_file(struct dump *dump, uint64_t address, const char *path, struct error *error);
/*
 * Lines of an address, a colon and little-endian words, all hexadecimal, as U-Boot's md prints
 * them. Other lines are skipped.
 */
bool dump_add_listing(struct dump *dump, const char *text, size_t size, struct error *error);
/* The first part of `range` that is not in the dump; its size is 0 if there is none. */
struct address_range dump_first_gap(const struct dump *dump, struct address_range range);
bool dump_read(const struct dump *dump, uint64_t address, void *bytes, size_t size);
/* A view that owns nothing. */
struct memory dump_memory(struct dump *dump);
