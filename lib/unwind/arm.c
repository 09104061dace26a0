/* 32-bit ARM: the order in which the methods are tried, and the frames that need none. */
#include "unwind/arm_calls.h"
#include "unwind/arm_mode.h"
#include "unwind/arm_shortcut.h"
#include "unwind/exidx.h"
#include "unwind/machine.h"

enum {
	SYSCALL_EXIT = 1,
	SYSCALL_SIGRETURN = 119,
	SYSCALL_CLONE = 120,
	SYSCALL_RT_SIGRETURN = 173,
};

/* See struct sigframe and struct rt_sigframe in Linux's arch/arm/kernel/signal.h. */
enum {
	UCONTEXT_REGISTERS = 32,
	SIGINFO_SIZE = 128,
};

/* __kuser_cmpxchg64 is the one helper on the vectors page that uses the stack. */
enum {
	CMPXCHG64_START = 0xf60,
	CMPXCHG64_END = 0xfa0,
};

enum {
	MAX_ENTRY_INSTRUCTIONS = 32,
	MAX_ENTRY_CALLS = 2,
	MAX_PLANTED_INSTRUCTIONS = 3,
	MOVS_R0_R4 = 0x0020, /* which is encoded as a shift */
};

struct query {
	const struct site *site;
	struct view code;
	uint32_t position;
	uint32_t address; /* at link time, and inside the call for a return address */
	/* Several methods start from the forward scan, which is the dearest step. */
	bool has_scanned;
	enum arm_evidence scan_evidence;
	struct rule scanned;
};

typedef bool method(struct query *query, struct rule *rule);

/* The number of the system call that "mov r7, #N; svc 0" makes at that position, or 0. */
static int32_t syscall_at(struct view *code, uint32_t position)
{
	struct arm_op op = arm_decode(code, position);

	if (op.action != ARM_ADD || op.rd != ARM_R7 || op.rn != BASE_ZERO ||
	    op.condition != ARM_ALWAYS ||
	    arm_decode(code, position + op.size).action != ARM_SYSCALL)
		return 0;
	return op.immediate;
}

static int32_t syscall_here(struct query *query)
{
	struct view *code = &query->code;
	uint32_t position = query->position;

	if (arm_decode(code, position).action != ARM_SYSCALL)
		return syscall_at(code, position);
	int32_t number = syscall_at(code, position - 4);

	return number || !(position & 1) ? number : syscall_at(code, position - 2);
}

static bool from_signal_return(struct query *query, struct rule *rule)
{
	int32_t number = syscall_here(query);

	if (number != SYSCALL_SIGRETURN && number != SYSCALL_RT_SIGRETURN)
		return false;
	*rule = signal_rule(UCONTEXT_REGISTERS + (number == SYSCALL_SIGRETURN ? 0 : SIGINFO_SIZE));
	return true;
}

/*
 * The code at the entry point runs straight to a call without saving lr; one more call may follow,
 * to abort() or the like. A library's entry point, if it has one, is an ordinary function.
 */
static bool is_in_entry_code(struct query *query)
{
	const struct elf_file *file = query->site->image->file;
	uint64_t entry = elf_file_entry(file), offset;
	unsigned calls = 0;

	if (!entry || !elf_file_offset_of(file, entry, &offset))
		return false;
	uint32_t position = (uint32_t)offset, inside = query->position - !query->site->exact,
		 end = 0;

	if (inside - position >= 4 * MAX_ENTRY_INSTRUCTIONS)
		return false;
	for (unsigned i = 0; i < MAX_ENTRY_INSTRUCTIONS && calls < MAX_ENTRY_CALLS; i++) {
		struct arm_op op = arm_decode(&query->code, position);

		if (op.action == ARM_INVALID || op_leaves(&op) || op_pushes_lr(&op))
			break;
		position += op.size;
		if (op_is_call(&op)) {
			calls++;
			end = position;
		}
	}
	return inside < end;
}

/* In clone(), the child calls the thread's function and then exits. */
static bool from_outermost_code(struct query *query, struct rule *rule)
{
	*rule = (struct rule){ .kind = RULE_OUTERMOST };
	return is_in_entry_code(query) ||
	       (!query->site->exact && syscall_here(query) == SYSCALL_EXIT);
}

static enum arm_evidence scan(struct query *query, struct rule *rule)
{
	if (!query->has_scanned)
		query->scan_evidence =
			arm_scan_to_return(query->site->flow, &query->code, query->position,
					   query->site->exact, &query->scanned);
	query->has_scanned = true;
	*rule = query->scanned;
	return query->scan_evidence;
}

static enum arm_evidence take_shortcut(struct query *query, struct rule *rule)
{
	return arm_shortcut(query->site->flow, &query->code, query->position, query->site->exact,
			    rule);
}

static bool from_table(struct query *query, struct rule *rule)
{
	bool found = image_find_in_table(query->site->image, query->address, rule);
	struct rule scanned;

	query->code = image_view(query->site->image);
	if (!found || !query->site->exact)
		return found;
	/* Clang lets a function that never returns overwrite lr, and does not say so. */
	if (rule->pc.kind == LOCATION_VALUE && scan(query, &scanned) == ARM_FOUND_NOTHING)
		return false;
	/* longjmp() too declares for a moment that it has no caller. */
	return rule->kind != RULE_OUTERMOST;
}

static bool from_exidx(struct query *query, struct rule *rule)
{
	return exidx_find(query->site->image->file, &query->code, query->address, rule);
}

static enum arm_reach scan_back(struct query *query, struct rule *rule)
{
	return arm_scan_from_prologue(query->site->flow, &query->code, query->position,
				      query->site->exact, rule);
}

static bool from_return(struct query *query, struct rule *rule)
{
	return scan(query, rule) >= ARM_FOUND_PROLOGUE;
}

/*
 * What follows a call that never returns can lead to the wrong epilogue, so the prologue has the
 * last word on a frame of fixed size.
 */
static bool from_both_ends(struct query *query, struct rule *rule)
{
	struct rule entered;

	if (take_shortcut(query, rule))
		return true;
	if (!from_return(query, rule))
		return false;
	if (rule->cfa.base == ARM_SP && scan_back(query, &entered) == ARM_REACH_TARGET)
		*rule = entered;
	return true;
}

/* A return with no call before it outranks the table, since Clang does not describe epilogues. */
static bool from_return_or_table(struct query *query, struct rule *rule)
{
	enum arm_evidence evidence = take_shortcut(query, rule);
	struct rule listed;

	if (!evidence) {
		evidence = scan(query, rule);
		if (evidence >= ARM_FOUND_RETURN)
			arm_shortcut_learn(query->site->flow, &query->code, rule,
					   evidence == ARM_FOUND_DIRECT_RETURN);
	}
	if (evidence == ARM_FOUND_DIRECT_RETURN || !from_table(query, &listed))
		return evidence >= ARM_FOUND_PROLOGUE;
	*rule = listed;
	return true;
}

static bool from_prologue(struct query *query, struct rule *rule)
{
	return scan_back(query, rule) != ARM_REACH_NONE;
}

static bool from_link_register(struct query *query, struct rule *rule)
{
	enum arm_evidence evidence = scan(query, rule);

	if (evidence == ARM_FOUND_LOOP)
		*rule = leaf_rule(&machine_arm, ARM_LR, RULE_GUESS);
	return evidence == ARM_FOUND_LOOP || evidence == ARM_FOUND_JUMP;
}

/* A runtime's own code, such as V8's built-in functions, may pop a varying number of arguments. */
static bool from_frame_record(struct query *query, struct rule *rule)
{
	*rule = frame_record_rule(&machine_arm, 1);
	return !(query->position & 1);
}

static method *const caller_methods[] = {
	from_signal_return, from_outermost_code, from_table,	from_exidx,
	from_both_ends,	    from_return,	 from_prologue, from_frame_record,
};

/* exidx comes late, because it is wrong in prologues and epilogues. */
static method *const exact_methods[] = {
	from_signal_return, from_outermost_code, from_return_or_table, from_table,
	from_prologue,	    from_exidx,		 from_link_register,   from_frame_record,
};

static enum call_kind find_call(const struct site *site)
{
	struct view code = image_view(site->image);
	uint32_t position = (uint32_t)site->offset | (site->mode == MODE_THUMB);
	struct arm_op op = arm_decode(&code, position - 4);

	if (op.action == ARM_CALL)
		return CALL_DIRECT;
	if (site->mode == MODE_THUMB)
		op = arm_decode(&code, position - 2);
	return op.action == ARM_CALL_REGISTER ? CALL_INDIRECT : CALL_NONE;
}

static bool try_methods(struct query *query, method *const *methods, unsigned count, unsigned first,
			struct rule *rule)
{
	for (unsigned i = first; i < count; i++) {
		if (methods[i](query, rule)) {
			rule->method = (uint8_t)i;
			return true;
		}
	}
	return false;
}

/* The methods run in the likelier instruction set and then, if there is doubt, in the other. */
static bool try_both_modes(struct query *query, unsigned first, struct rule *rule)
{
	const unsigned count = ARRAY_SIZE(exact_methods);
	int likeness = arm_likeness(&query->code, query->position);

	query->position |= likeness <= 0;
	if (try_methods(query, exact_methods, count, first, rule))
		return true;
	query->position ^= 1;
	query->has_scanned = false;
	if (likeness <= -ARM_SURE_LIKENESS || likeness >= ARM_SURE_LIKENESS ||
	    !try_methods(query, exact_methods, count, MAX(first, count) - count, rule))
		return false;
	rule->method += count;
	return true;
}

static bool find_rule(const struct site *site, unsigned first, struct rule *rule)
{
	struct query query = { .site = site,
			       .code = image_view(site->image),
			       .position = (uint32_t)site->offset | (site->mode == MODE_THUMB) };
	uint64_t address;

	if (!elf_file_address_of(site->image->file, site->offset - !site->exact, &address))
		return false;
	query.address = (uint32_t)address;
	if (site->mode == MODE_UNKNOWN)
		return try_both_modes(&query, first, rule);
	if (site->exact)
		return try_methods(&query, exact_methods, ARRAY_SIZE(exact_methods), first, rule);
	/* Only a signal handler returns to something that does not follow a call. */
	return try_methods(&query, caller_methods,
			   find_call(site) != CALL_NONE ? ARRAY_SIZE(caller_methods) : 1, first,
			   rule);
}

static bool blind_rule(const struct unwind_place *place, bool exact, unsigned number,
		       struct rule *rule)
{
	uint64_t in_page = place->offset & 0xfff;

	switch (place->kind) {
	case UNWIND_IN_SIGPAGE:
		/* Read as the plain kind, the other has zeros from its siginfo as the pc. */
		*rule = signal_rule(UCONTEXT_REGISTERS + (number ? SIGINFO_SIZE : 0));
		return number < 2;
	case UNWIND_IN_VECTORS:
		*rule = leaf_rule(&machine_arm, ARM_LR, RULE_CHECKED);
		return !number && (in_page <= CMPXCHG64_START || in_page >= CMPXCHG64_END);
	default:
		/* The frame pointer is r11 in ARM code, and r7 in Thumb code. */
		*rule = exact && !number ? leaf_rule(&machine_arm, ARM_LR, RULE_GUESS)
					 : frame_record_rule(&machine_arm, number == exact);
		return number <= exact + 1U;
	}
}

static bool rule_after_call(const struct site *call, const struct site *site, struct rule *rule)
{
	struct view code = image_view(site->image);
	struct arm_op op =
		arm_decode(&code, ((uint32_t)call->offset | (call->mode == MODE_THUMB)) - 4);

	return op.action == ARM_CALL &&
	       arm_scan_from_entry(site->flow, &code, op.target, (uint32_t)site->offset, rule);
}

/* No ordinary function reads a callee-saved register first, or makes a call before it saves lr. */
static bool may_be_planted(const struct site *site)
{
	struct view code = image_view(site->image);
	uint32_t position = (uint32_t)site->offset | (site->mode == MODE_THUMB);
	struct arm_op op = arm_decode(&code, position);
	bool is_thumb_move =
		site->mode == MODE_THUMB && view_u16(&code, site->offset) == MOVS_R0_R4;

	if (is_thumb_move || (op.action == ARM_ADD && op.rd == 0 && op.rn == 4 && !op.immediate))
		return true;
	for (unsigned i = 0; i < MAX_PLANTED_INSTRUCTIONS; i++) {
		op = arm_decode(&code, position);
		if (op.action == ARM_INVALID || op_leaves(&op) || op_writes(&op, ARM_SP))
			return false;
		if (op_is_call(&op))
			return true;
		position += op.size;
	}
	return false;
}

static bool back_to_syscall(struct site *site)
{
	struct view code = image_view(site->image);
	uint32_t offset = (uint32_t)site->offset;

	if (view_u32(&code, offset - 4) == 0xef000000 && offset % 4 == 0) {
		site->offset -= 4;
		site->mode = MODE_PLAIN;
	} else if (view_u16(&code, offset - 2) == 0xdf00) {
		site->offset -= 2;
		site->mode = MODE_THUMB;
	}
	return site->offset != offset;
}

static const uint8_t signal_order[] = { 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15 };

const struct machine machine_arm = {
	.elf_machine = EM_ARM,
	.word_size = 4,
	.sp = ARM_SP,
	.pc = ARM_PC,
	.link = ARM_LR,
	.kept = { ARM_R7, ARM_R11 },
	.code_mask = UINT32_MAX - 1,
	.has_thumb = true,
	.syscall_register = ARM_R7,
	.clone_number = SYSCALL_CLONE,
	.signal_order = signal_order,
	.signal_count = ARRAY_SIZE(signal_order),
	.find_call = find_call,
	.find_rule = find_rule,
	.blind_rule = blind_rule,
	.rule_after_call = rule_after_call,
	.may_be_planted = may_be_planted,
	.call_leads_to = arm_call_leads_to,
	.back_to_syscall = back_to_syscall,
};
