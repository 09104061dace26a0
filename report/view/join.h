/* Instrumentation counts beside the samples of a report by function. */
#pragma once

#include <jansson.h>

#include "cli/input.h"
#include "counter_files/calls.h"
#include "view/table.h"

struct joined_function {
	struct function_calls counted;
	bool is_instrumented;
};

struct unreached {
	uint32_t entity;
	double percent; /* its own samples, of all */
};

/* A zeroed one joins nothing, and the formats then print nothing of it. */
struct join {
	const struct breakdown *breakdown;
	struct joined_function *functions; /* by entity */
	VEC(struct unreached) unreached;   /* hot, and never run; the hottest first */
	bool has_one_build, has_two_builds;
};

void join_free(struct join *join);
/* `path` is a profile or a store. `input` has been read. */
bool join_build(struct join *join, const char *path, struct input *input,
		const struct breakdown *breakdown, const struct notices *notices,
		struct error *error);

void join_text_titles(const struct join *join);
void join_text_cells(const struct join *join, const struct table_row *row);
void join_text_footer(const struct join *join);
void join_csv_titles(const struct join *join);
void join_csv_cells(const struct join *join, const struct table_row *row);
void join_json_row(const struct join *join, const struct table_row *row, json_t *object);
/* Adds to the report's object, and returns it. */
json_t *join_json_summary(const struct join *join, json_t *object);
