/* GCC's notes files, which hold the graph of each function, as gcc/gcov-io.h describes them. */
#pragma once

#include "base/reader.h"
#include "base/vec.h"

#define GCNO_ENTRY 0
#define GCNO_EXIT 1

/* Fake arcs stand for calls that may not return, longjmp() and computed jumps. */
struct gcno_arc {
	uint32_t from, to;
	bool is_counted, is_fake;
};

struct gcno_function {
	uint32_t ident, block_count;
	uint64_t hash;		 /* the line checksum, then that of the flow */
	const char *name, *path; /* in the file's bytes */
	uint32_t line, last_line;
	VEC(struct gcno_arc) arcs; /* in the order of the counters */
};

struct gcno {
	struct reader in; /* it fails if the file is damaged, or memory runs out */
	uint32_t version, stamp, checksum;
	const char *working_folder;    /* the compiler's; in the file's bytes */
	struct gcno_function function; /* the present one */
};

/* False if it is no notes file. The version is known even if it is one that cannot be read. */
bool gcno_open(struct gcno *gcno, struct reader bytes);
void gcno_free(struct gcno *gcno);
/* Reads the next function. False at the end, or on damage. */
bool gcno_next(struct gcno *gcno);
