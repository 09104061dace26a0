/* The walk: finds each frame's rule, applies it, and checks the caller that it gives. */
#include "unwind/unwind.h"

#include "unwind/arm_flow.h"
#include "unwind/registers.h"
#include "unwind/rule_cache.h"
#include "unwind/trail.h"

enum {
	CPSR_THUMB = 1 << 5,
	MAX_FRAME_SIZE = 8 << 20, /* the usual size of a whole stack */
};

struct unwinder {
	uint64_t next_serial;
	struct table_budget *budget;
	struct rule_cache rules;
	struct pages pages;
	struct arm_flow flow;
	struct trail trails[UNWIND_THREAD_SLOTS];
	struct trail_follower follower;
};

struct walk {
	struct unwinder *unwinder;
	const struct unwind_input *input;
	const struct machine *machine;
	uint64_t stack_start;
	uint64_t word_mask;
	struct trail_step *step; /* being taken */
};

struct frame {
	struct unwind_place place;
	struct site site; /* its image is NULL if the code cannot be read */
	struct rule rule;
	uint64_t floor; /* the stack pointer or, if that is unknown, a lower bound of it */
	struct registers registers;
};

enum step {
	STEP_MADE,
	STEP_REFUSED,
	STEP_OFF_SNAPSHOT,
	STEP_AT_ROOT,
};

struct unwinder *unwinder_new(void)
{
	CLEANUP(unwinder_freep) struct unwinder *unwinder = calloc(1, sizeof(*unwinder));

	if (!unwinder)
		return NULL;
	unwinder->next_serial = 1;
	unwinder->budget = table_budget_new();
	return unwinder->budget ? TAKE(unwinder) : NULL;
}

void unwinder_free(struct unwinder *unwinder)
{
	if (!unwinder)
		return;
	table_budget_release(unwinder->budget);
	free(unwinder);
}

/* False if the rule is not to be kept, as part of the file could not be read. */
static bool compute_rule(const struct walk *walk, const struct site *site, unsigned first,
			 struct rule *rule)
{
	struct unwinder *unwinder = walk->unwinder;
	uint32_t failures = unwinder->pages.failures;
	bool is_found = walk->machine->find_rule(site, first, rule);

	/* Only the compiler's own rule does not depend on the code that was missed. */
	if (!is_found || (unwinder->pages.failures != failures && rule->kind != RULE_CERTAIN))
		*rule = (struct rule){ .kind = RULE_NONE };
	if (!site->exact)
		rule->call = walk->machine->find_call(site);
	if (unwinder->pages.failures == failures)
		return true;
	memset(unwinder->flow.landmarks, 0, sizeof(unwinder->flow.landmarks));
	return false;
}

/* Sets the frame's rule to that of the first method from `first` on that has one. */
static void find_rule(const struct walk *walk, struct frame *frame, unsigned first)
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

static bool place_frame(const struct walk *walk, struct frame *frame, uint64_t pc,
			enum code_mode mode, bool exact)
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

static bool is_known(const struct registers *registers, unsigned number)
{
	return number < MACHINE_REGISTERS && registers->known >> number & 1;
}

static void set_register(struct registers *registers, unsigned number, uint64_t value)
{
	registers->values[number] = value;
	registers->known |= UINT64_C(1) << number;
}

/* base + offset. The CFA is the caller's stack pointer. */
static inline bool address_of(const struct walk *walk, const struct frame *frame,
			      const struct frame *caller, struct location location,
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

static inline enum step evaluate(const struct walk *walk, const struct frame *frame,
				 const struct frame *caller, struct location location,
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
static enum step find_cfa(const struct walk *walk, const struct frame *frame,
			  const struct frame *caller, uint64_t *cfa)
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

static void restore_kept(const struct walk *walk, const struct frame *frame, struct frame *caller)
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

static bool may_have_called(const struct frame *caller, const struct frame *frame)
{
	const struct rule *call = &caller->rule;

	/* Its helpers call nothing, and 0xffff0000 is a common value on a stack. */
	if (caller->place.kind == UNWIND_IN_VECTORS)
		return false;
	if (frame->rule.kind == RULE_CERTAIN)
		return true;
	if (frame->rule.kind == RULE_CHECKED)
		return call->call != CALL_NONE || call->kind == RULE_SIGNAL || !caller->site.image;
	/* Compiled code reaches generated code through pointers only. */
	return frame->site.image ? call->call != CALL_NONE : call->call == CALL_INDIRECT;
}

static enum step step_through_call(const struct walk *walk, const struct frame *frame,
				   struct frame *caller)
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
	if (!place_frame(walk, caller, pc & machine->code_mask,
			 machine->has_thumb && pc & 1 ? MODE_THUMB : MODE_PLAIN, false))
		return STEP_REFUSED;
	find_rule(walk, caller, 0);
	if (!may_have_called(caller, frame))
		return STEP_REFUSED;
	restore_kept(walk, frame, caller);
	return STEP_MADE;
}

static enum step step_through_signal(const struct walk *walk, const struct frame *frame,
				     struct frame *interrupted)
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
	if (!place_frame(walk, interrupted, registers->values[machine->pc] & machine->code_mask,
			 machine->has_thumb && value & CPSR_THUMB ? MODE_THUMB : MODE_PLAIN, true))
		return STEP_REFUSED;
	interrupted->floor = registers->values[machine->sp];
	find_rule(walk, interrupted, 0);
	return STEP_MADE;
}

static enum step apply_rule(const struct walk *walk, const struct frame *frame,
			    struct frame *caller)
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

static bool has_caller(const struct walk *walk, const struct frame *frame)
{
	struct frame caller;
	enum step step = apply_rule(walk, frame, &caller);

	return step == STEP_MADE || step == STEP_AT_ROOT;
}

/*
 * A function that never returns may have neither prologue nor epilogue. Until its first call, the
 * link register shows where it was entered.
 */
static enum step step_through_link(const struct walk *walk, struct frame *frame,
				   struct frame *caller)
{
	const struct machine *machine = walk->machine;

	if (!machine->rule_after_call || !frame->site.exact || !frame->site.image ||
	    !is_known(&frame->registers, machine->link))
		return STEP_REFUSED;

	uint64_t link = frame->registers.values[machine->link];
	uint32_t failures = walk->unwinder->pages.failures;

	if (!place_frame(walk, caller, link & machine->code_mask,
			 link & 1 ? MODE_THUMB : MODE_PLAIN, false) ||
	    caller->site.image != frame->site.image ||
	    !machine->rule_after_call(&caller->site, &frame->site, &frame->rule) ||
	    walk->unwinder->pages.failures != failures)
		return STEP_REFUSED;
	return step_through_call(walk, frame, caller);
}

/* Tries the frame's rules in turn. */
static enum step find_caller(const struct walk *walk, struct frame *frame, struct frame *caller)
{
	while (frame->rule.kind != RULE_NONE) {
		enum step step = apply_rule(walk, frame, caller);

		if (frame->rule.kind == RULE_GUESS &&
		    (step != STEP_MADE || !has_caller(walk, caller)))
			step = STEP_REFUSED;
		if (step != STEP_REFUSED || frame->rule.kind == RULE_CERTAIN)
			return step;
		find_rule(walk, frame, frame->rule.method + 1U);
	}
	return step_through_link(walk, frame, caller);
}

static void begin_step(struct walk *walk, const struct frame *frame, struct unwind_frame found)
{
	struct trail_step *step = walk->step = trail_next_step(&walk->unwinder->follower);

	step->frame = found;
	step->floor = frame->floor;
	step->known = frame->registers.known;
	for (size_t i = 0; i < KEPT_REGISTERS; i++) {
		unsigned number = walk->machine->kept[i];

		step->kept[i] =
			is_known(&frame->registers, number) ? frame->registers.values[number] : 0;
	}
	step->mode = (uint8_t)frame->site.mode;
	/* An interrupted frame's caller may depend on any register. */
	step->is_repeatable = !frame->site.exact;
	step->word_count = 0;
}

static struct unwind_result walk_from(struct walk *walk, struct frame *frame,
				      struct unwind_frame *frames, size_t max_frames)
{
	struct trail_follower *follower = &walk->unwinder->follower;
	struct frame spare = { 0 }, *caller = &spare;

	trail_start(follower, &walk->unwinder->trails[walk->input->thread % UNWIND_THREAD_SLOTS],
		    walk->input, walk->stack_start, walk->machine->word_size);
	begin_step(walk, frame, frames[0]);
	for (size_t count = 1;; count++) {
		enum step step = find_caller(walk, frame, caller);

		if (step == STEP_AT_ROOT) {
			trail_replace(follower);
			return (struct unwind_result){ count, UNWIND_COMPLETE };
		}
		if (step == STEP_OFF_SNAPSHOT)
			return (struct unwind_result){ count, UNWIND_CUT_SNAPSHOT };
		if (step == STEP_REFUSED)
			return (struct unwind_result){ count, UNWIND_CUT_NO_RULE };
		if (count == max_frames)
			return (struct unwind_result){ count, UNWIND_CUT_DEPTH };
		/* A handler "returns" to the first instruction of the signal return code. */
		frames[count] = (struct unwind_frame){ caller->place.object, caller->place.offset,
						       caller->site.exact ||
							       caller->rule.kind == RULE_SIGNAL };
		begin_step(walk, caller, frames[count]);

		size_t beyond = trail_join(follower, frames + count + 1, max_frames - count - 1);
		struct frame *done = frame;

		if (beyond)
			return (struct unwind_result){ count + 1 + beyond, UNWIND_COMPLETE };
		frame = caller;
		caller = done;
	}
}

/* Coming out of clone(), a new thread has a stack of its own but still its parent's lr. */
static bool is_new_thread(const struct machine *machine, const struct registers *registers)
{
	const uint64_t *values = registers->values;

	return machine->clone_number &&
	       values[machine->syscall_register] == machine->clone_number && values[0] == 0 &&
	       values[1] == values[machine->sp];
}

struct unwind_result unwind_stack(struct unwinder *unwinder, const struct unwind_input *input,
				  struct unwind_frame *frames, size_t max_frames)
{
	struct walk walk = { .unwinder = unwinder, .input = input };
	struct frame frame;
	uint64_t pc;

	if (!max_frames)
		return (struct unwind_result){ 0, UNWIND_CUT_DEPTH };
	walk.machine = registers_load(input, &frame.registers, &pc);
	frames[0] = (struct unwind_frame){ NULL, pc, true };
	if (!place_frame(&walk, &frame, pc,
			 walk.machine && walk.machine->has_thumb ? MODE_UNKNOWN : MODE_PLAIN, true))
		return (struct unwind_result){ 1, UNWIND_CUT_NO_RULE };
	frames[0] = (struct unwind_frame){ frame.place.object, frame.place.offset, true };
	if (!walk.machine)
		return (struct unwind_result){ 1, UNWIND_CUT_NO_RULE };
	walk.word_mask = walk.machine->word_size == 4 ? UINT32_MAX : UINT64_MAX;
	walk.stack_start = frame.floor = frame.registers.values[walk.machine->sp];
	/* The instruction after a system call may belong to the next function. */
	if (input->in_kernel && frame.site.image && walk.machine->back_to_syscall(&frame.site))
		frames[0].exact = false;
	if (is_new_thread(walk.machine, &frame.registers))
		return (struct unwind_result){ 1, UNWIND_COMPLETE };

	uint32_t failures = unwinder->pages.failures;

	find_rule(&walk, &frame, 0);

	struct unwind_result result = walk_from(&walk, &frame, frames, max_frames);

	if (result.end == UNWIND_CUT_NO_RULE && unwinder->pages.failures != failures)
		result.end = UNWIND_CUT_UNREADABLE;
	return result;
}
