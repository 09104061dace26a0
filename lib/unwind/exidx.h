/* Rules from .ARM.exidx and .ARM.extab, as in the Exception Handling ABI for the Arm Architecture.
 */
#pragma once

#include "elf/elf_file.h"
#include "unwind/pages.h"
#include "unwind/rule.h"

/* The rule for the body of the function at that address; it is wrong in prologues and epilogues. */
bool exidx_find(const struct elf_file *file, struct view *bytes, uint32_t address,
		struct rule *rule);
