#include <math.h>

#include "base/clock.h"
#include "base/text.h"
#include "view/formats.h"
#include "view/join.h"
#include "view/json_output.h"
#include "view/measure.h"

static void set_text(json_t *object, const char *key, const struct breakdown *breakdown,
		     uint32_t string)
{
	if (string)
		json_object_set_new(object, key, json_text(breakdown_string(breakdown, string)));
}

static void set_named(json_t *object, const char *name, json_t *value)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	json_object_set_new(object, text_printable(&scratch, name, ""), value);
}

static json_t *amounts_json(const struct report *report, const struct table_row *row, size_t event)
{
	const struct table *table = report->table;

	return json_pack("{sI sI sf sf sI sI}", "self", (json_int_t)row->self[event].samples,
			 "total", (json_int_t)row->total[event].samples, "self_percent",
			 json_rounded(table_percent(table, row->self, event)), "total_percent",
			 json_rounded(table_percent(table, row->total, event)), "self_weight",
			 (json_int_t)row->self[event].weight, "total_weight",
			 (json_int_t)row->total[event].weight);
}

static void add_other_events(const struct report *report, const struct table_row *row,
			     json_t *object)
{
	json_t *events = json_object(), *ratios = json_object();
	struct ratio_value value;

	for (size_t event = 1; event < report->breakdown->event_count; event++)
		set_named(events, report->breakdown->events[event],
			  amounts_json(report, row, event));
	for (const struct ratio *ratio = report->ratios.all;
	     ratio < report->ratios.all + report->ratios.count; ratio++)
		if (ratio_value(ratio, report->is_tree ? row->total : row->self, &value))
			set_named(ratios, ratio->name,
				  json_pack("{sf sf sb}", "value", json_rounded(value.value),
					    "error", json_rounded(value.error), "estimate",
					    ratio->is_estimate));
	json_object_set_new(object, "events", events);
	json_object_set_new(object, "ratios", ratios);
}

static void add_time(const struct report *report, const struct table_row *row, json_t *object)
{
	json_object_update_new(object,
			       json_pack("{sf sf}", "self_seconds", json_seconds(row->self->weight),
					 "total_seconds", json_seconds(row->total->weight)));
	waits_add_json(object, report->breakdown->events[0],
		       report->is_tree ? *row->total : *row->self);
}

static json_t *row_json(const struct report *report, const struct table_row *row)
{
	const struct breakdown *breakdown = report->breakdown;
	const struct entity *entity = breakdown_entity(breakdown, row->entity);
	json_t *object =
		json_pack("{so}", "name", json_text(breakdown_string(breakdown, entity->name)));

	json_object_update_new(object, amounts_json(report, row, 0));
	if (event_is_time(breakdown->events[0]))
		add_time(report, row, object);
	set_text(object, "function", breakdown, entity->function);
	set_text(object, "file", breakdown, entity->file);
	set_text(object, "object", breakdown, entity->object);
	set_text(object, "path", breakdown, entity->path);
	set_text(object, "build_id", breakdown, entity->build_id);
	if (report->is_tree)
		json_object_update_new(object, json_pack("{si sb}", "depth", (int)row->depth,
							 "inlined", row->is_inlined));
	if (breakdown->event_count > 1)
		add_other_events(report, row, object);
	join_json_row(report->join, row, object);
	return object;
}

static json_t *time_json(const struct report *report, int64_t ns)
{
	return report->findings->intervals ? json_real(json_rounded((double)ns / SECOND))
					   : json_null();
}

static json_t *summary_json(const struct report *report)
{
	const struct profile *profile = report->profile;
	const char *event = report->breakdown->events[0];
	struct amount sum = report->table->sum[0];

	return json_pack(
		"{so so sb sI sI sI sb sI sI sI sf sf so so ss}", "event", json_text(event), "mode",
		json_text(report->modes), "estimate",
		profile_has_fact(profile, FACT_ESTIMATE, event), "samples", (json_int_t)sum.samples,
		"real_samples", (json_int_t)amount_real_samples(sum), "weight",
		(json_int_t)sum.weight, "totals_are_lower_bounds", report->has_low_totals, "lost",
		(json_int_t)profile_fact_sum(profile, FACT_LOST), "throttled",
		(json_int_t)profile_fact_sum(profile, FACT_THROTTLED), "dropped",
		(json_int_t)profile_fact_sum(profile, FACT_DROPPED), "gap_seconds",
		json_rounded((double)profile_fact_sum(profile, FACT_GAP) / SECOND), "seconds",
		json_rounded((double)profile_fact_sum(profile, FACT_DURATION) / SECOND), "start",
		time_json(report, report->findings->start), "end",
		time_json(report, report->findings->end), "by", grouping_name(report->by));
}

bool format_json(const struct report *report)
{
	json_t *summary = summary_json(report), *rows = json_array();
	bool ok = true;

	vec_for_each(row, &report->table->rows)
		ok = ok && json_array_append_new(rows, row_json(report, row)) == 0;
	ok &= json_object_set_new(summary, "source", json_text(report->source)) == 0;
	if (event_is_time(report->breakdown->events[0]))
		json_object_set_new(summary, "total_seconds",
				    json_real(json_seconds(report->table->sum->weight)));
	waits_add_json(summary, report->breakdown->events[0], *report->table->sum);
	if (report->causes)
		wait_causes_add_json(report->causes, summary);
	ok &= json_object_set_new(summary, "notes", json_notes(report->notes)) == 0;
	ok &= json_object_set_new(summary, "rows", rows) == 0;
	return json_print(join_json_summary(report->join, summary)) && ok;
}
