/*
 * Counters do not say which lines they stand for. What both profiles do know of a function is its
 * highest count and its entries, so those are compared, each as a share of its profile's sum.
 */
#include "pgo/compare.h"

#include "base/text.h"
#include "symbols/demangle.h"

#define MIN_PERCENT_SHOWN 0.1

enum measure {
	HIGHEST,
	ENTRIES,
	MEASURE_COUNT
};

struct pair {
	const char *name;
	double sampled[MEASURE_COUNT], exact[MEASURE_COUNT];
};

static int compare_pairs(const void *left, const void *right)
{
	const struct pair *a = left, *b = right;

	return COMPARE(MAX(b->exact[HIGHEST], b->sampled[HIGHEST]),
		       MAX(a->exact[HIGHEST], a->sampled[HIGHEST]))
		       ?: strcmp(a->name, b->name);
}

static bool add_sampled(struct pair *pairs, const struct line_profile *lines,
			const struct profdata *profdata)
{
	bool has_common = false;

	for_each_child(function, lines, 0)
	{
		const char *name = line_profile_name(lines, function);
		uint32_t id;

		if (!intern_find(&profdata->names, name, strlen(name) + 1, &id))
			continue;
		pairs[id].sampled[ENTRIES] = (double)lines->nodes.items[function].entries;
		for_each_child(line, lines, function) if (line_profile_key(lines, line)->kind ==
							  NODE_LINE) pairs[id]
			.sampled[HIGHEST] =
			MAX(pairs[id].sampled[HIGHEST], (double)lines->nodes.items[line].count);
		has_common |= pairs[id].exact[HIGHEST] > 0 && pairs[id].sampled[HIGHEST] > 0;
	}
	return has_common;
}

/* Turns counts into percentages, and returns how much of them the two sides have in common. */
static double overlap(struct pair *pairs, size_t count, enum measure measure)
{
	double sampled = 0, exact = 0, common = 0;

	for (size_t i = 0; i < count; i++) {
		sampled += pairs[i].sampled[measure];
		exact += pairs[i].exact[measure];
	}
	for (size_t i = 0; i < count; i++) {
		pairs[i].sampled[measure] *= 100 / MAX(sampled, 1);
		pairs[i].exact[measure] *= 100 / MAX(exact, 1);
		common += MIN(pairs[i].sampled[measure], pairs[i].exact[measure]);
	}
	return common;
}

static void put_row(const struct pair *pair, size_t measures, struct buffer *out)
{
	CLEANUP(buffer_free) struct buffer name = { 0 };
	CLEANUP(buffer_free) struct buffer printable = { 0 };

	for (size_t i = 0; i < measures; i++) {
		double larger = MAX(pair->sampled[i], pair->exact[i]);

		buffer_printf(out, "%6.2f%% %6.2f%% %5.0f%%   ", pair->sampled[i], pair->exact[i],
			      larger > 0 ? 100 * MIN(pair->sampled[i], pair->exact[i]) / larger
					 : 100);
	}
	buffer_printf(out, "%s\n", text_printable(&printable, demangle(&name, pair->name), ""));
}

bool compare_profiles(const struct line_profile *lines, const struct profdata *profdata,
		      struct buffer *out, struct error *error)
{
	size_t count = profdata->functions.count, measures = 1 + profdata->has_entries, hidden = 0;
	CLEANUP(freep) struct pair *pairs = calloc(count + 1, sizeof(*pairs));

	if (!pairs)
		return fail_memory(error);
	for (uint32_t id = 0; id < count; id++)
		pairs[id] =
			(struct pair){ intern_key(&profdata->names, id),
				       .exact = { (double)profdata->functions.items[id].highest,
						  (double)profdata->functions.items[id].entries } };
	if (!add_sampled(pairs, lines, profdata))
		return fail(error,
			    "none of the sampled functions ran in it; is it of the same program?");

	double scores[] = { overlap(pairs, count, HIGHEST), overlap(pairs, count, ENTRIES) };

	qsort(pairs, count, sizeof(*pairs), compare_pairs);
	buffer_printf(out, "%s\n",
		      measures > 1 ? "Highest count            Entries" : "Highest count");
	for (size_t i = 0; i < measures; i++)
		buffer_printf(out, "sampled   exact  score   ");
	buffer_printf(out, "function\n");
	for (size_t i = 0; i < count; i++) {
		double share = MAX(pairs[i].sampled[HIGHEST], pairs[i].exact[HIGHEST]);

		if (share >= MIN_PERCENT_SHOWN)
			put_row(&pairs[i], measures, out);
		else
			hidden += share > 0;
	}
	if (hidden)
		buffer_printf(out, "and %zu more, each under %.1f%%\n", hidden, MIN_PERCENT_SHOWN);
	buffer_printf(out, "\nOverlap of highest counts: %.1f%%\n", scores[HIGHEST]);
	if (profdata->has_entries)
		buffer_printf(out, "Overlap of entries: %.1f%%\n", scores[ENTRIES]);
	return true;
}
