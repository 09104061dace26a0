#include "wall/causes.h"

#include "profile/waits.h"
#include "wall/own_code.h"

void causes_free(struct causes *causes)
{
	intern_free(&causes->strings);
	vec_free(&causes->all);
}

static uint32_t add_function(struct causes *causes, struct own_code *own, uint32_t stack)
{
	uint32_t frame = profile_stack(own->profile, stack)->frame;
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	struct source_location chain[MAX_INLINE_DEPTH];

	symbolizer_resolve(own->symbolizer, own->profile, frame, false, chain);
	return intern_add_string(&causes->strings,
				 symbolizer_shown_name(&scratch, own->symbolizer, own->profile,
						       profile_frame(own->profile, frame), chain));
}

/* The note reads "[held by NAME]" or "[woken by NAME]". */
static uint32_t add_thread(struct causes *causes, const struct profile *profile, uint32_t note)
{
	const struct frame *frame = profile_frame(profile, profile_stack(profile, note)->frame);
	const char *by = strstr(profile_string(profile, frame->saved_name), " by ");
	char name[64];

	by = by ? by + strlen(" by ") : "";
	snprintf(name, sizeof(name), "%.*s", (int)MAX(strlen(by), 1) - 1, by);
	return intern_add_string(&causes->strings, name);
}

static struct cause read_cause(struct causes *causes, struct own_code *own, uint32_t stack)
{
	const struct profile *profile = own->profile;
	uint32_t doing = own_code_stack(own, stack), note = stack;

	while (note && !profile_is_note(profile, profile_stack(profile, note)->frame))
		note = profile_stack(profile, note)->caller;
	/* A holder with no code of its own is named by its innermost function. */
	if (doing == note)
		doing = stack;

	struct cause cause = { .thread = add_thread(causes, profile, note) };

	cause.waiter = add_function(causes, own,
				    own_code_stack(own, profile_stack(profile, note)->caller));
	cause.doing = doing == note ? 0 : add_function(causes, own, doing);
	return cause;
}

static int compare_causes(const void *left, const void *right)
{
	const struct cause *a = left, *b = right;

	return COMPARE(b->amount.weight, a->amount.weight) ?: COMPARE(a->waiter, b->waiter);
}

bool causes_find(struct causes *causes, const struct profile *profile, const char *event,
		 int64_t longer_than, struct symbolizer *symbolizer)
{
	CLEANUP(own_code_free)
	struct own_code own = { .profile = profile, .symbolizer = symbolizer };
	CLEANUP(intern_free) struct intern seen = { .key_size = 3 * sizeof(uint32_t) };

	intern_add_string(&causes->strings, "");
	for (uint32_t id = 0; id < profile->rows.count; id++) {
		const struct row *row = profile_row(profile, id);
		struct amount amount = profile->amounts.items[id];

		if (strcmp(profile_string(profile, row->event), event) != 0)
			continue;
		amount.longest = (uint64_t)wait_length(profile, row->labels);
		if ((int64_t)amount.longest < longer_than)
			continue;

		struct cause cause = read_cause(causes, &own, row->stack);
		uint32_t key[] = { cause.waiter, cause.thread, cause.doing };
		uint32_t place = intern_add(&seen, key, sizeof(key));

		if (seen.failed || (place == causes->all.count && !vec_push(&causes->all, cause)))
			return false;
		amount_add(&causes->all.items[place].amount, amount);
	}
	vec_sort(&causes->all, compare_causes);
	return !causes->strings.failed;
}
