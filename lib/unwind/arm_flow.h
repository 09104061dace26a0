/*
 * Follows every path from one instruction, keeping each register as an expression of the registers
 * and stack at the start. Calls are stepped over. Any call may be one that never returns, with
 * unrelated bytes after it, so the paths that cross the fewest calls come first.
 */
#pragma once

#include "unwind/arm_skim.h"

enum {
	ARM_FLOW_SLOTS = 8,
	ARM_FLOW_PATHS = 256,
	ARM_FLOW_SEEN_BITS = 12,
	ARM_LANDMARKS = 512,
	ARM_PROLOGUE_BITS = 9,
};

/* A word that the path has stored on the stack. */
struct arm_slot {
	struct location address, value;
};

struct arm_path {
	uint32_t position;
	uint8_t it_state;
	uint8_t assumed; /* a condition taken to be true, or ARM_ALWAYS */
	uint8_t slot_count;
	bool crossed_call;
	bool just_returned;
	bool lr_from_call; /* lr is what a call left in it */
	/* Where the stack pointer was loaded from, if it was. */
	struct location reloaded_sp;
	/* A base of ARM_PC stands for the start of the file, and BASE_CFA for the word at
	 * `reloaded_sp`. */
	struct location registers[ARM_PC];
	struct arm_slot slots[ARM_FLOW_SLOTS];
};

enum arm_event {
	ARM_FLOW_END,
	ARM_FLOW_STEP, /* `op` is about to run on `path` */
	ARM_FLOW_JUMP, /* `op` has ended `path` with a jump to `destination` */
};

/* The nearest push of lr before a round position in one file, or 0. */
struct arm_landmark {
	uint64_t serial;
	uint32_t position, prologue;
};

/* What is known of one push of lr. */
struct arm_prologue {
	uint32_t serial, position;
	struct rule rule; /* inside the frame */
	int32_t frame_size;
	uint8_t frame_pointer; /* or 0 */
	bool is_read : 1, is_checked : 1, is_literal : 1, has_dispatch : 1;
};

/* Large, so it is kept for reuse. Users have the first two groups of members only. */
struct arm_flow {
	struct arm_path path;
	struct arm_op op;
	struct location destination;

	/* The scans' caches. */
	struct arm_landmark landmarks[ARM_LANDMARKS];
	struct arm_prologue prologues[1 << ARM_PROLOGUE_BITS];
	struct skim_memo memo;
	struct skim_result skim; /* the last */

	struct view *code;
	unsigned steps_left;
	bool running, op_pending;
	unsigned first_waiting, waiting_count, seen_count;
	uint32_t generation;
	struct arm_path waiting[ARM_FLOW_PATHS];
	struct {
		uint32_t generation, key;
	} seen[1 << ARM_FLOW_SEEN_BITS];
};

/* `flow` must be zeroed before its first use. */
void arm_flow_start(struct arm_flow *flow, struct view *code, uint32_t position, bool after_call,
		    unsigned max_steps);
enum arm_event arm_flow_next(struct arm_flow *flow);
/* Empties the caches, which may hold what was worked out from bytes that could not be read. */
void arm_flow_forget(struct arm_flow *flow);
