#include "profile/merge.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "profile/waits.h"

/* A row's label set that the selection turns down. */
#define REJECTED UINT32_MAX
/* Past this many, facts name no more processes: a program can give itself any number of names. */
#define MAX_FACTS 512

/* The maps give the number in `into` plus one, or 0 for what has not been copied yet. */
struct merge {
	struct profile *into;
	const struct profile *from;
	const struct merge_options *options;
	uint32_t *strings, *objects, *frames, *stacks, *label_sets;
	uint32_t *rows; /* NULL unless times are kept */
	VEC(uint32_t) path;
};

static bool any_pattern(const char *patterns, const char *value,
			bool (*matches)(const char *pattern, const char *value))
{
	char pattern[256];

	if (!patterns || !value)
		return !patterns;
	/* The value itself may hold commas or brackets. */
	if (!strcmp(patterns, value))
		return true;
	for (const char *next = patterns; *next; next += strspn(next, ", ")) {
		size_t length = strcspn(next, ",");

		snprintf(pattern, sizeof(pattern), "%.*s", (int)length, next);
		if (!strcmp(pattern, value) || matches(pattern, value))
			return true;
		next += length;
	}
	return false;
}

static bool glob_matches(const char *pattern, const char *value)
{
	return fnmatch(pattern, value, 0) == 0;
}

static bool process_matches(const char *pattern, const char *name)
{
	/* The kernel keeps 15 bytes of a name; people type all of it. */
	return glob_matches(pattern, name) || (strlen(name) == 15 && !strncmp(pattern, name, 15));
}

static bool unit_matches(const char *pattern, const char *unit)
{
	char service[300];

	snprintf(service, sizeof(service), "%s.service", pattern);
	return glob_matches(pattern, unit) || glob_matches(service, unit);
}

static bool cpu_matches(const char *pattern, const char *cpu)
{
	char *end;
	unsigned long number = strtoul(cpu, NULL, 10), first = strtoul(pattern, &end, 10);
	unsigned long last = *end == '-' ? strtoul(end + 1, NULL, 10) : first;

	return end != pattern && first <= number && number <= last;
}

bool selection_matches_unit(const char *patterns, const char *unit)
{
	return any_pattern(patterns, unit, unit_matches);
}

bool selection_matches(const char *patterns, const char *value)
{
	return any_pattern(patterns, value, glob_matches);
}

static const char *label_or(const struct merge *merge, uint32_t labels, const char *key,
			    const char *otherwise)
{
	const char *value = profile_label(merge->from, labels, key);

	return value ? value : otherwise;
}

static bool is_selected(const struct merge *merge, uint32_t labels)
{
	const struct merge_options *options = merge->options;
	const struct selection *want = options->selection;
	const struct profile *from = merge->from;

	if (!want)
		return true;
	return (any_pattern(want->process, profile_label(from, labels, LABEL_PROCESS),
			    process_matches) ||
		selection_matches(want->process, profile_label(from, labels, LABEL_PID))) &&
	       any_pattern(want->unit, profile_label(from, labels, LABEL_UNIT), unit_matches) &&
	       any_pattern(want->cpu, profile_label(from, labels, LABEL_CPU), cpu_matches) &&
	       selection_matches(want->phase,
				 label_or(merge, labels, LABEL_PHASE, options->phase)) &&
	       selection_matches(want->board, label_or(merge, labels, LABEL_BOARD, options->board));
}

static uint32_t copy_string(struct merge *merge, uint32_t id)
{
	if (!merge->strings[id])
		merge->strings[id] =
			profile_add_string(merge->into, profile_string(merge->from, id)) + 1;
	return merge->strings[id] - 1;
}

static uint32_t copy_object(struct merge *merge, uint32_t id)
{
	const struct object *object = profile_object(merge->from, id);

	if (!merge->objects[id])
		merge->objects[id] =
			profile_add_object(merge->into, profile_string(merge->from, object->path),
					   *object) +
			1;
	return merge->objects[id] - 1;
}

static uint32_t copy_frame(struct merge *merge, uint32_t id)
{
	if (!merge->frames[id]) {
		struct frame frame = *profile_frame(merge->from, id);

		frame.object = copy_object(merge, frame.object);
		frame.saved_name = copy_string(merge, frame.saved_name);
		merge->frames[id] = profile_add_frame(merge->into, frame) + 1;
	}
	return merge->frames[id] - 1;
}

static uint32_t copy_stack(struct merge *merge, uint32_t id)
{
	for (; !merge->stacks[id]; id = profile_stack(merge->from, id)->caller) {
		if (!vec_push(&merge->path, id)) {
			merge->into->failed = true;
			return 0;
		}
	}

	uint32_t copy = merge->stacks[id] - 1;

	while (merge->path.count) {
		id = merge->path.items[--merge->path.count];
		copy = profile_add_stack(merge->into, copy,
					 copy_frame(merge, profile_stack(merge->from, id)->frame));
		merge->stacks[id] = copy + 1;
	}
	return copy;
}

/* This runs for every label of every interval, for which patterns would be too slow. */
static bool list_has(const char *list, const char *key)
{
	size_t length = strlen(key);

	for (const char *next = list; *next; next += *next == ',') {
		size_t part = strcspn(next, ",");

		if (part == length && !memcmp(next, key, length))
			return true;
		next += part;
	}
	return false;
}

static bool keeps_label(const struct merge_options *options, const char *key)
{
	if (options->only_label)
		return !strcmp(key, options->only_label);
	return !options->dropped_labels || !list_has(options->dropped_labels, key);
}

static uint32_t round_length(const struct merge *merge, uint32_t value)
{
	uint64_t length = strtoull(profile_string(merge->from, value), NULL, 10);
	char text[24];

	snprintf(text, sizeof(text), "%" PRIu64,
		 round_down_to_digits(length, merge->options->length_digits));
	return profile_add_string(merge->into, text);
}

static struct label copy_label(struct merge *merge, struct label label)
{
	const struct merge_options *options = merge->options;
	uint32_t key = copy_string(merge, label.key);

	if (options->folded_key && options->is_folded[label.value] &&
	    !strcmp(profile_string(merge->from, label.key), options->folded_key))
		return (struct label){ key, profile_add_string(merge->into, LABEL_OTHERS) };
	if (options->length_digits && !strcmp(profile_string(merge->from, label.key), LABEL_LENGTH))
		return (struct label){ key, round_length(merge, label.value) };
	return (struct label){ key, copy_string(merge, label.value) };
}

static uint32_t copy_labels(struct merge *merge, uint32_t id)
{
	const char *const defaults[][2] = { { LABEL_BOARD, merge->options->board },
					    { LABEL_PHASE, merge->options->phase },
					    { LABEL_FIRMWARE, merge->options->firmware },
					    { LABEL_SLICE, merge->options->slice },
					    { LABEL_BOOT, merge->options->boot } };
	struct label copy[PROFILE_MAX_LABELS];
	size_t count, kept = 0;
	const struct label *labels = profile_labels(merge->from, id, &count);

	for (size_t i = 0; i < count && kept < ARRAY_SIZE(copy); i++) {
		if (!keeps_label(merge->options, profile_string(merge->from, labels[i].key)))
			continue;
		copy[kept++] = copy_label(merge, labels[i]);
	}
	for (size_t i = 0; i < ARRAY_SIZE(defaults) && kept < ARRAY_SIZE(copy); i++) {
		const char *key = defaults[i][0], *value = defaults[i][1];

		if (value && *value && !profile_label(merge->from, id, key) &&
		    keeps_label(merge->options, key))
			copy[kept++] = profile_make_label(merge->into, key, value);
	}
	return profile_add_labels(merge->into, copy, kept);
}

static void copy_row(struct merge *merge, uint32_t id)
{
	const struct amount *replacements = merge->options->amounts;
	struct amount amount = (replacements ?: merge->from->amounts.items)[id];
	struct row row =
		merge->options->rows ? merge->options->rows[id] : *profile_row(merge->from, id);
	uint32_t *labels = &merge->label_sets[row.labels];

	if (replacements && amount_is_empty(amount))
		return;
	if (!*labels)
		*labels = copy_labels(merge, row.labels) + 1;
	if (*labels == REJECTED)
		return;
	row.event = copy_string(merge, row.event);
	row.labels = *labels - 1;
	row.stack = copy_stack(merge, row.stack);

	uint32_t copy = profile_add_amount(merge->into, row, amount);

	if (merge->rows)
		merge->rows[id] = copy + 1;
}

static void copy_trace(struct merge *merge)
{
	merge->into->is_timed = true;
	vec_for_each(timed, &merge->from->trace) {
		struct timed_row copy = *timed;

		if (!merge->rows[timed->row])
			continue;
		copy.row = merge->rows[timed->row] - 1;
		copy.time += merge->options->time_shift;
		if (!vec_push(&merge->into->trace, copy))
			merge->into->failed = true;
	}
}

/* Whether it turned any down. The empty set does not count: it is there even if no row has it. */
static bool reject_label_sets(struct merge *merge)
{
	bool has_rejected = false;

	for (uint32_t id = 0; id < merge->from->label_sets.count; id++) {
		if (is_selected(merge, id))
			continue;
		merge->label_sets[id] = REJECTED;
		has_rejected |= id != 0;
	}
	return has_rejected;
}

/* Table by table is much faster than following each row, whose branches cannot be predicted. */
static void copy_all_stacks(struct merge *merge)
{
	for (uint32_t id = 0; id < merge->from->frames.count; id++)
		copy_frame(merge, id);
	for (uint32_t id = 1; id < merge->from->stacks.count; id++) {
		const struct stack *stack = profile_stack(merge->from, id);

		merge->stacks[id] = profile_add_stack(merge->into, merge->stacks[stack->caller] - 1,
						      merge->frames[stack->frame] - 1) +
				    1;
	}
}

static void copy_symbol(struct merge *merge, struct saved_symbol symbol)
{
	symbol.object = copy_object(merge, symbol.object);
	symbol.name = copy_string(merge, symbol.name);
	profile_add_symbol(merge->into, symbol);
}

static void copy_symbols(struct merge *merge)
{
	const bool *is_kept = merge->options->keeps_symbol;

	for (uint32_t id = 0; id < merge->from->symbols.count; id++) {
		const struct saved_symbol *symbol = profile_symbol(merge->from, id);

		if (merge->objects[symbol->object] && (!is_kept || is_kept[id]))
			copy_symbol(merge, *symbol);
	}
}

static bool names_other_process(const struct merge *merge, const struct fact *fact)
{
	const struct selection *want = merge->options->selection;

	if (!want || (!want->process && !want->unit))
		return false;
	for (uint32_t id = 0; id < merge->from->label_sets.count; id++) {
		const char *process = profile_label(merge->from, id, LABEL_PROCESS);

		if (process && merge->label_sets[id] != REJECTED && !strcmp(process, fact->text))
			return false;
	}
	return true;
}

static void copy_facts(struct merge *merge)
{
	double left_out = merge->options->time_left_out;
	struct fact fact;

	for (uint32_t cursor = 0; profile_next_fact(merge->from, NULL, &cursor, &fact);) {
		bool is_of_process =
			!strcmp(fact.key, FACT_OVER_MEMORY) || !strcmp(fact.key, FACT_OVER_TIME);

		if (is_of_process && names_other_process(merge, &fact))
			continue;
		if (is_of_process && merge->into->facts.count >= MAX_FACTS)
			fact.text = LABEL_OTHERS;
		if (left_out > 0)
			fact.number =
				(uint64_t)((double)(fact.number & INT64_MAX) * (1 - left_out) +
					   0.5);
		profile_add_fact(merge->into, fact.key, fact.text, fact.number);
	}
}

/* The caller frees `strings`, which holds all the maps. */
static bool make_maps(struct merge *merge, bool maps_rows)
{
	const struct profile *from = merge->from;
	size_t size = (size_t)from->strings.count + from->objects.count + from->frames.count +
		      from->stacks.count + from->label_sets.count +
		      (maps_rows ? from->rows.count : 0);

	merge->strings = calloc(size, sizeof(*merge->strings));
	if (!merge->strings)
		return false;
	merge->objects = merge->strings + from->strings.count;
	merge->frames = merge->objects + from->objects.count;
	merge->stacks = merge->frames + from->frames.count;
	merge->label_sets = merge->stacks + from->stacks.count;
	merge->rows = maps_rows ? merge->label_sets + from->label_sets.count : NULL;
	merge->stacks[0] = 1;
	return true;
}

static void merge_free(struct merge *merge)
{
	free(merge->strings);
	vec_free(&merge->path);
}

bool profile_merge(struct profile *into, const struct profile *from,
		   const struct merge_options *options)
{
	static const struct merge_options everything = { 0 };
	CLEANUP(merge_free)
	struct merge merge = { .into = into, .from = from, .options = options ?: &everything };
	bool keeps_times = merge.options->keeps_times && from->is_timed;

	if (!make_maps(&merge, keeps_times))
		return false;
	if (!reject_label_sets(&merge) && !merge.options->amounts && from->label_sets.count > 1)
		copy_all_stacks(&merge);
	for (uint32_t id = 0; id < from->rows.count && !profile_failed(into); id++)
		copy_row(&merge, id);
	if (keeps_times)
		copy_trace(&merge);
	copy_symbols(&merge);
	copy_facts(&merge);
	return !profile_failed(into);
}

struct profile *profile_copy(const struct profile *from, const struct merge_options *options)
{
	CLEANUP(profile_freep) struct profile *copy = profile_new();

	return copy && profile_merge(copy, from, options) ? TAKE(copy) : NULL;
}

void stack_places_add(struct stack_places *places, uint32_t *place)
{
	if (*place && !vec_push(&places->all, place))
		*place = 0;
}

static void copy_symbols_of_frame(struct merge *merge, const struct frame *frame)
{
	uint64_t offset = frame->offset - frame->is_return;

	for (uint32_t id = 0; id < merge->from->symbols.count; id++) {
		const struct saved_symbol *symbol = profile_symbol(merge->from, id);

		if (symbol->object == frame->object && offset - symbol->offset < symbol->size)
			copy_symbol(merge, *symbol);
	}
}

void profile_carry_stacks(struct profile *into, const struct profile *from,
			  const struct stack_places *places)
{
	CLEANUP(merge_free) struct merge merge = { .into = into, .from = from };
	bool can_copy = from && make_maps(&merge, false);

	vec_for_each(place, &places->all)
		**place = can_copy ? copy_stack(&merge, **place) : 0;
	for (uint32_t id = 0; can_copy && id < from->frames.count; id++)
		if (merge.frames[id] && !profile_frame(from, id)->saved_name)
			copy_symbols_of_frame(&merge, profile_frame(from, id));
}
