#include "blackbox/triggers.h"

#include <stdarg.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "vitals/memory.h"

#define CHECK_INTERVAL SECOND
/* So that the snapshot has the end of a stall, and what followed it. */
#define WAIT_AFTERMATH (500 * MILLISECOND)

void triggers_free(struct triggers *triggers)
{
	idle_times_free(&triggers->idle);
	failed_units_free(TAKE(triggers->units));
}

bool triggers_exist(const struct snapshot_settings *settings)
{
	return settings->length && (settings->load > 0 || settings->wait || settings->low_memory ||
				    *settings->failed_units);
}

static bool may_fire(const struct triggers *triggers, const struct snapshot_settings *settings,
		     int64_t now)
{
	return !triggers->due &&
	       (!triggers->fired_at || now - triggers->fired_at >= settings->pause);
}

PRINTF_LIKE(4, 5)
static void fire(struct triggers *triggers, int64_t due, const char *name, const char *format, ...)
{
	va_list arguments;

	triggers->due = due;
	triggers->fired_at = due;
	text_copy(triggers->pending.name, sizeof(triggers->pending.name), name);
	va_start(arguments, format);
	vsnprintf(triggers->pending.cause, sizeof(triggers->pending.cause), format, arguments);
	va_end(arguments);
}

/* In percent of all cores, since the last call. */
static double measure_load(struct triggers *triggers, int64_t elapsed)
{
	CLEANUP(idle_times_free) struct idle_times before = triggers->idle;
	int64_t busy = 0, capacity = 0;

	triggers->idle = (struct idle_times){ 0 };
	idle_times_read(&triggers->idle);
	vec_for_each(now, &triggers->idle.cpus) {
		uint64_t own;

		if (!idle_times_find_busy(&before, now, elapsed, &own))
			continue;
		busy += (int64_t)own;
		capacity += elapsed;
	}
	return 100 * (double)busy / (double)MAX(capacity, 1);
}

static void check_load(struct triggers *triggers, const struct snapshot_settings *settings,
		       int64_t now)
{
	double load = measure_load(triggers, now - triggers->checked_at);

	if (load < settings->load) {
		triggers->has_told_of_load = false;
	} else if (!triggers->has_told_of_load && may_fire(triggers, settings, now)) {
		triggers->has_told_of_load = true;
		fire(triggers, now, "load", "the load rose to %.0f%%", load);
	}
}

static uint64_t available_memory(void)
{
	struct memory_state memory = { 0 };

	return memory_state_read("", &memory) ? memory.available : UINT64_MAX;
}

static void check_memory(struct triggers *triggers, const struct snapshot_settings *settings,
			 int64_t now)
{
	uint64_t available = available_memory();

	if (available >= settings->low_memory) {
		triggers->has_told_of_memory = false;
	} else if (!triggers->has_told_of_memory && may_fire(triggers, settings, now)) {
		triggers->has_told_of_memory = true;
		fire(triggers, now, "memory", "only %s of memory were available",
		     format_size(available).text);
	}
}

static void check_units(struct triggers *triggers, const struct snapshot_settings *settings,
			int64_t now)
{
	if (!triggers->units)
		triggers->units = failed_units_new();

	const char *unit = triggers->units
				   ? failed_units_next(triggers->units, settings->failed_units, now)
				   : NULL;

	if (unit && may_fire(triggers, settings, now))
		fire(triggers, now, "unit", "%s failed", unit);
}

bool triggers_check(struct triggers *triggers, const struct snapshot_settings *settings,
		    int64_t longest_wait, int64_t now, struct snapshot_tag *tag)
{
	if (settings->wait && longest_wait >= settings->wait && may_fire(triggers, settings, now))
		fire(triggers, now + WAIT_AFTERMATH, "wait", "a thread waited for %s",
		     format_duration(longest_wait).text);
	if (now - triggers->checked_at >= CHECK_INTERVAL) {
		if (settings->load > 0)
			check_load(triggers, settings, now);
		if (settings->low_memory)
			check_memory(triggers, settings, now);
		if (*settings->failed_units)
			check_units(triggers, settings, now);
		triggers->checked_at = now;
	}
	if (!triggers->due || now < triggers->due)
		return false;
	triggers->due = 0;
	*tag = triggers->pending;
	return true;
}
