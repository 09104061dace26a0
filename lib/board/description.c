#include "board/description.h"

#include <glob.h>
#include <limits.h>
#include <string.h>

#include "base/file.h"
#include "base/ini_file.h"
#include "base/text.h"

/* Built in, so that a lone copied program still knows which interrupts it must not raise. */
static const char built_in[] =
#include "boards.inc"
	;

struct matching {
	struct board_description *description;
	const char *compatible;
	char section[64];
	bool section_matches;
};

static bool list_has(const char *list, const char *word, const char *separators)
{
	for (size_t length; *(list += strspn(list, separators)); list += length) {
		length = strcspn(list, separators);
		if (length == strlen(word) && !strncasecmp(list, word, length))
			return true;
	}
	return false;
}

bool board_list_has(const char *list, const char *word)
{
	return list_has(list, word, " \t,");
}

const char *board_event_set(const struct board_description *description, const char *name)
{
	for (size_t i = 0; i < description->event_set_count; i++)
		if (!strcasecmp(description->event_sets[i].name, name))
			return description->event_sets[i].events;
	return NULL;
}

static bool set_event_set(struct board_description *description, const char *name,
			  const char *events, struct error *error)
{
	struct board_event_set *set = description->event_sets;

	while (set < description->event_sets + description->event_set_count &&
	       strcmp(set->name, name))
		set++;
	if (set == description->event_sets + BOARD_MAX_EVENT_SETS)
		return fail(error, "a machine can have at most %d event sets",
			    BOARD_MAX_EVENT_SETS);
	description->event_set_count +=
		set == description->event_sets + description->event_set_count;
	text_copy(set->name, sizeof(set->name), name);
	text_copy(set->events, sizeof(set->events), events);
	return true;
}

static bool set_interrupt(struct board_description *description, const char *value,
			  struct error *error)
{
	static const char *const wirings[] = { "shared", "per-core", "first-core", "none" };

	for (size_t i = 0; i < ARRAY_SIZE(wirings); i++) {
		if (!strcasecmp(value, wirings[i])) {
			text_copy(description->interrupt, sizeof(description->interrupt),
				  wirings[i]);
			return true;
		}
	}
	return fail(error, "interrupt must be shared, per-core, first-core or none, not '%s'",
		    value);
}

static bool set_shared_spi(struct board_description *description, const char *value,
			   struct error *error)
{
	char *end;
	long spi = strtol(value, &end, 10);

	if (end == value || *end || spi < 0 || spi > 987)
		return fail(error, "shared_spi must be a number from 0 to 987, not '%s'", value);
	description->shared_spi = (int)spi;
	return true;
}

static bool set_counters(char list[BOARD_COUNTERS_SIZE], const char *key, const char *value,
			 struct error *error)
{
	int length = 0;

	sscanf(value, "%*[^ \t,]%*[ \t,]%*[^ \t,]%*[ \t,]%*[^ \t,]%n", &length);
	if (!length || strlen(value) >= BOARD_COUNTERS_SIZE)
		return fail(
			error,
			"%s takes the name of a PMU and a few of its events, at least two, not '%s'",
			key, value);
	text_copy(list, BOARD_COUNTERS_SIZE, value);
	return true;
}

static void append_words(char *list, size_t size, const char *words)
{
	size_t length = strlen(list);

	snprintf(list + length, size - length, "%s%s", length ? " " : "", words);
}

static bool set_key(struct board_description *to, const char *key, const char *value,
		    struct error *error)
{
	if (!strncmp(key, "events.", 7))
		return set_event_set(to, key + 7, value, error);
	if (!strcmp(key, "interrupt"))
		return set_interrupt(to, value, error);
	if (!strcmp(key, "shared_spi"))
		return set_shared_spi(to, value, error);
	if (!strcmp(key, "ddr"))
		return set_counters(to->ddr, key, value, error);
	if (!strcmp(key, "l2"))
		return set_counters(to->l2, key, value, error);
	if (!strcmp(key, "board"))
		text_copy(to->board, sizeof(to->board), value);
	else if (!strcmp(key, "soc"))
		text_copy(to->soc, sizeof(to->soc), value);
	else if (!strcmp(key, "core"))
		text_copy(to->core, sizeof(to->core), value);
	else if (!strcmp(key, "errata"))
		text_copy(to->errata, sizeof(to->errata), value);
	else if (!strcmp(key, "approximate"))
		append_words(to->approximate, sizeof(to->approximate), value);
	else
		return fail(
			error,
			"unknown key '%s'; the keys are compatible, board, soc, core, interrupt, shared_spi, errata, approximate, ddr, l2 and events.NAME",
			key);
	return true;
}

static bool visit_pair(void *context, const char *section, const char *key, const char *value,
		       struct error *error)
{
	struct matching *matching = context;
	bool starts_section = strcmp(section, matching->section) || !*section;
	/* Other machines' sections are checked too, so that a mistake shows on any machine. */
	struct board_description other = { 0 };

	if (strcmp(key, "compatible")) {
		return starts_section
			       ? fail(error, "'%s' must follow a [section] and its 'compatible'",
				      key)
			       : set_key(matching->section_matches ? matching->description : &other,
					 key, value, error);
	}
	text_copy(matching->section, sizeof(matching->section), section);
	/* A compatible holds a comma itself; one after it is a separator, as in a device tree
	 * source. */
	char with_comma[128];

	snprintf(with_comma, sizeof(with_comma), "%s,", matching->compatible);
	matching->section_matches = (matching->section_matches && !starts_section) ||
				    list_has(value, matching->compatible, " \t\"") ||
				    (*matching->compatible && list_has(value, with_comma, " \t\""));
	return true;
}

static bool apply(const char *compatible, const glob_t *files,
		  struct board_description *description, struct error *error)
{
	CLEANUP(fclosep) FILE *stream = fmemopen((void *)built_in, sizeof(built_in) - 1, "r");
	const struct matching fresh = { .description = description, .compatible = compatible };
	struct matching matching = fresh;

	if (!stream)
		return fail_memory(error);
	if (!ini_read_stream(stream, "built-in board descriptions", visit_pair, &matching, error))
		return false;
	for (size_t i = 0; i < files->gl_pathc; i++) {
		matching = fresh;
		if (!ini_read_file(files->gl_pathv[i], visit_pair, &matching, error))
			return false;
	}
	return true;
}

/* A compatible property lists the most specific name first, and that one must win. */
static bool apply_property(struct buffer *property, const glob_t *files,
			   struct board_description *description, struct error *error)
{
	const char *names = buffer_text(property);

	for (size_t at = property->count; at--;)
		if ((!at || !names[at - 1]) && !apply(names + at, files, description, error))
			return false;
	return true;
}

bool board_describe(const char *root, struct board_description *description, struct error *error)
{
	CLEANUP(buffer_free) struct buffer core = { 0 };
	CLEANUP(buffer_free) struct buffer machine = { 0 };
	CLEANUP(globfree) glob_t files = { 0 };
	CLEANUP(globfree) glob_t cpus = { 0 };
	char pattern[PATH_MAX];

	*description = (struct board_description){ .shared_spi = -1 };
	snprintf(pattern, sizeof(pattern), "%s/etc/carom/boards/*.ini", root);
	glob(pattern, 0, NULL, &files);
	snprintf(pattern, sizeof(pattern), "%s/sys/firmware/devicetree/base/cpus/cpu@*/compatible",
		 root);
	if (glob(pattern, 0, NULL, &cpus) == 0)
		file_read(&core, "%s", cpus.gl_pathv[0]);
	if (!file_read(&machine, "%s/sys/firmware/devicetree/base/compatible", root))
		return apply("", &files, description, error);
	return apply_property(&core, &files, description, error) &&
	       apply_property(&machine, &files, description, error);
}
