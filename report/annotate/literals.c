#include "annotate/literals.h"

static bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

/* A wide Thumb load has its base register, the PC, at the end of its first halfword. */
static bool is_thumb_load(const struct instruction *instruction, uint16_t halfword)
{
	return instruction->size == 2 || (halfword >= 0xe800 && (halfword & 0xf) == 0xf);
}

bool literal_of(const struct instruction *instruction, const char *text, uint16_t halfword,
		struct literal *literal)
{
	const struct jump_table *table = &instruction->table;
	const char *base = strstr(text, "[pc");

	if (instruction->flow == FLOW_JUMP && table->entry_size && table->length) {
		uint64_t size = (uint64_t)table->entry_size * table->length;

		*literal = (struct literal){ table->address, table->address + size + size % 2 };
		return true;
	}
	if (!base || !starts_with(text + (*text == 'v'), "ldr") ||
	    (base[3] != ']' && !starts_with(base + 3, ", #")))
		return false;

	bool is_double = starts_with(text, "ldrd") ||
			 (*text == 'v' && starts_with(text + strcspn(text, " "), " d"));
	uint64_t pc = is_thumb_load(instruction, halfword)
			      ? (instruction->address + 4) & ~UINT64_C(3)
			      : instruction->address + 8;

	literal->start = pc + (uint64_t)(base[3] == ']' ? 0 : strtoll(base + 6, NULL, 0));
	literal->end = literal->start + (is_double ? 8 : 4);
	return true;
}
