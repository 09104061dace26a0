/* All that the walk needs to know of an instruction set and its kernel. */
#pragma once

#include "unwind/image.h"

enum {
	MACHINE_REGISTERS = 33
};

enum code_mode {
	MODE_PLAIN,
	MODE_THUMB,
	MODE_UNKNOWN, /* perf does not give ARM's CPSR */
};

/* An address in an image, for which a rule is wanted. */
struct site {
	struct unwind_image *image;
	uint64_t offset;
	enum code_mode mode;
	bool exact;
	struct arm_flow *flow; /* working memory */
};

struct machine {
	unsigned elf_machine;
	uint8_t word_size;
	uint8_t sp, pc, link, kept[KEPT_REGISTERS];
	uint64_t code_mask; /* the bits of a return address that are its address */
	bool has_thumb;
	/* Where a system call's number is, and that of clone(); 0 if the register does not keep it.
	 */
	uint8_t syscall_register, clone_number;

	/* The registers in a signal frame, in their order there. On ARM the CPSR follows. */
	const uint8_t *signal_order;
	uint8_t signal_count;

	/* What comes before a return address. */
	enum call_kind (*find_call)(const struct site *site);
	/* Gives the rule of the first method from `first` on that has one, and sets its `method`.
	 */
	bool (*find_rule)(const struct site *site, unsigned first, struct rule *rule);
	/* The same for code that cannot be read. */
	bool (*blind_rule)(const struct unwind_place *place, bool exact, unsigned method,
			   struct rule *rule);
	/* Optional: the rule at `site`, if the call before `call`, in the same image, leads there.
	 */
	bool (*rule_after_call)(const struct site *call, const struct site *site,
				struct rule *rule);
	/* Optional: whether code that follows no call could be what a fiber's function returns to.
	 */
	bool (*may_be_planted)(const struct site *site);
	/* Optional: false if the call before that return address cannot have led to `callee`. */
	bool (*call_leads_to)(const struct site *call, const struct site *callee);
	/* Moves the site back to the system call instruction just before it, if there is one. */
	bool (*back_to_syscall)(struct site *site);
};

extern const struct machine machine_arm, machine_x86_64, machine_aarch64;

static inline struct rule signal_rule(int32_t registers_offset)
{
	return (struct rule){ .kind = RULE_SIGNAL, .cfa.offset = registers_offset };
}

/* The rule for a function that has changed nothing yet, and was called through a link register. */
static inline struct rule leaf_rule(const struct machine *machine, unsigned link,
				    enum rule_kind kind)
{
	return (struct rule){
		.kind = kind,
		.cfa = location_value(machine->sp, 0),
		.pc = location_value(link, 0),
		.kept = { location_value(machine->kept[0], 0),
			  location_value(machine->kept[1], 0) },
	};
}

/* The rule for a frame pointer, kept[which], that points at its old value and the return address.
 */
static inline struct rule frame_record_rule(const struct machine *machine, size_t which)
{
	unsigned pointer = machine->kept[which];
	struct rule rule = {
		.kind = RULE_RECORD,
		.cfa = location_value(pointer, 2 * machine->word_size),
		.pc = location_memory(pointer, machine->word_size),
	};

	rule.kept[which] = location_memory(pointer, 0);
	return rule;
}
