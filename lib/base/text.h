/* Names come from other people's files and processes, so they are escaped wherever they are shown.
 */
#pragma once

#include "base/buffer.h"

/*
 * Replaces `scratch` with `text`, writing as \xNN every byte that is not part of a printable
 * character in the locale, or that is in `reserved`. Returns the result.
 */
const char *text_printable(struct buffer *scratch, const char *text, const char *reserved);
/* Prints "PROGRAM: message" on standard error. Newlines in the message are kept. */
void text_print_message(const char *format, ...) PRINTF_LIKE(1, 2);
/* A receiver for struct notices that does the same. */
void text_print_notice(void *unused, const char *message);
/* Cuts white space off both ends, in place. */
char *text_trim(char *text);
bool text_ends_with(const char *text, const char *suffix);
/* Copies as much as fits, always with a NUL. */
void text_copy(char *to, size_t size, const char *from);
