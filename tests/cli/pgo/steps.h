/* Work on a variable x with no branch in it, so that every sample tells how often it was entered.
 */
#pragma once

#include "../../workloads/workload.h"

#define STEP x = x * x + 12345, sink = x;
#define STEPS_10 STEP STEP STEP STEP STEP STEP STEP STEP STEP STEP
#define STEPS_50 STEPS_10 STEPS_10 STEPS_10 STEPS_10 STEPS_10
