#include "cli/input.h"

#include "base/clock.h"
#include "base/quantity.h"
#include "cli/choices.h"
#include "cli/digest.h"
#include "cli/period.h"
#include "cli/progress.h"
#include "cli/service.h"
#include "cli/snapshot_choice.h"
#include "cli/time_events.h"
#include "cli/when.h"
#include "profile/waits.h"

void input_free(struct input *input)
{
	if (input->set.has_open_interval)
		close(input->open_interval_fd);
	store_set_free(&input->set);
	profile_free(TAKE(input->with_waits));
	vec_free(&input->opened.paths);
	vec_free(&input->stores.paths);
	vec_free(&input->symbols.sysroots.paths);
	vec_free(&input->symbols.debug_dirs.paths);
	vec_for_each(text, &input->owned)
		free(*text);
	vec_free(&input->owned);
}

static void require_memory(bool ok)
{
	struct error error;

	if (!ok)
		exit(cli_finish(fail_memory(&error), &error));
}

static const char *own(struct input *input, char *text)
{
	require_memory(text && vec_push(&input->owned, text));
	return text;
}

static const char *own_printed(struct input *input, struct buffer *text)
{
	const char *copy = own(input, text->failed ? NULL : strdup(buffer_text(text)));

	buffer_free(text);
	return copy;
}

/* A selector that is given twice takes both values. */
static void add_selector(struct input *input, const char **patterns)
{
	char *joined = NULL;

	*patterns =
		!*patterns ? optarg
			   : own(input,
				 asprintf(&joined, "%s,%s", *patterns, optarg) < 0 ? NULL : joined);
}

static const char *existing_path(const char *option)
{
	struct error error;

	if (access(optarg, R_OK) < 0)
		exit(cli_finish(fail_errno(&error, "cannot read %s %s", option, optarg), &error));
	return optarg;
}

void input_take_option(struct input *input, const struct command *command, int option)
{
	struct selection *selection = &input->query.selection;
	struct error error;

	switch (option) {
	case OPTION_SINCE:
		input->since = optarg;
		break;
	case OPTION_UNTIL:
		input->until = optarg;
		break;
	case OPTION_LAST:
		cli_check(command, period_parse_last(optarg, &input->last, &error), &error);
		break;
	case OPTION_BOOT:
		cli_check(command, period_parse_boot(optarg, &input->query.boots, &error), &error);
		break;
	case OPTION_SNAPSHOT:
		input->snapshot = optarg;
		break;
	case OPTION_PHASE:
		add_selector(input, &selection->phase);
		break;
	case OPTION_PROCESS:
		add_selector(input, &selection->process);
		break;
	case OPTION_UNIT:
		add_selector(input, &selection->unit);
		break;
	case OPTION_CPU:
		if (!*optarg || optarg[strspn(optarg, "0123456789,- ")])
			cli_misuse(command, "--cpu takes a list such as 0 or 0,2-3, not '%s'",
				   optarg);
		add_selector(input, &selection->cpu);
		break;
	case OPTION_BOARD:
		add_selector(input, &selection->board);
		break;
	case OPTION_FIRMWARE:
		add_selector(input, &selection->firmware);
		break;
	case OPTION_EVENT:
		input->event = optarg;
		break;
	case OPTION_LONGER_THAN:
		cli_check(command,
			  parse_duration_with_unit(optarg, &input->waits.longer_than, &error),
			  &error);
		input->waits.longer_than = MAX(input->waits.longer_than, 1);
		break;
	case OPTION_ALL_THREADS:
		input->waits.has_all_threads = true;
		break;
	case OPTION_SYSROOT:
		require_memory(
			vec_push(&input->symbols.sysroots.paths, existing_path("--sysroot")));
		break;
	case OPTION_DEBUG_DIR:
		require_memory(
			vec_push(&input->symbols.debug_dirs.paths, existing_path("--debug-dir")));
		break;
	default:
		input->symbols.vmlinux = existing_path("--vmlinux");
	}
}

void input_finish(struct input *input, const struct command *command, int argc, char **argv)
{
	struct store_query *query = &input->query;
	int64_t now = clock_ns(CLOCK_REALTIME);
	struct error error;

	input->symbols.notices = cli_notices;
	input->waits.notices = digest_notices;
	if (input->waits.longer_than && !time_event_asked(input))
		cli_misuse(command, "--longer-than is for waits, so leave out --event %s",
			   input->event);
	query->since = INT64_MIN;
	query->until = INT64_MAX;
	if (input->since)
		cli_check(command, parse_when(input->since, now, NULL, &query->since, &error),
			  &error);
	if (input->until)
		cli_check(command,
			  parse_when(input->until, now, input->since ? &query->since : NULL,
				     &query->until, &error),
			  &error);
	if (query->since >= query->until)
		cli_misuse(command, "--since (%s) must be before --until (%s)",
			   format_time(query->since).text, format_time(query->until).text);
	query->boots.counts_from_now = input->since
					       ? when_is_relative(input->since)
					       : input->until && when_is_relative(input->until);
	query->boots.counts_back = input->since && query->boots.counts_from_now;
	for (; optind < argc; optind++)
		require_memory(vec_push(&input->stores.paths, argv[optind]));
}

void input_serve_view(struct input *input)
{
	input->symbols.notices = digest_notices;
	input->wants_open_interval = true;
}

static const char *describe_stores(struct input *input)
{
	const char *const *paths = input->stores.paths.items;
	size_t count = input->stores.paths.count;
	struct buffer text = { 0 };

	if (count > 2)
		buffer_printf(&text, "%s and %zu more stores", paths[0], count - 1);
	else
		buffer_printf(&text, "%s%s%s", paths[0], count > 1 ? " and " : "",
			      count > 1 ? paths[1] : "");
	return own_printed(input, &text);
}

static bool ignore_interval(UNUSED void *context, UNUSED struct segment_cursor *cursor,
			    UNUSED struct error *error)
{
	return true;
}

/* A recording that was left in this folder must not pass for the service's history. */
static void mention_service(const struct input *input, const char *store)
{
	struct store_findings findings = { 0 };
	struct error ignored;

	if (input->since || input->until || input->query.boots.is_only)
		store_visit(store, &input->query, ignore_interval, NULL, &findings, &ignored);
	notice_graded(&input->symbols.notices, GRAVITY_UTMOST,
		      "this reads ./" DEFAULT_STORE ", %s; to read that, name %s",
		      findings.intervals ? "but the service has that period"
					 : "not the service's history",
		      store);
}

static bool use_default_store(struct input *input, struct error *error)
{
	const char *service = own(input, service_store_path());
	bool has_service = access(service, F_OK) == 0 || errno != ENOENT;
	bool has_own = access(DEFAULT_STORE, F_OK) == 0;

	if (!has_own && !has_service)
		return fail(
			error,
			"there is no ./" DEFAULT_STORE
			" and no service store in %s; name a store, or make one with 'carom record'",
			service);
	if (has_own && has_service)
		mention_service(input, service);
	return vec_push(&input->stores.paths, has_own ? DEFAULT_STORE : service) ||
	       fail_memory(error);
}

/* Should the service write the interval meanwhile, it counts once, as in any two stores. */
static void add_open_interval(struct input *input)
{
	struct buffer path = { 0 };

	input->open_interval_fd =
		service_fetch_open_interval(input->stores.paths.items, input->stores.paths.count);
	if (input->open_interval_fd < 0)
		return;
	input->set.has_open_interval = true;
	buffer_printf(&path, "/proc/self/fd/%d", input->open_interval_fd);
	vec_for_each(store, &input->stores.paths)
		require_memory(vec_push(&input->opened.paths, *store));
	require_memory(vec_push(&input->opened.paths, own_printed(input, &path)));
}

bool input_has_event(const struct input *input)
{
	return input->event || input->waits.longer_than;
}

bool input_has_period(const struct input *input)
{
	return input->since || input->until || input->last || input->query.boots.is_only ||
	       input->snapshot;
}

bool input_open(struct input *input, struct error *error)
{
	int64_t last = input->last;

	if (!input->stores.paths.count && !use_default_store(input, error))
		return false;
	input->source = input->source ?: describe_stores(input);
	if (input->wants_open_interval && !input->set.paths)
		add_open_interval(input);

	const struct path_list *list =
		input->set.has_open_interval ? &input->opened : &input->stores;

	input->set.paths = list->paths.items;
	input->set.count = list->paths.count;
	input->last = 0;
	if (input->snapshot && !input->query.snapshot.number &&
	    !snapshot_choose(&input->set, &input->query, input->snapshot, error))
		return false;
	return !last || (period_narrow_to_last(&input->set, &input->query, last, error) &&
			 snapshot_choose_for_last(&input->set, &input->query, last, error));
}

static bool read_stores(struct input *input, const struct store_query *query,
			struct profile *profile, struct store_findings *findings,
			struct error *error)
{
	struct store_query watched = *query;

	if (!profile)
		return fail_memory(error);
	watched.progress = (struct store_progress){ progress_show_part, "Reading" };

	bool ok = store_set_read(&input->set, &watched, profile, findings, error);

	progress_clear();
	return ok;
}

static void list_label_values(const struct profile *profile, const char *key,
			      struct buffer *message)
{
	CLEANUP(choices_free) struct choices values = { 0 };

	for (uint32_t labels = 0; labels < profile->label_sets.count; labels++)
		choices_add(&values, profile_label(profile, labels, key));
	buffer_printf(message, "\n--%s can be: %s", key,
		      choices_text(&values) ?: "nothing; none was recorded");
}

static bool has_selectors(const struct selection *selection)
{
	return selection->phase || selection->process || selection->unit || selection->cpu ||
	       selection->board || selection->firmware;
}

static bool fail_to_match(struct input *input, struct error *error)
{
	const struct selection *selection = &input->query.selection;
	const char *const selectors[][2] = {
		{ LABEL_PHASE, selection->phase }, { LABEL_PROCESS, selection->process },
		{ LABEL_UNIT, selection->unit },   { LABEL_CPU, selection->cpu },
		{ LABEL_BOARD, selection->board }, { LABEL_FIRMWARE, selection->firmware },
	};
	struct store_query unselected = { .since = input->query.since,
					  .until = input->query.until,
					  .boots = input->query.boots,
					  .snapshot = input->query.snapshot };
	CLEANUP(profile_freep) struct profile *all = profile_new();
	CLEANUP(buffer_free) struct buffer choices = { 0 };
	struct store_findings findings = { 0 };

	if (!read_stores(input, &unselected, all, &findings, error))
		return false;
	if (!findings.intervals)
		return period_fail_for_nothing(&input->set, &input->query, &findings, error);
	for (size_t i = 0; i < ARRAY_SIZE(selectors); i++)
		if (selectors[i][1])
			list_label_values(all, selectors[i][0], &choices);
	return fail(error, "no samples match the selectors%s", buffer_text(&choices));
}

bool input_check_period(struct input *input, struct error *error)
{
	return input->findings.intervals || input->findings.repeated ||
	       !input->findings.stored_intervals || fail_to_match(input, error);
}

struct profile *input_read(struct input *input, struct error *error)
{
	CLEANUP(profile_freep) struct profile *profile = profile_new();

	if (!input_open(input, error))
		return NULL;

	struct store_query query = input->query;

	/* Waits are chosen by their lengths and their threads. */
	if (time_event_asked(input))
		query.only_label = NULL;
	if (!read_stores(input, &query, profile, &input->findings, error) ||
	    !input_check_period(input, error))
		return NULL;
	if (!profile->rows.count && has_selectors(&input->query.selection) &&
	    input->findings.intervals && !input->findings.expired && !fail_to_match(input, error))
		return NULL;
	if (!input->waits.chooses_later &&
	    !time_event_choose(input, &profile, input->query.only_label, NULL, error))
		return NULL;
	return TAKE(profile);
}

static void list_events(const struct profile *profile, struct choices *events)
{
	static const char *const times[] = { EVENT_WAIT, EVENT_PREEMPTED, EVENT_WALL };

	for (uint32_t row = 0; row < profile->rows.count; row++)
		choices_add(events, profile_string(profile, profile_row(profile, row)->event));
	for (size_t i = 0; profile_has_fact(profile, FACT_WAITS, "") && i < ARRAY_SIZE(times); i++)
		choices_add(events, times[i]);
}

/* "cycles" also means "cycles:u", where that is all there is. */
static const char *find_event(const struct profile *profile, const char *wanted)
{
	const char *with_modifier = NULL;
	size_t length = strlen(wanted);

	for (uint32_t row = 0; row < profile->rows.count; row++) {
		const char *name = profile_string(profile, profile_row(profile, row)->event);

		if (strncasecmp(name, wanted, length) != 0)
			continue;
		if (!name[length])
			return name;
		if (name[length] == ':')
			with_modifier = name;
	}
	return with_modifier;
}

const char *input_event(const struct input *input, const struct profile *profile,
			struct error *error)
{
	if (time_event_asked(input))
		return time_event_check(input, profile, error) ? time_event_asked(input) : NULL;
	if (!input->event)
		return profile_main_event(profile);

	CLEANUP(choices_free) struct choices events = { 0 };
	const char *event = find_event(profile, input->event);

	if (event)
		return event;
	list_events(profile, &events);
	error_format(error, 0, "there are no samples of '%s'; --event can be: %s", input->event,
		     choices_text(&events) ?: "nothing; none was recorded");
	return NULL;
}
