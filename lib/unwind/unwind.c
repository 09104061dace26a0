/* The walk from a sample's registers to the root of its stack. */
#include "unwind/walk.h"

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

static void begin_step(struct walk *walk, const struct walk_frame *frame, struct unwind_frame found)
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
	/* A trail holds no other registers, and an interrupted frame's caller may depend on any. */
	step->is_repeatable =
		!frame->site.exact && !(frame->registers.known & ~walk->followed_registers);
	step->word_count = 0;
}

/* A signal handler or a fiber "returns" to the first instruction of some code. */
static bool is_next_to_run(const struct walk_frame *frame)
{
	if (frame->site.exact || frame->rule.kind == RULE_SIGNAL)
		return true;
	return frame->rule.kind == RULE_OUTERMOST && frame->rule.call == CALL_NONE;
}

static bool is_worth_searching(const struct walk *walk, const struct walk_frame *frame,
			       enum step step)
{
	/* The stack is cut for a reason that the user can mend, and should hear of. */
	if (walk->unwinder->pages.failures != walk->earlier_failures ||
	    (frame->place.kind == UNWIND_IN_IMAGE && !frame->site.image))
		return false;
	/* With no rule left, what pointed past the copy may not have been a frame pointer. */
	return step == STEP_REFUSED || (step == STEP_OFF_SNAPSHOT && frame->rule.kind == RULE_NONE);
}

static struct unwind_result walk_from(struct walk *walk, struct walk_frame *frame,
				      struct unwind_frame *frames, size_t max_frames)
{
	struct trail_follower *follower = &walk->unwinder->follower;
	struct walk_frame spare = { 0 }, *caller = &spare;

	trail_start(follower, &walk->unwinder->trails[walk->input->thread % UNWIND_THREAD_SLOTS],
		    walk->input, walk->stack_start, walk->machine->word_size);
	begin_step(walk, frame, frames[0]);
	for (size_t count = 1;; count++) {
		enum step step = walk_step(walk, frame, caller);

		if (count + 1 < max_frames && is_worth_searching(walk, frame, step) &&
		    walk_search_stack(walk, frame, caller)) {
			frames[count++] = (struct unwind_frame){ .is_gap = true };
			step = STEP_MADE;
		}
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
		frames[count] = (struct unwind_frame){ .object = caller->place.object,
						       .offset = caller->place.offset,
						       .exact = is_next_to_run(caller) };
		begin_step(walk, caller, frames[count]);

		size_t beyond = trail_join(follower, frames + count + 1, max_frames - count - 1);
		struct walk_frame *done = frame;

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
	struct walk_frame frame;
	uint64_t pc;

	if (!max_frames)
		return (struct unwind_result){ 0, UNWIND_CUT_DEPTH };
	walk.machine = registers_load(input, &frame.registers, &pc);
	frames[0] = (struct unwind_frame){ .offset = pc, .exact = true };
	if (!walk_place(&walk, &frame, pc,
			walk.machine && walk.machine->has_thumb ? MODE_UNKNOWN : MODE_PLAIN, true))
		return (struct unwind_result){ 1, UNWIND_CUT_NO_RULE };
	frames[0] = (struct unwind_frame){ .object = frame.place.object,
					   .offset = frame.place.offset,
					   .exact = true };
	if (!walk.machine)
		return (struct unwind_result){ 1, UNWIND_CUT_NO_RULE };
	walk.word_mask = walk.machine->word_size == 4 ? UINT32_MAX : UINT64_MAX;
	walk.followed_registers = UINT64_C(1) << walk.machine->sp |
				  UINT64_C(1) << walk.machine->kept[0] |
				  UINT64_C(1) << walk.machine->kept[1];
	walk.stack_start = frame.floor = frame.registers.values[walk.machine->sp];
	/* The instruction after a system call may belong to the next function. */
	if (input->in_kernel && frame.site.image && walk.machine->back_to_syscall(&frame.site))
		frames[0].exact = false;
	if (is_new_thread(walk.machine, &frame.registers))
		return (struct unwind_result){ 1, UNWIND_COMPLETE };

	walk.earlier_failures = unwinder->pages.failures;
	walk_find_rule(&walk, &frame, 0);

	struct unwind_result result = walk_from(&walk, &frame, frames, max_frames);

	if (result.end == UNWIND_CUT_NO_RULE && unwinder->pages.failures != walk.earlier_failures)
		result.end = UNWIND_CUT_UNREADABLE;
	return result;
}
