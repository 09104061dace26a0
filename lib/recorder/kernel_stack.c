#include "recorder/kernel_stack.h"

#include <fnmatch.h>

#define MAX_KERNEL_FRAMES 256
/* Waits come back to the same few; samples seldom do. */
#define MAX_KNOWN_CHAINS 512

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
static void find_returns(const struct kernel_names *names, const uint64_t *addresses, size_t count,
			 bool *is_return)
{
	bool was_interrupted = true;

	for (size_t i = 0; i < count; i++) {
		const char *name = names->find(names->context, addresses[i], false).name;

		is_return[i] = !was_interrupted && !is_way_out(name);
		was_interrupted = is_exception_entry(name);
	}
}

static uint32_t object_of(struct kernel_stacks *kernel, struct profile *profile,
			  const struct kernel_part *part)
{
	struct object object = { .kind = OBJECT_KERNEL };
	uint32_t id;

	if (!part)
		return profile_add_object(profile, "kernel", object);

	struct id_key key = { .first = part->serial };

	if (id_cache_find(&kernel->objects, key, &id))
		return id;
	if (part->is_module)
		object.kind = OBJECT_MODULE;
	object.identity_kind = IDENTITY_BUILD_ID;
	object.identity = part->build_id;
	id = profile_add_object(profile, part->name, object);
	id_cache_add(&kernel->objects, key, id);
	return id;
}

static uint32_t add_frame(struct kernel_stacks *kernel, struct profile *profile, uint64_t address,
			  bool is_return)
{
	struct kernel_place place = kernel->names.find(kernel->names.context, address, is_return);
	struct frame frame = { .offset = place.offset, .is_return = place.part && is_return };

	frame.object = object_of(kernel, profile, place.part);
	if (place.name)
		frame.saved_name = profile_add_string(profile, place.name);
	return profile_add_frame(profile, frame);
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

		if (!is_first || address != record->pc)
			addresses[count++] = address;
		is_first = false;
	}
	return count;
}

static uint32_t add_frames(struct kernel_stacks *kernel, struct profile *profile,
			   const struct sample_record *record, uint32_t stack, bool *is_lasting)
{
	uint64_t addresses[MAX_KERNEL_FRAMES];
	bool is_return[MAX_KERNEL_FRAMES];
	size_t count = kernel_addresses(record, addresses);
	uint32_t last = 0;

	find_returns(&kernel->names, addresses, count, is_return);
	while (count--) {
		uint32_t frame = add_frame(kernel, profile, addresses[count], is_return[count]);
		const struct frame *added = profile_frame(profile, frame);

		/* A module, or code in no part, may give way to another. */
		*is_lasting &= added->saved_name &&
			       profile_object(profile, added->object)->kind == OBJECT_KERNEL;
		/* A run of frames with hidden addresses becomes one. */
		if (frame != last || added->saved_name)
			stack = profile_add_stack(profile, stack, frame);
		last = frame;
	}
	return stack;
}

static uint64_t mix_chain(struct reader chain)
{
	uint64_t mixed = chain.left;

	while (chain.left) {
		mixed = (mixed ^ reader_u64(&chain)) * UINT64_C(0x9e3779b97f4a7c15);
		mixed ^= mixed >> 32;
	}
	return mixed;
}

uint32_t kernel_stack_add(struct kernel_stacks *kernel, struct profile *profile,
			  const struct sample_record *record, uint32_t stack)
{
	struct id_key key = { record->pc, mix_chain(record->kernel_chain), stack };
	bool is_lasting = true;

	if (id_cache_find(&kernel->chains, key, &stack))
		return stack;
	stack = add_frames(kernel, profile, record, stack, &is_lasting);
	if (is_lasting && kernel->chains.ids.count < MAX_KNOWN_CHAINS)
		id_cache_add(&kernel->chains, key, stack);
	return stack;
}

uint32_t kernel_stack_add_name(struct profile *profile, const char *function, uint32_t stack)
{
	struct frame frame = {
		.object = profile_add_object(profile, "kernel",
					     (struct object){ .kind = OBJECT_KERNEL }),
	};

	frame.saved_name = profile_add_string(profile, function);
	return profile_add_stack(profile, stack, profile_add_frame(profile, frame));
}

void kernel_stacks_save_name(struct kernel_stacks *kernel, struct profile *profile,
			     const struct kernel_part *part, const struct kernel_function *function)
{
	struct saved_symbol symbol = { .offset = function->offset, .size = function->size };

	symbol.object = object_of(kernel, profile, part);
	symbol.name = profile_add_string(profile, function->name);
	profile_add_symbol(profile, symbol);
}

void kernel_stacks_forget(struct kernel_stacks *kernel)
{
	id_cache_clear(&kernel->objects);
	id_cache_clear(&kernel->chains);
}

bool kernel_stack_is_in_softirq(const struct kernel_names *names,
				const struct sample_record *record)
{
	uint64_t addresses[MAX_KERNEL_FRAMES];

	for (size_t count = kernel_addresses(record, addresses); count--;) {
		const char *name = names->find(names->context, addresses[count], count > 0).name;

		if (name && (!strcmp(name, "__do_softirq") || !strcmp(name, "handle_softirqs")))
			return true;
	}
	return false;
}
