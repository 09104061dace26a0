/*
 * What has been pushed: ranges of time since boot, for each boot of each board. So it holds across
 * clock steps and roll-ups, and for any copy of a store.
 */
#pragma once

#include "base/error.h"
#include "profile/span.h"

struct sent_range {
	uint32_t source; /* a boot of a board */
	int64_t start, end;
};

/* Zero it first. */
struct position {
	char *path;
	FILE *lock;
	struct intern sources;
	VEC(struct sent_range) ranges; /* sorted, and no two touch */
	/* An interval that takes several requests, and how many of its rows have gone. */
	struct sent_range partial;
	uint32_t partial_rows;
	bool is_changed, failed;
};

void position_free(struct position *position);
/* A missing file is an empty position. Fails while another process has it open. */
bool position_open(struct position *position, const char *path, struct error *error);
bool position_save(struct position *position, struct error *error);

/* How much of the span's time has been sent. */
int64_t position_covered(struct position *position, const struct span *span);
void position_add(struct position *position, const struct span *span);
uint32_t position_rows_sent(struct position *position, const struct span *span);
void position_set_rows_sent(struct position *position, const struct span *span, uint32_t rows);
