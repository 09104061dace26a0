/*
 * What the samples of each instruction say about how often its block ran.
 *
 * An interrupt is taken when the present instruction has finished, so the samples at one address
 * are the cost of what ran just before. That cost is the product of one factor for each of a few
 * traits, times a scatter that stands for misses and stalls. The factors and the width of the
 * scatter are learnt from the recording itself, where instructions of one block, and blocks that
 * must balance, ran equally often. Only a wide scatter brings assumptions about the processor.
 */
#pragma once

#include "code/graph.h"
#include "pgo/network.h"
#include "pgo/samples.h"

enum trait {
	TRAIT_LAST_KIND,
	TRAIT_OWN_KIND,
	TRAIT_EARLIER_KIND,
	TRAIT_DISTANCE, /* from the start of the block, or from a call */
	TRAIT_COUNT
};

#define TRAIT_VALUES 20

struct observation {
	float samples;
	uint32_t count;
	uint8_t traits[TRAIT_COUNT];
};

struct costs {
	VEC(struct observation) observations;
	double factors[TRAIT_COUNT][TRAIT_VALUES];
	double scale;	 /* of the samples */
	double variance; /* of the scatter */
	float *shadows;	 /* by count, from 0 to 1: how far it follows a misprediction; or NULL */
};

void costs_init(struct costs *costs, const struct samples *samples);
void costs_free(struct costs *costs);
/* Adds the instructions of a graph whose blocks have the counts from `first_count` on. */
bool costs_observe(struct costs *costs, const struct graph *graph, uint32_t first_count,
		   const struct samples *samples);
/* Fits the scatter, and the factors of one trait, to the present values of `counts`. */
void costs_learn(struct costs *costs, const struct count *counts, enum trait trait);
/* Adds to the evidence of `counts`. Unless `is_robust`, as if there were no scatter. */
void costs_weigh(const struct costs *costs, struct count *counts, bool is_robust);
