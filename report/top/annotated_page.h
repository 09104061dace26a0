#pragma once

#include "top/view.h"

/* The action of top's key: fills the page for the function under the cursor. */
void annotate_selected(struct top_view *view, int unused);
