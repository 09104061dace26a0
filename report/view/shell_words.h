/* Commands that a view suggests, written so that a shell reads them back as they were. */
#pragma once

#include "base/buffer.h"

/* Appends a space, `option` unless it is empty, and `value`; nothing if `value` is NULL. */
void shell_add_argument(struct buffer *command, const char *option, const char *value);
