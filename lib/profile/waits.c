#include "profile/waits.h"

#include "base/clock.h"

bool event_is_wait(const char *event)
{
	return !strcmp(event, EVENT_WAIT) || !strcmp(event, EVENT_PREEMPTED) ||
	       !strcmp(event, EVENT_HELD) || !strcmp(event, EVENT_WOKEN);
}

bool event_is_time(const char *event)
{
	return event_is_wait(event) || !strcmp(event, EVENT_RUNNING) || !strcmp(event, EVENT_WALL);
}

uint64_t round_down_to_digits(uint64_t number, unsigned digits)
{
	uint64_t unit = 1, limit = 1;

	while (digits--)
		limit *= 10;
	for (; number >= limit; number /= 10)
		unit *= 10;
	return number * unit;
}

uint64_t wait_rounded_length(int64_t length)
{
	/* Most waits are short, and a Cortex-A9 has no instruction to divide by a variable. */
	if (length < 100 * MICROSECOND)
		return (uint32_t)length / 10000 * 10;
	if (length < 10 * MILLISECOND)
		return (uint32_t)length / 100000 * 100;
	if (length < SECOND)
		return (uint32_t)length / 1000000 * 1000;
	return round_down_to_digits((uint64_t)(length / MICROSECOND), length < MINUTE ? 3 : 2);
}

int64_t wait_length(const struct profile *profile, uint32_t labels)
{
	const char *text = profile_label(profile, labels, LABEL_LENGTH);
	uint64_t length = text ? strtoull(text, NULL, 10) : 0;

	return (int64_t)MIN(length, (uint64_t)(INT64_MAX / MICROSECOND)) * MICROSECOND;
}

uint32_t profile_add_note(struct profile *profile, uint32_t stack, const char *text)
{
	/* As with generated code, the saved name is all there is to know. */
	struct frame frame = { .object =
				       profile_add_object(profile, NOTE_OBJECT,
							  (struct object){ .kind = OBJECT_JIT }) };

	frame.saved_name = profile_add_string(profile, text);
	return profile_add_stack(profile, stack, profile_add_frame(profile, frame));
}

bool profile_is_note(const struct profile *profile, uint32_t frame)
{
	const struct object *object =
		profile_object(profile, profile_frame(profile, frame)->object);

	return object->kind == OBJECT_JIT &&
	       !strcmp(profile_string(profile, object->path), NOTE_OBJECT);
}

uint32_t profile_join_stacks(struct profile *profile, uint32_t stack, uint32_t top)
{
	VEC(uint32_t) frames = { 0 };

	for (; top; top = profile_stack(profile, top)->caller)
		profile->failed |= !vec_push(&frames, profile_stack(profile, top)->frame);
	while (frames.count)
		stack = profile_add_stack(profile, stack, frames.items[--frames.count]);
	vec_free(&frames);
	return stack;
}
