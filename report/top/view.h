/* All that top shows, and the steps by which keys change it. Nothing here knows the terminal. */
#pragma once

#include "annotate/source_files.h"
#include "top/listing.h"
#include "top/source.h"

/* A longer way forgets its second step. */
#define VIEW_MAX_DEPTH 32

struct top_step {
	struct place place;
	enum sort_order order;
	size_t cursor, first_shown;
	/* Once the cursor was moved, it stays with this row as the order changes. */
	uint64_t followed;
	enum section followed_section;
};

struct top_view {
	struct input *input;
	struct source_search source_search;
	struct top_source source;
	struct snapshot snapshot;
	struct listing listing;
	struct top_step steps[VIEW_MAX_DEPTH];
	size_t depth;

	struct symbolizer *symbolizer;
	struct intern objects_seen; /* since the symbolizer was made */
	char chosen_event[128];
	struct intern remarks;	    /* that libraries made, once each */
	struct intern choice_notes; /* of what was left out of this snapshot */
	struct intern notes;	    /* those, and what is to be said of this snapshot */
	char unnamed_object[PLACE_NAME_SIZE];
	double unnamed_percent; /* 0 if too small to mention */

	struct buffer page; /* text that covers the rows, unless it is empty */
	size_t page_line;
	size_t rows_on_screen;
	const char *hint; /* until the next key */
	bool is_paused, is_typing_filter, wants_to_quit;
	bool needs_choice; /* of the snapshot's rows, for another event */
	bool is_stale;	   /* the listing must be built again */
};

/* Free it even on failure. It must stay where it is. */
bool view_open(struct top_view *view, const struct source_options *options, struct input *input,
	       struct error *error);
void view_free(struct top_view *view);
bool view_take_snapshot(struct top_view *view, struct error *error);
/* Brings the rows, the cursor and the notes in line with any change. */
bool view_update(struct top_view *view, struct error *error);

static inline struct top_step *view_step(struct top_view *view)
{
	return &view->steps[view->depth];
}

/* NULL if there are no rows. */
const struct listing_row *view_selected(struct top_view *view);
void view_move(struct top_view *view, ptrdiff_t rows);
/* From a function to its calls, and from anything else to its functions. */
void view_enter(struct top_view *view);
void view_leave(struct top_view *view);
void view_group_by(struct top_view *view, enum grouping by);
/* Gives NULL, or says why there are no waits to show. */
const char *view_next_time_event(struct top_view *view);
/* False if there is no other. */
bool view_next_event(struct top_view *view);
