#include "timeline/load_period.h"

#include <inttypes.h>

#include "base/clock.h"
#include "cli/when.h"

/* Not so in the hour that comes twice when the clocks go back. */
static bool reads_back(int64_t time)
{
	struct error ignored;
	int64_t parsed;

	return parse_when(format_time(time).text, time, NULL, &parsed, &ignored) && parsed == time;
}

static struct short_text format_epoch(int64_t ns)
{
	struct short_text result;

	snprintf(result.text, sizeof(result.text), "@%" PRId64 ".%03d", ns / SECOND,
		 (int)(ns % SECOND / MILLISECOND));
	return result;
}

/* A reader takes every interval that a period touches, so these are rounded inwards. */
struct load_period load_period_of(const struct load *load)
{
	int64_t since = roundup(load->start, SECOND), until = load->end / SECOND * SECOND;

	if (since < until && reads_back(since) && reads_back(until))
		return (struct load_period){ format_time(since), format_time(until) };
	return (struct load_period){ format_epoch(load->start + 2 * MILLISECOND),
				     format_epoch(load->end - MILLISECOND) };
}
