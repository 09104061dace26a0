#pragma once

#include "top/view.h"

/* Draws the whole screen at its present size, scrolling the view to keep its cursor in sight. */
void draw_view(struct top_view *view);
