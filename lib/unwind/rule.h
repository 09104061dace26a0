/* How to get from a frame to its caller. Every method, on every machine, yields one of these. */
#pragma once

#include "base/util.h"

enum location_kind {
	LOCATION_UNKNOWN,
	LOCATION_VALUE,	 /* base + offset */
	LOCATION_MEMORY, /* the word at base + offset */
};

/* Bases that are not registers. Registers have their DWARF numbers. */
enum {
	BASE_CFA = 64, /* the caller's stack pointer */
	BASE_ZERO,
};

struct location {
	int32_t offset;
	uint8_t kind;
	uint8_t base;
};

enum rule_kind {
	RULE_NONE,
	RULE_OUTERMOST,
	RULE_SIGNAL,  /* the interrupted registers are at sp + cfa.offset */
	RULE_CERTAIN, /* from the compiler, for this very instruction */
	RULE_CHECKED, /* holds if it gives an address that follows a call */
	RULE_RECORD,  /* the same, for a register that may not be a frame pointer at all */
	RULE_GUESS,   /* holds if, besides, the caller has a caller in turn */
};

enum call_kind {
	CALL_NONE,
	CALL_DIRECT,
	CALL_INDIRECT,
};

/* The callee-saved registers that are followed, because frames are addressed through them. */
enum {
	KEPT_REGISTERS = 2
};

/* On 32-bit ARM, r4 to r11. */
enum {
	FIRST_SAVED_REGISTER = 4,
	SAVED_REGISTERS = 8,
};

struct rule {
	struct location cfa, pc, kept[KEPT_REGISTERS];
	int16_t cfa_addend; /* added after a LOCATION_MEMORY is read */
	uint8_t kind;
	uint8_t method; /* the search goes on after this one if the rule does not hold */
	uint8_t call;	/* for a return address, the instruction before it */
	/* Masks of the saved registers that are unchanged, and of those that lie in a row on the
	 * stack. */
	uint8_t intact, popped;
	int8_t popped_at; /* in words from the CFA */
};

static inline struct location location_value(unsigned base, int32_t offset)
{
	return (struct location){ offset, LOCATION_VALUE, (uint8_t)base };
}

static inline struct location location_memory(unsigned base, int32_t offset)
{
	return (struct location){ offset, LOCATION_MEMORY, (uint8_t)base };
}

static inline bool location_is_value(struct location location, unsigned base)
{
	return location.kind == LOCATION_VALUE && location.base == base;
}

/* Whether it is that register, unchanged. */
static inline bool location_is_register(struct location location, unsigned number)
{
	return location_is_value(location, number) && !location.offset;
}

/* Offsets come from untrusted code, so they wrap instead of overflowing. */
static inline int32_t offset_add(int32_t a, int32_t b)
{
	return (int32_t)((uint32_t)a + (uint32_t)b);
}

static inline int32_t offset_subtract(int32_t a, int32_t b)
{
	return (int32_t)((uint32_t)a - (uint32_t)b);
}

/* Fills in `intact` and `popped`, from what each register holds when the function has returned. */
static inline void rule_note_saved(struct rule *rule, const struct location *registers)
{
	int32_t next = 0;

	for (unsigned i = 0; i < SAVED_REGISTERS; i++) {
		struct location value = registers[FIRST_SAVED_REGISTER + i];
		int32_t place = offset_subtract(value.offset, rule->cfa.offset);

		if (location_is_register(value, FIRST_SAVED_REGISTER + i))
			rule->intact |= 1U << i;
		if (value.kind != LOCATION_MEMORY || !location_is_value(rule->cfa, value.base) ||
		    place % 4 || place / 4 < INT8_MIN || place > 0 ||
		    (rule->popped && place != next))
			continue;
		if (!rule->popped)
			rule->popped_at = (int8_t)(place / 4);
		rule->popped |= 1U << i;
		next = place + 4;
	}
}
