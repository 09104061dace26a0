#pragma once

#include <jansson.h>

#include "base/buffer.h"
#include "base/intern.h"
#include "base/util.h"

/* A string for any bytes: those that are not printable UTF-8 become \xNN. */
json_t *json_text(const char *text);
/* Prints the value and releases it. False if it is NULL, as it is when memory ran out. */
bool json_print(json_t *value);
/* The same into `text`, which notes any failure. */
void json_append(json_t *value, struct buffer *text);
/* To three decimals. */
double json_rounded(double value);
/* To the microsecond. */
double json_seconds(uint64_t ns);
/* An array with each line of each note, or NULL. */
json_t *json_notes(const struct intern *notes);
