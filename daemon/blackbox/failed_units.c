#include "blackbox/failed_units.h"

#ifdef HAVE_SYSTEMD

#include <systemd/sd-bus.h>

#include "base/clock.h"
#include "base/late.h"
#include "base/text.h"
#include "profile/merge.h"

#define SYSTEMD "org.freedesktop.systemd1"
#define UNIT_PATH "/org/freedesktop/systemd1/unit"
#define RULE                                                                 \
	"type='signal',sender='" SYSTEMD "',path_namespace='" UNIT_PATH "'," \
	"interface='org.freedesktop.DBus.Properties',member='PropertiesChanged'"
#define RETRY_INTERVAL (2 * SECOND)
/* The rings are filling meanwhile. */
#define MAX_MESSAGES_AT_ONCE 200

static struct late_library libsystemd = { .name = "libsystemd.so.0" };

#define BUS(function) LATE(libsystemd, function)

struct failed_units {
	sd_bus *bus; /* or NULL */
	int64_t tried_at;
	const char *patterns;
	char failed[256];
	char with_bad_result[256]; /* the unit of the last such signal */
};

struct change {
	const char *result, *state, *substate;
};

bool failed_units_check(struct error *error)
{
	return late_library_load(&libsystemd) || fail(error, "this needs %s, so install that: %s",
						      libsystemd.name, libsystemd.problem);
}

struct failed_units *failed_units_new(void)
{
	return calloc(1, sizeof(struct failed_units));
}

void failed_units_free(struct failed_units *units)
{
	if (units && units->bus)
		BUS(sd_bus_close_unref)(units->bus);
	free(units);
}

static const char **field_of(struct change *change, const char *property)
{
	if (!strcmp(property, "Result"))
		return &change->result;
	if (!strcmp(property, "ActiveState"))
		return &change->state;
	return strcmp(property, "SubState") == 0 ? &change->substate : NULL;
}

static struct change read_change(sd_bus_message *message)
{
	struct change change = { NULL, "", "" };
	const char *property;

	if (BUS(sd_bus_message_skip)(message, "s") < 0 ||
	    BUS(sd_bus_message_enter_container)(message, 'a', "{sv}") < 0)
		return change;
	while (BUS(sd_bus_message_enter_container)(message, 'e', "sv") > 0 &&
	       BUS(sd_bus_message_read)(message, "s", &property) > 0) {
		const char **field = field_of(&change, property);

		if (!field || BUS(sd_bus_message_read)(message, "v", "s", field) < 0)
			BUS(sd_bus_message_skip)(message, "v");
		BUS(sd_bus_message_exit_container)(message);
	}
	return change;
}

/*
 * A service that is restarted never becomes "failed". Its result comes in one signal, and its state
 * in the next.
 */
static int take_signal(sd_bus_message *message, void *context, UNUSED sd_bus_error *error)
{
	struct failed_units *units = context;
	CLEANUP(freep) char *unit = NULL;

	if (BUS(sd_bus_path_decode)(BUS(sd_bus_message_get_path)(message), UNIT_PATH, &unit) <= 0 ||
	    !selection_matches_unit(units->patterns, unit))
		return 0;

	struct change change = read_change(message);

	if (change.result)
		text_copy(units->with_bad_result, sizeof(units->with_bad_result),
			  strcmp(change.result, "success") == 0 ? "" : unit);
	if (!strcmp(change.state, "failed") ||
	    (!strcmp(change.substate, "auto-restart") && !strcmp(units->with_bad_result, unit)))
		text_copy(units->failed, sizeof(units->failed), unit);
	return 0;
}

static bool connect_to_bus(struct failed_units *units)
{
	return BUS(sd_bus_open_system)(&units->bus) >= 0 &&
	       BUS(sd_bus_add_match_async)(units->bus, NULL, RULE, take_signal, NULL, units) >= 0 &&
	       BUS(sd_bus_call_method_async)(units->bus, NULL, SYSTEMD, "/org/freedesktop/systemd1",
					     SYSTEMD ".Manager", "Subscribe", NULL, NULL, "") >= 0;
}

const char *failed_units_next(struct failed_units *units, const char *patterns, int64_t now)
{
	int progress = 1;

	units->patterns = patterns;
	*units->failed = 0;
	if (!late_library_load(&libsystemd))
		return NULL;
	if (!units->bus) {
		if (units->tried_at && now - units->tried_at < RETRY_INTERVAL)
			return NULL;
		units->tried_at = now;
		progress = connect_to_bus(units) ? 1 : -1;
	}
	for (int count = 0; progress > 0 && count < MAX_MESSAGES_AT_ONCE; count++)
		progress = BUS(sd_bus_process)(units->bus, NULL);
	if (progress < 0)
		units->bus = BUS(sd_bus_close_unref)(units->bus);
	return *units->failed ? units->failed : NULL;
}

#else

bool failed_units_check(struct error *error)
{
	return fail(error, "this caromd was built without systemd");
}

struct failed_units *failed_units_new(void)
{
	return NULL;
}

void failed_units_free(UNUSED struct failed_units *units)
{
}

const char *failed_units_next(UNUSED struct failed_units *units, UNUSED const char *patterns,
			      UNUSED int64_t now)
{
	return NULL;
}

#endif
