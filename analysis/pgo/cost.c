#include "pgo/cost.h"

#include <math.h>

/* A factor starts at 1, as sure as this many samples would make it. */
#define BELIEF_IN_FACTORS 10
/* With fewer samples expected, chance hides the scatter. */
#define LEAST_TO_SHOW_SCATTER 4
#define LEAST_VARIANCE 1e-3
/* More are scaled down to this. They would add only range, which costs the solver steps. */
#define MOST_SAMPLES 1e7
#define MAX_DISTANCE 8
/* Of an instruction's pull: the part that takes its samples as they are. */
#define PLAIN_SHARE 0.15
/* In the time of average instructions. No misprediction takes longer, so the rest is for memory. */
#define LONGEST_BUSY_STALL 60

/* An instruction's kind is its work, or one of these. */
enum {
	KIND_BRANCH = WORK_COUNT,
	KIND_BRANCH_NOT_TAKEN,
	KIND_JUMP,
	KIND_INDIRECT_JUMP,
	KIND_CALL,
	KIND_RETURN,
	KIND_VARIOUS,
	KIND_UNKNOWN,
};

_Static_assert(KIND_UNKNOWN < TRAIT_VALUES && MAX_DISTANCE < TRAIT_VALUES, "a factor for each");

void costs_init(struct costs *costs, const struct samples *samples)
{
	*costs = (struct costs){ .scale = MIN(1, MOST_SAMPLES / (double)samples->count),
				 .variance = 1 };
	for (size_t trait = 0; trait < TRAIT_COUNT; trait++)
		for (size_t value = 0; value < TRAIT_VALUES; value++)
			costs->factors[trait][value] = 1;
}

void costs_free(struct costs *costs)
{
	vec_free(&costs->observations);
	free(costs->shadows);
}

static uint8_t kind_of(const struct instruction *instruction)
{
	switch (instruction->flow) {
	case FLOW_JUMP:
		if (!instruction->target)
			return KIND_INDIRECT_JUMP;
		return instruction->is_conditional ? KIND_BRANCH : KIND_JUMP;
	case FLOW_CALL:
		return KIND_CALL;
	case FLOW_RETURN:
		return KIND_RETURN;
	default:
		return instruction->work;
	}
}

/* What has just run when the next instruction is reached. */
static uint8_t kind_before_next(uint8_t kind)
{
	if (kind == KIND_CALL)
		return KIND_RETURN;
	return kind == KIND_BRANCH ? KIND_BRANCH_NOT_TAKEN : kind;
}

static uint8_t kind_of_edge(const struct graph *graph, const struct edge *edge)
{
	if (edge->from == OUTSIDE)
		return KIND_CALL;

	const struct block *from = &graph->blocks.items[edge->from];
	uint8_t kind =
		from->count ? kind_of(&graph->instructions.all.items[from->first + from->count - 1])
			    : KIND_INDIRECT_JUMP;

	return edge->to == edge->from + 1 ? kind_before_next(kind) : kind;
}

static bool observe_block(struct costs *costs, const struct instruction *first, uint32_t length,
			  struct observation next, const struct samples *samples)
{
	uint8_t *traits = next.traits;

	for (const struct instruction *at = first; at < first + length; at++) {
		next.samples = (float)(costs->scale * samples_between(samples, at->address,
								      at->address + at->size));
		traits[TRAIT_OWN_KIND] = kind_of(at);
		if (!vec_push(&costs->observations, next))
			return false;
		traits[TRAIT_EARLIER_KIND] = traits[TRAIT_LAST_KIND];
		traits[TRAIT_LAST_KIND] = kind_before_next(traits[TRAIT_OWN_KIND]);
		traits[TRAIT_DISTANCE] =
			at->flow == FLOW_CALL ? 0 : MIN(traits[TRAIT_DISTANCE] + 1, MAX_DISTANCE);
	}
	return true;
}

/* A loop of one block that touches no memory has nothing to stall on. */
static bool is_steady_loop(const struct instruction *first, uint32_t length)
{
	for (const struct instruction *at = first; at < first + length; at++)
		if (at->flow == FLOW_CALL || at->work == WORK_LOAD || at->work == WORK_STORE ||
		    at->work == WORK_PREFETCH || at->work == WORK_STACK || at->work == WORK_SLOW)
			return false;
	return length && first[length - 1].target == first->address;
}

/* In a steady loop one instruction may get every sample, and must not be taken for a stall. */
static void share_evenly(struct observation *first, uint32_t length)
{
	double sum = 0;

	for (uint32_t i = 0; i < length; i++)
		sum += first[i].samples;
	for (uint32_t i = 0; i < length; i++)
		first[i].samples = (float)(sum / length);
}

bool costs_observe(struct costs *costs, const struct graph *graph, uint32_t first_count,
		   const struct samples *samples)
{
	CLEANUP(freep) uint8_t *arrivals = malloc(graph->blocks.count + 1);

	if (!arrivals)
		return false;
	memset(arrivals, KIND_UNKNOWN, graph->blocks.count);
	vec_for_each(edge, &graph->edges) {
		uint8_t kind = kind_of_edge(graph, edge);

		if (edge->to != OUTSIDE && arrivals[edge->to] != kind)
			arrivals[edge->to] =
				arrivals[edge->to] == KIND_UNKNOWN ? kind : KIND_VARIOUS;
	}
	for (uint32_t i = 0; i < graph->blocks.count; i++) {
		const struct block *block = &graph->blocks.items[i];
		const struct instruction *start = &graph->instructions.all.items[block->first];
		size_t earlier = costs->observations.count;
		struct observation first = { .count = first_count + i,
					     .traits[TRAIT_LAST_KIND] = arrivals[i],
					     .traits[TRAIT_EARLIER_KIND] = KIND_UNKNOWN };

		if (!observe_block(costs, start, block->count, first, samples))
			return false;
		if (is_steady_loop(start, block->count))
			share_evenly(&costs->observations.items[earlier], block->count);
	}
	return true;
}

/* From 0 to 1: how surely the scatter is that of a processor that retires instructions in bursts.
 */
static double burstiness(const struct costs *costs)
{
	return MIN(MAX(2 * costs->variance - 1, 0), 1);
}

static double shadow_factor(const struct costs *costs, const struct observation *observation)
{
	return costs->shadows ? 1 + burstiness(costs) * costs->shadows[observation->count] : 1;
}

static double cost_of(const struct costs *costs, const struct observation *observation)
{
	double cost = shadow_factor(costs, observation);

	for (size_t trait = 0; trait < TRAIT_COUNT; trait++)
		cost *= costs->factors[trait][observation->traits[trait]];
	return cost;
}

/*
 * Few samples are doubtful by chance, and count in full. Many are doubtful by the scatter, so an
 * instruction has a bounded pull however far off it is, and one cache miss cannot outvote
 * its block. With a doubt of 1/2 a count follows nearly the median of its instructions, and with 0
 * their mean. A processor that retires them in bursts gives most instructions no samples at all.
 * That shows as a wide scatter, and there the median is far too low for a short loop.
 */
static double weight_of(const struct costs *costs, double samples, double expected)
{
	double doubt = 0.5 / MAX(1, costs->variance * costs->variance);
	double amount = doubt * samples + (1 - doubt) * expected;

	return 1 / (1 + costs->variance * amount);
}

void costs_learn(struct costs *costs, const struct count *counts, enum trait trait)
{
	double seen[TRAIT_VALUES] = { 0 }, due[TRAIT_VALUES] = { 0 }, all_seen = 0, all_due = 0;
	/* One instruction that is far off, so that a few that happen to agree prove nothing. */
	double squares = 1, witnesses = 1;

	vec_for_each(observation, &costs->observations) {
		double samples = observation->samples;
		double expected = cost_of(costs, observation) * counts[observation->count].value;
		double weight = weight_of(costs, samples, expected),
		       middle = (samples + expected) / 2;

		seen[observation->traits[trait]] += weight * samples;
		due[observation->traits[trait]] += weight * expected;
		all_seen += weight * samples;
		all_due += weight * expected;
		if (expected >= LEAST_TO_SHOW_SCATTER) {
			squares += (pow(samples - expected, 2) - middle) / (middle * middle);
			witnesses++;
		}
	}
	costs->variance = MAX(squares / witnesses, LEAST_VARIANCE);
	/* The overall level belongs to the counts. */
	for (size_t value = 0; all_seen > 0 && value < TRAIT_VALUES; value++) {
		double *factor = &costs->factors[trait][value];

		*factor = (seen[value] + BELIEF_IN_FACTORS) /
			  (due[value] * all_seen / all_due / *factor + BELIEF_IN_FACTORS);
	}
}

/*
 * A branch that is hard to predict, or a chain of loads, makes the instructions around it cheap:
 * they are done in its shadow. Taken for a stall, it would leave a compressor's hottest loop only
 * their few samples. So where the scatter is wide, a little of each instruction's time counts in
 * full. A wait for memory does not: it is far longer than any work that it hides.
 */
static void weigh_plainly(const struct costs *costs, const struct observation *observation,
			  struct count *count)
{
	double weight = PLAIN_SHARE * burstiness(costs) / (1 + costs->variance * count->value);

	count->seen += weight * MIN(observation->samples, LONGEST_BUSY_STALL * (count->value + 1));
	count->exposure += weight * shadow_factor(costs, observation);
}

void costs_weigh(const struct costs *costs, struct count *counts, bool is_robust)
{
	vec_for_each(observation, &costs->observations) {
		struct count *count = &counts[observation->count];
		double cost = cost_of(costs, observation);
		double weight =
			is_robust ? weight_of(costs, observation->samples, cost * count->value) : 1;

		count->seen += weight * observation->samples;
		count->exposure += weight * cost;
		if (is_robust)
			weigh_plainly(costs, observation, count);
	}
}
