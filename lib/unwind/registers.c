/* The numbers are those of Linux's arch/MACHINE/include/uapi/asm/perf_regs.h. */
#include "unwind/registers.h"

#ifdef HAVE_CFI_UNWINDER
#define IF_BUILT(machine) (&(machine))
#else
#define IF_BUILT(machine) NULL
#endif

enum {
	ARM_COUNT = 16,
	AARCH64_COUNT = 33,
	X86_64_IP = 8,
};

uint64_t unwind_register_mask(enum unwind_machine machine)
{
	switch (machine) {
	case UNWIND_ARM:
		return (1U << ARM_COUNT) - 1;
	case UNWIND_X86_64:
		return 0xff01ff; /* all but the flags and the segment registers */
	default:
		return (UINT64_C(1) << AARCH64_COUNT) - 1;
	}
}

static void set_known(struct registers *registers, size_t count, uint64_t missing)
{
	registers->known = ((UINT64_C(1) << count) - 1) & ~missing;
}

static void load_x86_64(const uint64_t *sampled, uint64_t missing, struct registers *registers)
{
	/* ax, bx, cx, dx, si, di, bp, sp, ip, r8 to r15 */
	static const uint8_t order[] = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 8, 9, 10, 11, 12, 13, 14, 15 };

	registers->known = 0;
	for (size_t i = 0; i < ARRAY_SIZE(order); i++) {
		registers->values[order[i]] = sampled[i];
		registers->known |= (~missing >> i & 1) << order[i];
	}
}

const struct machine *registers_load(const struct unwind_input *input, struct registers *registers,
				     uint64_t *pc)
{
	const uint64_t *sampled = input->registers;

	if (input->machine == UNWIND_X86_64) {
		load_x86_64(sampled, input->missing_registers, registers);
		*pc = sampled[X86_64_IP];
		return input->is_32_bit ? NULL : IF_BUILT(machine_x86_64);
	}
	*pc = sampled[(input->machine == UNWIND_ARM ? ARM_COUNT : AARCH64_COUNT) - 1];
	if (input->machine == UNWIND_AARCH64 && !input->is_32_bit) {
		memcpy(registers->values, sampled, AARCH64_COUNT * sizeof(*sampled));
		set_known(registers, AARCH64_COUNT, input->missing_registers);
		return IF_BUILT(machine_aarch64);
	}
	/* On a 64-bit kernel r0 to r14 are the low halves of x0 to x14. */
	for (size_t i = 0; i < ARM_COUNT - 1; i++)
		registers->values[i] = (uint32_t)sampled[i];
	*pc &= machine_arm.code_mask;
	registers->values[ARM_COUNT - 1] = *pc;
	set_known(registers, ARM_COUNT, input->missing_registers & ~(1U << (ARM_COUNT - 1)));
	return &machine_arm;
}
