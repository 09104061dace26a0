/* What 'carom pgo' was asked to do. */
#pragma once

#include "cli/input.h"
#include "pgo/compiler.h"
#include "pgo/order.h"

enum pgo_format {
	PGO_LLVM,
	PGO_AUTOFDO,
	PGO_GCDA,
	PGO_BY_COMPILER,
};

enum pgo_step {
	STEP_RECORD,
	STEP_NOTES,
	STEP_USE,
	STEP_NONE,
};

struct pgo_request {
	struct path_list binaries;
	const char *output, *order, *compare, *notes, *check;
	enum pgo_format format;
	enum pgo_step flags_of;
	unsigned gcc_version; /* or 0 */
	enum linker linker;
	bool is_raw;
};

void pgo_request_free(struct pgo_request *request);
/* Exits on wrong usage. */
void pgo_request_parse(struct pgo_request *request, struct input *input,
		       const struct command *command, int argc, char **argv);

/* The jobs that it may ask for. */
bool pgo_convert(const struct pgo_request *request, struct input *input, struct error *error);
bool pgo_check(const struct pgo_request *request, struct input *input, struct error *error);
void pgo_print_flags(const struct pgo_request *request);
