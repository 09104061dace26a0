/* One step of a walk: finds a frame's rule, applies it, and checks the caller that it gives. */
#include "unwind/go_rule.h"
#include "unwind/walk.h"

enum {
	CPSR_THUMB = 1 << 5,
	MAX_FRAME_SIZE = 8 << 20, /* the usual size of a whole stack */
};

/* False if the rule is not to be kept, as part of the file could not be read. */
static bool compute_rule(const struct walk *walk, const struct site *site, unsigned first,
			 struct rule *rule)
{
	struct unwinder *unwinder = walk->unwinder;
	uint32_t failures = unwinder->pages.failures;
	bool is_found = go_rule_find(walk->machine, site, rule) ||
			walk->machine->find_rule(site, first, rule);

	/* Only the compiler's own rule does not depend on the code that was missed. */
	if (!is_found || (unwinder->pages.failures != failures && rule->kind != RULE_CERTAIN))
		*rule = (struct rule){ .kind = RULE_NONE };
	if (!site->exact)
		rule->call = walk->machine->find_call(site);
	if (unwinder->pages.failures == failures)
		return true;
	arm_flow_forget(&unwinder->flow);
	return false;
}

void walk_find_rule(const struct walk *walk, struct walk_frame *frame, unsigned first)
{
	const struct site *site = &frame->site;

	if (!site->image) {
		if (!walk->machine->blind_rule(&frame->place, site->exact, first, &frame->rule))
			frame->rule = (struct rule){ .kind = RULE_NONE };
		frame->rule.method = (uint8_t)first;
		return;
	}
	uint64_t key = site->offset << 8 | first << 3 | (unsigned)site->mode << 1 | site->exact;
	struct rule_cache *cache = &walk->unwinder->rules;
	const struct rule *known = rule_cache_find(cache, site->image->serial, key);

	if (known)
		frame->rule = *known;
	else if (compute_rule(walk, site, first, &frame->rule))
		rule_cache_add(cache, site->image->serial, key, &frame->rule);
}

static struct unwind_image *readable_image(const struct walk *walk,
					   const struct unwind_place *place)
{
	struct unwinder *unwinder = walk->unwinder;
	struct unwind_image *image = place->image;

	if (place->kind != UNWIND_IN_IMAGE || !image || !walk->machine ||
	    elf_file_machine(image->file) != walk->machine->elf_machine)
		return NULL;
	if (!image->serial) {
		image_adopt(image, unwinder->next_serial, &unwinder->pages, unwinder->budget);
		unwinder->next_serial += IMAGE_SERIALS;
	}
	return image;
}

bool walk_place(const struct walk *walk, struct walk_frame *frame, uint64_t pc, enum code_mode mode,
		bool exact)
{
	const struct unwind_input *input = walk->input;
	struct unwind_place *place = &frame->place;

	*place = (struct unwind_place){ 0 };
	if (!input->locate(input->context, pc, place)) {
		/* A call that never returns can be the last instruction of its mapping. */
		if (exact || !pc || !input->locate(input->context, pc - 1, place))
			return false;
		place->offset++;
	}
	frame->site = (struct site){ readable_image(walk, place), place->offset, mode, exact,
				     &walk->unwinder->flow };
	return true;
}

bool walk_place_return(const struct walk *walk, struct walk_frame *frame, uint64_t return_address)
{
	const struct machine *machine = walk->machine;
	enum code_mode mode = machine->has_thumb && return_address & 1 ? MODE_THUMB : MODE_PLAIN;

	return walk_place(walk, frame, return_address & machine->code_mask, mode, false);
}

static inline bool read_stack(const struct walk *walk, uint64_t address, uint64_t *value)
{
	uint64_t offset = address - walk->stack_start;

	if (!stack_word(walk->input, offset, walk->machine->word_size, value)) {
		walk->step->is_repeatable = false;
		return false;
	}
	trail_note_word(walk->step, address, *value);
	return true;
}

/* base + offset. The CFA is the caller's stack pointer. */
static inline bool address_of(const struct walk *walk, const struct walk_frame *frame,
			      const struct walk_frame *caller, struct location location,
			      uint64_t *address)
{
	bool from_cfa = location.base == BASE_CFA;
	const struct registers *registers = from_cfa ? &caller->registers : &frame->registers;
	unsigned number = from_cfa ? walk->machine->sp : location.base;

	if (location.kind == LOCATION_UNKNOWN || !is_known(registers, number))
		return false;
	*address = (registers->values[number] + (uint64_t)location.offset) & walk->word_mask;
	return true;
}

static inline enum step evaluate(const struct walk *walk, const struct walk_frame *frame,
				 const struct walk_frame *caller, struct location location,
				 uint64_t *value)
{
	if (!address_of(walk, frame, caller, location, value))
		return STEP_REFUSED;
	if (location.kind == LOCATION_VALUE)
		return STEP_MADE;
	/* Further off, it is no frame at all, and a larger snapshot would not help. */
	if (*value - frame->floor > MAX_FRAME_SIZE)
		return STEP_REFUSED;
	return read_stack(walk, *value, value) ? STEP_MADE : STEP_OFF_SNAPSHOT;
}

/* After a frame record has left sp unknown, the frame pointer shows where this frame's record is.
 */
static enum step find_cfa(const struct walk *walk, const struct walk_frame *frame,
			  const struct walk_frame *caller, uint64_t *cfa)
{
	const struct machine *machine = walk->machine;
	const struct rule *rule = &frame->rule;
	struct location location = rule->cfa, record = rule->kept[0];

	if (location.base == machine->sp && !is_known(&frame->registers, machine->sp) &&
	    record.kind == LOCATION_MEMORY && record.base == BASE_CFA)
		location = location_value(machine->kept[0], offset_subtract(0, record.offset));
	enum step step = evaluate(walk, frame, caller, location, cfa);

	if (step != STEP_MADE)
		return step;
	*cfa += (uint64_t)rule->cfa_addend;
	/* A function that has made a call has a frame, which also makes every walk end. */
	return *cfa >= frame->floor + !frame->site.exact ? STEP_MADE : STEP_REFUSED;
}

static void restore_kept(const struct walk *walk, const struct walk_frame *frame,
			 struct walk_frame *caller)
{
	for (size_t i = 0; i < KEPT_REGISTERS; i++) {
		struct location location = frame->rule.kept[i];
		unsigned number = walk->machine->kept[i];
		uint64_t value;

		if (!address_of(walk, frame, caller, location, &value))
			continue;
		if (location.kind == LOCATION_MEMORY && value < frame->floor) {
			/* Compilers leave the rule in place after the epilogue has popped it. */
			if (is_known(&frame->registers, number))
				set_register(&caller->registers, number,
					     frame->registers.values[number]);
		} else if (location.kind == LOCATION_VALUE || read_stack(walk, value, &value)) {
			set_register(&caller->registers, number, value);
		}
	}
}

/* Assembly may address its frame through any callee-saved register. */
static void restore_frame_base(const struct walk *walk, const struct walk_frame *frame,
			       struct walk_frame *caller)
{
	const struct rule *rule = &frame->rule;
	unsigned number = caller->rule.cfa.base, index = number - FIRST_SAVED_REGISTER;
	uint64_t value;

	if (index >= SAVED_REGISTERS || is_known(&caller->registers, number))
		return;
	if (rule->intact >> index & 1 && is_known(&frame->registers, number)) {
		set_register(&caller->registers, number, frame->registers.values[number]);
	} else if (rule->popped >> index & 1) {
		int64_t words =
			rule->popped_at + __builtin_popcount(rule->popped & ((1U << index) - 1));

		if (read_stack(walk, caller->floor + (uint64_t)words * 4, &value))
			set_register(&caller->registers, number, value);
	}
}

/* Whoever makes a stack for a fiber gives its first function a return address that no call left. */
static bool is_planted(const struct walk *walk, const struct walk_frame *caller,
		       const struct walk_frame *frame)
{
	if (!caller->site.image || !frame->site.image || caller->rule.call != CALL_NONE ||
	    caller->rule.kind == RULE_SIGNAL || image_go_table(caller->site.image))
		return false;
	if (walk->machine->may_be_planted)
		return frame->rule.kind <= RULE_CHECKED &&
		       walk->machine->may_be_planted(&caller->site);
	return frame->rule.kind == RULE_CERTAIN;
}

static bool may_have_called(const struct walk_frame *caller, const struct walk_frame *frame)
{
	const struct rule *call = &caller->rule;

	/* Its helpers call nothing, and 0xffff0000 is a common value on a stack. */
	if (caller->place.kind == UNWIND_IN_VECTORS)
		return false;
	if (frame->rule.kind == RULE_CERTAIN)
		return true;
	if (frame->rule.kind == RULE_CHECKED || frame->rule.kind == RULE_RECORD)
		return call->call != CALL_NONE || call->kind == RULE_SIGNAL || !caller->site.image;
	/* Compiled code reaches generated code through pointers only. */
	return frame->site.image ? call->call != CALL_NONE : call->call == CALL_INDIRECT;
}

static enum step step_through_call(const struct walk *walk, const struct walk_frame *frame,
				   struct walk_frame *caller)
{
	const struct machine *machine = walk->machine;
	enum step step;
	uint64_t pc;

	caller->registers.known = 0;
	caller->floor = frame->floor;
	if (frame->rule.cfa.kind != LOCATION_UNKNOWN) {
		step = find_cfa(walk, frame, caller, &caller->floor);
		if (step != STEP_MADE)
			return step;
		set_register(&caller->registers, machine->sp, caller->floor);
	} else if (frame->rule.pc.kind == LOCATION_MEMORY &&
		   address_of(walk, frame, caller, frame->rule.pc, &caller->floor)) {
		caller->floor += machine->word_size;
	}
	step = evaluate(walk, frame, caller, frame->rule.pc, &pc);
	if (step != STEP_MADE)
		return step;
	if (!walk_place_return(walk, caller, pc))
		return pc ? STEP_REFUSED : STEP_AT_ROOT;
	walk_find_rule(walk, caller, 0);
	if (is_planted(walk, caller, frame))
		caller->rule = (struct rule){ .kind = RULE_OUTERMOST };
	else if (!may_have_called(caller, frame))
		return STEP_REFUSED;
	restore_kept(walk, frame, caller);
	restore_frame_base(walk, frame, caller);
	return STEP_MADE;
}

static enum step step_through_signal(const struct walk *walk, const struct walk_frame *frame,
				     struct walk_frame *interrupted)
{
	const struct machine *machine = walk->machine;
	struct registers *registers = &interrupted->registers;
	uint64_t address = frame->floor + (uint64_t)frame->rule.cfa.offset, value;

	if (!is_known(&frame->registers, machine->sp))
		return STEP_REFUSED;
	registers->known = 0;
	for (size_t i = 0; i < machine->signal_count; i++, address += machine->word_size) {
		if (!read_stack(walk, address, &value))
			return STEP_OFF_SNAPSHOT;
		set_register(registers, machine->signal_order[i], value);
	}
	if (!read_stack(walk, address, &value))
		return STEP_OFF_SNAPSHOT;
	if (!walk_place(walk, interrupted, registers->values[machine->pc] & machine->code_mask,
			machine->has_thumb && value & CPSR_THUMB ? MODE_THUMB : MODE_PLAIN, true))
		return STEP_REFUSED;
	interrupted->floor = registers->values[machine->sp];
	walk_find_rule(walk, interrupted, 0);
	return STEP_MADE;
}

static enum step apply_rule(const struct walk *walk, const struct walk_frame *frame,
			    struct walk_frame *caller)
{
	switch (frame->rule.kind) {
	case RULE_NONE:
		return STEP_REFUSED;
	case RULE_OUTERMOST:
		return STEP_AT_ROOT;
	case RULE_SIGNAL:
		return step_through_signal(walk, frame, caller);
	default:
		return step_through_call(walk, frame, caller);
	}
}

static bool has_caller(const struct walk *walk, const struct walk_frame *frame)
{
	struct walk_frame caller;

	return frame->rule.kind == RULE_OUTERMOST || apply_rule(walk, frame, &caller) == STEP_MADE;
}

/*
 * A function that never returns may have neither prologue nor epilogue. Until its first call, the
 * link register shows where it was entered.
 */
static enum step step_through_link(const struct walk *walk, struct walk_frame *frame,
				   struct walk_frame *caller)
{
	const struct machine *machine = walk->machine;

	if (!machine->rule_after_call || !frame->site.exact || !frame->site.image ||
	    !is_known(&frame->registers, machine->link))
		return STEP_REFUSED;

	uint64_t link = frame->registers.values[machine->link];
	uint32_t failures = walk->unwinder->pages.failures;

	if (!walk_place_return(walk, caller, link) || caller->site.image != frame->site.image ||
	    !machine->rule_after_call(&caller->site, &frame->site, &frame->rule) ||
	    walk->unwinder->pages.failures != failures)
		return STEP_REFUSED;
	return step_through_call(walk, frame, caller);
}

/* A return address of 0 ends a stack by convention, but a wrong rule often finds a 0 too. */
enum step walk_step(const struct walk *walk, struct walk_frame *frame, struct walk_frame *caller)
{
	enum step otherwise = STEP_REFUSED;

	for (bool is_first = true; frame->rule.kind != RULE_NONE; is_first = false) {
		const struct rule *rule = &frame->rule;
		enum step step = apply_rule(walk, frame, caller);

		if (rule->kind == RULE_CERTAIN || rule->kind == RULE_OUTERMOST)
			return step;
		if (step == STEP_MADE && (rule->kind != RULE_GUESS || has_caller(walk, caller)))
			return step;
		if (step == STEP_OFF_SNAPSHOT && rule->kind <= RULE_CHECKED)
			return step;
		if (step == STEP_OFF_SNAPSHOT && rule->kind == RULE_RECORD)
			otherwise = step;
		if (step == STEP_AT_ROOT && is_first && rule->kind == RULE_CHECKED &&
		    !frame->site.exact)
			otherwise = step;
		walk_find_rule(walk, frame, rule->method + 1U);
	}
	return step_through_link(walk, frame, caller) == STEP_MADE ? STEP_MADE : otherwise;
}
