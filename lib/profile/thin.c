/*
 * Rows that weigh at least a threshold stay as they are. The others of each event and label set are
 * laid end to end in the order of the call tree and picked at even steps, so that any subtree is
 * right to within one pick. The steps divide the set's exact total, which the picks share out, so
 * that no row is favoured however many roll-ups are added up.
 */
#include "profile/thin.h"

#include <float.h>

#include "base/digest.h"
#include "profile/row_cost.h"

#define GOLDEN_STEP 0.6180339887
/* So that rounding cannot push the last pick past the last row. */
#define LAST_PICK_MARGIN 0.999999

struct candidate {
	uint32_t event, process, place; /* the order */
	uint32_t row, group;
	float size, cost; /* its weight for each unit of cost */
	uint32_t picks;
	bool is_light;
};

/* The light rows of one event and label set. */
struct group {
	struct amount sum;
	uint32_t rows, picks, picks_served;
	double size, until_next;
	uint32_t picks_made;
};

struct thinning {
	const struct profile *profile;
	struct candidate *candidates;
	VEC(struct group) groups;
	uint64_t random;
};

/* From 0 up to 1. */
static double next_random(struct thinning *thinning)
{
	uint64_t state = thinning->random;

	thinning->random = digest_bytes(DIGEST_START, &state, sizeof(state));
	return (double)(uint32_t)(thinning->random >> 16) / 0x1p32;
}

static int compare_candidates(const void *left, const void *right)
{
	const struct candidate *a = left, *b = right;

	if (a->event != b->event)
		return COMPARE(a->event, b->event);
	if (a->process != b->process)
		return COMPARE(a->process, b->process);
	return COMPARE(a->place, b->place) ?: COMPARE(a->row, b->row);
}

static bool list_candidates(struct thinning *thinning, const struct call_order *order)
{
	const struct profile *profile = thinning->profile;
	CLEANUP(row_costs_free) struct row_costs costs = { 0 };
	CLEANUP(intern_free) struct intern groups = { .key_size = 2 * sizeof(uint32_t) };
	CLEANUP(freep) uint32_t *places = calloc(profile->stacks.count, sizeof(*places));
	uint32_t place = 0;

	if (!places || !row_costs_find(&costs, order))
		return false;
	for (uint32_t id = call_order_next(order, 0); id; id = call_order_next(order, id))
		places[id] = ++place;
	for (uint32_t id = 0; id < profile->rows.count; id++) {
		const struct row *row = profile_row(profile, id);
		uint32_t key[] = { row->event, row->labels },
			 process = costs.processes[row->labels];
		double weight = (double)MAX(profile->amounts.items[id].weight, 1);

		thinning->candidates[id] = (struct candidate){
			.event = row->event,
			.process = process,
			.place = places[row->stack],
			.row = id,
			.group = intern_add(&groups, key, sizeof(key)),
			.size = (float)(weight / costs.factors[process]),
			.cost = (float)costs.factors[process],
		};
		if (thinning->groups.count < groups.count &&
		    !vec_push(&thinning->groups, (struct group){ 0 }))
			return false;
	}
	qsort(thinning->candidates, profile->rows.count, sizeof(struct candidate),
	      compare_candidates);
	return !groups.failed;
}

/* The size at which the heavy rows and the picks together cost `budget`; 0 if all rows fit. */
static double find_threshold(const struct candidate *candidates, size_t count, double budget)
{
	double threshold = DBL_MAX;

	while (true) {
		double light = 0, left = budget;

		for (const struct candidate *next = candidates; next < candidates + count; next++) {
			if (next->size >= threshold)
				left -= next->cost;
			else
				light += (double)next->size * next->cost;
		}
		if (light <= 0)
			return threshold < DBL_MAX ? threshold : 0;
		/* It only ever falls, and the last hundredth is not worth a round. */
		if (left <= 0 || light / left > threshold * 0.99)
			return threshold;
		threshold = light / left;
	}
}

static void gather_light_rows(struct thinning *thinning, struct candidate *candidates, size_t count,
			      double threshold)
{
	for (struct candidate *next = candidates; next < candidates + count; next++) {
		struct group *group = &thinning->groups.items[next->group];

		next->is_light = next->size < threshold;
		if (!next->is_light)
			continue;
		amount_add(&group->sum, thinning->profile->amounts.items[next->row]);
		group->size += next->size;
		group->rows++;
	}
}

static void pick_evenly(struct thinning *thinning, struct candidate *candidates, size_t count,
			double budget)
{
	double threshold = find_threshold(candidates, count, budget);
	double phase = next_random(thinning);

	gather_light_rows(thinning, candidates, count, threshold);
	for (struct candidate *next = candidates; next < candidates + count; next++) {
		struct group *group = &thinning->groups.items[next->group];

		if (!next->is_light)
			continue;
		if (!group->picks) {
			group->picks = MAX((uint32_t)(group->size / threshold + 0.5), 1);
			/* A process does much the same on each CPU, so their picks should
			 * interleave. */
			phase += GOLDEN_STEP;
			phase -= (uint32_t)phase;
			group->until_next = phase * LAST_PICK_MARGIN * group->size / group->picks;
		}
		group->until_next -= next->size;
		while (group->until_next < 0 && group->picks_made < group->picks) {
			group->until_next += group->size / group->picks;
			group->picks_made++;
			next->picks++;
		}
	}
}

/* Events have their own units, so each gets an equal part of the budget. */
static void pick_for_each_event(struct thinning *thinning, size_t max_stacks)
{
	struct candidate *all = thinning->candidates;
	size_t count = thinning->profile->rows.count, events = 1;

	for (size_t i = 1; i < count; i++)
		events += all[i].event != all[i - 1].event;
	for (size_t start = 0, end = 0; start < count; start = end) {
		while (end < count && all[end].event == all[start].event)
			end++;
		pick_evenly(thinning, all + start, end - start,
			    (double)MAX(max_stacks / events, 1));
	}
}

/* Whole samples of one period, which is what a store packs best. The first takes what is left. */
static struct amount serve_pick(struct group *group)
{
	uint64_t turn = group->picks_served++,
		 period = group->sum.weight / MAX(group->sum.samples, 1);
	uint64_t samples =
		group->sum.samples / group->picks + (turn < group->sum.samples % group->picks);
	uint64_t rest = turn ? 0 : group->sum.weight - group->sum.samples * period;

	/* The pieces of long waits have a weight, but no samples to share it out by. */
	if (group->sum.samples < group->picks)
		return amount_of(samples, group->sum.weight / group->picks +
						  (turn < group->sum.weight % group->picks));
	return amount_thinned(samples, samples * period + rest, 1);
}

static void share_out(struct thinning *thinning, struct amount *amounts)
{
	for (uint32_t i = 0; i < thinning->profile->rows.count; i++) {
		const struct candidate *next = &thinning->candidates[i];
		struct group *group = &thinning->groups.items[next->group];

		if (!next->is_light || group->picks >= group->rows) {
			amounts[next->row] = thinning->profile->amounts.items[next->row];
			continue;
		}
		for (uint32_t pick = 0; pick < next->picks; pick++)
			amount_add(&amounts[next->row], serve_pick(group));
	}
}

static bool choose_amounts(const struct call_order *order, size_t max_stacks, uint64_t seed,
			   struct amount *amounts)
{
	CLEANUP(freep)
	struct candidate *candidates = calloc(order->profile->rows.count + 1, sizeof(*candidates));
	struct thinning thinning = { .profile = order->profile,
				     .candidates = candidates,
				     .random = seed };
	bool ok = candidates && list_candidates(&thinning, order);

	if (ok && thinning.groups.count) {
		pick_for_each_event(&thinning, max_stacks);
		share_out(&thinning, amounts);
	}
	vec_free(&thinning.groups);
	return ok;
}

static bool choose_symbols(const struct call_order *order, const struct amount *amounts,
			   bool *keeps_symbol)
{
	const struct profile *profile = order->profile;
	CLEANUP(freep) bool *keeps_stack = calloc(profile->stacks.count, sizeof(*keeps_stack));
	CLEANUP(freep) bool *keeps_frame = calloc(profile->frames.count, sizeof(*keeps_frame));

	if (!keeps_stack || !keeps_frame)
		return false;
	for (uint32_t id = 0; id < profile->rows.count; id++)
		keeps_stack[profile_row(profile, id)->stack] |=
			amounts[id].samples || amounts[id].weight;
	for (uint32_t id = profile->stacks.count - 1; id; id--) {
		keeps_stack[profile_stack(profile, id)->caller] |= keeps_stack[id];
		keeps_frame[profile_stack(profile, id)->frame] |= keeps_stack[id];
	}
	for (uint32_t id = 0; id < profile->symbols.count; id++) {
		size_t first,
			count = call_order_frames_in(order, profile_symbol(profile, id), &first);

		for (size_t i = first; i < first + count && !keeps_symbol[id]; i++)
			keeps_symbol[id] = keeps_frame[order->frames[i]];
	}
	return true;
}

bool profile_thin(struct profile *into, const struct profile *from, size_t max_stacks,
		  uint64_t seed, const struct merge_options *options)
{
	CLEANUP(call_order_free) struct call_order order = { 0 };
	CLEANUP(freep) struct amount *amounts = calloc(from->rows.count + 1, sizeof(*amounts));
	CLEANUP(freep) bool *keeps_symbol = calloc(from->symbols.count + 1, sizeof(*keeps_symbol));
	struct merge_options thinned = options ? *options : (struct merge_options){ 0 };

	if (!amounts || !keeps_symbol || !call_order_make(&order, from))
		return false;
	if (!choose_amounts(&order, max_stacks, seed, amounts))
		return false;
	if (!choose_symbols(&order, amounts, keeps_symbol))
		return false;
	thinned.amounts = amounts;
	thinned.keeps_symbol = keeps_symbol;
	return profile_merge(into, from, &thinned);
}
