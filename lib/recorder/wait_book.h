/* What each watched thread is doing, and the rows that its time becomes. */
#pragma once

#include "recorder/builder.h"
#include "recorder/wait_guess.h"

enum watch_state {
	THREAD_UNKNOWN, /* while switches are not seen; that time is not counted */
	THREAD_RUNNING,
	THREAD_BLOCKED,
	THREAD_PREEMPTED,
};

struct run_sample {
	uint32_t labels, stack;
	int64_t time;
	unsigned scale;
};

/* Who had the mutex at one look: a note and that thread's stack. */
struct holding {
	uint32_t stack;
	int64_t seen_at;
};

/* A wait that ended unseen, before any of its length had been seen. */
struct unplaced_wait {
	int64_t start, end;
};

/* The row that the last wait of one kind went to. */
struct recent_row {
	uint64_t thread_serial, length;
	uint32_t stack;
	uint32_t row; /* plus one */
};

/* Stacks are those of the builder's open profile. */
struct watched_thread {
	struct watched_thread *next;
	uint32_t pid, tid;

	enum watch_state state;
	bool is_state_assumed; /* no switch has told it */
	int64_t since, counted_until;
	bool is_lively; /* its last blocked wait was under the threshold */

	uint32_t stack, next_stack; /* of this wait, and of the one that is about to begin */
	uint32_t waker;		    /* a note */
	/* A look is of this wait only if the wait is still on when the look has ended. */
	uint32_t seen_stack;
	int64_t seen_until, next_look_at;
	VEC(struct holding) holdings;

	uint64_t running; /* time that is not counted yet */
	VEC(struct run_sample) samples;
	struct run_sample last_sample;
	struct wait_guesses *guesses; /* or NULL */
	VEC(struct unplaced_wait) unplaced;
	struct recent_row recent[2]; /* blocked, preempted */
};

#define BOOK_BUCKETS 256

/* Zero it, then set the first group. */
struct wait_book {
	struct builder *builder;
	struct tasks *tasks;
	/* Waits under this are not looked at. With 0, an unseen one is guessed from its like. */
	int64_t threshold;
	uint64_t sample_time; /* what one sample stands for, if they miss the kernel; else 0 */

	struct watched_thread *buckets[BOOK_BUCKETS];
	size_t count;
	int64_t longest_stall; /* until someone resets it */
	/* In the open profile, of the blocked and of the preempted. */
	uint64_t counted[2], guessed[2];
};

#define book_for_each(thread, book)                                               \
	for (size_t bucket_ = 0; bucket_ < BOOK_BUCKETS; bucket_++)               \
		for (struct watched_thread *thread = (book)->buckets[bucket_],    \
					   *next_ = thread ? thread->next : NULL; \
		     thread; thread = next_, next_ = thread ? thread->next : NULL)

static inline struct watched_thread *book_find(const struct wait_book *book, uint32_t tid)
{
	struct watched_thread *thread = book->buckets[tid % BOOK_BUCKETS];

	while (thread && thread->tid != tid)
		thread = thread->next;
	return thread;
}

/* A thread that sleeps long as a rule is idle, or keeps time. */
static inline bool is_stalled(const struct watched_thread *thread)
{
	return thread->state == THREAD_BLOCKED && (thread->is_lively || thread->holdings.count);
}

void book_free(struct wait_book *book);
/* Its state is unknown. NULL when memory runs out. */
struct watched_thread *book_add(struct wait_book *book, uint32_t pid, uint32_t tid);
/* Counts what is left of it, and frees it. */
void book_end(struct wait_book *book, struct watched_thread *thread, int64_t time);
/* Counts the state that ends. */
void book_change(struct wait_book *book, struct watched_thread *thread, enum watch_state state,
		 int64_t time);
void book_add_sample(struct watched_thread *thread, struct run_sample sample);

/* Counts all up to `now`, but for the waits that began after `young`: they are left whole. */
void book_settle(struct wait_book *book, int64_t now, int64_t young);
/* After builder_take(): brings the stacks that are still needed from the last profile. */
void book_turn(struct wait_book *book, const struct profile *last);
