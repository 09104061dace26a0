#include "view/measure.h"

#include <inttypes.h>

#include "base/clock.h"

struct short_text format_length(uint64_t ns)
{
	static const struct {
		double size;
		const char *name;
	} units[] = { { MICROSECOND, "us" }, { MILLISECOND, "ms" }, { SECOND, "s" } };
	struct short_text result;
	size_t unit = 0;

	while (unit + 1 < ARRAY_SIZE(units) && (double)ns >= 999.5 * units[unit].size)
		unit++;

	double value = (double)ns / units[unit].size;
	int decimals =
		unit && ns % (uint64_t)units[unit].size ? (value < 9.995) + (value < 99.95) : 0;

	snprintf(result.text, sizeof(result.text), "%.*f%s%s", decimals, value, ns ? " " : "",
		 ns ? units[unit].name : "");
	return result;
}

const char *measure_title(const char *event)
{
	return event_is_time(event) ? "Time" : "Samples";
}

struct short_text measure_text(const char *event, struct amount amount)
{
	struct short_text count;

	snprintf(count.text, sizeof(count.text), "%" PRIu64, amount.samples);
	return event_is_time(event) ? format_length(amount.weight) : count;
}

struct phrase measure_phrase(const char *event, struct amount amount)
{
	struct phrase phrase;

	if (event_is_wait(event))
		snprintf(phrase.text, sizeof(phrase.text), "%s of %s (%" PRIu64 " wait%s)",
			 format_length(amount.weight).text, event, amount.samples,
			 amount.samples == 1 ? "" : "s");
	else
		snprintf(phrase.text, sizeof(phrase.text), "%s%s of %s",
			 measure_text(event, amount).text, event_is_time(event) ? "" : " samples",
			 event);
	return phrase;
}
