#include "flame/vital_strips.h"

#include "view/vitals_output.h"
#include "view/vitals_summary.h"

#define MAX_PROCESS_STRIPS 3

struct strips {
	const struct timeline *timeline;
	const char *patterns;
	struct vitals_summary summary;
	struct vitals slices[TIMELINE_MAX_SLICES];
};

static bool add_interval(void *context, struct segment_cursor *cursor, struct error *error)
{
	struct strips *strips = context;
	const struct timeline *timeline = strips->timeline;
	size_t slice = 0;

	if (!cursor->sizes.body)
		return true;
	vec_for_each(load, &cursor->span.loads) {
		int64_t middle =
			load->start + (load->end - load->start) / 2 + cursor->span.wall_offset;

		while (slice + 1 < timeline->count && timeline->slices[slice + 1].start <= middle)
			slice++;
		vitals_add(&strips->slices[slice], &load->vitals);
	}
	return vitals_summary_add(&strips->summary, &cursor->span, strips->patterns) ||
	       fail_memory(error);
}

/* The page takes the mean of a period by these weights. */
static json_t *figures_json(struct vital_range range, double unit, double weight)
{
	return json_pack("[ffff]", json_rounded(range.low / unit), json_rounded(range.mean / unit),
			 json_rounded(range.high / unit), json_rounded(weight));
}

static json_t *sign_strip(const struct strips *strips, const struct vital_label *label)
{
	json_t *slices = json_array();

	for (const struct vitals *one = strips->slices;
	     one < strips->slices + strips->timeline->count; one++)
		json_array_append_new(
			slices, vitals_have(one, label->which)
					? figures_json(vitals_get(one, label->which), label->unit,
						       one->gauges[label->which].seconds)
					: json_null());
	return json_pack("{ss ss si so}", "name", label->name, "unit", label->unit_name, "decimals",
			 label->decimals, "slices", slices);
}

static json_t *l2_strip(const struct strips *strips)
{
	json_t *slices = json_array();
	double hits;

	for (const struct vitals *one = strips->slices;
	     one < strips->slices + strips->timeline->count; one++) {
		const struct gauge *requests = &one->gauges[VITAL_L2_REQUESTS];

		json_array_append_new(
			slices, vitals_l2_hit_percent(one, &hits)
					? figures_json((struct vital_range){ hits, hits, hits }, 1,
						       (double)requests->mean * requests->seconds)
					: json_null());
	}
	return json_pack("{ss ss si so}", "name", "L2 hits", "unit", "%", "decimals", 1, "slices",
			 slices);
}

static json_t *process_strip(const struct strips *strips, const struct resident *process,
			     double pace)
{
	json_t *slices = json_array();

	for (size_t i = 0; i < strips->timeline->count; i++) {
		const struct resident *found =
			residents_find(&strips->slices[i].residents, process);
		double size = found ? found->size : 0;

		json_array_append_new(
			slices,
			found ? figures_json((struct vital_range){ size, size, size }, 1024, 1)
			      : json_null());
	}
	return json_pack("{so ss si so sb ss}", "name", json_text(process->process), "unit",
			 "MiB resident", "decimals", 1, "slices", slices, "isProcess", true,
			 "growth", pace > 0 ? format_growth_pace(pace).text : "");
}

static json_t *strips_json(const struct strips *strips)
{
	const struct vitals *sum = &strips->summary.sum;
	struct growers growers = growth_rank(&strips->summary.growth);
	struct residents shown = { 0 };
	json_t *array = json_array();
	double hits;

	for (const struct vital_label *label = vital_labels; label->name; label++)
		if (vitals_have(sum, label->which))
			json_array_append_new(array, sign_strip(strips, label));
	if (vitals_l2_hit_percent(sum, &hits))
		json_array_append_new(array, l2_strip(strips));
	for (size_t i = 0; i < growers.count && growers.all[i].bytes_per_second > 0; i++)
		residents_append(&shown, &growers.all[i].resident);
	for (size_t i = 0; i < sum->residents.count; i++)
		residents_append(&shown, &sum->residents.all[i]);
	for (size_t i = 0; i < MIN(shown.count, MAX_PROCESS_STRIPS); i++)
		json_array_append_new(array,
				      process_strip(strips, &shown.all[i],
						    growers_pace_of(&growers, &shown.all[i])));
	return array;
}

/* With no '<' in it, nothing can end the script element. JSON has that only inside strings. */
static void put_json(json_t *value, struct buffer *out)
{
	CLEANUP(freep) char *text = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(12));

	json_decref(value);
	out->failed |= !text;
	for (const char *next = text ?: ""; *next; next++) {
		if (*next == '<')
			buffer_printf(out, "\\u003c");
		else
			buffer_bytes(out, next, 1);
	}
}

bool vital_strips_write(const struct timeline *timeline, struct input *input, struct buffer *out,
			struct error *error)
{
	CLEANUP(freep) struct strips *strips = calloc(1, sizeof(*strips));

	if (!strips)
		return fail_memory(error);
	strips->timeline = timeline;
	strips->patterns = input->query.selection.process;

	bool ok = store_set_visit(&input->set, &input->query, add_interval, strips,
				  &(struct store_findings){ 0 }, error);

	if (ok)
		put_json(strips_json(strips), out);
	vitals_summary_free(&strips->summary);
	return ok && (!out->failed || fail_memory(error));
}
