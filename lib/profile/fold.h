#pragma once

#include "profile/profile.h"

/*
 * Replaces `*profile` until it has at most `max_sets` label sets. The lightest values of the label
 * that has most become LABEL_OTHERS, and the names of threads go first. False when memory runs out.
 */
bool profile_fold_labels(struct profile **profile, size_t max_sets);
