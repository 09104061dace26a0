#include "view/quality.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/quantity.h"

#define MAX_OBJECTS_EXPLAINED 3
#define MIN_PERCENT_EXPLAINED 1.0

const char *quality_modes(struct buffer *scratch, const struct profile *profile)
{
	struct fact fact;

	scratch->count = 0;
	for (uint32_t cursor = 0; profile_next_fact(profile, FACT_MODE, &cursor, &fact);)
		buffer_printf(scratch, "%s%s", scratch->count ? ", " : "", fact.text);
	return buffer_text(scratch);
}

static void explain_overuse(const struct profile *profile, const char *key, const char *consequence,
			    const struct notices *notices)
{
	struct fact fact, most = { 0 };
	size_t count = 0;

	for (uint32_t cursor = 0; profile_next_fact(profile, key, &cursor, &fact); count++)
		if (fact.number >= most.number)
			most = fact;
	if (count == 1)
		notice(notices, "the process %s passed its share of the recorder's %s", most.text,
		       consequence);
	else if (count)
		notice(notices,
		       "the process %s, like %zu more, passed its share of the recorder's %s",
		       most.text, count - 1, consequence);
}

static void explain_thinning(const struct profile *profile, const struct notices *notices)
{
	struct amount total = profile_total(profile, profile_main_event(profile));
	double real = amount_real_samples(total);

	if (real < (double)total.samples / 2 &&
	    profile_fact_sum(profile, FACT_STOOD_IN) + profile_fact_sum(profile, FACT_DOZED) <
		    total.samples / 20 + 1)
		notice(notices,
		       "rolled-up history keeps some of the stacks, so these figures are as certain as %.0f samples; totals by process are exact",
		       real);
}

/* What is missing misleads more than what has no name, as no row shows it. */
static double gravity_of_loss(uint64_t lost, uint64_t kept)
{
	return MIN(GRAVITY_USUAL + 200 * (double)lost / ((double)lost + (double)kept + 1),
		   GRAVITY_UTMOST);
}

static void explain_spare_samples(const struct profile *profile, uint64_t samples,
				  const struct notices *notices)
{
	uint64_t stood_in = profile_fact_sum(profile, FACT_STOOD_IN);

	notice_graded(
		notices, gravity_of_loss(stood_in, samples),
		"records were lost because the recorder fell behind; spare samples without callers stand for %" PRIu64
		" of them, so the figures are as certain as %.0f samples",
		stood_in, amount_real_samples(profile_total(profile, profile_main_event(profile))));
}

void quality_explain_sampling(const struct profile *profile, const struct notices *notices)
{
	uint64_t duration = profile_fact_sum(profile, FACT_DURATION), count;
	uint64_t samples = profile_total(profile, NULL).samples;
	struct fact fact;

	explain_thinning(profile, notices);
	for (uint32_t cursor = 0; profile_next_fact(profile, FACT_CAVEAT, &cursor, &fact);) {
		/* Every heading has the mode, whose cause is then the least of the news. */
		double gravity =
			strstr(fact.text, "sampling by timer") ? GRAVITY_ASIDE : GRAVITY_USUAL;

		/* Taking a part of an interval rounds each number. */
		if (fact.number + MILLISECOND >= duration)
			notice_graded(notices, gravity, "%s", fact.text);
		else
			notice_graded(notices, gravity * (double)fact.number / (double)duration,
				      "for %s of %s: %s",
				      format_duration((int64_t)fact.number).text,
				      format_duration((int64_t)duration).text, fact.text);
	}
	for (uint32_t cursor = 0; profile_next_fact(profile, FACT_GAP, &cursor, &fact);)
		notice_graded(
			notices, gravity_of_loss(fact.number, duration),
			"CPU %s was busy and gave no samples for %s, so its work is under-counted; run 'carom doctor'",
			fact.text, format_duration((int64_t)fact.number).text);
	explain_overuse(
		profile, FACT_OVER_MEMORY,
		"memory, so some of its names and callers are missing; raise memory_limit in caromd.conf",
		notices);
	explain_overuse(
		profile, FACT_OVER_TIME,
		"CPU time, so it was sampled less often, and its generated code may have no names; raise cpu_budget in caromd.conf",
		notices);
	count = profile_fact_sum(profile, FACT_LOST);
	if (profile_fact_sum(profile, FACT_STOOD_IN))
		explain_spare_samples(profile, samples, notices);
	else if (count)
		notice_graded(
			notices, gravity_of_loss(count, samples),
			"%" PRIu64
			" records were lost because the recorder fell behind; lower the rate or the stack size",
			count);
	count = profile_fact_sum(profile, FACT_THROTTLED);
	if (count)
		notice(notices,
		       "the kernel throttled sampling %" PRIu64
		       " times; lower the rate, or raise the sysctl kernel.perf_event_max_sample_rate",
		       count);
	count = profile_fact_sum(profile, FACT_DROPPED);
	if (count)
		notice_graded(
			notices, gravity_of_loss(count, samples),
			"%" PRIu64
			" samples were dropped because the store could not be written or memory ran out",
			count);
}

/* Any period starts and ends within an interval, so a little more is not worth a word. */
static void explain_widening(const struct store_findings *findings, const struct notices *notices)
{
	int64_t covered = findings->end - findings->start;
	int64_t excess = covered - (MIN(findings->end, findings->until) -
				    MAX(findings->start, findings->since));

	if (findings->intervals && excess >= SECOND && excess >= MIN(covered / 10, MINUTE))
		notice(notices, "the period was widened to whole intervals, and covers %s to %s",
		       format_time(findings->start).text, format_time(findings->end).text);
}

static void explain_overlaps(const struct store_findings *findings, const struct notices *notices)
{
	if (findings->repeated)
		notice(notices, "%zu interval%s given twice, and taken once", findings->repeated,
		       findings->repeated == 1 ? " was" : "s were");
	if (findings->partly_repeated)
		notice(notices,
		       "%zu interval%s what an earlier store holds; only the rest of each process's samples was taken",
		       findings->partly_repeated,
		       findings->partly_repeated == 1 ? " overlaps" : "s overlap");
	if (findings->mixes_boots && (findings->since != INT64_MIN || findings->until != INT64_MAX))
		notice_graded(
			notices, GRAVITY_UTMOST,
			"that period is in several boots, as the board's clock repeats itself; choose one with --boot");
	if (findings->leaves_out_boots)
		notice(notices,
		       "an earlier boot has the same dates and was left out; --boot -1 shows the one before");
}

void quality_explain_store(const struct store_findings *findings, const struct notices *notices)
{
	explain_widening(findings, notices);
	explain_overlaps(findings, notices);
	if (findings->interrupted)
		notice(notices,
		       "recording was interrupted, or a file cut short, %zu time%s; what followed %s%s is lost",
		       findings->interrupted, findings->interrupted == 1 ? "" : "s",
		       findings->interrupted_at ? format_time(findings->interrupted_at).text
						: "the start of a file",
		       findings->interrupted == 1 ? " in it" : " in the last");
	if (findings->damaged)
		notice_graded(
			notices, GRAVITY_UTMOST,
			"the store is damaged in %zu place%s; the intervals there were left out",
			findings->damaged, findings->damaged == 1 ? "" : "s");
	if (findings->still_recording)
		notice(notices,
		       "the store is still being written; the open interval is not included");
	if (findings->expired)
		notice_graded(
			notices, GRAVITY_UTMOST,
			"the samples of %s in this period have expired; 'carom timeline' still has their load",
			format_duration(findings->expired).text);
}

/* The index of the largest value, which is then cleared. */
static size_t take_largest(uint64_t *values, size_t count, uint64_t *largest)
{
	size_t best = 0;

	for (size_t i = 1; i < count; i++)
		if (values[i] > values[best])
			best = i;
	*largest = values[best];
	values[best] = 0;
	return best;
}

void quality_explain_names(const struct profile *profile, const struct breakdown *breakdown,
			   struct symbolizer *symbolizer, const char *what_is_missing,
			   const struct notices *notices)
{
	CLEANUP(freep) uint64_t *weights = calloc(profile->objects.count, sizeof(*weights));
	double percent_per_unit =
		100.0 / (double)MAX(profile_total(profile, breakdown->events[0]).weight, 1);
	char digits[BUILD_ID_TEXT_SIZE];
	uint64_t weight;

	for (uint32_t id = 0; weights && id < profile->objects.count; id++)
		if (profile_object(profile, id)->kind == OBJECT_ELF &&
		    *profile_string(profile, profile_object(profile, id)->path) == '/')
			weights[id] = breakdown->unnamed.items[id];
	for (int shown = 0; weights && shown < MAX_OBJECTS_EXPLAINED; shown++) {
		uint32_t id = (uint32_t)take_largest(weights, profile->objects.count, &weight);
		const struct object *object = profile_object(profile, id);
		double percent = (double)weight * percent_per_unit;
		const struct binary *binary = percent >= MIN_PERCENT_EXPLAINED
						      ? symbolizer_binary(symbolizer, profile, id)
						      : NULL;

		if (!binary)
			return;

		const struct buffer *tried = &binary_files(binary)->tried;
		const char *path = profile_string(profile, object->path);

		if (object->identity_kind == IDENTITY_NONE)
			notice_graded(
				notices, percent,
				"%.1f%% of the samples are in %s, which could not be opened while recording, so no file can be trusted to name them",
				percent, path);
		else
			notice_graded(
				notices, percent,
				"%.1f%% of the samples have no %s in %s; give --sysroot or --debug-dir\nIt needs the debug file with build ID %s.%s%.*s",
				percent, what_is_missing, path,
				identity_format(object->identity_kind, &object->identity, digits)
					?: "(missing)",
				tried->count ? " Tried:" : "", (int)tried->count,
				tried->count ? (const char *)tried->items : "");
	}
}
