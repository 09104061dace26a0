#include "unwind/trail.h"

#include "unwind/registers.h"

static bool still_holds(const struct trail_step *step, const struct unwind_input *input,
			uint64_t stack_start, size_t word_size)
{
	uint64_t value;

	for (size_t i = 0; i < step->word_count; i++)
		if (!stack_word(input, step->words[i].address - stack_start, word_size, &value) ||
		    value != step->words[i].value)
			return false;
	return true;
}

void trail_start(struct trail_follower *follower, struct trail *trail,
		 const struct unwind_input *input, uint64_t stack_start, size_t word_size)
{
	size_t holding = 0;

	if (!input->code_version || input->code_version != trail->code_version ||
	    input->is_32_bit != trail->is_32_bit)
		trail->count = 0;
	trail->code_version = input->code_version;
	trail->is_32_bit = input->is_32_bit;
	while (holding < trail->count &&
	       still_holds(&trail->steps[holding], input, stack_start, word_size))
		holding++;
	follower->trail = trail;
	follower->ahead = holding;
	follower->taken = 0;
}

/* Keeps the trail's `count` outermost steps, and puts those that were taken inside them. */
static void rebuild(struct trail_follower *follower, size_t count)
{
	struct trail *trail = follower->trail;
	size_t end = MIN(count + follower->taken, TRAIL_STEPS);

	for (size_t next = follower->taken - 1;
	     count < end && follower->fresh[next % TRAIL_STEPS].is_repeatable; next--)
		trail->steps[count++] = follower->fresh[next % TRAIL_STEPS];
	trail->count = count;
}

static bool is_same_state(const struct trail_step *a, const struct trail_step *b)
{
	return a->floor == b->floor && a->frame.offset == b->frame.offset &&
	       a->frame.object == b->frame.object && a->mode == b->mode && a->known == b->known &&
	       !memcmp(a->kept, b->kept, sizeof(a->kept));
}

size_t trail_join(struct trail_follower *follower, struct unwind_frame *frames, size_t room)
{
	const struct trail_step *steps = follower->trail->steps,
				*step = &follower->fresh[(follower->taken - 1) % TRAIL_STEPS];

	while (follower->ahead && steps[follower->ahead - 1].floor < step->floor)
		follower->ahead--;
	if (follower->ahead < 2 || follower->ahead - 1 > room || !step->is_repeatable ||
	    !is_same_state(&steps[follower->ahead - 1], step))
		return 0;

	size_t beyond = follower->ahead - 1;

	for (size_t i = 0; i < beyond; i++)
		frames[i] = steps[beyond - 1 - i].frame;
	follower->taken--;
	rebuild(follower, follower->ahead);
	return beyond;
}

void trail_replace(struct trail_follower *follower)
{
	rebuild(follower, 0);
}
