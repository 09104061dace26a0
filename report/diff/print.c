#include <inttypes.h>
#include <math.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "diff/comparison.h"
#include "view/formats.h"
#include "view/json_output.h"
#include "view/measure.h"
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

	printf("%s %s%s of %s in %s from %s; ", title, measure_text(side->event, total).text,
	       event_is_time(side->event) ? "" : " samples",
	       text_printable(scratch, side->event, ""), format_duration(side->duration).text,
	       format_time(side->input.findings.start).text);
	if (event_name_is_timer(side->event))
		printf("%.1f%% of one core", 100 * per_second / SECOND);
	else if (event_is_time(side->event))
		printf("%.3g threads at a time", per_second / SECOND);
	else
		printf("%.4g a second", per_second);
	printf("; in %s\n", text_printable(scratch, side->input.source, ""));
}

static void print_change(const struct change *change, bool is_time, struct buffer *scratch)
{
	char relative[32];

	if (change->before > 0 && change->after > 0)
		snprintf(relative, sizeof(relative), "%+.0f%%",
			 100 * (change->after / change->before - 1));
	else
		text_copy(relative, sizeof(relative), change->after > 0 ? "new" : "gone");
	printf("%6.1f%% %6.1f%% %+7.1f %9s", change->before, change->after,
	       change->after - change->before, change->is_noise ? "noise" : relative);
	if (is_time)
		printf(" %9s %9s", format_length(change->amounts[0].weight).text,
		       format_length(change->amounts[1].weight).text);
	printf("  %s\n", text_printable(scratch, change->name, ""));
}

bool comparison_print_text(const struct comparison *comparison, size_t rows)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	bool is_time = event_is_time(comparison->sides[0].event);
	const char *own = is_time ? "Own time" : "Own samples";
	size_t real = 0;

	print_side("Before:", &comparison->sides[0], comparison->scales.before.total, &scratch);
	print_side("After: ", &comparison->sides[1], comparison->scales.after.total, &scratch);
	printf("%s; %s (--normalize %s)\n\n Before   After  Change  Relative%s  %s\n",
	       comparison->counts_callees ? "With callees" : own, comparison_scale_text(comparison),
	       normalisation_names[comparison->normalisation],
	       is_time ? "    Before     After" : "", grouping_title(comparison->by.by));
	if (!comparison->scales.is_share)
		print_change(&comparison->whole, is_time, &scratch);
	for (size_t i = 0; i < rows; i++)
		print_change(&comparison->changes.items[i], is_time, &scratch);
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

static json_t *change_json(const struct comparison *comparison, const struct change *change)
{
	const struct amount *amounts = change->amounts;
	json_t *object = json_pack(
		"{so sf sf sf sb}", "name", json_text(change->name), "before",
		json_rounded(change->before), "after", json_rounded(change->after), "change",
		json_rounded(change->after - change->before), "noise", change->is_noise);

	json_object_update_new(
		object,
		event_is_time(comparison->sides[0].event)
			? json_pack("{sf sf}", "before_seconds", json_seconds(amounts[0].weight),
				    "after_seconds", json_seconds(amounts[1].weight))
			: json_pack("{sI sI}", "before_samples", (json_int_t)amounts[0].samples,
				    "after_samples", (json_int_t)amounts[1].samples));
	return object;
}

bool comparison_print_json(const struct comparison *comparison, size_t rows)
{
	json_t *list = json_array(), *notes = json_notes(&comparison->notes);
	bool ok = true;

	for (size_t i = 0; ok && i < rows; i++)
		ok = json_array_append_new(
			     list, change_json(comparison, &comparison->changes.items[i])) == 0;
	return json_print(json_pack(
		       "{so so ss ss ss so so so}", "before",
		       side_json(&comparison->sides[0], comparison->scales.before.total), "after",
		       side_json(&comparison->sides[1], comparison->scales.after.total),
		       "normalize", normalisation_names[comparison->normalisation], "by",
		       grouping_name(comparison->by.by), "measure",
		       comparison->counts_callees ? "total" : "self", "notes", notes, "all",
		       change_json(comparison, &comparison->whole), "rows", list)) &&
	       ok;
}

bool comparison_print_csv(const struct comparison *comparison, size_t rows)
{
	bool is_time = event_is_time(comparison->sides[0].event);
	const char *unit = is_time ? "seconds" : "samples";

	printf("name,before,after,change,noise,before_%s,after_%s\n", unit, unit);
	for (size_t i = 0; i < rows; i++) {
		const struct change *change = &comparison->changes.items[i];
		const struct amount *amounts = change->amounts;

		csv_print_cell("", change->name, "");
		printf(",%.3f,%.3f,%.3f,%s", change->before, change->after,
		       change->after - change->before, change->is_noise ? "true" : "false");
		if (is_time)
			printf(",%.6f,%.6f\n", json_seconds(amounts[0].weight),
			       json_seconds(amounts[1].weight));
		else
			printf(",%" PRIu64 ",%" PRIu64 "\n", amounts[0].samples,
			       amounts[1].samples);
	}
	return true;
}
