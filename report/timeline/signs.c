#include "timeline/signs.h"

#include "base/text.h"
#include "timeline/bar.h"
#include "view/vitals_output.h"

#define MEBIBYTE 1048576.0
#define MEGA 1e6
/* Most chips throttle below this. */
#define USUAL_TOP_TEMPERATURE 100

const char *const chart_subject_names[] = { "load", "memory", "frequency", "temperature",
					    "ddr",  "l2",     NULL };

static const struct sign {
	enum vital vital;
	double unit;
	int decimals;
	bool is_worst_when_low;
	const char *title, *unit_name, *extreme_name, *legend, *worst_name;
	const char *remedy;
} signs[] = {
	[SHOW_MEMORY] = { VITAL_MEMORY_AVAILABLE, MEBIBYTE, 1, true, "available memory", "MiB",
			  "Least", "# used, - at most", "Least available",
			  "stores of 0.1 and imported ones have none" },
	[SHOW_FREQUENCY] = { VITAL_FREQUENCY, MEGA, 0, true, "CPU frequency", "MHz", "Least",
			     "# least, - mean", "Slowest",
			     "the kernel needs CONFIG_CPU_FREQ and a driver for it" },
	[SHOW_TEMPERATURE] = { VITAL_TEMPERATURE, 1, 1, false, "temperature", "degrees C", "Peak",
			       "# mean, - peak", "Hottest",
			       "the kernel needs a thermal zone for the CPU: CONFIG_IMX_THERMAL on an i.MX6" },
	[SHOW_DDR] = { VITAL_DDR, MEGA, 0, false, "DDR bandwidth", "MB/s", "Peak", "# mean, - peak",
		       "Most",
		       "set 'ddr = yes' under [vitals] in caromd.conf, or give --ddr to 'carom record'" },
	[SHOW_L2] = { VITAL_L2_REQUESTS, MEGA, 2, false, "L2 hit rate", "percent of data reads",
		      "M/s", "# hits", NULL,
		      "set 'l2 = yes' under [vitals] in caromd.conf, or give --l2 to 'carom record'" },
};

bool signs_check(const struct chart *chart, struct error *error)
{
	const struct sign *sign = &signs[chart->subject];

	vec_for_each(track, &chart->tracks)
		if (vitals_have(&track->vitals, sign->vital))
			return true;
	return fail(error, "no %s was recorded in that period; %s", sign->title, sign->remedy);
}

void signs_print_title(const struct chart *chart, const struct track *track)
{
	const struct sign *sign = &signs[chart->subject];

	printf("%s in %s", sign->title, sign->unit_name);
	if (chart->subject == SHOW_MEMORY)
		printf(", of %.0f", vitals_get(&track->vitals, VITAL_MEMORY_TOTAL).high / MEBIBYTE);
}

void signs_print_heading(const struct chart *chart)
{
	const struct sign *sign = &signs[chart->subject];

	printf(" %7s %7s  ", "Mean", sign->extreme_name);
	if (chart->subject == SHOW_MEMORY)
		printf("%-*s  Resident MiB (^ grows)\n", BAR_WIDTH, sign->legend);
	else
		puts(sign->legend);
}

static double worst_of(const struct sign *sign, const struct vitals *vitals)
{
	struct vital_range range = vitals_get(vitals, sign->vital);

	return sign->is_worst_when_low ? range.low : range.high;
}

static struct chart_bar bar_of(const struct chart *chart, const struct track *track,
			       const struct vitals *vitals)
{
	enum vital which = signs[chart->subject].vital;
	struct vital_range range = vitals_get(vitals, which);
	double full = MAX(vitals_get(&track->vitals, which).high, 1);

	if (chart->subject == SHOW_MEMORY) {
		full = MAX(vitals_get(vitals, VITAL_MEMORY_TOTAL).high, 1);
		return chart_bar(100 - 100 * range.mean / full, 100 - 100 * range.low / full);
	}
	if (chart->subject == SHOW_FREQUENCY)
		return chart_bar(100 * range.low / full, 100 * range.mean / full);
	if (chart->subject == SHOW_TEMPERATURE)
		full = MAX(full, USUAL_TOP_TEMPERATURE);
	return chart_bar(100 * range.mean / full, 100 * range.high / full);
}

/* As many as fit and at least one, with those that grow steadily first. */
static void print_residents(const struct track *track, const struct residents *list, size_t columns)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	struct residents ordered = { 0 };
	size_t used = 0;

	for (size_t i = 0; i < track->growers.count; i++) {
		const struct grower *grower = &track->growers.all[i];
		const struct resident *found = residents_find(list, &grower->resident);

		if (found && grower->bytes_per_second > 0)
			residents_append(&ordered, found);
	}

	size_t growing = ordered.count;

	for (size_t i = 0; i < list->count; i++)
		residents_append(&ordered, &list->all[i]);
	for (size_t i = 0; i < ordered.count; i++) {
		char text[128];

		used += (size_t)snprintf(text, sizeof(text), "%s %s %.1f%s", i ? "," : "",
					 text_printable(&scratch, ordered.all[i].process, ""),
					 ordered.all[i].size / 1024.0, i < growing ? "^" : "");
		if (i && used > columns)
			break;
		fputs(text, stdout);
	}
}

void signs_print_row(const struct chart *chart, const struct track *track,
		     const struct vitals *vitals, size_t columns)
{
	const struct sign *sign = &signs[chart->subject];
	double mean = vitals_get(vitals, sign->vital).mean / sign->unit, hits;

	if (chart->subject == SHOW_L2 && vitals_l2_hit_percent(vitals, &hits)) {
		printf(" %6.1f%% %7.*f |%s|\n", hits, sign->decimals, mean,
		       chart_bar(hits, 0).text);
		return;
	}
	if (chart->subject == SHOW_L2 || !vitals_have(vitals, sign->vital)) {
		printf(" %7s\n", "-");
		return;
	}

	size_t used = (size_t)printf(" %7.*f %7.*f |%s|", sign->decimals, mean, sign->decimals,
				     worst_of(sign, vitals) / sign->unit,
				     bar_of(chart, track, vitals).text);

	if (chart->subject == SHOW_MEMORY)
		print_residents(track, &vitals->residents, columns - MIN(used, columns));
	if (chart->subject == SHOW_DDR)
		printf(" %.0f written", vitals_get(vitals, VITAL_DDR_WRITTEN).mean / MEGA);
	putchar('\n');
}

static void print_worst(const struct sign *sign, const struct track *track)
{
	double worst = worst_of(sign, &track->vitals);

	vec_for_each(row, &track->entries) {
		if (!vitals_have(&row->load.vitals, sign->vital) ||
		    worst_of(sign, &row->load.vitals) != worst)
			continue;
		printf("\n%s: %.*f %s, in the row from %s\n", sign->worst_name, sign->decimals,
		       worst / sign->unit, sign->unit_name, format_time(row->load.start).text);
		return;
	}
}

static void print_growers(const struct growers *growers)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	for (const struct grower *one = growers->all; one < growers->all + growers->count; one++) {
		printf("%s (%u) grew from %s to %s in %s",
		       text_printable(&scratch, one->resident.process, ""),
		       (unsigned)one->resident.pid, format_resident_size(one->first_size).text,
		       format_resident_size(one->resident.size).text,
		       format_duration(one->end - one->start).text);
		if (one->bytes_per_second > 0)
			printf(", steadily: %s", format_growth_pace(one->bytes_per_second).text);
		putchar('\n');
	}
}

void signs_print_summary(const struct chart *chart, const struct track *track)
{
	if (signs[chart->subject].worst_name)
		print_worst(&signs[chart->subject], track);
	if (chart->subject == SHOW_MEMORY)
		print_growers(&track->growers);
}
