#include "view/vitals_output.h"

#include "base/clock.h"

#define MEGA 1e6

const struct vital_label vital_labels[] = {
	{ "Available", "MiB", 1 << 20, VITAL_MEMORY_AVAILABLE, 1 },
	{ "Clock", "MHz", MEGA, VITAL_FREQUENCY, 0 },
	{ "Chip", "C", 1, VITAL_TEMPERATURE, 1 },
	{ "DDR", "MB/s", MEGA, VITAL_DDR, 0 },
	{ 0 },
};

bool vitals_l2_hit_percent(const struct vitals *vitals, double *percent)
{
	double requests = vitals_get(vitals, VITAL_L2_REQUESTS).mean;

	if (!vitals_have(vitals, VITAL_L2_REQUESTS) || requests <= 0)
		return false;
	*percent = MIN(100 * vitals_get(vitals, VITAL_L2_HITS).mean / requests, 100);
	return true;
}

struct short_text format_resident_size(uint32_t kibibytes)
{
	return format_size((uint64_t)kibibytes << 10);
}

struct short_text format_growth_pace(double bytes_per_second)
{
	static const struct {
		const char *name;
		int64_t length;
	} units[] = { { "a minute", MINUTE }, { "an hour", HOUR }, { "a day", DAY } };
	struct short_text result;

	for (size_t i = 0; i < ARRAY_SIZE(units); i++) {
		double bytes = MIN(bytes_per_second * (double)units[i].length / SECOND, 1e18);

		snprintf(result.text, sizeof(result.text), "%.30s %s",
			 format_size((uint64_t)bytes).text, units[i].name);
		if (bytes >= 1 << 20)
			break;
	}
	return result;
}

void vitals_describe(const struct vitals *vitals, struct buffer *text)
{
	const char *separator = "";
	double hits;

	for (const struct vital_label *label = vital_labels; label->name; label++) {
		if (!vitals_have(vitals, label->which))
			continue;
		buffer_printf(text, "%s%s %.*f %s", separator, label->name, label->decimals,
			      vitals_get(vitals, label->which).mean / label->unit,
			      label->unit_name);
		separator = ", ";
	}
	if (vitals_l2_hit_percent(vitals, &hits))
		buffer_printf(text, "%sL2 hits %.0f%%", separator, hits);
}

static json_t *range_json(const struct vitals *vitals, enum vital which, double unit)
{
	struct vital_range range = vitals_get(vitals, which);

	if (!vitals_have(vitals, which))
		return json_null();
	return json_pack("{sf sf sf}", "low", json_rounded(range.low / unit), "mean",
			 json_rounded(range.mean / unit), "high", json_rounded(range.high / unit));
}

static json_t *residents_json(const struct residents *list)
{
	json_t *array = json_array();

	for (const struct resident *one = list->all; one < list->all + list->count; one++)
		json_array_append_new(array,
				      json_pack("{so sI sI}", "process", json_text(one->process),
						"pid", (json_int_t)one->pid, "resident_bytes",
						(json_int_t)one->size << 10));
	return array;
}

json_t *vitals_json(const struct vitals *vitals)
{
	double hits = 0;
	bool has_hits = vitals_l2_hit_percent(vitals, &hits);

	return json_pack("{so so so so so so so so so}", "total_bytes",
			 range_json(vitals, VITAL_MEMORY_TOTAL, 1), "available_bytes",
			 range_json(vitals, VITAL_MEMORY_AVAILABLE, 1), "mhz",
			 range_json(vitals, VITAL_FREQUENCY, MEGA), "celsius",
			 range_json(vitals, VITAL_TEMPERATURE, 1), "ddr_mb_per_second",
			 range_json(vitals, VITAL_DDR, MEGA), "ddr_written_mb_per_second",
			 range_json(vitals, VITAL_DDR_WRITTEN, MEGA), "l2_requests_per_second",
			 range_json(vitals, VITAL_L2_REQUESTS, 1), "l2_hit_percent",
			 has_hits ? json_real(json_rounded(hits)) : json_null(), "processes",
			 residents_json(&vitals->residents));
}

json_t *growers_json(const struct growers *growers)
{
	json_t *array = json_array();

	for (const struct grower *one = growers->all; one < growers->all + growers->count; one++)
		json_array_append_new(
			array,
			json_pack("{so sI sf sf sI sI so}", "process",
				  json_text(one->resident.process), "pid",
				  (json_int_t)one->resident.pid, "start",
				  json_rounded((double)one->start / SECOND), "end",
				  json_rounded((double)one->end / SECOND), "first_bytes",
				  (json_int_t)one->first_size << 10, "last_bytes",
				  (json_int_t)one->resident.size << 10, "steady_bytes_per_second",
				  one->bytes_per_second > 0
					  ? json_real(json_rounded(one->bytes_per_second))
					  : json_null()));
	return array;
}
