#include "view/vitals_summary.h"

#include <inttypes.h>

#include "base/text.h"

void vitals_summary_free(struct vitals_summary *summary)
{
	growth_free(&summary->growth);
}

void residents_select(struct residents *list, const char *patterns)
{
	uint32_t kept = 0;
	char pid[16];

	if (!patterns)
		return;
	for (const struct resident *one = list->all; one < list->all + list->count; one++) {
		snprintf(pid, sizeof(pid), "%" PRIu32, one->pid);
		if (selection_matches(patterns, one->process) || selection_matches(patterns, pid))
			list->all[kept++] = *one;
	}
	list->count = kept;
}

bool vitals_summary_add(struct vitals_summary *summary, const struct span *span,
			const char *patterns)
{
	if (summary->has_board && strcmp(summary->board, span->board) != 0) {
		vitals_summary_free(summary);
		*summary = (struct vitals_summary){ .is_mixed = true };
	}
	if (summary->is_mixed)
		return true;
	summary->has_board = true;
	text_copy(summary->board, sizeof(summary->board), span->board);
	vec_for_each(stored, &span->loads) {
		struct load load = *stored;

		residents_select(&load.vitals.residents, patterns);
		vitals_add(&summary->sum, &load.vitals);
		if (!growth_add(&summary->growth, span, &load))
			return false;
	}
	return true;
}

struct reading {
	struct vitals_summary *summary;
	const char *patterns;
};

static bool add_interval(void *context, struct segment_cursor *cursor, struct error *error)
{
	const struct reading *reading = context;

	return vitals_summary_add(reading->summary, &cursor->span, reading->patterns) ||
	       fail_memory(error);
}

bool vitals_summary_read(struct vitals_summary *summary, struct input *input, struct error *error)
{
	struct reading reading = { summary, input->query.selection.process };

	return store_set_visit(&input->set, &input->query, add_interval, &reading,
			       &(struct store_findings){ 0 }, error);
}
