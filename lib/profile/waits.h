/*
 * Waits in the model. They are events whose weight is a time in nanoseconds, and whose samples are
 * the waits that ended. docs/waits.md says how each is measured.
 */
#pragma once

#include "profile/profile.h"

#define EVENT_WAIT "wait"
#define EVENT_PREEMPTED "preempted"
/* The rest of a watched thread's time, shared out among its samples. */
#define EVENT_RUNNING "running"
/* Those three together. Views make it; it is never stored. */
#define EVENT_WALL "wall"
/* Waits once more, each stack followed by a note that names a thread, and by that thread's stack.
 */
#define EVENT_HELD "held"
#define EVENT_WOKEN "woken"

/* Of the wait so far, in microseconds, as wait_rounded_length() gives it. */
#define LABEL_LENGTH "length"
#define FACT_WAITS "waits" /* threads were watched */

/* The object of frames that are words in place of code. */
#define NOTE_OBJECT "[note]"

/* Whether it is one of the events above. */
bool event_is_time(const char *event);
/* Whether a row of it stands for a stretch of time, as opposed to a sample. */
bool event_is_wait(const char *event);

/* Rounds down, to three digits for the lengths that people look for, and to fewer for others. */
uint64_t wait_rounded_length(int64_t length);
uint64_t round_down_to_digits(uint64_t number, unsigned digits);
/* In nanoseconds; 0 for a row that is no wait. */
int64_t wait_length(const struct profile *profile, uint32_t labels);

uint32_t profile_add_note(struct profile *profile, uint32_t stack, const char *text);
bool profile_is_note(const struct profile *profile, uint32_t frame);
/* The frames of `top`, from its root on, on top of `stack`. */
uint32_t profile_join_stacks(struct profile *profile, uint32_t stack, uint32_t top);
