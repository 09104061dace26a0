#include "view/json_output.h"

#include <math.h>

#include "base/text.h"

#define LAYOUT (JSON_INDENT(2) | JSON_REAL_PRECISION(15))

json_t *json_text(const char *text)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	return json_string(text_printable(&scratch, text, ""));
}

bool json_print(json_t *value)
{
	if (!value)
		return false;
	json_dumpf(value, stdout, LAYOUT);
	putchar('\n');
	json_decref(value);
	return true;
}

void json_append(json_t *value, struct buffer *text)
{
	CLEANUP(freep) char *dump = value ? json_dumps(value, LAYOUT) : NULL;

	json_decref(value);
	if (dump)
		buffer_printf(text, "%s\n", dump);
	else
		text->failed = true;
}

double json_seconds(uint64_t ns)
{
	return round((double)ns / 1000) / 1e6;
}

double json_rounded(double value)
{
	return round(value * 1000) / 1000;
}

json_t *json_notes(const struct intern *notes)
{
	json_t *lines = json_array();

	for (uint32_t id = 0; id < notes->count; id++) {
		CLEANUP(freep) char *copy = strdup(intern_key(notes, id));

		for (char *rest = copy; rest;) {
			if (json_array_append_new(lines, json_text(strsep(&rest, "\n"))) < 0) {
				json_decref(lines);
				return NULL;
			}
		}
	}
	return lines;
}
