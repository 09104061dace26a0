/*
 * Prints our stacks for the recording in the current folder, as "root;...;leaf". Debug files give
 * the names, but the unwinder does not see them.
 */
#include "reference.h"

static void print_stack(Dwfl *session, const struct unwind_frame *frames,
			struct unwind_result result)
{
	if (result.end != UNWIND_COMPLETE)
		printf("[cut];");
	for (size_t i = result.count; i--;) {
		uint64_t address = frame_address(&frames[i]) - !frames[i].exact;
		const char *name = dwfl_module_addrname(dwfl_addrmodule(session, address), address);

		printf("%s%c", name ? name : "?", i ? ';' : '\n');
	}
}

int main(void)
{
	CLEANUP(unwinder_freep) struct unwinder *unwinder = unwinder_new();
	CLEANUP(recording_release) struct recording recording = { .debug_root = "." };
	CLEANUP(reference_release) struct reference reference = { 0 };
	struct unwind_frame frames[MAX_DEPTH];
	struct error error;

	if (!unwinder || !recording_load(&recording, false, &error) ||
	    !reference_start(&reference, &recording, &error)) {
		fprintf(stderr, "names: %s\n", unwinder ? error.message : "out of memory");
		return 1;
	}
	vec_for_each(input, &recording.inputs)
		print_stack(reference.session, frames,
			    unwind_stack(unwinder, input, frames, MAX_DEPTH));
	return 0;
}
