/* x86-64: call frame information, and frame pointers where there is none. */
#include "unwind/cfi.h"

enum {
	RBX = 3,
	RBP = 6,
	RSP = 7,
	RIP = 16,
};

enum {
	UCONTEXT_REGISTERS = 40,
	MAX_INDIRECT_CALL_SIZE = 7,
	SYSCALL_SIZE = 2,
};

enum method {
	FROM_SIGNAL_RETURN,
	FROM_CFI,
	FROM_CODE,
	FROM_TOP_OF_STACK,
	FROM_FRAME_POINTER,
	METHOD_COUNT,
};

static bool has_bytes(const struct site *site, uint64_t offset, const char *expected, size_t size)
{
	struct view code = image_view(site->image);
	char found[16];

	return view_read(&code, offset, found, size) && !memcmp(found, expected, size);
}

/* The size of "call r/m64", from its ModRM and SIB bytes. */
static unsigned indirect_call_size(unsigned modrm, unsigned sib)
{
	unsigned mode = modrm >> 6, base = modrm & 7, size = 2;

	if (mode == 3)
		return size;
	if (base == 4) {
		size++;
		base = sib & 7;
	}
	return size + (mode == 1 ? 1 : mode == 2 || base == 5 ? 4 : 0);
}

static enum call_kind find_call(const struct site *site)
{
	struct view code = image_view(site->image);
	int32_t distance = (int32_t)view_u32(&code, site->offset - 4);
	uint64_t address;

	if (view_integer(&code, site->offset - 5, 1) == 0xe8 &&
	    elf_file_address_of(site->image->file, site->offset + (uint64_t)distance, &address))
		return CALL_DIRECT;
	for (unsigned size = 2; size <= MAX_INDIRECT_CALL_SIZE; size++) {
		uint32_t bytes = view_integer(&code, site->offset - size, 3);

		if ((bytes & 0x38ff) == 0x10ff &&
		    indirect_call_size(bytes >> 8 & 0xff, bytes >> 16) == size)
			return CALL_INDIRECT;
	}
	return CALL_NONE;
}

/* "mov $15, %rax; syscall", at either instruction. */
static bool is_signal_return(const struct site *site)
{
	static const char code[] = "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05";
	size_t size = sizeof(code) - 1;

	return has_bytes(site, site->offset, code, size) ||
	       has_bytes(site, site->offset + SYSCALL_SIZE - size, code, size);
}

static struct rule pushed_rule(int32_t words_pushed, enum rule_kind kind)
{
	struct rule rule = leaf_rule(&machine_x86_64, RIP, kind);

	rule.cfa.offset = 8 * (words_pushed + 1);
	rule.pc = location_memory(BASE_CFA, -8);
	return rule;
}

/* The places where the frame pointer is still, or again, the caller's. */
static bool from_code(const struct site *site, struct rule *rule)
{
	uint64_t offset = site->offset;

	*rule = (struct rule){ .kind = RULE_OUTERMOST };
	if (site_is_at_entry(site))
		return true;
	if (!site->exact)
		return false;
	*rule = pushed_rule(1, RULE_CHECKED);
	if (has_bytes(site, offset - 1, "\x55\x48\x89\xe5", 4)) /* push %rbp; mov %rsp, %rbp */
		return true;
	*rule = pushed_rule(0, RULE_CHECKED);
	return has_bytes(site, offset, "\x55\x48\x89\xe5", 4) ||
	       has_bytes(site, offset, "\xc3", 1) ||
	       has_bytes(site, offset, "\xf3\x0f\x1e\xfa\x55", 5) || site_is_in_plt(site);
}

static bool try_method(const struct site *site, enum method method, struct rule *rule)
{
	switch (method) {
	case FROM_SIGNAL_RETURN:
		*rule = signal_rule(UCONTEXT_REGISTERS);
		return is_signal_return(site);
	case FROM_CFI:
		return cfi_find(&machine_x86_64, site, rule);
	case FROM_CODE:
		return from_code(site, rule);
	case FROM_TOP_OF_STACK:
		*rule = pushed_rule(0, RULE_GUESS);
		return site->exact;
	default:
		*rule = frame_record_rule(&machine_x86_64, 0);
		return true;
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

static bool blind_rule(UNUSED const struct unwind_place *place, bool exact, unsigned method,
		       struct rule *rule)
{
	*rule = exact && !method ? pushed_rule(0, RULE_GUESS)
				 : frame_record_rule(&machine_x86_64, 0);
	return method <= exact;
}

static bool back_to_syscall(struct site *site)
{
	if (!has_bytes(site, site->offset - SYSCALL_SIZE, "\x0f\x05", SYSCALL_SIZE))
		return false;
	site->offset -= SYSCALL_SIZE;
	return true;
}

/* r8 to r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip */
static const uint8_t signal_order[] = { 8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7, 16 };

const struct machine machine_x86_64 = {
	.elf_machine = EM_X86_64,
	.word_size = 8,
	.sp = RSP,
	.pc = RIP,
	.kept = { RBP, RBX }, /* the dynamic loader aligns its stack and keeps the old one in rbx */
	.code_mask = UINT64_MAX,
	.signal_order = signal_order,
	.signal_count = ARRAY_SIZE(signal_order),
	.find_call = find_call,
	.find_rule = find_rule,
	.blind_rule = blind_rule,
	.back_to_syscall = back_to_syscall,
};
