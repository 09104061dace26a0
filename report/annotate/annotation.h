/* The samples of one function, laid out by source line and by instruction. Nothing here prints. */
#pragma once

#include "annotate/source_files.h"
#include "symbols/symbolizer.h"

/* Texts are numbers in the annotation's strings; 0 is empty. */
struct code_place {
	uint32_t function, file, line;
};

enum row_kind {
	ROW_FILE,	 /* `text` is where the file was found, if it was */
	ROW_LINE,	 /* with all that was inlined into it */
	ROW_SYMBOL,	 /* the compiled function that the rows after it are in */
	ROW_ORIGIN,	 /* the line that the instructions after it come from */
	ROW_INSTRUCTION, /* without a decoder: a sampled address, with no text */
	ROW_DATA,
	ROW_GAP, /* rows were left out here */
};

struct annotation_row {
	enum row_kind kind;
	unsigned depth; /* of inlined calls */
	struct code_place place;
	uint64_t address;
	uint32_t text;
	struct amount amount;
};

struct annotation_rows {
	VEC(struct annotation_row) all;
};

struct hit {
	uint64_t address;
	struct amount amount;
};

/* One function in one object, wherever it was compiled or inlined. */
struct annotated_function {
	uint32_t name, object;
	struct binary *binary; /* NULL for generated code */
	struct amount amount;
	VEC(struct hit) hits; /* sorted; only those whose address is known */
	struct annotation_rows source, code;
};

struct annotation_request {
	const char *name;   /* as a report shows it; the parameters may be left off */
	const char *object; /* its short name or its path, or NULL for all */
	const char *event;
	bool wants_source, wants_code;
	size_t context; /* rows around those with samples; SIZE_MAX keeps all */
	struct source_search search;
	struct notices notices;
};

/* Zero it first, and free it even on failure. */
struct annotation {
	const struct annotation_request *request;
	struct intern strings;
	struct amount total;			  /* of the event */
	VEC(struct annotated_function) functions; /* the heaviest first */
	struct source_files files;
	struct buffer scratch;
	bool failed;
};

/* `request` must outlive it. A name with no samples is an error that lists some that have. */
bool annotation_build(struct annotation *annotation, const struct profile *profile,
		      struct symbolizer *symbolizer, const struct annotation_request *request,
		      struct error *error);
void annotation_free(struct annotation *annotation);

static inline const char *annotation_string(const struct annotation *annotation, uint32_t id)
{
	return intern_key(&annotation->strings, id);
}

static inline double annotation_percent(struct amount part, struct amount whole)
{
	return 100 * (double)part.weight / (double)MAX(whole.weight, 1);
}
