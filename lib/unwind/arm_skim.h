/*
 * Nearly all of a compiled function leaves sp alone, so one rule holds for all of that. Skimming
 * runs through such code, looking at little but its branches, to the next place where sp matters.
 */
#pragma once

#include "unwind/arm_decode.h"

enum {
	SKIM_MAX_MARKS = 12,
	SKIM_MEMO_BITS = 10,
};

enum skim_end {
	SKIM_UNCLEAR,  /* it met a push, a return through lr or a system call */
	SKIM_EPILOGUE, /* sp rises just after `position` */
	SKIM_KNOWN,    /* it met a place whose rule is in the memo */
	SKIM_NO_EXIT,  /* as far as it looked */
};

struct skim_result {
	enum skim_end end;
	uint32_t position;
	const struct skim_memo_entry *known;
	bool crossed_call;   /* on the way there; for SKIM_NO_EXIT, on any way */
	bool may_go_further; /* it ran out of steps or paths, or met a computed jump */
	bool has_minded_lr;
	uint16_t copies_of_sp; /* the registers that were set from sp */
	/* Places that it reached without crossing a call. */
	unsigned mark_count;
	uint32_t marks[SKIM_MAX_MARKS];
};

struct skim_memo_entry {
	uint32_t serial, position;
	struct rule rule;
	bool crossed_call;
};

/* A zeroed one is empty. */
struct skim_memo {
	struct skim_memo_entry entries[1 << SKIM_MEMO_BITS];
};

/* With `minds_lr` it is slower, and also stops as unclear where lr is written. */
void arm_skim(const struct skim_memo *memo, struct view *code, uint32_t position, bool minds_lr,
	      struct skim_result *result);
/* Notes that the rule holds at all the result's marks. */
void skim_memo_add(struct skim_memo *memo, const struct view *code,
		   const struct skim_result *result, const struct rule *rule, bool crossed_call);
