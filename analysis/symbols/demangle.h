#pragma once

#include "base/buffer.h"

/*
 * Replaces `scratch` with the name as the programmer wrote it: demangled, and without the suffixes
 * of compiler-made copies such as ".isra.0" and ".cold". Returns the result.
 */
const char *demangle(struct buffer *scratch, const char *symbol);
