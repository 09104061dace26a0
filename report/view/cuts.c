/* Stacks that end early or have a gap: their share, the code where that happens, and what helps. */
#include "base/text.h"
#include "view/quality.h"

#define MAX_CAUSES_EXPLAINED 3
#define MIN_PERCENT_EXPLAINED 1.0
/* Unwind tables take a few percent of the code's size; those of the start-up code alone far less.
 */
#define CODE_BYTES_PER_TABLE_BYTE 200
#define START_UP_TABLE_BYTES 256

struct cause {
	enum cut_reason reason;
	uint32_t object;
	uint64_t weight;
	uint32_t frame; /* of the heaviest row */
	uint64_t frame_weight;
};

struct causes {
	VEC(struct cause) all;
	uint64_t weight;
};

static void causes_free(struct causes *causes)
{
	vec_free(&causes->all);
}

static uint64_t section_size(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;

	return file && gelf_getshdr(elf_file_section(file, name), &header) ? header.sh_size : 0;
}

static bool has_unwind_tables(const struct binary *binary)
{
	const struct elf_file *file = binary ? binary_files(binary)->program : NULL;
	uint64_t size = section_size(file, ".eh_frame") + section_size(file, ".ARM.exidx");

	return size >
	       MAX(section_size(file, ".text") / CODE_BYTES_PER_TABLE_BYTE, START_UP_TABLE_BYTES);
}

static const char *remedy_for_code(const struct profile *profile, struct symbolizer *symbolizer,
				   uint32_t frame_id)
{
	const struct frame *frame = profile_frame(profile, frame_id);
	const struct object *object = profile_object(profile, frame->object);
	const struct binary *binary = symbolizer_binary(symbolizer, profile, frame->object);
	struct source_location chain[MAX_INLINE_DEPTH];

	if (object->kind != OBJECT_ELF)
		return "that code is generated and keeps no frame records; only an option of its runtime can add them";
	if (object->identity_kind == IDENTITY_GO_BUILD_ID || (binary && binary_has_go_code(binary)))
		return "Go's own table does not give the caller there, and nothing else does";
	symbolizer_resolve(symbolizer, profile, frame_id, true, chain);

	bool is_assembly = chain[0].file ? text_ends_with(chain[0].file, ".S") ||
						   text_ends_with(chain[0].file, ".s")
					 : has_unwind_tables(binary);

	if (is_assembly)
		return "that looks like assembly with no unwind rules; give it .cfi directives, and on ARM install its table from 'carom unwind-table'";
	return "its code does not reveal the caller; build its C or C++ with -funwind-tables, or on ARM install its table from 'carom unwind-table'";
}

/* NULL where that depends on the code. */
static const char *remedy_for_reason(enum cut_reason reason)
{
	static const char *const remedies[CUT_REASON_COUNT] = {
		[CUT_SNAPSHOT_ENDED] =
			"the copy of the stack ends there; raise --stack-size (stack_size in caromd.conf), which cannot help past an alternate signal stack or an untouched page",
		[CUT_TOO_DEEP] = "they are deeper than the recorder keeps",
		[CUT_ROLLED_UP] =
			"Carom 0.1 rolled rare stacks up to their last frame, so the totals of their callers are too low",
		[CUT_STARVED] =
			"caromd was kept from running, and had only spare samples; realtime_priority in caromd.conf cures that",
		[CUT_UNREADABLE] =
			"its file could not be read at the time: it was gone, or its file system did not answer",
	};

	return remedies[reason];
}

static void add_cause(struct causes *causes, struct cause added)
{
	struct cause *same = NULL;

	causes->weight += added.weight;
	vec_for_each(cause, &causes->all)
		if (cause->reason == added.reason && cause->object == added.object)
			same = cause;
	if (!same) {
		(void)vec_push(&causes->all, added);
		return;
	}
	added.weight += same->weight;
	if (added.frame_weight > same->frame_weight)
		*same = added;
	same->weight = added.weight;
}

static const struct frame *top_frame(const struct profile *profile, uint32_t stack)
{
	return profile_frame(profile, profile_stack(profile, stack)->frame);
}

static void find_causes(const struct profile *profile, const char *event, enum object_kind marker,
			struct causes *causes)
{
	/* For each stack: its part up to the frame after the marker. */
	CLEANUP(freep) uint32_t *marked = calloc(profile->stacks.count, sizeof(*marked));

	for (uint32_t id = 1; marked && id < profile->stacks.count; id++) {
		uint32_t caller = profile_stack(profile, id)->caller;
		bool follows_marker =
			profile_object(profile, top_frame(profile, caller)->object)->kind == marker;

		marked[id] = follows_marker ? id : marked[caller];
	}
	for (uint32_t id = 0; marked && id < profile->rows.count; id++) {
		const struct row *row = profile_row(profile, id);
		const struct stack *pair = profile_stack(profile, marked[row->stack]);

		if (!marked[row->stack] || strcmp(profile_string(profile, row->event), event) != 0)
			continue;

		uint64_t reason = top_frame(profile, pair->caller)->offset;
		uint64_t weight = profile->amounts.items[id].weight;

		add_cause(causes,
			  (struct cause){ reason < CUT_REASON_COUNT ? (enum cut_reason)reason
								    : CUT_NO_RULE,
					  profile_frame(profile, pair->frame)->object, weight,
					  pair->frame, weight });
	}
}

static int compare_causes(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;

	return COMPARE(b->weight, a->weight) ?: COMPARE(a->object, b->object);
}

static void explain(const struct profile *profile, const char *event, struct symbolizer *symbolizer,
		    enum object_kind marker, const struct notices *notices)
{
	CLEANUP(causes_free) struct causes causes = { 0 };
	CLEANUP(buffer_free) struct buffer message = { 0 };
	CLEANUP(buffer_free) struct buffer name = { 0 };
	double percent_per_unit = 100.0 / (double)MAX(profile_total(profile, event).weight, 1);

	find_causes(profile, event, marker, &causes);
	/* Less would read as 0.0%. */
	if ((double)causes.weight * percent_per_unit < 0.05)
		return;
	vec_sort(&causes.all, compare_causes);
	buffer_printf(
		&message, "%.1f%% of the stacks %s:", (double)causes.weight * percent_per_unit,
		marker == OBJECT_CUT
			? "end early, under [cut]"
			: "have a [gap], whose callers are a guess from a search of the stack");
	for (size_t i = 0; i < MIN(causes.all.count, MAX_CAUSES_EXPLAINED); i++) {
		const struct cause *cause = &causes.all.items[i];
		double percent = (double)cause->weight * percent_per_unit;

		if (i && percent < MIN_PERCENT_EXPLAINED)
			break;
		buffer_printf(&message, "\n%.1f%% in %s: %s", percent,
			      object_short_name(&name, profile, cause->object),
			      remedy_for_reason(cause->reason)
				      ?: remedy_for_code(profile, symbolizer, cause->frame));
	}
	/* The samples' own functions are right even so. */
	notice_graded(notices, (double)causes.weight * percent_per_unit / 2, "%s",
		      buffer_text(&message));
}

void quality_explain_cuts(const struct profile *profile, const char *event,
			  struct symbolizer *symbolizer, const struct notices *notices)
{
	explain(profile, event, symbolizer, OBJECT_CUT, notices);
	explain(profile, event, symbolizer, OBJECT_GAP, notices);
}

uint64_t quality_pruned_weight(const struct profile *profile, const char *event)
{
	CLEANUP(causes_free) struct causes causes = { 0 };
	uint64_t weight = 0;

	find_causes(profile, event, OBJECT_CUT, &causes);
	vec_for_each(cause, &causes.all)
		weight += cause->reason == CUT_ROLLED_UP ? cause->weight : 0;
	return weight;
}
