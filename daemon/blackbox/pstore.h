/* Memory that outlives a reset, and what else the kernel knows of how the last boot ended. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "base/reader.h"

struct pmsg {
	int fd;	   /* -1 if there is none */
	int cause; /* an errno value, in that case */
	size_t size;
	struct buffer frame;
};

/* Bytes as they were found, so that nothing is parsed with privileges. */
struct remains {
	struct buffer pmsg;
	bool is_archived;    /* by systemd-pstore, and so maybe of a boot long ago */
	int64_t panicked_at; /* on the wall clock, of the latest panic; or 0 */
	bool was_watchdog;
};

/* These two need the rights that the daemon starts with. `root` is "", but for tests. */
void pmsg_open(struct pmsg *pmsg, const char *root);
void remains_read(struct remains *remains, const char *root);

void pmsg_close(struct pmsg *pmsg);
/* A block of the reel. Other programs may write too, and the oldest bytes are overwritten. */
void pmsg_write(struct pmsg *pmsg, struct reader block);
/* Appends those that are ours and whole, each as a blob. */
void pmsg_find_blocks(struct reader bytes, struct buffer *blocks);
