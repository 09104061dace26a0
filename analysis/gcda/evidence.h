/* What the counts of a release build's instructions say about the statements in the notes. */
#pragma once

#include "gcda/notes.h"
#include "pgo/counts.h"

/* One instruction or statement marker. */
struct sighting {
	uint32_t function;
	struct source_point point;
	enum statement_kind kind;
	uint64_t host;
	uint64_t
		copy; /* a hash of the compiled function, and of the inlined calls that lead here */
	uint32_t block; /* of the machine code */
	bool is_sure;	/* else the statement may have run less often than that block */
	enum relation relation;
	double count, taken; /* `taken` is that of a jump with a relation */
};

struct seen_target {
	uint32_t function, callee;
	struct source_point point;
	double count;
};

struct seen_function {
	double entered, entered_directly; /* of its compiled copies */
	uint32_t twin; /* the equal one that GCC kept in its place, or NO_FUNCTION */
};

/* Zero it first, and free it even on failure. */
struct evidence {
	struct notes *notes;
	struct seen_function *functions; /* as in the notes */
	VEC(struct sighting) sightings;
	VEC(struct seen_target) targets; /* of indirect calls */
	struct intern inlined_calls;	 /* struct call_place */
	bool failed;
};

/* How well the notes describe one binary. Amounts are samples. */
struct notes_fit {
	double noted; /* in functions that the notes have, and of those: */
	double marked, unsound;
	double moved; /* in functions whose source is not that of the notes */
	double in_moved_function;
	const char *moved_function; /* the hottest of them */
};

struct call_place {
	uint32_t function;
	struct source_point point;
};

/* False when memory runs out. */
bool evidence_init(struct evidence *evidence, struct notes *notes);
bool evidence_add(struct evidence *evidence, const struct run_counts *counts, struct binary *binary,
		  struct notes_fit *fit);
/* After the last addition. */
void evidence_sort(struct evidence *evidence);
void evidence_free(struct evidence *evidence);
