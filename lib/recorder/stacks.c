#include "recorder/stacks.h"

#include <fnmatch.h>
#include <inttypes.h>

/* Every 32-bit ARM process has this page, yet no record tells of it. */
static const struct mapping vectors_page = { .start = 0xffff0000, .end = 0xffff1000 };

struct address_space {
	const struct stack_maker *maker;
	const struct process *process;
	const struct mapping *last; /* a caller is mostly in the same file */
};

static enum unwind_machine machine_of(const struct stack_maker *maker)
{
	return maker->foreign ? maker->foreign->kind : SAMPLED_MACHINE;
}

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
	const struct foreign_machine *foreign = space->maker->foreign;
	const struct mapping *mapping = space->last;

	if (!mapping || address < mapping->start || address >= mapping->end)
		mapping = space->last = process_find_mapping(space->process, address);
	if (!mapping)
		return machine_of(space->maker) == UNWIND_ARM && locate_in_vectors(address, place);
	if (foreign)
		foreign->open_image(foreign->context, mapping->image);
	*place = (struct unwind_place){ mapping->image->place, mapping->image->unwind,
					address - mapping->start + mapping->offset,
					(void *)mapping };
	return true;
}

static void name_generated_code(struct stack_maker *maker, struct process *process,
				uint64_t address, struct frame *frame)
{
	jit_map_update(&process->jit, &maker->opener, process->pid, maker->now);

	const struct jit_symbol *symbol = jit_map_find(&process->jit, address - frame->is_return);

	/* Without a name the address says nothing later, and would only swell the store. */
	frame->offset = symbol ? address - symbol->start : 0;
	if (!symbol)
		return;
	frame->object =
		profile_add_object(maker->profile, "[jit]", (struct object){ .kind = OBJECT_JIT });
	frame->saved_name = profile_add_string(maker->profile, symbol->name);
}

static uint32_t user_frame(struct stack_maker *maker, struct process *process,
			   const struct unwind_frame *found)
{
	const struct mapping *mapping = found->object;

	if (!mapping)
		return 0;
	if (mapping == &vectors_page)
		return vectors_frame(maker->profile, found->offset);

	struct image *image = mapping->image;
	struct frame frame = { .offset = found->offset,
			       .object =
				       used_images_object(&maker->used_images, maker->profile,
							  maker->generation, image, found->offset),
			       .is_return = !found->exact };

	if (image->is_generated)
		name_generated_code(maker, process,
				    found->offset - mapping->offset + mapping->start, &frame);
	return profile_add_frame(maker->profile, frame);
}

/* NULL where the same offset may not be the same frame next time. */
static const struct image *lasting_image(const struct unwind_frame *found)
{
	const struct mapping *mapping = found->object;

	return mapping && mapping->image && !mapping->image->is_generated ? mapping->image : NULL;
}

static bool is_same_frame(const struct known_frame *known, const struct unwind_frame *found)
{
	return known->offset == found->offset && known->exact == found->exact && known->image &&
	       known->image == lasting_image(found);
}

/* Puts the first `count` of user_frames on top of `root`. */
static uint32_t add_user_frames(struct stack_maker *maker, const struct sample *sample,
				uint32_t root, size_t count)
{
	struct last_stack *last = &maker->last[sample->record.tid % UNWIND_THREAD_SLOTS];
	size_t known =
		last->generation == maker->generation && last->root == root ? last->depth : 0;
	uint32_t stack = root;
	size_t depth = 0;

	for (; count && depth < known &&
	       is_same_frame(&last->frames[depth], &maker->user_frames[count - 1]);
	     count--)
		stack = last->frames[depth++].stack;
	while (count--) {
		const struct unwind_frame *found = &maker->user_frames[count];

		stack = profile_add_stack(maker->profile, stack,
					  user_frame(maker, sample->process, found));
		if (depth < ARRAY_SIZE(last->frames))
			last->frames[depth++] =
				(struct known_frame){ lasting_image(found), found->offset, stack,
						      found->exact };
	}
	last->generation = maker->generation;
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

uint32_t stack_unwind(struct stack_maker *maker, const struct sample *sample)
{
	static const enum cut_reason reasons[] = {
		[UNWIND_CUT_SNAPSHOT] = CUT_SNAPSHOT_ENDED,
		[UNWIND_CUT_NO_RULE] = CUT_NO_RULE,
		[UNWIND_CUT_DEPTH] = CUT_TOO_DEEP,
	};
	const struct sample_record *record = &sample->record;
	struct unwind_input input = {
		.machine = machine_of(maker),
		.is_32_bit = record->is_32_bit,
		.in_kernel = record->in_kernel,
		.registers = record->registers,
		.stack = record->stack.next,
		.stack_size = record->stack.left,
		.locate = locate,
		.context = &(struct address_space){ maker, sample->process, NULL },
		.code_version = sample->process->code_version,
		.thread = record->tid,
	};

	prefetch_stack(record->stack);

	struct unwind_result result =
		unwind_stack(maker->unwinder, &input, maker->user_frames, MAX_USER_FRAMES);

	/* In the middle of an exec or an exit, the registers belong to code that is gone. */
	if (record->in_kernel && result.count == 1 &&
	    (!maker->user_frames[0].object || !record->stack.left))
		return 0;

	uint32_t root = result.end == UNWIND_COMPLETE
				? 0
				: profile_add_cut(maker->profile, reasons[result.end]);

	return add_user_frames(maker, sample, root, result.count);
}

uint32_t stack_user_frame(struct stack_maker *maker, struct process *process, uint64_t address,
			  bool is_return)
{
	struct unwind_place place = { 0 };

	locate(&(struct address_space){ maker, process, NULL }, address, &place);
	return user_frame(maker, process,
			  &(struct unwind_frame){ place.object, place.offset, !is_return });
}

static struct kernel_place find_in_kernel(const struct stack_maker *maker, uint64_t address,
					  bool is_return)
{
	if (maker->foreign)
		return maker->foreign->find_in_kernel(maker->foreign->context, address, is_return);
	return maker->kernel ? kernel_symbols_find(maker->kernel, address, is_return, maker->now)
			     : (struct kernel_place){ 0 };
}

static bool is_named(const char *name, const char *const *patterns, size_t count)
{
	for (size_t i = 0; name && i < count; i++)
		if (*name == *patterns[i] && !fnmatch(patterns[i], name, 0))
			return true;
	return false;
}

/* Entry code sets the link register to these by hand, so no call comes before them. */
static bool is_way_out(const char *name)
{
	static const char *const patterns[] = { "ret_*", "__ret_*", "__sys_trace_return*" };

	return is_named(name, patterns, ARRAY_SIZE(patterns));
}

/* The frame outside of these was interrupted, perhaps at its first instruction. */
static bool is_exception_entry(const char *name)
{
	static const char *const patterns[] = { "__irq_svc", "__[dp]abt_svc", "el1h_64_irq",
						"el1h_64_sync", "asm_*" };

	return is_named(name, patterns, ARRAY_SIZE(patterns));
}

/* Innermost first. */
static void find_returns(const struct stack_maker *maker, const uint64_t *addresses, size_t count,
			 bool *is_return)
{
	bool was_interrupted = true;

	for (size_t i = 0; i < count; i++) {
		const char *name = find_in_kernel(maker, addresses[i], false).name;

		is_return[i] = !was_interrupted && !is_way_out(name);
		was_interrupted = is_exception_entry(name);
	}
}

static uint32_t kernel_frame(struct stack_maker *maker, uint64_t address, bool is_return)
{
	struct kernel_place place = find_in_kernel(maker, address, is_return);
	struct kernel_part *part = place.part;
	struct frame frame = { .offset = place.offset, .is_return = part && is_return };

	if (part && part->object.generation != maker->generation)
		part->object = (struct memo){
			maker->generation,
			profile_add_object(maker->profile, part->name,
					   (struct object){ .kind = part->is_module ? OBJECT_MODULE
										    : OBJECT_KERNEL,
							    .identity_kind = IDENTITY_BUILD_ID,
							    .identity = part->build_id })
		};
	frame.object = part ? part->object.value
			    : profile_add_object(maker->profile, "kernel",
						 (struct object){ .kind = OBJECT_KERNEL });
	frame.saved_name = place.name ? profile_add_string(maker->profile, place.name) : 0;
	return profile_add_frame(maker->profile, frame);
}

/* Innermost first, starting with the sampled PC. */
static size_t kernel_addresses(const struct sample_record *record,
			       uint64_t addresses[MAX_KERNEL_FRAMES])
{
	struct reader chain = record->kernel_chain;
	size_t count = 0;

	addresses[count++] = record->pc;
	for (bool is_first = true; chain.left && count < MAX_KERNEL_FRAMES;) {
		uint64_t address = reader_u64(&chain);

		if (address >= (uint64_t)PERF_CONTEXT_MAX)
			continue;
		if (!is_first || address != record->pc)
			addresses[count++] = address;
		is_first = false;
	}
	return count;
}

uint32_t stack_make(struct stack_maker *maker, const struct sample *sample)
{
	bool can_unwind = maker->unwinder && sample->record.has_registers;

	return stack_make_on(maker, sample, can_unwind ? stack_unwind(maker, sample) : 0);
}

uint32_t stack_make_on(struct stack_maker *maker, const struct sample *sample, uint32_t stack)
{
	const struct sample_record *record = &sample->record;
	uint64_t addresses[MAX_KERNEL_FRAMES];

	if (!record->in_kernel)
		return stack
			       ?: profile_add_stack(maker->profile, 0,
						    stack_user_frame(maker, sample->process,
								     record->pc, false));

	size_t count = kernel_addresses(record, addresses);
	bool is_return[MAX_KERNEL_FRAMES];
	uint32_t last = 0;

	find_returns(maker, addresses, count, is_return);
	while (count--) {
		uint32_t frame = kernel_frame(maker, addresses[count], is_return[count]);

		/* A run of frames with hidden addresses becomes one. */
		if (frame != last || profile_frame(maker->profile, frame)->saved_name)
			stack = profile_add_stack(maker->profile, stack, frame);
		last = frame;
	}
	return stack;
}

static struct label number_label(struct profile *profile, const char *key, uint32_t number)
{
	char text[16];

	snprintf(text, sizeof(text), "%" PRId32, (int32_t)number);
	return profile_make_label(profile, key, text);
}

uint32_t stack_labels(struct stack_maker *maker, const struct sample *sample)
{
	struct profile *profile = maker->profile;
	struct thread *thread = sample->thread;
	struct label labels[6];
	size_t count = 0;

	if (thread->labels.generation == maker->generation && thread->labels_cpu == sample->cpu)
		return thread->labels.value;
	labels[count++] = profile_make_label(profile, LABEL_PROCESS, sample->process->name);
	labels[count++] = number_label(profile, LABEL_PID, sample->process->pid);
	labels[count++] = profile_make_label(profile, LABEL_THREAD, thread->name);
	labels[count++] = number_label(profile, LABEL_TID, (uint32_t)thread->tid);
	if (sample->cpu >= 0)
		labels[count++] = number_label(profile, LABEL_CPU, (uint32_t)sample->cpu);
	if (sample->process->unit)
		labels[count++] = profile_make_label(profile, LABEL_UNIT, sample->process->unit);
	thread->labels =
		(struct memo){ maker->generation, profile_add_labels(profile, labels, count) };
	thread->labels_cpu = sample->cpu;
	return thread->labels.value;
}

bool stack_is_in_softirq(struct stack_maker *maker, const struct sample *sample)
{
	uint64_t addresses[MAX_KERNEL_FRAMES];

	for (size_t count = kernel_addresses(&sample->record, addresses); count--;) {
		const char *name = find_in_kernel(maker, addresses[count], count > 0).name;

		if (name && (!strcmp(name, "__do_softirq") || !strcmp(name, "handle_softirqs")))
			return true;
	}
	return false;
}
