#include "recorder/wait_book.h"

#include "profile/merge.h"
#include "profile/waits.h"

#define MAX_UNPLACED 1024
/* How far apart two lengths may be, for one wait to stand in for another. */
#define GUESS_DOUBLINGS 2
#define UNSEEN_NOTE "[not seen]"

static void free_thread(struct watched_thread *thread)
{
	vec_free(&thread->holdings);
	vec_free(&thread->samples);
	vec_free(&thread->unplaced);
	free(thread->guesses);
	free(thread);
}

void book_free(struct wait_book *book)
{
	book_for_each(thread, book) free_thread(thread);
}

struct watched_thread *book_add(struct wait_book *book, uint32_t pid, uint32_t tid)
{
	struct watched_thread **bucket = &book->buckets[tid % BOOK_BUCKETS];
	struct watched_thread *thread = calloc(1, sizeof(*thread));

	if (!thread)
		return NULL;
	*thread = (struct watched_thread){ .next = *bucket, .pid = pid, .tid = tid };
	*bucket = thread;
	book->count++;
	return thread;
}

/* A part of one state, for the thread as it is named now. */
struct piece {
	const struct process *process;
	const struct thread *thread;
	uint64_t length; /* rounded; of the whole wait so far */
	int64_t start, end;
	bool is_last;
};

static bool name_piece(const struct wait_book *book, const struct watched_thread *thread,
		       struct piece *piece)
{
	piece->process = tasks_find(book->tasks, thread->pid);
	piece->thread = piece->process ? process_find_thread(piece->process, thread->tid) : NULL;
	return piece->thread;
}

static uint32_t count_piece(const struct wait_book *book, const struct piece *piece,
			    const char *event, uint32_t stack)
{
	struct row row = { .stack = stack };

	row.labels =
		builder_label_wait(book->builder, piece->process, piece->thread, piece->length);
	return builder_count_at(book->builder, row, event,
				amount_of(piece->is_last, (uint64_t)(piece->end - piece->start)),
				piece->end);
}

static uint32_t add_note(const struct wait_book *book, const char *text)
{
	return profile_add_note(builder_profile(book->builder), 0, text);
}

/* 0 if there is nothing to go by. */
static uint32_t stack_of_wait(struct wait_book *book, struct watched_thread *thread, int64_t end)
{
	bool is_preempted = thread->state == THREAD_PREEMPTED;
	uint32_t stack = thread->stack;

	if (!stack && thread->seen_until <= end)
		stack = thread->seen_stack;
	if (stack && !is_preempted && !book->threshold)
		wait_guesses_learn(&thread->guesses, end - thread->since, stack);
	if (stack)
		return stack;
	/* A thread is preempted wherever it happens to run, and a sample is such a place. */
	stack = is_preempted ? thread->last_sample.stack
			     : wait_guesses_find(thread->guesses, end - thread->since, 0);
	book->guessed[is_preempted] += stack ? (uint64_t)(end - thread->counted_until) : 0;
	return stack;
}

/* Each holder gets the time that is nearer to its look than to any other. */
static void count_holdings(const struct wait_book *book, const struct watched_thread *thread,
			   const struct piece *whole, uint32_t stack)
{
	struct profile *profile = builder_profile(book->builder);
	const struct holding *holdings = thread->holdings.items;
	size_t count = thread->holdings.count;
	struct piece piece = *whole;

	while (count && holdings[count - 1].seen_at > whole->end)
		count--;
	for (size_t i = 0; i < count; i++) {
		bool is_latest = i + 1 == count;

		if (!is_latest && holdings[i + 1].stack == holdings[i].stack)
			continue;
		piece.end = is_latest ? whole->end
				      : MAX(holdings[i].seen_at / 2 + holdings[i + 1].seen_at / 2,
					    piece.start);
		piece.is_last = is_latest && whole->is_last;
		count_piece(book, &piece, EVENT_HELD,
			    profile_join_stacks(profile, stack, holdings[i].stack));
		piece.start = piece.end;
	}
}

static void count_in_row(const struct wait_book *book, struct watched_thread *thread,
			 const struct piece *piece, uint32_t stack, bool is_short)
{
	bool is_preempted = thread->state == THREAD_PREEMPTED;
	struct recent_row *recent = &thread->recent[is_preempted];
	/* Both serials come from one counter, so the greater changes whenever either does. */
	uint64_t serial = MAX(piece->process->serial, piece->thread->serial);

	if (recent->row && recent->stack == stack && recent->length == piece->length &&
	    recent->thread_serial == serial) {
		builder_count_again(
			book->builder, recent->row - 1,
			amount_of(piece->is_last, (uint64_t)(piece->end - piece->start)),
			piece->end);
		return;
	}

	uint32_t shown = stack ?: add_note(book, is_short ? "[short waits]" : UNSEEN_NOTE);
	uint32_t row = count_piece(book, piece, is_preempted ? EVENT_PREEMPTED : EVENT_WAIT, shown);

	*recent = (struct recent_row){ serial, piece->length, stack, row + 1 };
}

static bool put_off(const struct wait_book *book, struct watched_thread *thread, int64_t end)
{
	if (book->threshold || thread->since != thread->counted_until)
		return false;
	return thread->unplaced.count < MAX_UNPLACED &&
	       vec_push(&thread->unplaced, (struct unplaced_wait){ thread->since, end });
}

static void count_unplaced(struct wait_book *book, struct watched_thread *thread)
{
	vec_for_each(wait, &thread->unplaced) {
		int64_t length = wait->end - wait->start;
		uint32_t stack = wait_guesses_find(thread->guesses, length, GUESS_DOUBLINGS);
		struct piece piece = { .length = wait_rounded_length(length),
				       .start = wait->start,
				       .end = wait->end,
				       .is_last = true };

		book->guessed[0] += stack ? (uint64_t)length : 0;
		if (name_piece(book, thread, &piece))
			count_piece(book, &piece, EVENT_WAIT, stack ?: add_note(book, UNSEEN_NOTE));
	}
	vec_free(&thread->unplaced);
}

static void count_wait(struct wait_book *book, struct watched_thread *thread, int64_t end,
		       bool is_last)
{
	struct piece piece = { .length = wait_rounded_length(end - thread->since),
			       .start = thread->counted_until,
			       .end = end,
			       .is_last = is_last };
	bool is_blocked = thread->state == THREAD_BLOCKED;
	uint32_t stack = stack_of_wait(book, thread, end);

	book->counted[!is_blocked] += (uint64_t)(end - piece.start);
	if (!stack && is_blocked && is_last && put_off(book, thread, end))
		return;
	if (!name_piece(book, thread, &piece))
		return;
	count_in_row(book, thread, &piece, stack,
		     is_blocked && end - thread->since < book->threshold);
	if (is_last && is_stalled(thread))
		book->longest_stall = MAX(book->longest_stall, end - thread->since);
	if (is_last && is_blocked)
		thread->is_lively = end - thread->since < book->threshold;
	if (stack && thread->holdings.count)
		count_holdings(book, thread, &piece, stack);
	if (stack && thread->waker)
		count_piece(
			book, &piece, EVENT_WOKEN,
			profile_join_stacks(builder_profile(book->builder), stack, thread->waker));
}

static void count_state(struct wait_book *book, struct watched_thread *thread, int64_t end,
			bool is_last)
{
	end = MAX(end, thread->counted_until);
	if (thread->state == THREAD_RUNNING)
		thread->running += (uint64_t)(end - thread->counted_until);
	else if (thread->state != THREAD_UNKNOWN)
		count_wait(book, thread, end, is_last);
	thread->counted_until = end;
}

void book_change(struct wait_book *book, struct watched_thread *thread, enum watch_state state,
		 int64_t time)
{
	count_state(book, thread, time, true);
	thread->state = state;
	thread->is_state_assumed = false;
	thread->since = thread->counted_until;
	thread->stack = thread->next_stack;
	thread->next_stack = 0;
	thread->waker = 0;
	thread->seen_stack = 0;
	thread->next_look_at = 0;
	thread->holdings.count = 0;
}

void book_add_sample(struct watched_thread *thread, struct run_sample sample)
{
	thread->last_sample = sample;
	/* Without memory, the other samples stand in for this one. */
	(void)vec_push(&thread->samples, sample);
}

static void count_unsampled(const struct wait_book *book, const struct watched_thread *thread,
			    uint64_t time)
{
	struct piece piece;

	if (!time || !name_piece(book, thread, &piece))
		return;

	struct row row = { .stack = add_note(book, "[running, not sampled]") };

	row.labels = builder_label_wait(book->builder, piece.process, piece.thread, NO_LENGTH);
	builder_count_at(book->builder, row, EVENT_RUNNING, amount_of(0, time),
			 thread->counted_until);
}

/* Switches tell how long it ran, and samples where. */
static void count_running(const struct wait_book *book, struct watched_thread *thread)
{
	uint64_t samples = 0;

	vec_for_each(sample, &thread->samples)
		samples += sample->scale;

	uint64_t each = samples ? thread->running / samples : 0;

	if (book->sample_time)
		each = MIN(each, book->sample_time);
	for (size_t i = 0; each && i < thread->samples.count; i++) {
		const struct run_sample *sample = &thread->samples.items[i];

		builder_count_at(book->builder,
				 (struct row){ .labels = sample->labels, .stack = sample->stack },
				 EVENT_RUNNING,
				 amount_thinned(sample->scale, each * sample->scale, 1),
				 sample->time);
	}
	/* What the division left is under a nanosecond a sample. */
	if (thread->running - each * samples >= samples)
		count_unsampled(book, thread, thread->running - each * samples);
	thread->running = 0;
	vec_free(&thread->samples);
}

void book_end(struct wait_book *book, struct watched_thread *thread, int64_t time)
{
	struct watched_thread **link = &book->buckets[thread->tid % BOOK_BUCKETS];

	count_state(book, thread, time, true);
	count_running(book, thread);
	count_unplaced(book, thread);
	while (*link != thread)
		link = &(*link)->next;
	*link = thread->next;
	book->count--;
	free_thread(thread);
}

void book_settle(struct wait_book *book, int64_t now, int64_t young)
{
	book_for_each(thread, book)
	{
		if (thread->state == THREAD_RUNNING || thread->since <= young)
			count_state(book, thread, now, false);
		count_running(book, thread);
		count_unplaced(book, thread);
		/* The latest holder goes on holding. */
		if (thread->holdings.count > 1 && thread->counted_until >= now) {
			thread->holdings.items[0] =
				thread->holdings.items[thread->holdings.count - 1];
			thread->holdings.count = 1;
		}
	}
}

static void list_stacks(struct watched_thread *thread, struct stack_places *places)
{
	uint32_t *const own[] = { &thread->stack, &thread->next_stack, &thread->waker,
				  &thread->seen_stack, &thread->last_sample.stack };

	for (size_t i = 0; i < ARRAY_SIZE(own); i++)
		stack_places_add(places, own[i]);
	vec_for_each(holding, &thread->holdings)
		stack_places_add(places, &holding->stack);
	for (size_t i = 0; thread->guesses && i < ARRAY_SIZE(thread->guesses->stacks); i++)
		stack_places_add(places, &thread->guesses->stacks[i]);
}

void book_turn(struct wait_book *book, const struct profile *last)
{
	struct stack_places places = { 0 };

	book_for_each(thread, book)
	{
		list_stacks(thread, &places);
		memset(thread->recent, 0, sizeof(thread->recent));
	}
	profile_carry_stacks(builder_profile(book->builder), last, &places);
	vec_free(&places.all);
	memset(book->counted, 0, sizeof(book->counted));
	memset(book->guessed, 0, sizeof(book->guessed));
}
