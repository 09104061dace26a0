#include "base/clock.h"
#include "timeline/load_period.h"
#include "timeline/print.h"
#include "view/vitals_output.h"

static double seconds(int64_t ns)
{
	int64_t milliseconds = ns / MILLISECOND;

	return (double)milliseconds / 1000;
}

static double rounded(double percent)
{
	return (double)(int64_t)(percent * 100 + 0.5) / 100;
}

static json_t *load_json(const struct load *load)
{
	json_t *consumers = json_array();

	for (size_t i = 0; i < load->consumer_count; i++) {
		const struct consumer *consumer = &load->consumers[i];

		json_array_append_new(
			consumers, json_pack("{so sf sf}", "process", json_text(consumer->process),
					     "percent", rounded(load_percent(load, consumer->busy)),
					     "cpu_seconds", seconds((int64_t)consumer->busy)));
	}
	return json_pack("{sf sf sf sf so}", "start", seconds(load->start), "end",
			 seconds(load->end), "percent", rounded(load_percent(load, load->busy)),
			 "cpu_seconds", seconds((int64_t)load->busy), "consumers", consumers);
}

/* Releases `more`. NULL if either is. */
static json_t *joined(json_t *object, json_t *more)
{
	if (json_object_update_new(object, more) == 0)
		return object;
	json_decref(object);
	return NULL;
}

static json_t *entry_json(const struct entry *entry)
{
	static const char *const kinds[] = { "load", "mark", "gap", "reboot" };
	json_t *object =
		json_pack("{ss si sf sf}", "type", kinds[entry->kind], "boot", entry->boot, "start",
			  seconds(entry->load.start), "end", seconds(entry->load.end));

	if (entry->kind == ENTRY_LOAD)
		object = joined(joined(object, load_json(&entry->load)),
				json_pack("{sf so}", "peak_percent", rounded(entry->peak_percent),
					  "vitals", vitals_json(&entry->load.vitals)));
	if (entry->kind == ENTRY_LOAD || entry->kind == ENTRY_MARK)
		object = joined(object,
				json_pack("{so}", "phase",
					  *entry->phase ? json_text(entry->phase) : json_null()));
	return object;
}

static json_t *peak_json(const struct peak *peak)
{
	struct load_period period = load_period_of(&peak->load);

	if (!peak->load.capacity)
		return json_null();
	return joined(load_json(&peak->load),
		      json_pack("{ss ss sb}", "since", period.since.text, "until",
				period.until.text, "has_samples", peak->has_samples));
}

bool chart_print_json(const struct chart *chart, json_t *more)
{
	json_t *boards = json_array();
	bool ok = true;

	vec_for_each(track, &chart->tracks) {
		json_t *rows = json_array();

		vec_for_each(entry, &track->entries)
			ok &= json_array_append_new(rows, entry_json(entry)) == 0;
		ok &= json_array_append_new(
			      boards,
			      json_pack("{so so so so so}", "board", json_text(track->board),
					"busiest", peak_json(&track->peak), "vitals",
					vitals_json(&track->vitals), "growing",
					growers_json(&track->growers), "rows", rows)) == 0;
	}

	json_t *all = json_pack("{sf so}", "step_seconds", seconds(chart->step), "boards", boards);

	return json_print(joined(all, more)) && ok;
}
