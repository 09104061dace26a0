/* The daemon's last seconds: feeds the reel and pstore, and has snapshots saved. */
#pragma once

#include "history.h"

struct black_box;

/* With the rights that the daemon starts with. `config` must outlive it. NULL if memory ran out. */
struct black_box *black_box_new(const struct config *config, struct notices notices);
/* After the archiver has stopped. */
void black_box_free(struct black_box *box);

/* Before anything else is given to the history's archiver. */
void black_box_start(struct black_box *box, struct history *history);
/* Does what is due, and returns when the next thing is. */
int64_t black_box_advance(struct black_box *box, struct recorder *recorder, int64_t now);
/* Writes a refusal to `answer`; or nothing, and the server is given the answer later. */
void black_box_ask(struct black_box *box, struct recorder *recorder, const char *name,
		   struct buffer *answer);
/* After the last interval. */
void black_box_note_orderly_stop(struct black_box *box);
/* Why the last seconds would not outlive a reset, or NULL. */
const char *black_box_problem(const struct black_box *box);
