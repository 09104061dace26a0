/* Machine instructions, one at a time, in terms that are the same for every instruction set. */
#pragma once

#include "base/error.h"
#include "base/reader.h"

enum instruction_set {
	SET_ARM,
	SET_THUMB,
	SET_AARCH64,
	SET_X86_64,
	SET_COUNT
};

/* Where control goes. */
enum flow {
	FLOW_NEXT,
	FLOW_JUMP,
	FLOW_CALL,
	FLOW_RETURN,
	FLOW_TRAP,
	FLOW_UNKNOWN, /* the bytes are no instruction that capstone knows */
};

/* Instructions of one kind take about as long as each other. */
enum work {
	WORK_PLAIN,
	WORK_NONE,
	WORK_MOVE,
	WORK_COMPARE,
	WORK_LOAD,
	WORK_STORE,
	WORK_PREFETCH,
	WORK_STACK, /* also loads and stores of many registers */
	WORK_MULTIPLY,
	WORK_VECTOR, /* also floating point */
	WORK_SLOW,   /* divisions, barriers, atomics, system calls, string instructions */
	WORK_COUNT
};

/* What a comparison found, if a jump is taken. Compilers shift constants, so < also stands for <=.
 */
enum relation {
	RELATION_UNKNOWN,
	RELATION_EQUAL,
	RELATION_UNEQUAL,
	RELATION_LESS,
	RELATION_GREATER,
};

/* Each entry leads to base + (entry << shift). */
struct jump_table {
	uint64_t address, base;
	uint16_t length;    /* 0 if it is not known */
	uint8_t entry_size; /* 0 if there is no table */
	uint8_t shift;
	bool is_signed;
};

struct instruction {
	uint64_t address;
	uint64_t target; /* of a direct jump or call; else 0 */
	/* Of an indirect jump. Any other instruction only takes an address that may be a table's.
	 */
	struct jump_table table;
	uint8_t size;
	enum flow flow : 8;
	enum work work : 8;
	enum relation relation : 8;
	bool is_conditional;
	bool starts_predication; /* Thumb's IT */
	bool uses_stack;	 /* its address in memory is counted from the stack pointer */
};

/* False in a build without capstone, where decoder_new() always fails. */
extern const bool decoder_is_built_in;

struct decoder;

struct decoder *decoder_new(enum instruction_set set, struct error *error);
void decoder_free(struct decoder *decoder);
DEFINE_CLEANUP(struct decoder, decoder_free)

/*
 * Takes one instruction off `bytes`, which are at `address`; false if there are none. Go in address
 * order: IT blocks and the addresses of jump tables carry over from the instructions before.
 */
bool decoder_next(struct decoder *decoder, struct reader *bytes, uint64_t address,
		  struct instruction *instruction);
/* The last instruction in assembly language, valid until the next. */
const char *decoder_text(struct decoder *decoder);
