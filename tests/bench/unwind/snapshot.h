/* What capture.c writes and recording.c reads: these records, each followed by its stack bytes. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <ucontext.h>

enum {
	SNAPSHOT_REGISTERS = 33,
	SNAPSHOT_STACK_SIZE = 16384,
};

struct snapshot_header {
	uint64_t registers[SNAPSHOT_REGISTERS]; /* as perf would give them, so without the CPSR */
	uint64_t stack_size;
};

/* Puts a signal's registers in perf's order, and returns the stack pointer. */
static inline uintptr_t copy_registers(const mcontext_t *context, uint64_t *registers)
{
#if defined(__arm__)
	uint32_t words[16];

	memcpy(words, (const char *)context + offsetof(mcontext_t, arm_r0), sizeof(words));
	for (size_t i = 0; i < 16; i++)
		registers[i] = words[i];
	return context->arm_sp;
#elif defined(__aarch64__)
	memcpy(registers, context->regs, sizeof(context->regs));
	registers[31] = context->sp;
	registers[32] = context->pc;
	return context->sp;
#else
	static const int order[] = { REG_RAX, REG_RBX, REG_RCX, REG_RDX, REG_RSI, REG_RDI,
				     REG_RBP, REG_RSP, REG_RIP, REG_R8,	 REG_R9,  REG_R10,
				     REG_R11, REG_R12, REG_R13, REG_R14, REG_R15 };

	for (size_t i = 0; i < sizeof(order) / sizeof(order[0]); i++)
		registers[i] = (uint64_t)context->gregs[order[i]];
	return (uintptr_t)context->gregs[REG_RSP];
#endif
}
