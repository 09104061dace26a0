#include "view/threads.h"

#include "base/clock.h"

#define KEY_SIZE 128

void traced_threads_free(struct traced_threads *threads)
{
	vec_free(&threads->all);
	intern_free(&threads->keys);
	free(TAKE(threads->by_labels));
}

static const char *label_of(const struct profile *profile, uint32_t labels, const char *key)
{
	return profile_label(profile, labels, key) ?: "";
}

static void make_key(const struct profile *profile, uint32_t labels, char key[KEY_SIZE])
{
	snprintf(key, KEY_SIZE, "%s %s %s", label_of(profile, labels, LABEL_PID),
		 label_of(profile, labels, LABEL_TID), label_of(profile, labels, LABEL_BOARD));
}

static bool add_labels(struct traced_threads *threads, const struct profile *profile,
		       uint32_t labels)
{
	char key[KEY_SIZE];

	make_key(profile, labels, key);

	uint32_t index = intern_add_string(&threads->keys, key);

	if (threads->keys.failed ||
	    (index == threads->all.count && !vec_push(&threads->all, (struct traced_thread){ 0 })))
		return false;

	struct traced_thread *thread = &threads->all.items[index];

	thread->board = label_of(profile, labels, LABEL_BOARD);
	thread->process = label_of(profile, labels, LABEL_PROCESS);
	thread->name = label_of(profile, labels, LABEL_THREAD);
	thread->pid = (int32_t)strtol(label_of(profile, labels, LABEL_PID), NULL, 10);
	thread->tid = (int32_t)strtol(label_of(profile, labels, LABEL_TID), NULL, 10);
	threads->by_labels[labels] = index + 1;
	return true;
}

bool traced_threads_find(struct traced_threads *threads, const struct profile *profile)
{
	const char *event = profile_main_event(profile);

	threads->by_labels = calloc(profile->label_sets.count, sizeof(*threads->by_labels));
	if (!threads->by_labels)
		return false;
	vec_for_each(timed, &profile->trace) {
		uint32_t labels = profile_row(profile, timed->row)->labels;
		enum thread_state state = thread_state_of(profile, timed, event);

		if (!threads->by_labels[labels] && !add_labels(threads, profile, labels))
			return false;

		struct traced_thread *thread = &threads->all.items[threads->by_labels[labels] - 1];

		thread->samples += state == STATE_RUNNING ? timed->samples : 0;
		thread->has_waits |= state == STATE_WAITING || state == STATE_PREEMPTED;
	}
	return true;
}

uint32_t traced_threads_match(const struct traced_threads *threads, const struct profile *other,
			      uint32_t labels)
{
	char key[KEY_SIZE];
	uint32_t index;

	make_key(other, labels, key);
	return intern_find(&threads->keys, key, strlen(key) + 1, &index) ? index
									 : threads->keys.count;
}

enum thread_state thread_state_of(const struct profile *profile, const struct timed_row *timed,
				  const char *sampled_event)
{
	const char *event = profile_string(profile, profile_row(profile, timed->row)->event);

	if (!strcmp(event, "wait"))
		return STATE_WAITING;
	if (!strcmp(event, "preempted"))
		return STATE_PREEMPTED;
	return strcmp(event, sampled_event) == 0 ? STATE_RUNNING : STATE_UNTOLD;
}

int64_t traced_sample_time(const struct profile *profile)
{
	struct fact fact, longest = { .text = "" };

	for (uint32_t cursor = 0; profile_next_fact(profile, FACT_RATE, &cursor, &fact);)
		if (fact.number >= longest.number)
			longest = fact;

	int64_t rate = strtoll(longest.text, NULL, 10);

	return rate > 0 ? MAX(SECOND / rate, 1) : MILLISECOND;
}
