#include "store/window.h"

#include "profile/fold.h"
#include "profile/thin.h"

/* About 1 MiB. A window with more entries is thinned early. */
#define MAX_ENTRIES 30000
#define MAX_NAME_BYTES (512 << 10)
/* Each label set keeps at least a stack, so their number must have a bound too. */
#define MIN_LABEL_SETS 256
#define MAX_LABEL_SETS 2048
#define MAX_PHASES 256

void window_free(struct window *window)
{
	profile_free(window->profile);
	span_free(&window->span);
	*window = (struct window){ 0 };
}

static bool has_string(const struct profile *profile, const char *text)
{
	uint32_t id;

	return profile && intern_find(&profile->strings, text, strlen(text) + 1, &id);
}

/* The head must not name a phase whose rows have gone to the others. */
static bool fold_phases(struct window *window)
{
	struct span *span = &window->span;
	bool has_others = has_string(window->profile, LABEL_OTHERS);
	size_t kept = 0;
	int64_t others = 0;

	vec_for_each(phase, &span->phases) {
		bool is_needed = has_string(window->profile, phase->name);

		if (is_needed || (!has_others && kept < MAX_PHASES))
			span->phases.items[kept++] = *phase;
		else
			others = MIN(others + MAX(phase->time, 1), INT64_MAX / 4);
	}
	span->phases.count = kept;
	return !others || span_add_phase_time(span, LABEL_OTHERS, others);
}

static uint64_t seed_of(const struct span *span)
{
	return (uint64_t)span->start * 31 + (uint64_t)span->end;
}

static bool thin_profile(struct window *window, size_t max_stacks, size_t max_label_sets)
{
	CLEANUP(profile_freep) struct profile *thinned = profile_new();

	if (!thinned || !profile_fold_labels(&window->profile, max_label_sets))
		return false;
	if (!profile_thin(thinned, window->profile, max_stacks, seed_of(&window->span), NULL))
		return false;
	profile_free(window->profile);
	window->profile = TAKE(thinned);
	window->entries_when_thinned = profile_entries(window->profile);
	return true;
}

bool window_thin(struct window *window, size_t max_stacks)
{
	size_t max_label_sets = MIN(MAX(4 * max_stacks, MIN_LABEL_SETS), MAX_LABEL_SETS);

	if (window->profile && !thin_profile(window, max_stacks, max_label_sets))
		return false;
	return fold_phases(window);
}

static bool add_phases(struct window *window, const struct span *span)
{
	if (!span->phases.count)
		return span_add_phase_time(&window->span, span->phase, span->end - span->start);
	vec_for_each(phase, &span->phases)
		if (!span_add_phase_time(&window->span, phase->name, phase->time))
			return false;
	return true;
}

static bool add_profile(struct window *window, const struct span *span,
			const struct profile *profile, size_t taken)
{
	/* Task IDs would keep apart what is otherwise the same, and mean little a day later. */
	struct merge_options options = { .dropped_labels = TASK_ID_LABELS,
					 .phase = window->joins_phases ? span->phase : NULL };

	if (!window->profile)
		window->profile = profile_new();
	if (!window->profile)
		return false;
	if (profile->rows.count > taken)
		return profile_thin(window->profile, profile, taken, ~seed_of(span), &options);
	return profile_merge(window->profile, profile, &options);
}

static bool is_large(const struct window *window)
{
	const struct profile *profile = window->profile;

	if (window->span.phases.count > MAX_LABEL_SETS + MAX_PHASES)
		return true;
	return profile &&
	       (profile_entries(profile) > MAX(MAX_ENTRIES, window->entries_when_thinned * 3 / 2) ||
		profile->strings.keys.count > MAX_NAME_BYTES);
}

bool window_add(struct window *window, const struct span *span, const struct profile *profile,
		size_t taken, size_t max_stacks)
{
	if (!window->is_open)
		window->span = span_outline(span);
	window->is_open = true;
	window->recorded += span->end - span->start;
	if (!span_extend(&window->span, span))
		return false;
	if (window->joins_phases) {
		*window->span.phase = 0;
		if (!add_phases(window, span))
			return false;
	}
	if (profile && !add_profile(window, span, profile, taken))
		return false;
	return !is_large(window) || window_thin(window, max_stacks);
}
