/*
 * Compares our stacks with libdw's for the recording in the current folder, and prints one row of
 * figures. Usage: accuracy DEBUG_ROOT stripped|debug [verbose]
 */
#include <string.h>

#include "reference.h"

struct tally {
	size_t samples, frames, at_entry, judged, equal, with_false_frame;
};

static void judge(struct unwinder *unwinder, struct reference *reference,
		  const struct unwind_input *input, bool verbose, struct tally *tally)
{
	struct unwind_frame frames[MAX_DEPTH];
	struct unwind_result result = unwind_stack(unwinder, input, frames, MAX_DEPTH);
	bool at_entry =
		result.end == UNWIND_COMPLETE &&
		is_entry_code(reference->recording, frame_address(&frames[result.count - 1]));
	bool judged = reference_unwind(reference, input);
	size_t same = 0;

	while (same < MIN(result.count, reference->count) &&
	       frame_address(&frames[same]) == reference->addresses[same])
		same++;
	/* Anything but the beginning of the true stack counts as false, a skipped frame too. */
	bool is_false = judged && same < result.count;
	bool equal = judged && at_entry && !is_false && same == reference->count;

	tally->samples++;
	tally->frames += result.count;
	tally->at_entry += at_entry;
	tally->judged += judged;
	tally->equal += equal;
	tally->with_false_frame += is_false;
	if (verbose && (is_false || !at_entry))
		reference_print_stacks(reference, is_false ? "false" : "cut", frames, result.count);
}

static void print_share(size_t part, size_t whole)
{
	if (whole)
		printf(" %9.2f%%", 100.0 * (double)part / (double)whole);
	else
		printf(" %10s", "-");
}

static bool run(const char *debug_root, bool use_debug_files, bool verbose, struct error *error)
{
	CLEANUP(unwinder_freep) struct unwinder *unwinder = unwinder_new();
	CLEANUP(recording_release) struct recording recording = { .debug_root = debug_root };
	CLEANUP(reference_release) struct reference reference = { 0 };
	struct tally tally = { 0 };

	if (!unwinder)
		return fail_memory(error);
	if (!recording_load(&recording, use_debug_files, error) ||
	    !reference_start(&reference, &recording, error))
		return false;
	vec_for_each(input, &recording.inputs)
		judge(unwinder, &reference, input, verbose, &tally);
	printf(" %7zu %6.1f", tally.samples, (double)tally.frames / (double)tally.samples);
	print_share(tally.at_entry, tally.samples);
	print_share(tally.judged, tally.samples);
	print_share(tally.equal, tally.judged);
	print_share(tally.with_false_frame, tally.judged);
	printf("\n");
	return true;
}

int main(int argc, char **argv)
{
	struct error error;

	if (argc < 3) {
		fprintf(stderr, "usage: accuracy DEBUG_ROOT stripped|debug [verbose]\n");
		return 2;
	}
	if (run(argv[1], !strcmp(argv[2], "debug"), argc > 3, &error))
		return 0;
	fprintf(stderr, "accuracy: %s\n", error.message);
	return 1;
}
