/* The machine code of one binary, by link-time address. */
#pragma once

#include "code/decoder.h"
#include "symbols/binary.h"

struct instruction_list {
	VEC(struct instruction) all; /* sorted */
};

struct code;

/* `binary` must outlive it. Fails if only a debug file was found, or for another architecture. */
struct code *code_open(struct binary *binary, struct error *error);
void code_free(struct code *code);
DEFINE_CLEANUP(struct code, code_free)

/*
 * Gives each instruction from `start` to `end` to `visit`, until that returns false. Literal pools
 * and inline tables are left out, where mapping symbols mark them. False when memory runs out.
 */
bool code_visit(struct code *code, uint64_t start, uint64_t end,
		bool (*visit)(void *context, const struct instruction *, struct decoder *),
		void *context);
/* For code that no symbol marks. False when memory runs out. */
bool code_set_mode(struct code *code, uint64_t address, bool is_thumb);
/* Appends those instructions. */
bool code_list(struct code *code, uint64_t start, uint64_t end, struct instruction_list *list);

/* Where entry `index` leads, without a Thumb bit. False if the file does not hold it. */
bool code_table_entry(const struct code *code, const struct jump_table *table, size_t index,
		      uint64_t *target);
/* Whether a word of data points there, as for a computed goto. May be true by chance. */
bool code_is_pointed_at(const struct code *code, uint64_t address);
/* False if a call to that address is known never to return. */
bool code_may_return(struct code *code, uint64_t address);
/* NULL between functions. */
const struct symbol *code_symbol(const struct code *code, uint64_t address);
bool code_is_arm32(const struct code *code);
