/* What is particular to a sample profile of the kernel. */
#pragma once

#include "pgo/samples.h"

/* If the samples are the kernel's, says which of its code they cannot have seen. */
void kernel_explain_blind_spot(const struct samples *samples, const struct notices *notices);
