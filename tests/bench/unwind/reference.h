/* libdw's own unwinder, with debug files, as the judge. It shares no code with ours. */
#pragma once

#include <elfutils/libdwfl.h>

#include "recording.h"

enum {
	MAX_DEPTH = 1024
};

struct reference {
	struct recording *recording;
	Dwfl *session;
	const struct unwind_input *input;
	uint64_t addresses[MAX_DEPTH];
	size_t count;
};

bool reference_start(struct reference *reference, struct recording *recording, struct error *error);
void reference_release(struct reference *reference);
/* Fills `addresses`. True if they end in the entry code and each caller's follows a call. */
bool reference_unwind(struct reference *reference, const struct unwind_input *input);
/* Whether the address lies close after the entry point of the program or its loader. */
bool is_entry_code(const struct recording *recording, uint64_t address);
/* Prints ours and then its own. A gap is 0. */
void reference_print_stacks(const struct reference *reference, const char *verdict,
			    const struct unwind_frame *frames, size_t count);
