#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "diff/comparison.h"
#include "view/formats.h"
#include "view/json_output.h"
#include "view/notes.h"

const char *comparison_scale_text(const struct comparison *comparison)
{
	static const char *const texts[] = {
		[NORMALISE_SHARE] = "100% is all of that side",
		[NORMALISE_TIME] = "100% is all that ran before, per second recorded",
		[NORMALISE_NONE] = "100% is all that ran before, however long each side took",
	};

	return texts[comparison->normalisation];
}

static void print_side(const char *title, const struct side *side, struct amount total,
		       struct buffer *scratch)
{
	double per_second = (double)total.weight * SECOND / (double)MAX(side->duration, 1);

	printf("%s %" PRIu64 " samples of %s in %s from %s; ", title, total.samples,
	       text_printable(scratch, side->event, ""), format_duration(side->duration).text,
	       format_time(side->input.findings.start).text);
	if (event_name_is_timer(side->event))
		printf("%.1f%% of one core", 100 * per_second / SECOND);
	else
		printf("%.4g a second", per_second);
	printf("; in %s\n", text_printable(scratch, side->input.source, ""));
}

static void print_change(const struct change *change, struct buffer *scratch)
{
	char relative[32];

	if (change->before > 0 && change->after > 0)
		snprintf(relative, sizeof(relative), "%+.0f%%",
			 100 * (change->after / change->before - 1));
	else
		text_copy(relative, sizeof(relative), change->after > 0 ? "new" : "gone");
	printf("%6.1f%% %6.1f%% %+7.1f %9s  %s\n", change->before, change->after,
	       change->after - change->before, change->is_noise ? "noise" : relative,
	       text_printable(scratch, change->name, ""));
}

bool comparison_print_text(const struct comparison *comparison, size_t rows)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	size_t real = 0;

	print_side("Before:", &comparison->sides[0], comparison->scales.before.total, &scratch);
	print_side("After: ", &comparison->sides[1], comparison->scales.after.total, &scratch);
	printf("%s; %s (--normalize %s)\n\n Before   After  Change  Relative  %s\n",
	       comparison->counts_callees ? "With callees" : "Own samples",
	       comparison_scale_text(comparison), normalisation_names[comparison->normalisation],
	       grouping_title(comparison->by.by));
	if (!comparison->scales.is_share)
		print_change(&comparison->whole, &scratch);
	for (size_t i = 0; i < rows; i++)
		print_change(&comparison->changes.items[i], &scratch);
	if (rows < comparison->changes.count)
		printf("(%zu more rows; --all shows them)\n", comparison->changes.count - rows);
	vec_for_each(change, &comparison->changes)
		real += !change->is_noise;
	printf("%zu of %zu changed by more than sampling noise\n", real, comparison->changes.count);
	return !scratch.failed;
}

static json_t *side_json(const struct side *side, struct amount total)
{
	return json_pack("{so so sI sI sI sf}", "source", json_text(side->input.source), "event",
			 json_text(side->event), "samples", (json_int_t)total.samples, "weight",
			 (json_int_t)total.weight, "lost",
			 (json_int_t)profile_fact_sum(side->profile, FACT_LOST), "seconds",
			 json_rounded((double)side->duration / SECOND));
}

static json_t *change_json(const struct change *change)
{
	return json_pack("{so sf sf sf sb sI sI}", "name", json_text(change->name), "before",
			 json_rounded(change->before), "after", json_rounded(change->after),
			 "change", json_rounded(change->after - change->before), "noise",
			 change->is_noise, "before_samples", (json_int_t)change->amounts[0].samples,
			 "after_samples", (json_int_t)change->amounts[1].samples);
}

bool comparison_print_json(const struct comparison *comparison, size_t rows)
{
	json_t *list = json_array(), *notes = json_notes(&comparison->notes);
	bool ok = true;

	for (size_t i = 0; ok && i < rows; i++)
		ok = json_array_append_new(list, change_json(&comparison->changes.items[i])) == 0;
	return json_print(json_pack(
		       "{so so ss ss ss so so so}", "before",
		       side_json(&comparison->sides[0], comparison->scales.before.total), "after",
		       side_json(&comparison->sides[1], comparison->scales.after.total),
		       "normalize", normalisation_names[comparison->normalisation], "by",
		       grouping_name(comparison->by.by), "measure",
		       comparison->counts_callees ? "total" : "self", "notes", notes, "all",
		       change_json(&comparison->whole), "rows", list)) &&
	       ok;
}

bool comparison_print_csv(const struct comparison *comparison, size_t rows)
{
	puts("name,before,after,change,noise,before_samples,after_samples");
	for (size_t i = 0; i < rows; i++) {
		const struct change *change = &comparison->changes.items[i];

		csv_print_cell("", change->name, "");
		printf(",%.3f,%.3f,%.3f,%s,%" PRIu64 ",%" PRIu64 "\n", change->before,
		       change->after, change->after - change->before,
		       change->is_noise ? "true" : "false", change->amounts[0].samples,
		       change->amounts[1].samples);
	}
	return true;
}
