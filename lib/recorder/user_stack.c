#include "recorder/user_stack.h"

/* Every 32-bit ARM process has this page, yet no record tells of it. */
static const struct mapping vectors_page = { .start = 0xffff0000, .end = 0xffff1000 };

struct address_space {
	const struct user_stacks *user;
	struct process *process;
	const struct mapping *last; /* a caller is mostly in the same file */
};

static bool locate_in_vectors(uint64_t address, struct unwind_place *place)
{
	if (address < vectors_page.start || address >= vectors_page.end)
		return false;
	*place = (struct unwind_place){ UNWIND_IN_VECTORS, NULL, address - vectors_page.start,
					(void *)&vectors_page };
	return true;
}

static uint32_t vectors_frame(struct profile *profile, uint64_t offset)
{
	uint32_t object = profile_add_object(profile, "[vectors]",
					     (struct object){ .kind = OBJECT_ANONYMOUS });

	return profile_add_frame(profile, (struct frame){ .offset = offset, .object = object });
}

static bool locate(void *context, uint64_t address, struct unwind_place *place)
{
	struct address_space *space = context;
	const struct mapping *mapping = space->last;

	if (!mapping || address < mapping->start || address >= mapping->end) {
		mapping = tasks_find_code(space->user->tasks, space->process, address);
		space->last = mapping;
	}
	if (!mapping)
		return space->user->machine == UNWIND_ARM && locate_in_vectors(address, place);
	*place = (struct unwind_place){ mapping->image->place, mapping->image->unwind,
					address - mapping->start + mapping->offset,
					(void *)mapping };
	return true;
}

/* Its `object` is NULL for an address in no mapping. */
static struct unwind_frame frame_at(struct address_space *space, uint64_t address, bool exact)
{
	struct unwind_place place = { 0 };

	locate(space, address, &place);
	return (struct unwind_frame){ .object = place.object,
				      .offset = place.offset,
				      .exact = exact };
}

static void name_generated_code(struct user_stacks *user, struct process *process, uint64_t address,
				struct frame *frame)
{
	const struct jit_symbol *symbol =
		tasks_find_generated(user->tasks, process, address - frame->is_return);

	/* Without a name the address says nothing later, and would only swell the store. */
	frame->offset = 0;
	if (!symbol)
		return;
	frame->offset = address - symbol->start;
	frame->object =
		profile_add_object(user->profile, "[jit]", (struct object){ .kind = OBJECT_JIT });
	frame->saved_name = profile_add_string(user->profile, symbol->name);
}

static uint32_t add_frame(struct user_stacks *user, struct process *process,
			  const struct unwind_frame *found)
{
	const struct mapping *mapping = found->object;

	if (found->is_gap)
		return profile_add_gap(user->profile);
	if (!mapping)
		return 0;
	if (mapping == &vectors_page)
		return vectors_frame(user->profile, found->offset);

	struct frame frame = { .offset = found->offset, .is_return = !found->exact };

	frame.object = used_images_object(&user->used_images, user->profile, mapping->image,
					  found->offset);
	if (mapping->image->is_generated)
		name_generated_code(user, process, found->offset - mapping->offset + mapping->start,
				    &frame);
	return profile_add_frame(user->profile, frame);
}

static const struct image *image_of(const struct unwind_frame *found)
{
	const struct mapping *mapping = found->object;

	return mapping ? mapping->image : NULL;
}

static uint64_t lasting_serial(const struct unwind_frame *found)
{
	const struct image *image = image_of(found);

	return image && !image->is_generated ? image->serial : 0;
}

static bool is_same_frame(const struct known_frame *known, const struct unwind_frame *found)
{
	return known->offset == found->offset && known->exact == found->exact &&
	       known->image_serial && known->image_serial == lasting_serial(found);
}

/* Puts the first `count` of the found frames on top of `root`. */
static uint32_t add_frames(struct user_stacks *user, const struct sample *sample, uint32_t root,
			   size_t count)
{
	struct last_stack *last = &user->last[sample->record.tid % UNWIND_THREAD_SLOTS];
	size_t known = last->root == root ? last->depth : 0;
	uint32_t stack = root;
	size_t depth = 0;

	for (; count && depth < known &&
	       is_same_frame(&last->frames[depth], &user->frames[count - 1]);
	     count--)
		stack = last->frames[depth++].stack;
	while (count--) {
		const struct unwind_frame *found = &user->frames[count];

		stack = profile_add_stack(user->profile, stack,
					  add_frame(user, sample->process, found));
		if (depth < ARRAY_SIZE(last->frames))
			last->frames[depth++] =
				(struct known_frame){ lasting_serial(found), found->offset, stack,
						      found->exact };
	}
	last->root = root;
	last->depth = depth;
	return stack;
}

/* The walk reads a word here and there, and would wait for each line in turn. */
static void prefetch_stack(struct reader stack)
{
	for (size_t at = 0; at < MIN(stack.left, 2048); at += 64)
		__builtin_prefetch(stack.next + at);
}

static struct unwind_result unwind(struct user_stacks *user, struct address_space *space,
				   const struct sample_record *record)
{
	struct unwind_input input = {
		.machine = user->machine,
		.is_32_bit = record->is_32_bit,
		.in_kernel = record->in_kernel,
		.registers = record->registers,
		.missing_registers = record->missing_registers,
		.stack = record->stack.next,
		.stack_size = record->stack.left,
		.locate = locate,
		.context = space,
		.code_version = space->process->code_version,
		.thread = record->tid,
	};

	prefetch_stack(record->stack);

	struct unwind_result result =
		unwind_stack(user->unwinder, &input, user->frames, MAX_USER_FRAMES);
	const struct image *outermost = image_of(&user->frames[result.count - 1]);

	/* In the middle of an exec or an exit, the registers belong to code that is gone. */
	if (record->in_kernel && result.count == 1 &&
	    (!user->frames[0].object || !record->stack.left))
		return (struct unwind_result){ 0, UNWIND_COMPLETE };
	if (result.end == UNWIND_CUT_NO_RULE && outermost && outermost->place == UNWIND_IN_IMAGE &&
	    !outermost->elf)
		result.end = UNWIND_CUT_UNREADABLE;
	return result;
}

/* The kernel follows frame pointers blindly, so a chain is believed as far as it stays in code. */
static struct unwind_result follow_chain(struct user_stacks *user, struct address_space *space,
					 struct reader chain)
{
	uint64_t code_mask = user->machine == UNWIND_ARM ? ~UINT64_C(1) : UINT64_MAX;
	size_t count = 0;

	while (chain.left) {
		struct unwind_frame frame = frame_at(space, reader_u64(&chain) & code_mask, !count);

		if (!frame.object)
			return (struct unwind_result){ count, count ? UNWIND_CUT_NO_RULE
								    : UNWIND_COMPLETE };
		if (count == MAX_USER_FRAMES)
			return (struct unwind_result){ count, UNWIND_CUT_DEPTH };
		user->frames[count++] = frame;
	}
	return (struct unwind_result){ count, UNWIND_COMPLETE };
}

static uint32_t add_root(struct profile *profile, enum unwind_end end)
{
	static const enum cut_reason reasons[] = {
		[UNWIND_CUT_SNAPSHOT] = CUT_SNAPSHOT_ENDED,
		[UNWIND_CUT_NO_RULE] = CUT_NO_RULE,
		[UNWIND_CUT_DEPTH] = CUT_TOO_DEEP,
		[UNWIND_CUT_UNREADABLE] = CUT_UNREADABLE,
	};

	return end == UNWIND_COMPLETE ? 0 : profile_add_cut(profile, reasons[end]);
}

uint32_t user_stack_add(struct user_stacks *user, const struct sample *sample)
{
	const struct sample_record *record = &sample->record;
	struct address_space space = { user, sample->process, NULL };
	struct unwind_result result;

	if (user->unwinder && record->has_registers)
		result = unwind(user, &space, record);
	else
		result = follow_chain(user, &space, record->user_chain);
	/* A precise event has a better PC than the registers, and that is the one that perf counts.
	 */
	if (!record->in_kernel) {
		user->frames[0] = frame_at(&space, record->pc, true);
		result.count = MAX(result.count, 1);
	}
	if (sample->is_spare)
		return add_frames(user, sample, profile_add_cut(user->profile, CUT_STARVED),
				  result.count);
	return result.count
		       ? add_frames(user, sample, add_root(user->profile, result.end), result.count)
		       : 0;
}

void user_stacks_turn_to(struct user_stacks *user, struct profile *next)
{
	used_images_release(&user->used_images);
	for (size_t i = 0; i < ARRAY_SIZE(user->last); i++)
		user->last[i].depth = 0;
	user->profile = next;
}
