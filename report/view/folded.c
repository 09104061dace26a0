#include <inttypes.h>

#include "base/clock.h"
#include "base/text.h"
#include "profile/waits.h"
#include "view/formats.h"

bool format_folded(const struct report *report)
{
	const struct breakdown *breakdown = report->breakdown;
	bool is_time = event_is_time(breakdown->events[0]);
	CLEANUP(freep)
	size_t *length_at_depth = calloc(report->table->rows.count + 1, sizeof(size_t));
	CLEANUP(buffer_free) struct buffer stack = { 0 };
	CLEANUP(buffer_free) struct buffer name = { 0 };

	if (!length_at_depth)
		return false;
	vec_for_each(row, &report->table->rows) {
		stack.count = length_at_depth[row->depth];
		buffer_printf(
			&stack, "%s%s", row->depth ? ";" : "",
			text_printable(
				&name,
				breakdown_string(breakdown,
						 breakdown_entity(breakdown, row->entity)->name),
				";"));
		length_at_depth[row->depth + 1] = stack.count;

		uint64_t count = is_time ? (row->self->weight + MICROSECOND / 2) / MICROSECOND
					 : row->self->samples;

		if (count)
			printf("%s %" PRIu64 "\n", buffer_text(&stack), count);
	}
	return !stack.failed && !name.failed;
}
