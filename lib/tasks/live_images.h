/* Gives the images of running processes their files, and keeps what a vanishing file would take
 * along. */
#pragma once

#include "tasks/live_file.h"
#include "tasks/tasks.h"

/* Zero it, then set the first two members and the files' access. */
struct live_images {
	struct tasks *tasks;
	/* For a recording that ends. Otherwise only the copies of deleted files stay. */
	bool keeps_copies;
	struct live_files files;
};

/* These three are as in struct task_source. */
void live_images_note_mapping(struct live_images *live, struct process *process,
			      struct mapping *mapping);
void live_images_open(struct live_images *live, struct process *process, struct mapping *mapping);
bool live_images_is_fleeting(struct live_images *live, struct image *image);
/* Closes every file, and drops the copies that have served. */
void live_images_end_round(struct live_images *live);
