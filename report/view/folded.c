#include <inttypes.h>

#include "base/text.h"
#include "view/formats.h"

bool format_folded(const struct report *report)
{
	const struct breakdown *breakdown = report->breakdown;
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
		if (row->self->samples)
			printf("%s %" PRIu64 "\n", buffer_text(&stack), row->self->samples);
	}
	return !stack.failed && !name.failed;
}
