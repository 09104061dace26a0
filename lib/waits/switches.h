/* Reads the rings of switch_events.h in the order of time. */
#pragma once

#include "tasks/tasks.h"
#include "waits/switch_events.h"

struct switch_sink {
	void (*left)(void *context, uint32_t tid, int64_t time, bool is_preempted);
	void (*entered)(void *context, uint32_t tid, int64_t time);
	/* Just before the thread leaves. Only the sample's record is filled in. */
	void (*stack)(void *context, struct sample *sample);
	void (*woke)(void *context, struct wake wake);
	/* Switches after `since` may have been lost. */
	void (*lost)(void *context, int64_t since);
	void *context;
};

/* Makes visible what the kernel has written so far. */
void switches_refresh(struct switch_events *events);
/* Hands on what is visible, up to that time. Returns the number of switches. */
uint32_t switches_read(struct switch_events *events, const struct switch_sink *sink, int64_t until);
