#include "base/buffer.h"

#include <endian.h>
#include <stdarg.h>
#include <string.h>

void buffer_free(struct buffer *buffer)
{
	free(buffer->items);
	*buffer = (struct buffer){ 0 };
}

uint8_t *buffer_extend(struct buffer *buffer, size_t size)
{
	/* The spare byte is for the NUL of buffer_text(). */
	if (buffer->failed || size >= SIZE_MAX - buffer->count ||
	    !vec_reserve(buffer, buffer->count + size + 1)) {
		buffer->failed = true;
		return NULL;
	}
	buffer->count += size;
	return buffer->items + buffer->count - size;
}

void buffer_bytes(struct buffer *buffer, const void *bytes, size_t size)
{
	uint8_t *room = buffer_extend(buffer, size);

	if (room && size)
		memcpy(room, bytes, size);
}

void buffer_integer(struct buffer *buffer, uint64_t value, size_t size)
{
	uint64_t little = htole64(value);

	buffer_bytes(buffer, &little, size);
}

void buffer_varint(struct buffer *buffer, uint64_t value)
{
	uint8_t bytes[10];
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		bytes[size++] = (uint8_t)(value | 0x80);
	bytes[size++] = (uint8_t)value;
	buffer_bytes(buffer, bytes, size);
}

void buffer_signed(struct buffer *buffer, int64_t value)
{
	buffer_varint(buffer, ((uint64_t)value << 1) ^ (value < 0 ? UINT64_MAX : 0));
}

void buffer_blob(struct buffer *buffer, const void *bytes, size_t size)
{
	buffer_varint(buffer, size);
	buffer_bytes(buffer, bytes, size);
}

void buffer_string(struct buffer *buffer, const char *text)
{
	buffer_bytes(buffer, text, strlen(text) + 1);
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
	CLEANUP(freep) char *text = NULL;
	va_list arguments;

	va_start(arguments, format);
	int length = vasprintf(&text, format, arguments);
	va_end(arguments);
	if (length >= 0) {
		buffer_bytes(buffer, text, (size_t)length);
	} else {
		text = NULL;
		buffer->failed = true;
	}
}

const char *buffer_text(struct buffer *buffer)
{
	uint8_t *end = buffer_extend(buffer, 0);

	if (!end)
		return "";
	*end = 0;
	return (const char *)buffer->items;
}
