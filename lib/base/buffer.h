/*
 * Growable bytes: the writing twin of struct reader. A zeroed one is empty. Running out of memory
 * sets `failed` for good, so a writer checks once, at the end.
 */
#pragma once

#include "base/vec.h"

struct buffer {
	uint8_t *items;
	size_t count, capacity;
	bool failed;
};

void buffer_free(struct buffer *buffer);
/* Adds `size` bytes for the caller to fill and returns them, or NULL. */
uint8_t *buffer_extend(struct buffer *buffer, size_t size);
void buffer_bytes(struct buffer *buffer, const void *bytes, size_t size);
/* The low `size` bytes of value, little-endian. */
void buffer_integer(struct buffer *buffer, uint64_t value, size_t size);
void buffer_varint(struct buffer *buffer, uint64_t value);
void buffer_signed(struct buffer *buffer, int64_t value);
void buffer_blob(struct buffer *buffer, const void *bytes, size_t size);
/* The text and its NUL byte. */
void buffer_string(struct buffer *buffer, const char *text);
/* The text without a NUL byte. */
void buffer_printf(struct buffer *buffer, const char *format, ...) PRINTF_LIKE(2, 3);
/* The contents as a string, valid until the next change; "" after a failure. */
const char *buffer_text(struct buffer *buffer);
