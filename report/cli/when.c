#include "cli/when.h"

#include <ctype.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"

#define HOW_TO_WRITE \
	"write it like 10m, \"2 hours ago\", 03:10, \"last Tuesday 03:10\" or 2026-03-01T03:10"

struct parts {
	struct tm fields; /* today's midnight at first */
	bool has_date, has_time, has_zone, is_weekday;
	long zone;
	int64_t fraction; /* of a second */
};

static bool take_word(const char **text, const char *word)
{
	size_t length = strlen(word);

	if (strncasecmp(*text, word, length) || isalpha((unsigned char)(*text)[length]))
		return false;
	*text += length;
	return true;
}

/* Leaves `text` and `fields` alone unless the whole format matches. */
static bool take_format(const char **text, const char *format, struct tm *fields)
{
	struct tm trial = *fields;
	const char *end = strptime(*text, format, &trial);

	if (!end || isdigit((unsigned char)*end))
		return false;
	*text = end;
	*fields = trial;
	return true;
}

static bool take_date(const char **text, struct parts *parts)
{
	struct tm *fields = &parts->fields, weekday = { 0 };
	const char *rest = *text;
	bool is_last = take_word(&rest, "last");

	rest += strspn(rest, " ");
	if (take_format(&rest, "%a", &weekday)) {
		int days_back = (fields->tm_wday - weekday.tm_wday + 7) % 7;

		fields->tm_mday -= days_back ?: is_last * 7;
		parts->is_weekday = true;
		*text = rest;
		return true;
	}
	if (take_word(text, "yesterday")) {
		fields->tm_mday--;
		return true;
	}
	if (take_word(text, "today"))
		return true;
	if (strspn(*text, "0123456789") != 4 ||
	    !(take_format(text, "%Y-%m-%d", fields) || take_format(text, "%Y/%m/%d", fields)))
		return false;
	*text += toupper((unsigned char)**text) == 'T';

	struct tm normal = *fields;

	/* The 30th of February would become a day in March. */
	timegm(&normal);
	return normal.tm_mday == fields->tm_mday;
}

static int64_t take_fraction(const char **text)
{
	int64_t fraction = 0, place = SECOND;

	if (**text != '.')
		return 0;
	for (++*text; isdigit((unsigned char)**text); ++*text) {
		place /= 10;
		fraction += (**text - '0') * place;
	}
	return fraction;
}

static bool take_time(const char **text, struct parts *parts)
{
	static const char *const formats[] = { "%I:%M:%S %p", "%I:%M %p", "%I %p", "%H:%M:%S",
					       "%H:%M" };

	for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
		if (take_format(text, formats[i], &parts->fields)) {
			parts->fraction = take_fraction(text);
			return true;
		}
	}
	return false;
}

static bool take_two_digits(const char **text, int *number)
{
	if (strspn(*text, "0123456789") < 2)
		return false;
	*number = ((*text)[0] - '0') * 10 + (*text)[1] - '0';
	*text += 2;
	return true;
}

/* +01, +0100 or +01:00. Not every strptime() knows %z. */
static bool take_zone(const char **text, struct parts *parts)
{
	const char *rest = *text + 1;
	int hours, minutes = 0;

	if (take_word(text, "utc") || take_word(text, "z"))
		return true;
	if ((**text != '+' && **text != '-') || !take_two_digits(&rest, &hours))
		return false;
	if (*rest == ':' && isdigit((unsigned char)rest[1]))
		rest++;
	take_two_digits(&rest, &minutes);
	if (isdigit((unsigned char)*rest) || minutes > 59)
		return false;
	parts->zone = hours * 3600L + minutes * 60L;
	if (**text == '-')
		parts->zone = -parts->zone;
	*text = rest;
	return true;
}

static bool split(const char *text, struct parts *parts)
{
	while (*(text += strspn(text, " ,"))) {
		if (take_word(&text, "at") || take_word(&text, "on"))
			continue;
		if (!parts->has_date && take_date(&text, parts))
			parts->has_date = true;
		else if (!parts->has_time && take_time(&text, parts))
			parts->has_time = true;
		else if (!parts->has_zone && parts->has_time && take_zone(&text, parts))
			parts->has_zone = true;
		else
			return false;
	}
	return parts->has_date || parts->has_time;
}

/* How many moments have this local time: 0 or 2 where the clocks change. */
static int to_seconds(const struct parts *parts, int days_later, int64_t *seconds)
{
	struct tm wanted = parts->fields;
	int count = 0;

	wanted.tm_mday += days_later;
	*seconds = timegm(&wanted) - parts->zone;
	if (parts->has_zone)
		return 1;
	for (int is_summer = 0; is_summer < 2; is_summer++) {
		struct tm local = wanted;

		local.tm_isdst = is_summer;

		time_t moment = mktime(&local);

		if (local.tm_isdst == is_summer && local.tm_hour == wanted.tm_hour &&
		    local.tm_min == wanted.tm_min) {
			*seconds = moment;
			count++;
		}
	}
	return count;
}

static bool parse_calendar(const char *text, int64_t now, const int64_t *after, int64_t *moment,
			   struct error *error)
{
	struct parts parts = { 0 };
	time_t today = (time_t)(now / SECOND);
	int64_t seconds;

	localtime_r(&today, &parts.fields);
	parts.fields.tm_hour = parts.fields.tm_min = parts.fields.tm_sec = 0;
	if (!split(text, &parts)) {
		bool is_slashed = strchr(text, '/') || strchr(text, '.') != strrchr(text, '.');

		return fail(error, "'%s' is not a time%s; " HOW_TO_WRITE, text,
			    is_slashed ? ", as day and month could be either way round" : "");
	}
	if (!parts.has_date && after) {
		struct tm day;

		today = (time_t)(*after / SECOND);
		localtime_r(&today, &day);
		parts.fields.tm_year = day.tm_year;
		parts.fields.tm_mon = day.tm_mon;
		parts.fields.tm_mday = day.tm_mday;
	}

	int count = to_seconds(&parts, 0, &seconds);

	if (!parts.has_date && after && seconds <= *after / SECOND)
		count = to_seconds(&parts, 1, &seconds);
	else if ((parts.is_weekday || (!parts.has_date && !after)) && seconds > now / SECOND)
		count = to_seconds(&parts, parts.is_weekday ? -7 : -1, &seconds);
	if (count != 1)
		return fail(
			error,
			"'%s' %s here, because the clocks change; add the offset from UTC, as in +01:00",
			text, count ? "comes twice" : "does not exist");
	return (!__builtin_mul_overflow(seconds, SECOND, moment) &&
		!__builtin_add_overflow(*moment, parts.fraction, moment)) ||
	       fail(error, "'%s' is too far from now", text);
}

bool parse_when(const char *text, int64_t now, const int64_t *after, int64_t *moment,
		struct error *error)
{
	char copy[128];
	int64_t duration;

	text_copy(copy, sizeof(copy), text);

	char *plain = text_trim(copy);
	size_t length = strlen(plain);

	if (!strcasecmp(plain, "now")) {
		*moment = now;
		return true;
	}
	if (*plain == '@')
		return parse_duration(plain + 1, moment, error);
	if (length && strspn(plain, "0123456789.-") == length && !strchr(plain + 1, '-') &&
	    strchr(plain, '.') == strrchr(plain, '.'))
		return fail(error, "'%s' has no unit; " HOW_TO_WRITE, text);
	if (length > 3 && !strcasecmp(plain + length - 3, "ago"))
		plain[length - 3] = 0;
	if (!parse_duration(plain + (*plain == '-'), &duration, error))
		return parse_calendar(text, now, after, moment, error);
	*moment = now - duration;
	return true;
}

bool when_is_relative(const char *text)
{
	struct error ignored;
	int64_t now = clock_ns(CLOCK_REALTIME), moment, later;

	return parse_when(text, now, NULL, &moment, &ignored) &&
	       parse_when(text, now + 1, NULL, &later, &ignored) && later == moment + 1;
}
