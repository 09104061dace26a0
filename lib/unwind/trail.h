/*
 * What a thread's last walk found. From a caller outwards, a walk depends only on that frame's
 * state, the mappings and the words that it reads. Where all three are as before, so is the rest of
 * it.
 */
#pragma once

#include "unwind/rule.h"
#include "unwind/unwind.h"

enum {
	TRAIL_STEPS = 64,
	TRAIL_STEP_WORDS = 4,
};

/* A caller's frame, and what was read to get past it. */
struct trail_step {
	struct unwind_frame frame;
	uint64_t floor, known, kept[KEPT_REGISTERS]; /* a register that is not known is 0 */
	uint8_t mode;
	bool is_repeatable;
	uint8_t word_count;
	struct {
		uint64_t address, value;
	} words[TRAIL_STEP_WORDS];
};

/* A zeroed one is empty. */
struct trail {
	uint64_t code_version;
	bool is_32_bit;
	size_t count;
	struct trail_step steps[TRAIL_STEPS]; /* outermost first */
};

/* One walk's use of a trail. */
struct trail_follower {
	struct trail *trail;
	size_t ahead; /* steps that still hold, and that the walk has not passed */
	size_t taken;
	struct trail_step fresh[TRAIL_STEPS]; /* a ring of the outermost ones taken */
};

/* `input`'s stack starts at the address `stack_start`. */
void trail_start(struct trail_follower *follower, struct trail *trail,
		 const struct unwind_input *input, uint64_t stack_start, size_t word_size);

/* Room for the walk's next step, which the caller fills. */
static inline struct trail_step *trail_next_step(struct trail_follower *follower)
{
	return &follower->fresh[follower->taken++ % TRAIL_STEPS];
}

static inline void trail_note_word(struct trail_step *step, uint64_t address, uint64_t value)
{
	if (step->word_count == TRAIL_STEP_WORDS) {
		step->is_repeatable = false;
		return;
	}
	step->words[step->word_count].address = address;
	step->words[step->word_count++].value = value;
}

/*
 * If the newest step is on the trail and at most `room` frames lie beyond it, this gives those and
 * their number, and the walk is complete. Otherwise 0.
 */
size_t trail_join(struct trail_follower *follower, struct unwind_frame *frames, size_t room);
/* For a walk that became complete without joining. */
void trail_replace(struct trail_follower *follower);
