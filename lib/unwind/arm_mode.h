/* perf's samples lack the CPSR, so the instruction set at a sampled PC is told from the code. */
#pragma once

#include "unwind/pages.h"

enum {
	ARM_SURE_LIKENESS = 8
};

/* Positive for ARM, else Thumb. From ARM_SURE_LIKENESS on, either way, there is no doubt. */
int arm_likeness(struct view *code, uint32_t offset);
