/* From the names that people type to what perf_event_open takes. */
#pragma once

#include <linux/perf_event.h>

#include "board/description.h"

#define MAX_EVENTS 8
#define EVENT_NAME_SIZE 96

struct event {
	char name[EVENT_NAME_SIZE]; /* one spelling for each event, with any ":u" or ":k" */
	uint32_t type;
	uint64_t config, config1;
	bool user_only, kernel_only;
	bool is_approximate;
};

struct event_list {
	size_t count;
	struct event events[MAX_EVENTS];
};

/* A generic name such as "cycles", a raw code such as "r68", or a libpfm4 name. */
bool event_parse(const char *name, const struct board_description *board, struct event *event,
		 struct error *error);
/* Names separated by commas. "@NAME" stands for one of the board's event sets. */
bool event_list_parse(const char *names, const struct board_description *board,
		      struct event_list *list, struct error *error);

/* ":u", ":k", or "" for both modes. */
const char *event_modifier(bool in_user, bool in_kernel);
/* Such as "cycles", or NULL. */
const char *event_generic_name(uint32_t type, uint64_t config);

/* How a recording of these events was sampled: "hardware", "timer" or "software". */
const char *event_list_mode(const struct event_list *list);

bool event_is_hardware(const struct event *event);
bool event_is_timer(const struct event *event);
bool event_is_cycles(const struct event *event);

/* Calls `visit` for every generic name, then for those that libpfm4 has for this core. */
void event_visit_names(void (*visit)(void *context, const char *name, const char *description),
		       void *context);
