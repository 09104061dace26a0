/* Places in a 32-bit ARM file that something leads to. Finding them is fast, and some are false. */
#pragma once

#include "base/vec.h"
#include "elf/elf_file.h"
#include "unwind/pages.h"

enum hint_kind {
	HINT_POINTER, /* a word of data; the labels of a computed goto have those too */
	HINT_CALL,
	HINT_LISTED, /* in .ARM.exidx, which does not give the instruction set */
	HINT_CERTAIN,
};

struct arm_hint {
	uint32_t offset : 29;
	uint32_t is_thumb : 1;
	uint32_t kind : 2;
};

#define ARM_HINT_LIMIT (1U << 29)

struct arm_hints {
	VEC(struct arm_hint) all; /* by offset, and the strongest of one offset first */
	VEC(GElf_Phdr) code;	  /* the sections that hold it, or else the segments */
};

void arm_hints_gather(struct arm_hints *hints, const struct elf_file *file, struct view *bytes);
void arm_hints_free(struct arm_hints *hints);
/* The part of `code` that holds the offset, or NULL. */
const GElf_Phdr *arm_hints_code_at(const struct arm_hints *hints, uint64_t offset);
/* The number of hints at or before the offset. */
size_t arm_hints_count_until(const struct arm_hints *hints, uint64_t offset);
