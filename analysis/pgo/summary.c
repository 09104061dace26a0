#include "pgo/summary.h"

#include <inttypes.h>

#include "code/decoder.h"
#include "symbols/demangle.h"

/* The hot functions are the fewest that have this share of the samples. */
#define HOT_SHARE 0.9
/* With fewer, the rarer side of most of a function's branches is never seen. */
#define ENOUGH_FOR_A_FUNCTION 50
#define ENOUGH_IN_ALL 1000
#define MIN_PERCENT_EXPLAINED 1.0

struct coverage {
	size_t hot, covered;
	double least; /* samples of the last hot function */
};

static int compare_descending(const void *left, const void *right)
{
	return COMPARE(*(const double *)right, *(const double *)left);
}

static struct coverage find_coverage(const struct run_counts *counts, double real_part)
{
	size_t count = counts->functions.count;
	CLEANUP(freep) double *amounts = calloc(count + 1, sizeof(*amounts));
	struct coverage coverage = { 0 };
	double total = 0, sum = 0;

	if (!amounts)
		return coverage;
	for (size_t i = 0; i < count; i++)
		total += amounts[i] = counts->functions.items[i].samples * real_part;
	qsort(amounts, count, sizeof(*amounts), compare_descending);
	while (coverage.hot < count && sum < HOT_SHARE * total) {
		sum += coverage.least = amounts[coverage.hot++];
		coverage.covered += coverage.least >= ENOUGH_FOR_A_FUNCTION;
	}
	return coverage;
}

static double percent_of(const struct summary *summary, double samples)
{
	return 100 * samples / (double)summary->samples->count;
}

/* The linker's stubs have no source, so no flag could place their samples. */
static double unplaced_percent(const struct summary *summary)
{
	return 100 - percent_of(summary, summary->placement->placed + summary->counts->in_stubs);
}

static void explain_amount(const struct summary *summary, const struct notices *notices)
{
	const struct samples *samples = summary->samples;
	struct coverage coverage = find_coverage(summary->counts, samples->real_part);
	double used = summary->placement->placed, real = used * samples->real_part;

	notice(notices, "used %.0f of the %" PRIu64 " %s samples in %s; %s", used, samples->count,
	       samples->event, summary->binary_path,
	       summary->is_raw ? "the counts are raw samples"
			       : "the counts are inferred from the control flow");
	notice(notices,
	       "hot functions (%.0f%% of the samples): %zu, of which %zu ha%s %d samples or more",
	       100 * HOT_SHARE, coverage.hot, coverage.covered, coverage.covered == 1 ? "s" : "ve",
	       ENOUGH_FOR_A_FUNCTION);
	if (real < ENOUGH_IN_ALL || 2 * coverage.covered < coverage.hot)
		notice(notices,
		       "warning: too few samples for a reliable profile; record %.0f times as long, or at a higher rate, or add more stores",
		       1.5 + MAX(ENOUGH_IN_ALL / real,
				 ENOUGH_FOR_A_FUNCTION / MAX(coverage.least, 1)));
	if (samples->other_count)
		notice(notices,
		       "%" PRIu64
		       " samples of another clock were left out; --event chooses between them",
		       samples->other_count);
}

static void explain_method(const struct summary *summary, const struct notices *notices)
{
	double unsound = percent_of(summary, summary->placement->unsound);

	if (summary->is_raw)
		notice(notices,
		       "warning: raw samples measure time, not executions, and can make a program slower%s",
		       decoder_is_built_in
			       ? ""
			       : "; this carom was built without capstone, so convert on a host whose carom has it");
	else if (!summary->samples->calls.count)
		notice(notices,
		       "the samples have no call stacks, so the targets of indirect calls are missing; record with stacks");
	if (unsound >= MIN_PERCENT_EXPLAINED)
		notice(notices,
		       "%.0f%% of the samples are in functions with instructions that capstone does not know; their counts are rougher",
		       unsound);
}

static void explain_flags(const struct summary *summary, const struct notices *notices)
{
	const struct placement *placement = summary->placement;
	bool is_clang = summary->compiler.kind == COMPILER_CLANG;
	double unplaced = unplaced_percent(summary);
	double foreign = percent_of(summary, placement->by_other_compiler);
	CLEANUP(buffer_free) struct buffer name = { 0 };

	if (unplaced >= 5 * MIN_PERCENT_EXPLAINED)
		notice(notices,
		       "%.0f%% of the samples are in code with no line tables; build all of it with -g; 'carom report --by line' shows where",
		       unplaced);
	if (foreign >= 5 * MIN_PERCENT_EXPLAINED)
		notice(notices,
		       "%.0f%% of the samples are in code that %s did not make; a profile fits best when one compiler makes both builds",
		       foreign, is_clang ? "clang" : "GCC");
	if (is_clang && placement->by_clang > 0 && placement->with_discriminators <= 0)
		notice(notices,
		       "the line tables have no discriminators, so the parts of a line share one count; build with -fdebug-info-for-profiling");
	if (!is_clang && summary->compiler.version == 12)
		notice(notices,
		       "if GCC 12 crashes in its pass \"vect\" with this profile, add -fvect-cost-model=very-cheap");
	if (*placement->namesake)
		notice(notices, "different functions are named %s and share their counts; %s",
		       demangle(&name, placement->namesake),
		       is_clang ? "build with -funique-internal-linkage-names"
				: "rename one of them");
}

static void explain_notes(const struct summary *summary, const struct notices *notices)
{
	if (unplaced_percent(summary) >= 5 * MIN_PERCENT_EXPLAINED)
		notice(notices,
		       "%.0f%% of the samples are in code that has no line tables, or no notes in %s; it gets no profile",
		       unplaced_percent(summary), summary->notes_path);
}

void summary_explain(const struct summary *summary, const struct notices *notices)
{
	explain_amount(summary, notices);
	explain_method(summary, notices);
	(summary->notes_path ? explain_notes : explain_flags)(summary, notices);
}
