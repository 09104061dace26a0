/*
 * The rare side of a branch is the mispredicted one. On a processor that otherwise overlaps its
 * instructions, those that follow run one at a time, and get more samples than their count
 * explains.
 */
#pragma once

#include "pgo/model.h"

/* From the present counts; each call carries the shadows one block further. */
void model_cast_shadows(struct model *model);
