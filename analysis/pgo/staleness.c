#include "pgo/staleness.h"

#include "pgo/line_profile.h"
#include "pgo/sources.h"

/* Another optimisation, such as the one that the profile brings, may leave a few lines no code. */
#define MOST_MISSING_BY_CHANCE 0.1
/* Code of no line, or of one above its function, has an offset that any edit before it changes. */
#define FIRST_NEGATIVE_OFFSET 0x8000

struct coded_line {
	uint32_t function, offset;
};

struct row_visit {
	struct staleness *staleness;
	const struct written_lines *profile;
	struct sources sources;
};

void staleness_free(struct staleness *staleness)
{
	intern_free(&staleness->coded);
	vec_free(&staleness->changed);
}

static void note_line(struct row_visit *visit, const struct source_location *location)
{
	struct coded_line line = { .offset = line_offset_of(location) };

	if (location->function && intern_find(&visit->profile->names, location->function,
					      strlen(location->function) + 1, &line.function))
		intern_add(&visit->staleness->coded, &line, sizeof(line));
}

static void visit_row(void *context, uint64_t address)
{
	struct row_visit *visit = context;
	struct source_location chain[MAX_INLINE_DEPTH];
	size_t length = sources_locate(&visit->sources, address, chain);

	for (size_t i = 0; i < length; i++)
		note_line(visit, &chain[i]);
	vec_for_each(folded, &visit->sources.folded) {
		*chain = debug_info_locate_folded(binary_debug_info(visit->sources.binary), folded,
						  address);
		note_line(visit, chain);
	}
}

bool staleness_add_build(struct staleness *staleness, const struct written_lines *profile,
			 struct binary *binary)
{
	struct row_visit visit = { staleness, profile, { .binary = binary } };

	debug_info_visit_rows(binary_debug_info(binary), visit_row, &visit);
	sources_free(&visit.sources);
	return !visit.sources.failed && !staleness->coded.failed;
}

static int compare_shares(const void *left, const void *right)
{
	const struct function_fit *a = left, *b = right;

	return COMPARE(b->share, a->share) ?: COMPARE(a->name, b->name);
}

bool staleness_judge(struct staleness *staleness, const struct written_lines *profile)
{
	CLEANUP(freep) struct function_fit *fits = calloc(profile->names.count, sizeof(*fits));
	CLEANUP(intern_free) struct intern judged = { 0 };
	double total = 0;

	if (!fits)
		return false;
	vec_for_each(written, &profile->all) {
		struct coded_line line = { written->function, written->offset };
		struct function_fit *fit = &fits[line.function];
		uint32_t id = judged.count;

		fit->share += (double)written->count;
		total += (double)written->count;
		if (line.offset >= FIRST_NEGATIVE_OFFSET ||
		    intern_add(&judged, &line, sizeof(line)) != id)
			continue;
		fit->lines++;
		fit->missing += !intern_find(&staleness->coded, &line, sizeof(line), &id);
	}
	for (uint32_t name = 0; name < profile->names.count; name++) {
		struct function_fit fit = { name, fits[name].lines, fits[name].missing,
					    fits[name].share / MAX(total, 1) };

		if (fit.share <= 0 || fit.missing <= MOST_MISSING_BY_CHANCE * fit.lines)
			continue;
		staleness->changed_share += fit.share;
		if (!vec_push(&staleness->changed, fit))
			return false;
	}
	vec_sort(&staleness->changed, compare_shares);
	return !judged.failed;
}
