/* What the keys do. One table in keys.c binds them, and gives the help and the bottom line. */
#pragma once

#include "top/view.h"

struct binding {
	int keys[4];	   /* 0 ends them */
	const char *label; /* the keys, as the help names them */
	const char *help;
	/* For the bottom line, or NULL. */
	const char *short_label, *short_help;
	/* To show text, it writes to view->page. After a change of place it sets view->is_stale. */
	void (*act)(struct top_view *view, int argument);
	int argument;
};

/* Ends with one that has no action. */
extern const struct binding key_bindings[];

/* Call view_update() after each. */
void keys_handle(struct top_view *view, int key);
