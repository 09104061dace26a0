/*
 * A program as GCC sees it when it reads a profile: after early inlining, before all else. The
 * graphs are from the .gcno files of an instrumented compile, and the statements from its dumps.
 */
#pragma once

#include "base/intern.h"
#include "code/decoder.h"
#include "counter_files/gcno.h"

#define NO_FUNCTION UINT32_MAX
/* As the name of a callee. */
#define INDIRECT_CALLEE 0

/* `file` is the number of a base name among the notes' names, or 0 if there is no such place. */
struct source_point {
	uint32_t file, line, column;
};

/* By how surely the machine code keeps it. */
enum statement_kind {
	STATEMENT_MARKER, /* the start of a source statement, which has a row in the line table */
	STATEMENT_BRANCH,
	STATEMENT_CALL,
	STATEMENT_STORE,
	STATEMENT_OTHER,
	STATEMENT_KIND_COUNT
};

/*
 * `host` tells apart the copies of a function that was inlined early: it is the function's own
 * statement that each is part of, as host_at() gives it. It is 0 for the function's own code.
 */
struct noted_statement {
	struct source_point point;
	enum statement_kind kind;
	uint64_t host;
	uint32_t block;
};

struct noted_call {
	struct source_point point;
	uint32_t block;
	uint32_t callee; /* a plain name */
};

struct noted_block {
	uint32_t first_arc, arc_count;
	bool is_dispatcher; /* it ends in a computed goto */
	/* Of the `if` that it ends in. */
	struct noted_statement test;
	uint32_t condition; /* a number for its text, or 0 */
	uint32_t if_true;   /* a block */
	enum relation relation;
};

struct noted_function {
	uint32_t name, plain_name, path, file; /* among the notes' names */
	uint32_t ident, line, last_line, block_count;
	uint64_t hash;
	bool is_thunk; /* GCC counts only its entries */
	uint32_t next_namesake;
	VEC(struct gcno_arc) arcs;
	float *guesses; /* by arc: GCC's static probability */
	struct noted_block *blocks;
	VEC(struct noted_statement) statements; /* sorted */
	VEC(struct noted_call) calls;		/* in the order of their counters */
	uint32_t
		value_sites; /* the statements that GCC keeps values for, indirect calls included */
};

struct noted_member {
	uint32_t ident, function;
};

/* One object file. */
struct noted_unit {
	uint32_t path;		 /* of its .gcda file under the folder, among the names */
	uint32_t working_folder; /* the compiler's, among the names */
	uint32_t version, stamp, checksum;
	VEC(struct noted_member) members;
};

/* Zero it first, and free it even on failure. Equal copies of an inline function are one. */
struct notes {
	VEC(struct noted_unit) units;
	VEC(struct noted_function) functions;
	struct intern names, graphs;
	VEC(uint32_t) first_namesakes; /* by plain name */
};

/* Reads all under that folder. A compiler whose files are not understood is a failure. */
bool notes_read(struct notes *notes, const char *folder, struct error *error);
/* Adds one object file. `dump` is NULL if it has none. The error does not name the file. */
bool notes_add_unit(struct notes *notes, const char *name, struct reader graphs, FILE *dump,
		    struct error *error);
void notes_free(struct notes *notes);
/* Whether a compiler ran above that folder, so that the name of its object included the folder's.
 */
bool notes_were_compiled_above(const struct notes *notes, const char *folder);

/* One name for a function's clones, and for the variants of a constructor or destructor. */
uint32_t notes_plain_name(struct notes *notes, const char *symbol);
struct source_point notes_point(struct notes *notes, const char *path, unsigned line,
				unsigned column);
/* Of the functions with that plain name, the one that best fits a place. Else NO_FUNCTION. */
uint32_t notes_find(const struct notes *notes, uint32_t plain_name, const char *path,
		    unsigned line);
/* The first that is defined on that line, or NO_FUNCTION. */
uint32_t notes_find_at(const struct notes *notes, struct source_point point);
uint32_t notes_find_callee(const struct notes *notes, const struct noted_function *caller,
			   const struct noted_call *call);

struct statement_range {
	const struct noted_statement *first, *end;
};

/* Those of all kinds at that point. */
struct statement_range statements_at(const struct noted_function *function,
				     struct source_point point);
/* Narrows such a range. */
struct statement_range statements_of_kind(struct statement_range range, enum statement_kind kind);
/* The function's own statement that starts last, up to that point of its own. */
uint64_t host_at(const struct noted_function *function, struct source_point point);

static inline uint64_t host_of_marker(struct source_point point)
{
	return (uint64_t)point.line << 32 | point.column;
}

static inline int compare_points(struct source_point a, struct source_point b)
{
	return COMPARE(a.file, b.file) ?: COMPARE(a.line, b.line) ?: COMPARE(a.column, b.column);
}

static inline bool is_own_point(const struct noted_function *function, struct source_point point)
{
	return point.file == function->file && point.line >= function->line &&
	       point.line <= function->last_line;
}

static inline const char *notes_name(const struct notes *notes, uint32_t id)
{
	return intern_key(&notes->names, id);
}
