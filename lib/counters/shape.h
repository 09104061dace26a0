/*
 * What the slots of one program's or library's counts stand for. It is the same for every process
 * of a build, and with the counts it is enough to write the compiler's own files.
 */
#pragma once

#include "profile/counts.h"
#include "profile/profile.h"

/* The values of these enums are stored. */
enum counter_family {
	FAMILY_LLVM = 1,
	FAMILY_GCC = 2,
};

/* The kinds of GCC's runs are its own numbers. Both families have their plain counters at 0. */
enum run_kind {
	RUN_COUNTERS = 0,
	RUN_LLVM_BITMAP = 1,
	RUN_LLVM_TIME = 2,
	RUN_LLVM_TARGETS = 3, /* these three are in the order of LLVM's value kinds */
	RUN_LLVM_SIZES = 4,
	RUN_LLVM_VTABLES = 5,
};

/* Neighbouring slots of one kind. With the rule CELL_VALUE, each slot is a value site. */
struct counter_run {
	uint32_t slot, count;
	uint8_t kind, rule;
};

struct counted_function {
	uint64_t id; /* LLVM: the hash of its name. GCC: its ident */
	uint64_t
		hash; /* LLVM: of its control flow. GCC: the line checksum, then that of the flow */
	uint64_t address; /* GCC: of its arc counters at link time, where a symbol names it */
	/* Its first slot counts the readings that held an impossible value; its runs follow. */
	uint32_t slot, slot_count;
	uint32_t first_run, run_count; /* no runs: GCC's discarded copy of an inline function */
};

/* One of GCC's object files. */
struct counted_unit {
	uint32_t version, stamp, checksum;
	uint32_t name; /* of its .gcda file: an offset in `names` */
	uint32_t first_function, function_count;
};

/* A zeroed one is empty. Running out of memory sets `failed`. */
struct counter_shape {
	enum counter_family family;
	char *path;
	enum identity_kind identity_kind;
	struct build_id identity;
	uint8_t word_size;
	uint8_t counter_size; /* 8, or 1 for LLVM's single-byte coverage */
	uint8_t layout;	      /* LLVM: the raw version whose records these are */
	uint64_t version;     /* LLVM: the version word with its flags; 0 if it is not known */
	struct buffer names;  /* LLVM: the names section as it is. GCC: strings */
	VEC(struct counted_unit) units;
	VEC(struct counted_function) functions;
	VEC(struct counter_run) runs;
	uint32_t slot_count;
	bool failed;
};

void shape_free(struct counter_shape *shape);
bool shape_failed(const struct counter_shape *shape);
/* Fills in its slots and runs. */
void shape_add_function(struct counter_shape *shape, struct counted_function function);
/* To the last function. Returns the run's first slot. */
uint32_t shape_add_run(struct counter_shape *shape, unsigned kind, enum cell_rule rule,
		       uint32_t count);
/* A run with no slots if the function has none of that kind. */
struct counter_run shape_run(const struct counter_shape *shape,
			     const struct counted_function *function, unsigned kind);

void shape_encode(const struct counter_shape *shape, struct buffer *out);
/* Into an empty shape. False if it is damaged, or memory ran out. */
bool shape_decode(struct reader in, struct counter_shape *shape);

/* The counters of one program or library. */
struct counters {
	struct counter_shape shape;
	struct counts counts;
	/* Not 0 if they live in a file that other processes may share: a hash of its identity. */
	uint64_t shared_file;
};

void counters_free(struct counters *counters);
/* True if the function's readings were all impossible, so that nothing is known of it. */
bool counters_leave_out(const struct counters *counters, const struct counted_function *function);
/* Whether any of its counters is not zero. */
bool counters_reach(const struct counters *counters, const struct counted_function *function);
