/* The images that the open profile has frames in. They are held until it is closed. */
#pragma once

#include "profile/profile.h"
#include "recorder/id_cache.h"
#include "tasks/tasks.h"

struct used_image {
	struct image *image;
	uint64_t serial;
	uint32_t object;
};

/* A zeroed one is empty. */
struct used_images {
	VEC(struct used_image) all;
	struct id_cache objects;
	uint64_t last_serial; /* a caller is mostly in the same file */
	uint32_t last_object;
};

/* The image's object in `profile`. `offset` is in its code. */
uint32_t used_images_object(struct used_images *used, struct profile *profile, struct image *image,
			    uint64_t offset);
/* Saves the names that were hit in images that a report will not find, or will not after a rebuild.
 */
void used_images_save_names(const struct used_images *used, const struct task_source *source,
			    bool expects_rebuilds, struct profile *profile);
void used_images_release(struct used_images *used);
