#include "recorder/wait_guess.h"

#define CLASSES_PER_DOUBLING 4

static int class_of(int64_t length)
{
	uint32_t units = (uint32_t)MIN(MAX(length >> 8, CLASSES_PER_DOUBLING), INT32_MAX);
	int doublings = 29 - __builtin_clz(units);
	int quarter = (int)(units >> doublings) - CLASSES_PER_DOUBLING;

	return MIN(doublings * CLASSES_PER_DOUBLING + quarter, GUESS_CLASSES - 1);
}

void wait_guesses_learn(struct wait_guesses **guesses, int64_t length, uint32_t stack)
{
	if (!*guesses)
		*guesses = calloc(1, sizeof(**guesses));
	if (*guesses)
		(*guesses)->stacks[class_of(length)] = stack;
}

uint32_t wait_guesses_find(const struct wait_guesses *guesses, int64_t length, int doublings)
{
	if (!guesses)
		return 0;

	int own = class_of(length);

	for (int distance = 0; distance <= doublings * CLASSES_PER_DOUBLING; distance++) {
		if (own + distance < GUESS_CLASSES && guesses->stacks[own + distance])
			return guesses->stacks[own + distance];
		if (own >= distance && guesses->stacks[own - distance])
			return guesses->stacks[own - distance];
	}
	return 0;
}
