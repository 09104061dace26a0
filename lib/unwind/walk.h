/* What the parts of the unwinder share: the state of one walk, and a step from frame to frame. */
#pragma once

#include "unwind/arm_flow.h"
#include "unwind/registers.h"
#include "unwind/rule_cache.h"
#include "unwind/trail.h"

struct unwinder {
	uint64_t next_serial;
	struct table_budget *budget;
	struct rule_cache rules;
	struct pages pages;
	struct arm_flow flow;
	struct trail trails[UNWIND_THREAD_SLOTS];
	struct trail_follower follower;
};

struct walk {
	struct unwinder *unwinder;
	const struct unwind_input *input;
	const struct machine *machine;
	uint64_t stack_start;
	uint64_t word_mask;
	uint64_t followed_registers; /* a mask of sp and the kept ones */
	uint32_t earlier_failures;   /* of reads */
	struct trail_step *step;     /* being taken */
};

struct walk_frame {
	struct unwind_place place;
	struct site site; /* its image is NULL if the code cannot be read */
	struct rule rule;
	uint64_t floor; /* the stack pointer or, if that is unknown, a lower bound of it */
	struct registers registers;
};

enum step {
	STEP_MADE,
	STEP_REFUSED,
	STEP_OFF_SNAPSHOT,
	STEP_AT_ROOT,
};

/* Sets the frame's place and site. False if the address is not code. */
bool walk_place(const struct walk *walk, struct walk_frame *frame, uint64_t pc, enum code_mode mode,
		bool exact);
bool walk_place_return(const struct walk *walk, struct walk_frame *frame, uint64_t return_address);
/* Sets the frame's rule to that of the first method from `first` on that has one. */
void walk_find_rule(const struct walk *walk, struct walk_frame *frame, unsigned first);
/* Tries the frame's rules in turn. */
enum step walk_step(const struct walk *walk, struct walk_frame *frame, struct walk_frame *caller);
/* The last resort: a return address further up the stack from which the rules reach a root. */
bool walk_search_stack(const struct walk *walk, const struct walk_frame *frame,
		       struct walk_frame *found);

static inline bool is_known(const struct registers *registers, unsigned number)
{
	return number < MACHINE_REGISTERS && registers->known >> number & 1;
}

static inline void set_register(struct registers *registers, unsigned number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= UINT64_C(1) << number;
}
