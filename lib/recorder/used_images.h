/* The images that the open profile has frames in. They are held until it is closed. */
#pragma once

#include "tasks/images.h"

struct used_images {
	VEC(struct image *) images;
};

/* The image's object in `profile`, which `generation` stands for. `offset` is in its code. */
uint32_t used_images_object(struct used_images *used, struct profile *profile, uint32_t generation,
			    struct image *image, uint64_t offset);
/* Saves the names that were hit in images that cannot be found again, and lets go of them all. */
void used_images_release(struct used_images *used, struct profile *profile);
