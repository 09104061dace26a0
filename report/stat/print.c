#include "stat/print.h"

#include <inttypes.h>

#include "base/quantity.h"
#include "view/json_output.h"
#include "view/ratios.h"

#define MEGABYTE 1e6

static double seconds_of(uint64_t time)
{
	return (double)time / SECOND;
}

static double counted_percent(uint64_t time_running, uint64_t time_enabled)
{
	return time_enabled ? 100 * (double)time_running / (double)time_enabled : 100;
}

/* A process that slept throughout has no time enabled, and its count of 0 is right. */
static bool is_known(const struct event_tally *one)
{
	return one->time_running || !one->time_enabled;
}

static bool is_estimate(const struct event_tally *one)
{
	return one->event.is_approximate || one->time_running < one->time_enabled;
}

static double per_second(const struct tally *tally, uint64_t count)
{
	return (double)count / seconds_of((uint64_t)MAX(tally->elapsed, 1));
}

/* An event of that sort that counted something, in the same mode as `peer`. */
static const struct event_tally *find_base(const struct tally *tally, const struct event *peer,
					   bool (*is_wanted)(const char *name))
{
	for (const struct event_tally *one = tally->events;
	     one < tally->events + tally->event_count; one++)
		if (is_wanted(one->event.name) && one->count &&
		    one->event.user_only == peer->user_only &&
		    one->event.kernel_only == peer->kernel_only)
			return one;
	return NULL;
}

static bool find_ipc(const struct tally *tally, const struct event_tally *one, double *ipc)
{
	const struct event_tally *cycles = find_base(tally, &one->event, event_name_is_cycles);

	if (!cycles || !is_known(one) || !event_name_is_instructions(one->event.name))
		return false;
	*ipc = (double)one->count / (double)cycles->count;
	return true;
}

static bool find_per_kinst(const struct tally *tally, const struct event_tally *one, double *ratio)
{
	const struct event_tally *base = find_base(tally, &one->event, event_name_is_instructions);

	if (!base || base == one || !is_known(one) || !event_is_hardware(&one->event) ||
	    event_name_is_cycles(one->event.name))
		return false;
	*ratio = 1000 * (double)one->count / (double)base->count;
	return true;
}

static double l2_hit_percent(const struct traffic_counts *counts)
{
	return 100 * (double)counts->values[L2_HITS] / (double)counts->values[L2_REQUESTS];
}

static struct short_text with_commas(uint64_t count)
{
	struct short_text result = { "" };
	char digits[24], *next = result.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);

	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*next++ = ',';
		*next++ = digits[i];
	}
	return result;
}

static struct short_text format_rate(double rate)
{
	static const char *const prefixes[] = { "", "k", "M", "G" };
	struct short_text result;
	size_t prefix = 0;

	for (; rate >= 1000 && prefix + 1 < ARRAY_SIZE(prefixes); prefix++)
		rate /= 1000;
	snprintf(result.text, sizeof(result.text), "%.2f %s/s", rate, prefixes[prefix]);
	return result;
}

static void end_line(uint64_t time_running, uint64_t time_enabled, struct buffer *text)
{
	if (time_running < time_enabled)
		buffer_printf(text, "  (had a counter %.0f%% of the time)",
			      counted_percent(time_running, time_enabled));
	buffer_printf(text, "\n");
}

static void write_event(const struct tally *tally, const struct event_tally *one,
			struct buffer *text)
{
	double ratio;

	if (!is_known(one)) {
		buffer_printf(text, "%18s  %-24s other events held the counters\n", "not counted",
			      one->event.name);
		return;
	}
	buffer_printf(text, "%18s%c %-24s %s", with_commas(one->count).text,
		      is_estimate(one) ? '~' : ' ', one->event.name,
		      event_is_timer(&one->event)
			      ? "nanoseconds"
			      : format_rate(per_second(tally, one->count)).text);
	if (find_ipc(tally, one, &ratio))
		buffer_printf(text, ", IPC %.2f", ratio);
	if (find_per_kinst(tally, one, &ratio))
		buffer_printf(text, ", %.2f in 1,000 instructions", ratio);
	end_line(one->time_running, one->time_enabled, text);
}

static void write_traffic(const struct tally *tally, struct buffer *text)
{
	const struct traffic_counts *ddr = &tally->ddr.counts, *l2 = &tally->l2.counts;

	if (tally->ddr.is_known) {
		buffer_printf(text, "%13.1f MB/s  DDR read",
			      traffic_per_second(ddr, DDR_READ_BYTES) / MEGABYTE);
		end_line(ddr->time_running, ddr->time_enabled, text);
		buffer_printf(text, "%13.1f MB/s  DDR written",
			      traffic_per_second(ddr, DDR_WRITTEN_BYTES) / MEGABYTE);
		end_line(ddr->time_running, ddr->time_enabled, text);
	}
	if (tally->l2.is_known && l2->values[L2_REQUESTS]) {
		buffer_printf(text, "%17.1f%%  %-24s of %s data reads", l2_hit_percent(l2),
			      "L2 hits", format_rate(traffic_per_second(l2, L2_REQUESTS)).text);
		end_line(l2->time_running, l2->time_enabled, text);
	}
}

void tally_write_text(const struct tally *tally, struct buffer *text)
{
	bool has_estimate = false;

	buffer_printf(text, "%16.3f s  elapsed\n", seconds_of((uint64_t)tally->elapsed));
	buffer_printf(text, "%16.3f s  %-24s %.2f of %d cores\n", seconds_of(tally->cpu_time),
		      "CPU time", per_second(tally, tally->cpu_time) / SECOND,
		      CPU_COUNT(&tally->cpus));
	for (size_t i = 0; i < tally->event_count; i++) {
		write_event(tally, &tally->events[i], text);
		has_estimate |= is_known(&tally->events[i]) && is_estimate(&tally->events[i]);
	}
	write_traffic(tally, text);
	if (has_estimate)
		buffer_printf(text, "\n~ marks an estimate.\n");
}

static json_t *real_or_null(bool is_there, double value)
{
	return is_there ? json_real(json_rounded(value)) : json_null();
}

static json_t *event_json(const struct tally *tally, const struct event_tally *one)
{
	double ratio = 0;
	bool has_ratio = find_per_kinst(tally, one, &ratio);

	return json_pack("{s:o, s:o, s:o, s:f, s:b}", "count",
			 is_known(one) ? json_integer((json_int_t)one->count) : json_null(),
			 "per_second", real_or_null(is_known(one), per_second(tally, one->count)),
			 "per_1000_instructions", real_or_null(has_ratio, ratio), "counted_percent",
			 json_rounded(counted_percent(one->time_running, one->time_enabled)),
			 "estimate", is_estimate(one));
}

static json_t *ddr_json(const struct traffic_counts *counts)
{
	return json_pack("{s:f, s:f, s:f}", "read_mb_per_second",
			 json_rounded(traffic_per_second(counts, DDR_READ_BYTES) / MEGABYTE),
			 "written_mb_per_second",
			 json_rounded(traffic_per_second(counts, DDR_WRITTEN_BYTES) / MEGABYTE),
			 "counted_percent",
			 json_rounded(counted_percent(counts->time_running, counts->time_enabled)));
}

static json_t *l2_json(const struct traffic_counts *counts)
{
	return json_pack("{s:o, s:f, s:f}", "hit_percent",
			 counts->values[L2_REQUESTS]
				 ? json_real(json_rounded(l2_hit_percent(counts)))
				 : json_null(),
			 "requests_per_second",
			 json_rounded(traffic_per_second(counts, L2_REQUESTS)), "counted_percent",
			 json_rounded(counted_percent(counts->time_running, counts->time_enabled)));
}

void tally_write_json(const struct tally *tally, struct buffer *text)
{
	json_t *events = json_object();
	bool has_ipc = false;
	double ipc = 0;

	for (size_t i = 0; i < tally->event_count; i++) {
		const struct event_tally *one = &tally->events[i];

		if (json_object_set_new(events, one->event.name, event_json(tally, one)) < 0)
			text->failed = true;
		has_ipc = has_ipc || find_ipc(tally, one, &ipc);
	}
	json_append(json_pack("{s:f, s:f, s:i, s:o, s:o, s:o, s:o, s:o}", "seconds",
			      seconds_of((uint64_t)tally->elapsed), "cpu_seconds",
			      seconds_of(tally->cpu_time), "cores", CPU_COUNT(&tally->cpus),
			      "events", events, "ipc", real_or_null(has_ipc, ipc), "ddr",
			      tally->ddr.is_known ? ddr_json(&tally->ddr.counts) : json_null(),
			      "l2", tally->l2.is_known ? l2_json(&tally->l2.counts) : json_null(),
			      "notes", json_notes(&tally->notes)),
		    text);
}
