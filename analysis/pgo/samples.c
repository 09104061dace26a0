#include "pgo/samples.h"

#include "base/file.h"

struct gathering {
	struct samples *samples;
	const struct profile *profile;
	const char *path;
	struct object wanted;
	double *self;	    /* by stack */
	bool *is_under_way; /* by stack */
};

static void gathering_free(struct gathering *gathering)
{
	free(gathering->self);
	free(gathering->is_under_way);
}

void samples_free(struct samples *samples)
{
	vec_free(&samples->addresses);
	vec_free(&samples->calls);
}

bool read_object_identity(const char *path, struct object *object, struct error *error)
{
	int fd = file_open_regular(path);
	struct error cause;
	CLEANUP(elf_file_freep) struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, &cause);

	if (!file)
		return fd < 0 ? fail_errno(error, "cannot read %s", path)
			      : fail(error, "%s: %s", path, cause.message);
	object->identity_kind = elf_file_identity(file, &object->identity);
	return object->identity_kind != IDENTITY_NONE ||
	       fail(error, "%s has neither a build ID nor code; give the program that ran", path);
}

static bool fail_to_find(const struct gathering *gathering, struct error *error)
{
	char wanted[BUILD_ID_TEXT_SIZE], recorded[BUILD_ID_TEXT_SIZE];

	build_id_format(&gathering->wanted.identity, wanted);
	for (uint32_t id = 0; id < gathering->profile->objects.count; id++) {
		const struct object *object = profile_object(gathering->profile, id);
		const char *path = profile_string(gathering->profile, object->path);

		if (!strcmp(basename(path), basename(gathering->path)) &&
		    !build_id_equal(&object->identity, &gathering->wanted.identity))
			return fail(
				error,
				"no samples are from %s: its build ID is %s, and that of the recorded %s is %s; give the build that ran",
				gathering->path, wanted, path,
				build_id_format(&object->identity, recorded));
	}
	return fail(
		error,
		"no samples are from %s (build ID %s); 'carom report --by object' lists what was sampled",
		gathering->path, wanted);
}

/* The innermost frame of that stack, if it is in our binary. */
static const struct frame *our_frame(const struct gathering *gathering, uint32_t stack)
{
	const struct profile *profile = gathering->profile;
	const struct frame *frame = profile_frame(profile, profile_stack(profile, stack)->frame);

	return build_id_equal(&profile_object(profile, frame->object)->identity,
			      &gathering->wanted.identity)
		       ? frame
		       : NULL;
}

/* Whether it is one of `names`, with or without modifiers. */
static bool is_event(const char *event, const char *const *names)
{
	const char *core = strstr(event, "::");
	const char *name = core ? core + 2 : event;
	size_t length = strcspn(name, ":");

	for (; *names; names++)
		if (strlen(*names) == length && !strncasecmp(name, *names, length))
			return true;
	return false;
}

static bool is_instructions(const char *event)
{
	return is_event(event, (const char *const[]){ "instructions", "INST_RETIRED",
						      "INST_OUT_OF_RENAME_STAGE", NULL });
}

static bool is_time(const char *event)
{
	return is_event(event, (const char *const[]){ "cycles", "cpu-cycles", "CPU_CYCLES",
						      "cpu-clock", "task-clock", NULL });
}

/* Instructions are free of stalls, which is worth more than having several times the samples. */
static uint64_t merit_of(const char *event, uint64_t samples)
{
	if (is_instructions(event))
		return 8 * samples;
	return is_time(event) ? samples : 0;
}

static bool choose_event(struct gathering *gathering, const char *wanted, struct error *error)
{
	const struct profile *profile = gathering->profile;
	struct samples *samples = gathering->samples;
	CLEANUP(freep) uint64_t *counts = calloc(profile->strings.count, sizeof(*counts));
	const char *unfit = NULL;
	uint64_t best = 0, timed = 0;

	if (!counts)
		return fail_memory(error);
	for (uint32_t id = 0; id < profile->rows.count; id++)
		if (our_frame(gathering, profile_row(profile, id)->stack))
			counts[profile_row(profile, id)->event] +=
				profile->amounts.items[id].samples;
	for (uint32_t id = 0; id < profile->strings.count; id++) {
		const char *event = profile_string(profile, id);
		uint64_t merit = wanted ? !strcmp(event, wanted) : merit_of(event, counts[id]);

		if (!counts[id])
			continue;
		unfit = event;
		timed += is_time(event) ? counts[id] : 0;
		if (merit > best) {
			best = merit;
			samples->event = event;
			samples->count = counts[id];
		}
	}
	if (!best && unfit && !wanted)
		return fail(
			error,
			"the samples of %s are of %s, which says little about how often code runs; record cycles, instructions or cpu-clock, or insist with --event",
			gathering->path, unfit);
	if (!best)
		return fail_to_find(gathering, error);
	samples->counts_instructions = is_instructions(samples->event);
	samples->other_count = !wanted && is_time(samples->event) ? timed - samples->count : 0;
	return true;
}

/* Weights differ between samples when the rate changes, or when a timer reads a counter. */
static void weigh_stacks(struct gathering *gathering, struct symbolizer *symbolizer)
{
	const struct profile *profile = gathering->profile;
	struct samples *samples = gathering->samples;
	struct amount own = { 0 };

	for (uint32_t id = 0; id < profile->rows.count; id++) {
		const struct row *row = profile_row(profile, id);
		const struct frame *frame = our_frame(gathering, row->stack);

		if (strcmp(profile_string(profile, row->event), samples->event) != 0)
			continue;
		gathering->self[row->stack] += (double)profile->amounts.items[id].weight;
		gathering->is_under_way[row->stack] = true;
		if (frame)
			amount_add(&own, profile->amounts.items[id]);
		if (frame)
			samples->is_kernel =
				profile_object(profile, frame->object)->kind == OBJECT_KERNEL;
		if (frame && !samples->binary)
			samples->binary = symbolizer_binary(symbolizer, profile, frame->object);
	}
	samples->real_part = amount_real_samples(own) / (double)MAX(own.samples, 1);
	for (uint32_t id = profile->stacks.count - 1; id; id--) {
		gathering->self[id] *= own.weight ? (double)samples->count / (double)own.weight : 0;
		gathering->is_under_way[profile_stack(profile, id)->caller] |=
			gathering->is_under_way[id];
	}
}

/* 0 in another file. A return address is stepped back into its call. */
static uint64_t address_of(const struct gathering *gathering, uint32_t stack)
{
	const struct frame *frame = our_frame(gathering, stack);
	uint64_t address;

	return frame && binary_address(gathering->samples->binary,
				       profile_object(gathering->profile, frame->object),
				       frame->offset, &address)
		       ? address - frame->is_return
		       : 0;
}

static bool add_stack(struct gathering *gathering, uint32_t id)
{
	const struct profile *profile = gathering->profile;
	struct samples *samples = gathering->samples;
	uint32_t caller = profile_stack(profile, id)->caller;
	uint64_t address = address_of(gathering, id);
	const struct symbol *callee = address ? binary_symbol(samples->binary, address) : NULL;
	struct sampled_call call = { callee ? callee->start : 0, address_of(gathering, caller),
				     gathering->self[id] };

	if (address && call.self > 0 &&
	    !vec_push(&samples->addresses, (struct sampled_address){ address, call.self }))
		return false;
	/* Neither a cut nor an interrupted instruction is a call. */
	return !profile_frame(profile, profile_stack(profile, caller)->frame)->is_return ||
	       !(call.callee || call.site) || vec_push(&samples->calls, call);
}

static int compare_addresses(const void *left, const void *right)
{
	const struct sampled_address *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

static int compare_calls(const void *left, const void *right)
{
	const struct sampled_call *a = left, *b = right;

	return COMPARE(a->site, b->site) ?: COMPARE(a->callee, b->callee);
}

static void join_repeats(struct samples *samples)
{
	struct sampled_address *addresses = samples->addresses.items;
	struct sampled_call *calls = samples->calls.items;
	size_t kept = 0;

	vec_sort(&samples->addresses, compare_addresses);
	vec_for_each(next, &samples->addresses) {
		if (kept && !compare_addresses(&addresses[kept - 1], next))
			addresses[kept - 1].amount += next->amount;
		else
			addresses[kept++] = *next;
	}
	samples->addresses.count = kept;
	kept = 0;
	vec_sort(&samples->calls, compare_calls);
	vec_for_each(next, &samples->calls) {
		if (kept && !compare_calls(&calls[kept - 1], next))
			calls[kept - 1].self += next->self;
		else
			calls[kept++] = *next;
	}
	samples->calls.count = kept;
}

bool samples_gather(struct samples *samples, const struct profile *profile, const char *event,
		    struct symbolizer *symbolizer, const char *path, struct error *error)
{
	CLEANUP(gathering_free)
	struct gathering gathering = {
		.samples = samples,
		.profile = profile,
		.path = path,
		.self = calloc(profile->stacks.count, sizeof(double)),
		.is_under_way = calloc(profile->stacks.count, sizeof(bool)),
	};

	if (!gathering.self || !gathering.is_under_way)
		return fail_memory(error);
	if (!read_object_identity(path, &gathering.wanted, error) ||
	    !choose_event(&gathering, event, error))
		return false;
	weigh_stacks(&gathering, symbolizer);
	if (!samples->binary)
		return fail_memory(error);
	for (uint32_t id = 1; id < profile->stacks.count; id++)
		if (gathering.is_under_way[id] && !add_stack(&gathering, id))
			return fail_memory(error);
	join_repeats(samples);
	return samples->addresses.count || fail_to_find(&gathering, error);
}

double samples_between(const struct samples *samples, uint64_t start, uint64_t end)
{
	const struct sampled_address *last = vec_floor(&samples->addresses, address, end - 1);
	double sum = 0;

	for (size_t left = last ? (size_t)(last - samples->addresses.items) + 1 : 0;
	     left && samples->addresses.items[left - 1].address >= start; left--)
		sum += samples->addresses.items[left - 1].amount;
	return sum;
}
