#include "gcda/facts.h"

struct sightings {
	const struct sighting *first, *end;
};

void facts_free(struct facts *facts)
{
	vec_free(&facts->all);
	free(facts->shares);
}

/*
 * Copies add up. Within one, a statement's instructions may be in several blocks, which are
 * duplicates or follow each other. Only a call or a marker is never in pieces.
 */
static void find_bounds(struct sightings seen, struct block_fact *fact)
{
	bool is_single = seen.first->kind == STATEMENT_CALL || seen.first->kind == STATEMENT_MARKER;
	double copy_low = 0;
	bool is_sure = false;

	for (const struct sighting *at = seen.first; at < seen.end; at++) {
		bool ends_copy = at + 1 == seen.end || at[1].copy != at->copy;

		is_sure |= at->is_sure;
		if (!ends_copy && at[1].block == at->block)
			continue;
		fact->high += at->count;
		if (is_sure)
			copy_low = is_single ? copy_low + at->count : MAX(copy_low, at->count);
		is_sure = false;
		if (ends_copy) {
			fact->low += copy_low;
			copy_low = 0;
		}
	}
}

static enum relation opposite(enum relation relation)
{
	static const enum relation opposites[] = { [RELATION_EQUAL] = RELATION_UNEQUAL,
						   [RELATION_UNEQUAL] = RELATION_EQUAL,
						   [RELATION_LESS] = RELATION_GREATER,
						   [RELATION_GREATER] = RELATION_LESS };

	return opposites[relation];
}

/* Only where each of the machine's jumps tests what each `if` at that place tests. */
static void measure_share(struct facts *facts, const struct noted_function *function,
			  struct statement_range tests, struct sightings seen)
{
	enum relation relation = function->blocks[tests.first->block].relation;
	double held = 0, all = 0;

	for (const struct noted_statement *test = tests.first; test < tests.end; test++)
		if (function->blocks[test->block].relation != relation)
			return;
	for (const struct sighting *at = seen.first; at < seen.end; at++) {
		if (at->relation == RELATION_UNKNOWN)
			continue;
		if (at->relation != relation && at->relation != opposite(relation))
			return;
		held += at->relation == relation ? at->taken : at->count - at->taken;
		all += at->count;
	}
	for (const struct noted_statement *test = tests.first; all > 0 && test < tests.end; test++)
		facts->shares[test->block] =
			(struct branch_share){ SHARE_MEASURED, MIN(MAX(held / all, 0), 1) };
}

static void repeat_shares(struct facts *facts, const struct noted_function *function)
{
	for (uint32_t i = 0; i < function->block_count; i++) {
		uint32_t condition = function->blocks[i].condition;

		for (uint32_t other = 0;
		     facts->shares[i].source == SHARE_MEASURED && other < function->block_count;
		     other++)
			if (function->blocks[other].condition == condition &&
			    facts->shares[other].source == SHARE_GUESSED)
				facts->shares[other] =
					(struct branch_share){ SHARE_REPEATED,
							       facts->shares[i].if_true };
	}
}

/* Other work moves about freely, so it is of use only if no second block has its place. */
static bool is_in_one_block(const struct noted_function *function, struct statement_range range)
{
	struct statement_range all = statements_at(function, range.first->point);
	bool is_one_host = range.first->host == range.end[-1].host;

	for (const struct noted_statement *at = all.first; at < all.end; at++)
		if (at->kind != STATEMENT_MARKER && at->block != range.first->block &&
		    (!is_one_host || at->host == range.first->host))
			return false;
	return true;
}

static bool add_fact(struct facts *facts, const struct noted_function *function,
		     struct statement_range statements, struct sightings seen)
{
	struct block_fact fact = { .statements = statements };

	if (seen.first->kind == STATEMENT_OTHER && !is_in_one_block(function, statements))
		return true;
	if (seen.first->kind == STATEMENT_BRANCH)
		measure_share(facts, function, statements, seen);
	find_bounds(seen, &fact);
	facts->highest = MAX(facts->highest, fact.high);
	return vec_push(&facts->all, fact);
}

static struct statement_range with_host(struct statement_range range, uint64_t host)
{
	while (range.first < range.end && range.first->host != host)
		range.first++;
	while (range.first < range.end && range.end[-1].host != host)
		range.end--;
	return range;
}

static bool has_each_host(struct statement_range statements, struct sightings seen)
{
	for (const struct sighting *at = seen.first; at < seen.end; at++) {
		struct statement_range range = with_host(statements, at->host);

		if (range.first == range.end)
			return false;
	}
	return seen.first->kind != STATEMENT_MARKER;
}

/* Each early copy of an inlined statement has its own bounds, if all can be told apart. */
static bool add_place(struct facts *facts, const struct evidence *evidence, struct sightings seen)
{
	const struct noted_function *function =
		&evidence->notes->functions.items[seen.first->function];
	struct statement_range statements =
		statements_of_kind(statements_at(function, seen.first->point), seen.first->kind);
	struct call_place place = { seen.first->function, seen.first->point };
	uint32_t id;

	/* Where the call is gone, what is left of it does not show how often it ran. */
	if (seen.first->kind == STATEMENT_CALL &&
	    intern_find(&evidence->inlined_calls, &place, sizeof(place), &id))
		return true;
	if (!has_each_host(statements, seen))
		return add_fact(facts, function, statements, seen);
	for (struct sightings part = { seen.first, seen.first }; part.first < seen.end;
	     part.first = part.end) {
		while (part.end < seen.end && part.end->host == part.first->host)
			part.end++;
		if (!add_fact(facts, function, with_host(statements, part.first->host), part))
			return false;
	}
	return true;
}

static bool is_same_place(const struct sighting *a, const struct sighting *b)
{
	return a->function == b->function && a->kind == b->kind &&
	       !compare_points(a->point, b->point);
}

bool facts_gather(struct facts *facts, const struct evidence *evidence)
{
	const struct noted_function *functions = evidence->notes->functions.items;
	const struct sighting *all = evidence->sightings.items;

	for (size_t first = 0, end = 0; first < evidence->sightings.count; first = end) {
		struct facts *own = &facts[all[first].function];

		while (end < evidence->sightings.count && is_same_place(&all[first], &all[end]))
			end++;
		if (!own->shares)
			own->shares = calloc(functions[all[first].function].block_count,
					     sizeof(*own->shares));
		if (!own->shares ||
		    !add_place(own, evidence, (struct sightings){ all + first, all + end }))
			return false;
	}
	for (size_t i = 0; i < evidence->notes->functions.count; i++)
		if (facts[i].shares)
			repeat_shares(&facts[i], &functions[i]);
	return true;
}
