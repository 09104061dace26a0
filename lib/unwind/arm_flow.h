/*
 * Follows every path from one instruction, keeping each register as an expression of the registers
 * and stack at the start. Calls are stepped over. Any call may be one that never returns, with
 * unrelated bytes after it, so the paths that cross the fewest calls come first.
 */
#pragma once

#include "unwind/arm_decode.h"

enum {
	ARM_FLOW_SLOTS = 8,
	ARM_FLOW_PATHS = 256,
	ARM_FLOW_SEEN_BITS = 12,
	ARM_LANDMARKS = 128,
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
	/* A base of ARM_PC stands for the start of the file. */
	struct location registers[ARM_PC];
	struct arm_slot slots[ARM_FLOW_SLOTS];
};

enum arm_event {
	ARM_FLOW_END,
	ARM_FLOW_STEP, /* `op` is about to run on `path` */
	ARM_FLOW_JUMP, /* `op` has ended `path` with a jump to `destination` */
};

/* The nearest prologue before a round position in one file, or 0. */
struct arm_landmark {
	uint64_t serial;
	uint32_t position, prologue;
};

/* Large, so it is kept for reuse. Users have the first four members only. */
struct arm_flow {
	struct arm_path path;
	struct arm_op op;
	struct location destination;
	struct arm_landmark landmarks[ARM_LANDMARKS]; /* a cache for the scans */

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
