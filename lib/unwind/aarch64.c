/* AArch64: call frame information, and frame records where there is none. */
#include "unwind/cfi.h"

enum {
	X8 = 8,
	X19 = 19,
	FP = 29,
	LR = 30,
	SP = 31,
	PC = 32,
};

/* In struct rt_sigframe: siginfo, the ucontext up to its sigcontext, and fault_address. */
enum {
	SIGNAL_REGISTERS = 128 + 176 + 8
};

enum {
	SYSCALL_CLONE = 220
};

#define MOV_X8_RT_SIGRETURN 0xd2801168
#define SVC_0 0xd4000001
#define RET 0xd65f03c0

enum {
	MAX_STEPS_AHEAD = 256,
	MAX_FUNCTION_SIZE = 65536,
};

enum method {
	FROM_SIGNAL_RETURN,
	FROM_CFI,
	FROM_CODE,
	FROM_LINK_REGISTER,
	FROM_FRAME_RECORD,
	METHOD_COUNT,
};

static uint32_t instruction(const struct site *site, int index)
{
	struct view code = image_view(site->image);

	return view_u32(&code, site->offset + (uint64_t)index * 4);
}

static enum call_kind call_kind_of(uint32_t word)
{
	if (word >> 26 == 0x25) /* bl */
		return CALL_DIRECT;
	return (word & 0xfefff000) == 0xd63f0000 ? CALL_INDIRECT : CALL_NONE; /* blr, blraa */
}

static enum call_kind find_call(const struct site *site)
{
	return site->offset % 4 ? CALL_NONE : call_kind_of(instruction(site, -1));
}

static bool is_signal_return(const struct site *site)
{
	int first = instruction(site, 0) == SVC_0 ? -1 : 0;

	return instruction(site, first) == MOV_X8_RT_SIGRETURN &&
	       instruction(site, first + 1) == SVC_0;
}

/* A frame record may lie anywhere in its frame, so it does not reveal the caller's sp. */
static struct rule record_rule(void)
{
	struct rule rule = frame_record_rule(&machine_aarch64, 0);

	rule.cfa = (struct location){ 0 };
	return rule;
}

/* A load or store of lr at sp, alone or as the second of a pair. */
static bool transfers_lr(uint32_t word, bool load)
{
	bool pair = (word & 0xfe007fe0) == 0xa8007be0, single = (word & 0xfe8003ff) == 0xf80003fe;

	return (pair || single) && (word >> 22 & 1) == load;
}

/* The return address is in lr if the code ahead returns, or saves lr, before it changes it. */
static bool from_link_register(const struct site *site, struct rule *rule)
{
	int index = 0;

	*rule = leaf_rule(&machine_aarch64, LR, RULE_CHECKED);
	for (int steps = 0; steps < MAX_STEPS_AHEAD; steps++) {
		uint32_t word = instruction(site, index);

		if (word == RET || transfers_lr(word, false))
			return true;
		if (!word || call_kind_of(word) != CALL_NONE || transfers_lr(word, true))
			return false;
		/* "add sp, sp, #N", or a load that steps sp: there is a frame of some size. */
		if ((word & 0xff8003ff) == 0x910003ff || (word & 0xfbc003e0) == 0xa8c003e0)
			rule->cfa = (struct location){ 0 };
		index = offset_add(index, word >> 26 == 5 ? (int32_t)(word << 6) / 64 : 1); /* b */
	}
	return false;
}

/* Unless this function has set x29, it is a distant caller's and would hide the frames between. */
static bool has_frame_record(const struct site *site)
{
	struct view code = image_view(site->image);
	bool sets_pointer = false;

	for (uint64_t back = 4; back <= MIN(site->offset, MAX_FUNCTION_SIZE); back += 4) {
		uint32_t word = view_u32(&code, site->offset - back);

		if (transfers_lr(word, false))
			return sets_pointer;
		sets_pointer |= (word & 0xffc003ff) == 0x910003fd; /* add x29, sp, #N */
	}
	return false;
}

static bool try_method(const struct site *site, enum method method, struct rule *rule)
{
	switch (method) {
	case FROM_SIGNAL_RETURN:
		*rule = signal_rule(SIGNAL_REGISTERS);
		return is_signal_return(site);
	case FROM_CFI:
		return cfi_find(&machine_aarch64, site, rule);
	case FROM_CODE:
		*rule = leaf_rule(&machine_aarch64, LR,
				  site_is_at_entry(site) ? RULE_OUTERMOST : RULE_CHECKED);
		return rule->kind == RULE_OUTERMOST || (site->exact && site_is_in_plt(site));
	case FROM_LINK_REGISTER:
		return site->exact && from_link_register(site, rule);
	default:
		*rule = record_rule();
		return has_frame_record(site);
	}
}

static bool find_rule(const struct site *site, unsigned first, struct rule *rule)
{
	for (unsigned method = first; method < METHOD_COUNT; method++) {
		if (try_method(site, method, rule)) {
			rule->method = (uint8_t)method;
			return true;
		}
	}
	return false;
}

static bool blind_rule(const struct unwind_place *place, bool exact, unsigned method,
		       struct rule *rule)
{
	if (place->kind == UNWIND_IN_SIGPAGE) {
		*rule = signal_rule(SIGNAL_REGISTERS);
		return !method;
	}
	*rule = exact && !method ? leaf_rule(&machine_aarch64, LR, RULE_GUESS) : record_rule();
	return method <= exact;
}

static bool back_to_syscall(struct site *site)
{
	if (instruction(site, -1) != SVC_0)
		return false;
	site->offset -= 4;
	return true;
}

static const uint8_t signal_order[] = { 0,  1,	2,  3,	4,  5,	6,  7,	8,  9,	10,
					11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
					22, 23, 24, 25, 26, 27, 28, FP, LR, SP, PC };

const struct machine machine_aarch64 = {
	.elf_machine = EM_AARCH64,
	.word_size = 8,
	.sp = SP,
	.pc = PC,
	.kept = { FP, X19 },
	.code_mask = (UINT64_C(1) << 48) - 1, /* drops the pointer authentication code */
	.syscall_register = X8,
	.clone_number = SYSCALL_CLONE,
	.signal_order = signal_order,
	.signal_count = ARRAY_SIZE(signal_order),
	.find_call = find_call,
	.find_rule = find_rule,
	.blind_rule = blind_rule,
	.back_to_syscall = back_to_syscall,
};
