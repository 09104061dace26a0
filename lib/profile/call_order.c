#include "profile/call_order.h"

static int compare_frames(const void *left, const void *right, void *profile)
{
	const struct frame *a = profile_frame(profile, *(const uint32_t *)left);
	const struct frame *b = profile_frame(profile, *(const uint32_t *)right);

	if (a->object != b->object)
		return COMPARE(a->object, b->object);
	/* Offsets in generated code count from the start of each function. */
	if (a->saved_name != b->saved_name)
		return COMPARE(a->saved_name, b->saved_name);
	if (a->offset != b->offset)
		return COMPARE(a->offset, b->offset);
	return COMPARE(a->is_return, b->is_return);
}

/* There are fewer frames than stacks, so those are sorted and these only dealt out. */
static bool link_children(struct call_order *order)
{
	const struct profile *profile = order->profile;
	CLEANUP(freep) uint32_t *with_frame = calloc(profile->frames.count, sizeof(*with_frame));

	if (!with_frame)
		return false;
	for (uint32_t id = 1; id < profile->stacks.count; id++) {
		uint32_t *list = &with_frame[profile_stack(profile, id)->frame];

		order->next_sibling[id] = *list;
		*list = id;
	}
	for (uint32_t rank = profile->frames.count; rank--;) {
		for (uint32_t id = with_frame[order->frames[rank]], next; id; id = next) {
			uint32_t *siblings =
				&order->first_child[profile_stack(profile, id)->caller];

			next = order->next_sibling[id];
			order->next_sibling[id] = *siblings;
			*siblings = id;
		}
	}
	return true;
}

bool call_order_make(struct call_order *order, const struct profile *profile)
{
	*order = (struct call_order){
		.profile = profile,
		.frames = calloc(profile->frames.count, sizeof(uint32_t)),
		.first_child = calloc(profile->stacks.count, sizeof(uint32_t)),
		.next_sibling = calloc(profile->stacks.count, sizeof(uint32_t)),
	};
	if (!order->frames || !order->first_child || !order->next_sibling)
		return false;
	for (uint32_t id = 0; id < profile->frames.count; id++)
		order->frames[id] = id;
	qsort_r(order->frames, profile->frames.count, sizeof(uint32_t), compare_frames,
		(void *)profile);
	return link_children(order);
}

void call_order_free(struct call_order *order)
{
	free(order->frames);
	free(order->first_child);
	free(order->next_sibling);
}

uint32_t call_order_next(const struct call_order *order, uint32_t stack)
{
	if (order->first_child[stack])
		return order->first_child[stack];
	while (stack && !order->next_sibling[stack])
		stack = profile_stack(order->profile, stack)->caller;
	return order->next_sibling[stack];
}

/* How many frames come before that place. Those of a file have no saved name. */
static size_t count_before(const struct call_order *order, uint32_t object, uint64_t offset)
{
	size_t low = 0, high = order->profile->frames.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct frame *frame = profile_frame(order->profile, order->frames[middle]);

		if (frame->object == object ? frame->offset < offset : frame->object < object)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

size_t call_order_frames_in(const struct call_order *order, const struct saved_symbol *symbol,
			    size_t *first)
{
	/* A return address may lie just past the end. */
	size_t end = count_before(order, symbol->object, symbol->offset + symbol->size + 1);

	*first = count_before(order, symbol->object, symbol->offset);
	return end > *first ? end - *first : 0;
}
