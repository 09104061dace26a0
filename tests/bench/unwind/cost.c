/*
 * Unwinds the recording in the current folder three times over, calling getppid() between the
 * stages so that count_plugin.c reports on each: the even samples with empty caches, the odd ones,
 * and then all again. Prints the number of samples and their mean depth.
 */
#include "recording.h"

enum {
	MAX_FRAMES = 512
};

static size_t unwind_some(struct unwinder *unwinder, const struct recording *recording,
			  size_t first, size_t stride)
{
	struct unwind_frame frames[MAX_FRAMES];
	size_t total = 0;

	for (size_t i = first; i < recording->inputs.count; i += stride)
		total += unwind_stack(unwinder, &recording->inputs.items[i], frames, MAX_FRAMES)
				 .count;
	getppid();
	return total;
}

int main(void)
{
	CLEANUP(unwinder_freep) struct unwinder *unwinder = unwinder_new();
	CLEANUP(recording_release) struct recording recording = { 0 };
	struct error error;

	if (!unwinder || !recording_load(&recording, false, &error)) {
		fprintf(stderr, "cost: %s\n", unwinder ? error.message : "out of memory");
		return 1;
	}
	getppid();
	unwind_some(unwinder, &recording, 0, 2);
	unwind_some(unwinder, &recording, 1, 2);

	size_t frames = unwind_some(unwinder, &recording, 0, 1);

	printf("%zu %.1f\n", recording.inputs.count,
	       (double)frames / (double)recording.inputs.count);
	return 0;
}
