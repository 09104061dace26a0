/* The input is what someone types for a time, a duration, a size or a number. */
#include "fuzz.h"

#include "base/clock.h"
#include "base/quantity.h"
#include "cli/when.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	/* The day after the clocks go back in this zone. */
	static const int64_t now = INT64_C(1793016000) * SECOND;
	CLEANUP(freep) char *text = strndup((const char *)data, size);
	int64_t since, until, duration;
	struct error error;
	uint64_t number;
	double percent;

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", true);
	if (parse_when(text, now, NULL, &since, &error)) {
		format_time(since);
		parse_when("03:10", now, &since, &until, &error);
		parse_when(text, now, &since, &until, &error);
	}
	if (parse_duration(text, &duration, &error) &&
	    (duration < 0 || !*format_duration(duration).text))
		abort();
	if (parse_size(text, &number, &error) && !*format_size(number).text)
		abort();
	parse_count(text, &number, &error);
	if (parse_percent(text, &percent, &error) && !(percent >= 0))
		abort();
	return 0;
}
