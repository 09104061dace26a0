/* From capstone's view of an instruction to ours: one file for each architecture. */
#pragma once

#include <capstone.h>

#include "code/decoder.h"

/* What the instructions since the last unconditional jump tell about a coming table jump. */
struct recent_instructions {
	uint64_t constants[32]; /* by register; 0 if unknown */
	struct jump_table table;
	uint16_t case_count;
};

void describe_arm(const cs_insn *decoded, struct recent_instructions *recent,
		  struct instruction *instruction);
void describe_aarch64(const cs_insn *decoded, struct recent_instructions *recent,
		      struct instruction *instruction);
void describe_x86_64(const cs_insn *decoded, struct recent_instructions *recent,
		     struct instruction *instruction);

bool is_in_group(const cs_insn *decoded, unsigned group);
/* Whether the mnemonic starts with one of `prefixes`, which are separated by spaces. */
bool is_named(const cs_insn *decoded, const char *prefixes);
