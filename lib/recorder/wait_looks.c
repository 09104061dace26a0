#include "recorder/wait_looks.h"

#include "base/clock.h"
#include "profile/waits.h"
#include "recorder/sighting.h"

/* A holder that runs is where its last sample was, if that is no older than this. */
#define FRESH_SAMPLE (30 * MILLISECOND)
#define MIN_OWNER_SPACING (10 * MILLISECOND)
#define MAX_SCARCITY 16

static struct glimpse look_at(struct wait_looks *looks, struct watched_thread *thread)
{
	bool needs_stack = !thread->stack && !thread->seen_stack;
	struct glimpse sighting = sight_thread(&(struct sighting_request){
		looks->book->builder, looks->book->tasks, looks->access, thread->pid, thread->tid,
		needs_stack ? looks->stack_size : 0 });

	looks->paid_until += looks->policy.spacing;
	looks->was_refused |= sighting_was_refused(&sighting);
	if (sighting.stack) {
		thread->seen_stack = sighting.stack;
		thread->seen_until = clock_ns(CLOCK_MONOTONIC);
	}
	return sighting;
}

/* 0 if it is not known. */
static uint32_t present_stack(struct wait_looks *looks, struct watched_thread *thread, int64_t now)
{
	if (thread->state == THREAD_BLOCKED && !thread->stack && !thread->seen_stack)
		look_at(looks, thread);
	if (thread->state != THREAD_RUNNING && (thread->stack || thread->seen_stack))
		return thread->stack ?: thread->seen_stack;
	if (thread->state == THREAD_BLOCKED)
		return 0;

	int64_t last_run = thread->state == THREAD_RUNNING ? now : thread->since;

	return last_run - thread->last_sample.time < FRESH_SAMPLE ? thread->last_sample.stack : 0;
}

static void note_owner(struct wait_looks *looks, struct watched_thread *waiter, uint32_t tid,
		       int64_t now)
{
	const struct process *process = tasks_find(looks->book->tasks, waiter->pid);
	const struct thread *named = process ? process_find_thread(process, tid) : NULL;
	struct watched_thread *owner = book_find(looks->book, tid);
	struct profile *profile = builder_profile(looks->book->builder);
	char note[TASK_NAME_SIZE + 16];

	if (!named)
		return;
	snprintf(note, sizeof(note), "[held by %s]", named->name);

	uint32_t doing = owner ? present_stack(looks, owner, now) : 0;
	uint32_t stack = profile_join_stacks(profile, profile_add_note(profile, 0, note), doing);

	/* Without memory, the holders that were seen stand in for this one. */
	(void)vec_push(&waiter->holdings, (struct holding){ stack, clock_ns(CLOCK_MONOTONIC) });
}

static void look_at_wait(struct wait_looks *looks, struct watched_thread *thread, int64_t now)
{
	struct glimpse sighting = look_at(looks, thread);
	int64_t again =
		now + MAX((now - thread->since) / 2, MAX(looks->policy.min_age, MIN_OWNER_SPACING));

	/* Where it waits stays the same, but a mutex may change hands. */
	thread->next_look_at =
		sighting.owner || sighting.result == LOOK_RUNNING ? again : INT64_MAX;
	if (sighting.owner)
		note_owner(looks, thread, sighting.owner, now);
}

/* As looks run out, they are kept for ever longer waits. */
static int64_t age_to_look_at(const struct wait_looks *looks, int64_t now)
{
	const struct look_policy *policy = &looks->policy;
	int64_t saved = MAX(now - looks->paid_until, policy->burst / 2 / MAX_SCARCITY);

	return saved >= policy->burst / 2 ? policy->min_age
					  : policy->min_age * (policy->burst / 2 / saved);
}

int64_t wait_looks_make(struct wait_looks *looks, int64_t now)
{
	int64_t next = INT64_MAX;

	looks->paid_until = MAX(looks->paid_until, now - looks->policy.burst);

	int64_t min_age = age_to_look_at(looks, now);

	book_for_each(thread, looks->book)
	{
		if (thread->state != THREAD_BLOCKED)
			continue;
		if (now >= MAX(thread->since + min_age, thread->next_look_at) &&
		    now >= looks->paid_until)
			look_at_wait(looks, thread, now);
		next = MIN(next, MAX(thread->since + min_age, thread->next_look_at));
	}
	return MAX(next, looks->paid_until);
}
