#include "top/view.h"

#include "base/text.h"
#include "cli/time_events.h"
#include "profile/waits.h"
#include "view/notes.h"
#include "view/quality.h"

#define MAX_REMARKS 20
/* Files that stay open though the window has no samples in them. */
#define MAX_IDLE_OBJECTS 32
#define MIN_UNNAMED_PERCENT 1.0

static void add_remark(void *context, const char *message)
{
	struct intern *remarks = context;

	if (remarks->count < MAX_REMARKS)
		intern_add_string(remarks, message);
}

bool view_open(struct top_view *view, const struct source_options *options, struct input *input,
	       struct error *error)
{
	view->input = input;
	view->source.socket_fd = -1;
	input->symbols.notices =
		(struct notices){ .receive = add_remark, .context = &view->remarks };
	input->wants_open_interval = true;
	input->waits.notices = notes_collector(&view->choice_notes);
	input->waits.chooses_later = true;
	input->waits.drops_idle_threads = true;
	input->waits.ends_at_own_code = true;
	return source_open(&view->source, options, input, error) &&
	       view_take_snapshot(view, error) && view_update(view, error);
}

void view_free(struct top_view *view)
{
	listing_free(&view->listing);
	snapshot_free(&view->snapshot);
	source_free(&view->source);
	symbolizer_free(view->symbolizer);
	intern_free(&view->objects_seen);
	intern_free(&view->remarks);
	intern_free(&view->choice_notes);
	intern_free(&view->notes);
	buffer_free(&view->page);
}

static void note_objects(struct intern *seen, const struct profile *profile)
{
	CLEANUP(buffer_free) struct buffer key = { 0 };

	for (uint32_t id = 0; id < profile->objects.count; id++) {
		const struct object *object = profile_object(profile, id);

		key.count = 0;
		buffer_bytes(&key, &object->identity, sizeof(object->identity));
		buffer_string(&key, profile_string(profile, object->path));
		intern_add(seen, key.items, key.count);
	}
}

bool view_take_snapshot(struct top_view *view, struct error *error)
{
	if (!source_snapshot(&view->source, &view->snapshot, error))
		return false;

	const struct profile *profile = view->snapshot.profile;

	/* A symbolizer never closes a file, and programs come and go without end. */
	note_objects(&view->objects_seen, profile);
	if (view->objects_seen.count > profile->objects.count + MAX_IDLE_OBJECTS) {
		symbolizer_free(TAKE(view->symbolizer));
		intern_free(&view->objects_seen);
		note_objects(&view->objects_seen, profile);
	}
	if (!view->symbolizer)
		view->symbolizer = symbolizer_new(&view->input->symbols);
	profile_free(TAKE(view->input->with_waits));
	view->needs_choice = true;
	view->is_stale = true;
	return view->symbolizer || fail_memory(error);
}

static void find_unnamed(struct top_view *view)
{
	const struct profile *profile = view->snapshot.profile;
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	struct amount sum = { 0 };
	uint64_t most = 0;

	for (uint32_t id = 0; id < profile->objects.count; id++) {
		const struct object *object = profile_object(profile, id);
		uint64_t weight = view->listing.breakdown.unnamed.items[id];

		/* No debug file helps with the others. */
		if (object->kind != OBJECT_ELF || object->identity_kind == IDENTITY_NONE ||
		    *profile_string(profile, object->path) != '/')
			continue;
		sum.weight += weight;
		if (weight > most)
			text_copy(view->unnamed_object, sizeof(view->unnamed_object),
				  object_short_name(&scratch, profile, id));
		most = MAX(most, weight);
	}

	double percent = listing_percent(&view->listing, sum);

	view->unnamed_percent = percent >= MIN_UNNAMED_PERCENT ? percent : 0;
}

static void write_notes(struct top_view *view, const char *event)
{
	const struct profile *profile = view->snapshot.profile;
	struct notices notices = notes_collector(&view->notes);

	for (uint32_t id = 0; id < view->choice_notes.count; id++)
		notice(&notices, "%s", notes_text(&view->choice_notes, id));
	quality_explain_sampling(profile, &notices);
	quality_explain_store(&view->input->findings, &notices);
	for (uint32_t id = 0; id < view->remarks.count; id++)
		notice(&notices, "%s", notes_text(&view->remarks, id));
	if (view_step(view)->place.by == GROUP_FUNCTION)
		quality_explain_cuts(profile, event, view->symbolizer, &notices);
	find_unnamed(view);
}

static bool choose_rows(struct top_view *view, struct error *error)
{
	struct input *input = view->input;

	if (input->with_waits) {
		profile_free(view->snapshot.profile);
		view->snapshot.profile = TAKE(input->with_waits);
	}
	intern_free(&view->choice_notes);
	view->needs_choice = false;
	view->is_stale = true;
	return time_event_choose(input, &view->snapshot.profile, NULL, view->symbolizer, error);
}

static bool rebuild(struct top_view *view)
{
	const struct profile *profile = view->snapshot.profile;
	struct error missing;
	const char *event = input_event(view->input, profile, &missing);

	intern_free(&view->notes);
	/* In a live view, its samples may yet come. */
	if (!event && profile->rows.count)
		intern_add_string(&view->notes, missing.message);
	event = event ?: view->input->event ?: EVENT_WAIT;
	if (!listing_build(&view->listing, profile, view->symbolizer, event,
			   &view_step(view)->place))
		return false;
	write_notes(view, event);
	view->is_stale = false;
	return true;
}

/* The nearest row that is no heading, looking forwards or backwards first. */
static size_t skip_headings(const struct listing *listing, size_t index, bool forwards)
{
	for (size_t next = index; forwards && next < listing->rows.count; next++)
		if (listing->rows.items[next].entity)
			return next;
	while (index && !listing->rows.items[index].entity)
		index--;
	return index;
}

static void place_cursor(const struct listing *listing, struct top_step *step)
{
	for (size_t i = 0; step->followed && i < listing->rows.count; i++) {
		const struct listing_row *row = &listing->rows.items[i];

		if (row->section == step->followed_section &&
		    listing_identity(listing, row->entity) == step->followed) {
			step->cursor = i;
			return;
		}
	}
	step->cursor =
		step->followed && listing->rows.count
			? skip_headings(listing, MIN(step->cursor, listing->rows.count - 1), true)
			: 0;
}

bool view_update(struct top_view *view, struct error *error)
{
	struct top_step *step = view_step(view);

	if (view->needs_choice && !choose_rows(view, error))
		return false;
	if (view->is_stale && !rebuild(view))
		return fail_memory(error);
	listing_arrange(&view->listing, &step->place, step->order);
	place_cursor(&view->listing, step);
	return true;
}

const struct listing_row *view_selected(struct top_view *view)
{
	return view->listing.rows.count ? &view->listing.rows.items[view_step(view)->cursor] : NULL;
}

static void follow_cursor(struct top_view *view)
{
	const struct listing_row *row = view_selected(view);

	view_step(view)->followed = listing_identity(&view->listing, row->entity);
	view_step(view)->followed_section = row->section;
}

void view_move(struct top_view *view, ptrdiff_t rows)
{
	struct top_step *step = view_step(view);
	ptrdiff_t last = (ptrdiff_t)view->listing.rows.count - 1;

	if (last < 0)
		return;
	step->cursor =
		skip_headings(&view->listing,
			      (size_t)MAX(MIN((ptrdiff_t)step->cursor + rows, last), 0), rows > 0);
	follow_cursor(view);
	if (!step->cursor)
		step->followed = 0;
}

void view_enter(struct top_view *view)
{
	const struct listing_row *row = view_selected(view);
	struct top_step next = { .place = view_step(view)->place, .order = view_step(view)->order };
	struct place *place = &next.place;

	if (!row || (place->focus && row->section == SECTION_MAIN))
		return;
	follow_cursor(view);
	if (place->by == GROUP_FUNCTION) {
		place->focus = listing_identity(&view->listing, row->entity);
		text_copy(place->focus_name, sizeof(place->focus_name),
			  listing_name(&view->listing, row));
		next.order = SORT_TOTAL;
	} else {
		place->scope_kind = place->by;
		text_copy(place->scope, sizeof(place->scope), listing_name(&view->listing, row));
		place->by = GROUP_FUNCTION;
	}
	*place->filter = 0;
	if (view->depth + 1 == VIEW_MAX_DEPTH)
		memmove(view->steps + 1, view->steps + 2, --view->depth * sizeof(next));
	view->steps[++view->depth] = next;
	view->is_stale = true;
}

void view_leave(struct top_view *view)
{
	char *filter_text = view_step(view)->place.filter;

	if (*filter_text) {
		*filter_text = 0;
	} else if (view->depth) {
		view->depth--;
		view->is_stale = true;
	}
}

void view_group_by(struct top_view *view, enum grouping by)
{
	view->depth = 0;
	view->steps[0] = (struct top_step){ .place.by = by, .order = view->steps[0].order };
	view->is_stale = true;
}

bool view_next_event(struct top_view *view)
{
	const struct breakdown *breakdown = &view->listing.breakdown;
	const char *current = breakdown->events[0], *first = NULL, *next = NULL;

	/* By name, since their order in the profile changes from second to second. */
	for (size_t i = 1; i < breakdown->event_count; i++) {
		const char *event = breakdown->events[i];

		if (!first || strcmp(event, first) < 0)
			first = event;
		if (strcmp(event, current) > 0 && (!next || strcmp(event, next) < 0))
			next = event;
	}
	if (!first)
		return false;
	text_copy(view->chosen_event, sizeof(view->chosen_event), next ?: first);
	view->input->event = view->chosen_event;
	view->is_stale = true;
	return true;
}

const char *view_next_time_event(struct top_view *view)
{
	static const char *const turns[] = { EVENT_WAIT, EVENT_PREEMPTED, EVENT_WALL };
	const char *current = time_event_asked(view->input);
	const char *refusal = source_watch_waits(&view->source, view->snapshot.profile);
	size_t next = 0;

	if (refusal && !current)
		return refusal;
	for (size_t i = 0; current && i < ARRAY_SIZE(turns); i++)
		if (!strcmp(current, turns[i]))
			next = i + 1;
	if (next == ARRAY_SIZE(turns))
		view->input->waits.longer_than = 0;
	view->input->event = next < ARRAY_SIZE(turns) ? turns[next] : NULL;
	view->needs_choice = true;
	return NULL;
}
