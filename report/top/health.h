/* The vital signs at the top of the screen. */
#pragma once

#include "view/growth.h"

/* Each of the two lines is left out if it is empty or the screen is small. Returns the next. */
int health_draw(const struct vitals *vitals, const struct growers *growers, int y);
