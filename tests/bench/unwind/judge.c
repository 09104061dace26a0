/*
 * judge DEBUG_ROOT [verbose]: for the recording in the current folder, prints the number of
 * samples, of those for which libdw finds a caller, and of those in which we give another frame
 * than it. Unlike accuracy.c, it takes a reference as far as it goes: few programs have debug files
 * throughout.
 */
#include "reference.h"

/* Frames after a gap may be any part of the true stack. */
static bool contradicts(const struct reference *reference, bool is_whole,
			const struct unwind_frame *frames, size_t count)
{
	size_t next = 0;

	for (size_t i = 0; i < count && next < reference->count; i++) {
		if (frames[i].is_gap) {
			while (next < reference->count &&
			       reference->addresses[next] != frame_address(&frames[i + 1]))
				next++;
			if (next == reference->count)
				return is_whole;
		} else if (frame_address(&frames[i]) != reference->addresses[next++]) {
			return true;
		}
	}
	return false;
}

static const char *verdict_on(struct unwind_result result, const struct unwind_frame *frames)
{
	for (size_t i = 0; i < result.count; i++)
		if (frames[i].is_gap)
			return "gap";
	if (result.end == UNWIND_CUT_SNAPSHOT)
		return "short";
	return result.end == UNWIND_COMPLETE ? NULL : "cut";
}

static bool run(const char *debug_root, bool verbose, struct error *error)
{
	CLEANUP(unwinder_freep) struct unwinder *unwinder = unwinder_new();
	CLEANUP(recording_release) struct recording recording = { .debug_root = debug_root };
	CLEANUP(reference_release) struct reference reference = { 0 };
	struct unwind_frame frames[MAX_DEPTH];
	size_t judged = 0, false_count = 0;

	if (!unwinder)
		return fail_memory(error);
	if (!recording_load(&recording, false, error) ||
	    !reference_start(&reference, &recording, error))
		return false;
	vec_for_each(input, &recording.inputs) {
		struct unwind_result result = unwind_stack(unwinder, input, frames, MAX_DEPTH);
		bool is_whole = reference_unwind(&reference, input);
		bool is_false = contradicts(&reference, is_whole, frames, result.count);
		const char *verdict = is_false ? "false" : verdict_on(result, frames);

		judged += reference.count > 1;
		false_count += is_false;
		if (verbose && verdict)
			reference_print_stacks(&reference, verdict, frames, result.count);
	}
	printf("%zu %zu %zu\n", recording.inputs.count, judged, false_count);
	return true;
}

int main(int argc, char **argv)
{
	struct error error = { .message = "usage: judge DEBUG_ROOT [verbose]" };

	if (argc > 1 && run(argv[1], argc > 2, &error))
		return 0;
	fprintf(stderr, "judge: %s\n", error.message);
	return 1;
}
