/* The daemon's answers on the control socket. */
#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "daemon.h"

static uint64_t memory_of(const char *status, const char *field)
{
	const char *line = strstr(status, field);

	return line ? strtoull(line + strlen(field), NULL, 10) * 1024 : 0;
}

/* Nothing that a user named can start another line. */
static void put_text(struct buffer *body, const char *key, const char *text)
{
	buffer_printf(body, "%s %.*s\n", key, (int)strcspn(text, "\n"), text);
}

static void put_number(struct buffer *body, const char *key, uint64_t number)
{
	buffer_printf(body, "%s %" PRIu64 "\n", key, number);
}

static void put_sampling(const struct daemon *daemon, struct buffer *body)
{
	const struct plan *plan = recorder_plan(daemon->recorder);

	put_text(body, "mode", plan_mode_name(plan));
	for (size_t i = 0; i < plan->list.count; i++)
		buffer_printf(body, "%s%s", i ? "," : "events ", plan->list.events[i].name);
	buffer_printf(body, "\n");
	put_text(body, "caveat", plan->caveat);
	put_number(body, "rate", recorder_rate(daemon->recorder));
	put_number(body, "configured_rate", daemon->config.rate);
	put_number(body, "rate_divisor", daemon->divisor);
	put_text(body, "phase", daemon->history.phase);
}

static void put_status(const struct daemon *daemon, struct buffer *body)
{
	const struct history_totals *totals = &daemon->history.totals;
	struct archive_status store = archiver_status(daemon->history.archiver);
	double uptime = (double)(clock_ns(CLOCK_MONOTONIC) - daemon->started_at);
	CLEANUP(buffer_free) struct buffer process = { 0 };

	file_read(&process, "/proc/self/status");
	put_text(body, "version", PACKAGE_VERSION);
	put_number(body, "pid", (uint64_t)getpid());
	buffer_printf(body, "uptime_seconds %.1f\n", uptime / SECOND);
	put_sampling(daemon, body);
	put_number(body, "samples", totals->samples);
	put_number(body, "lost", totals->lost);
	put_number(body, "throttled", totals->throttled);
	put_number(body, "dropped", totals->dropped + store.dropped);
	buffer_printf(body, "gap_seconds %.1f\n", (double)totals->gap / SECOND);
	buffer_printf(body, "cpu_percent %.3f\n", daemon->budget.recent_percent);
	buffer_printf(body, "cpu_seconds %.3f\n", (double)daemon_cpu_time(daemon) / SECOND);
	buffer_printf(body, "cpu_budget_percent %g\n", daemon->config.cpu_budget);
	put_number(body, "memory_bytes", memory_of(buffer_text(&process), "\nVmRSS:"));
	put_number(body, "peak_memory_bytes", memory_of(buffer_text(&process), "\nVmHWM:"));
	put_text(body, "store", daemon->config.store);
	put_number(body, "store_limit_bytes", daemon->config.max_size);
	put_number(body, "store_room_bytes", store.limit);
	if (!*store.problem && access(daemon->config.store, F_OK) < 0)
		text_copy(store.problem, sizeof(store.problem),
			  "the store was removed; it is made again with the next interval");
	put_text(body, "store_problem", store.problem);
	put_text(body, "black_box_problem", black_box_problem(daemon->black_box) ?: "");
	put_number(body, "realtime_priority",
		   daemon->guard ? (uint64_t)daemon->config.realtime_priority : 0);
	put_number(body, "bytes_written", store.bytes_written);
	put_number(body, "bytes_per_day", (uint64_t)((double)store.bytes_written * DAY / uptime));
}

static void put_check(const struct daemon *daemon, struct buffer *body)
{
	CLEANUP(freep) struct config *next = malloc(sizeof(*next));
	struct error error = { 0 };

	put_text(body, "config", daemon->source->path ?: DEFAULT_CONFIG_PATH);
	if (next && !daemon_read_next_config(daemon, next, &error))
		put_text(body, "problem", error.message);
}

void daemon_answer(void *context, const struct control_request *request, struct buffer *body)
{
	struct daemon *daemon = context;
	struct history *history = &daemon->history;

	switch (request->verb) {
	case CONTROL_STATUS:
		history_take_slice(history, daemon->recorder);
		put_status(daemon, body);
		break;
	case CONTROL_MARK:
		history_end_interval(history, daemon->recorder);
		harvester_read(daemon->harvester);
		text_copy(history->phase, sizeof(history->phase), request->argument);
		archiver_catch_up(history->archiver);
		break;
	case CONTROL_SNAPSHOT:
		black_box_ask(daemon->black_box, daemon->recorder, request->argument, body);
		break;
	case CONTROL_OPEN:
		history_put_open_interval(history, daemon->recorder, body);
		break;
	case CONTROL_CHECK:
		put_check(daemon, body);
		break;
	case CONTROL_WATCH:
		/* The first slice is what was sampled since the last one, so the screen fills at
		 * once. */
		history->slice_end = 0;
		break;
	}
}
