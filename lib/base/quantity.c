#include "base/quantity.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/clock.h"

/* Keeps sums of two quantities inside int64_t. */
#define QUANTITY_MAX 4e18

struct unit {
	const char *names; /* each between spaces; two spaces allow a bare number */
	double scale;
};

static const char *skip_spaces(const char *text)
{
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

/* Reads one number and its unit, and moves `text` past them. */
static bool read_term(const char **text, const struct unit *units, double *value)
{
	const char *start = skip_spaces(*text);
	size_t digits = strspn(start, "0123456789."), letters = 0;
	char name[24], *end;
	double number = strtod(start, &end);

	if (!digits || end != start + digits)
		return false;

	const char *unit = skip_spaces(end);

	while (isalpha((unsigned char)unit[letters]) || unit[letters] == '%')
		letters++;
	snprintf(name, sizeof(name), " %.*s ", (int)MIN(letters, 20), unit);
	*text = skip_spaces(unit + letters);
	for (; units->names; units++) {
		if (strcasestr(units->names, name)) {
			*value = number * units->scale;
			return *value <= QUANTITY_MAX;
		}
	}
	return false;
}

bool parse_duration(const char *text, int64_t *ns, struct error *error)
{
	static const struct unit units[] = {
		{ " ms msec millisecond milliseconds ", MILLISECOND },
		{ "  s sec secs second seconds ", SECOND },
		{ " m min mins minute minutes ", MINUTE },
		{ " h hr hrs hour hours ", HOUR },
		{ " d day days ", DAY },
		{ " w week weeks ", 7 * DAY },
		{ 0 },
	};
	const char *next = text;
	double total = 0, term;

	do {
		/* In "1h30" and "1 000" the bare number is not seconds. */
		bool bare_tail = next != text && !next[strspn(next, "0123456789. \t")];

		if (bare_tail || !read_term(&next, units, &term) || total + term > QUANTITY_MAX)
			return fail(error, "'%s' is not a duration; write it like 10s, 5m or 1h30m",
				    text);
		total += term;
	} while (*next);
	*ns = (int64_t)(total + 0.5);
	return true;
}

bool parse_duration_with_unit(const char *text, int64_t *ns, struct error *error)
{
	bool is_bare = !text[strspn(text, "0123456789. \t")];

	if (!parse_duration(text, ns, error))
		return false;
	if (is_bare && *ns)
		return fail(error, "'%s' needs a unit, as in 50ms or 2s", text);
	return true;
}

static bool parse_single(const char *text, const struct unit *units, double *value)
{
	return read_term(&text, units, value) && !*text;
}

bool parse_size(const char *text, uint64_t *bytes, struct error *error)
{
	static const struct unit units[] = {
		{ "  b byte bytes ", 1 },
		{ " k kb kib ", 1 << 10 },
		{ " m mb mib ", 1 << 20 },
		{ " g gb gib ", 1 << 30 },
		{ 0 },
	};
	double value;

	if (!parse_single(text, units, &value))
		return fail(error, "'%s' is not a size; write it like 16KiB or 64MiB", text);
	*bytes = (uint64_t)value;
	return true;
}

bool parse_count(const char *text, uint64_t *count, struct error *error)
{
	static const struct unit units[] = {
		{ "  hz ", 1 }, { " k khz ", 1e3 }, { " m ", 1e6 }, { " g ", 1e9 }, { 0 },
	};
	double value;

	/* "1.000" is one or a thousand, depending on who typed it. */
	if (!parse_single(text, units, &value) || (strchr(text, '.') && !strpbrk(text, "kKmMgG")))
		return fail(error, "'%s' is not a whole number; write it like 1000 or 100k", text);
	*count = (uint64_t)(value + 0.5);
	return true;
}

bool parse_percent(const char *text, double *percent, struct error *error)
{
	static const struct unit units[] = { { "  % ", 1 }, { 0 } };

	return parse_single(text, units, percent) ||
	       fail(error, "'%s' is not a percentage; write it like 1%% or 0.5%%", text);
}

struct short_text format_duration(int64_t ns)
{
	struct short_text result;

	if (ns < SECOND)
		snprintf(result.text, sizeof(result.text), "%" PRId64 " ms", ns / MILLISECOND);
	else if (ns < 2 * MINUTE)
		snprintf(result.text, sizeof(result.text), "%.1f s", (double)ns / SECOND);
	else if (ns < 2 * HOUR)
		snprintf(result.text, sizeof(result.text), "%.1f min", (double)ns / MINUTE);
	else if (ns < 2 * DAY)
		snprintf(result.text, sizeof(result.text), "%.1f h", (double)ns / HOUR);
	else
		snprintf(result.text, sizeof(result.text), "%.1f days", (double)ns / DAY);
	return result;
}

struct short_text format_size(uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB" };
	struct short_text result;
	double value = (double)bytes;
	size_t unit = 0;

	for (; value >= 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
		value /= 1024;
	snprintf(result.text, sizeof(result.text), "%.*f %s", unit > 0, value, units[unit]);
	return result;
}

struct short_text format_time(int64_t wall_ns)
{
	struct short_text result = { "?" };
	time_t seconds = (time_t)(wall_ns / SECOND);
	struct tm local;

	if (localtime_r(&seconds, &local))
		strftime(result.text, sizeof(result.text), "%F %T", &local);
	return result;
}
