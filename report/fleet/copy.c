#include "fleet/copy.h"

#include "base/quantity.h"
#include "base/text.h"
#include "store/landmarks.h"
#include "view/quality.h"

/* `*profile` stays NULL if the samples have expired or are damaged. */
static bool read_rows(const struct copy *copy, struct segment_cursor *cursor,
		      struct profile **profile, struct error *error)
{
	const struct selection *given = &copy->input->query.selection;
	struct selection rows = { .process = given->process,
				  .unit = given->unit,
				  .cpu = given->cpu,
				  .phase = cursor->span.phases.count ? given->phase : NULL };
	struct merge_options options = { .selection = &rows,
					 .keeps_times = true,
					 .time_left_out = 1 - span_part_in_phases(&cursor->span,
										  given->phase) };
	CLEANUP(profile_freep)
	struct profile *all = cursor->sizes.body ? segment_read_profile(cursor, error) : NULL;

	if (!all)
		return !cursor->sizes.body || !error->code;
	if (!rows.process && !rows.unit && !rows.cpu && !rows.phase) {
		*profile = TAKE(all);
		return true;
	}
	*profile = profile_copy(all, &options);
	return *profile || fail_memory(error);
}

static void drop_other_phases(struct span *span, const char *patterns)
{
	size_t kept = 0;

	vec_for_each(phase, &span->phases)
		if (selection_matches(patterns, phase->name))
			span->phases.items[kept++] = *phase;
	span->phases.count = kept;
}

static bool has_process(const struct profile *profile, const char *name)
{
	for (uint32_t id = 0; id < profile->label_sets.count; id++) {
		const char *process = profile_label(profile, id, LABEL_PROCESS);

		if (process && !strcmp(process, name))
			return true;
	}
	return false;
}

static bool is_copied(const char *name, const struct profile *profile,
		      const struct selection *selection)
{
	return (!selection->unit && selection_matches(selection->process, name)) ||
	       (profile && has_process(profile, name));
}

/* A copy of some processes may go to someone who is not to learn of the others. */
static void drop_other_consumers(struct span *span, const struct profile *profile,
				 const struct selection *selection)
{
	if (!selection->process && !selection->unit)
		return;
	vec_for_each(load, &span->loads) {
		const struct residents all = load->vitals.residents;
		size_t kept = 0;

		for (size_t i = 0; i < load->consumer_count; i++)
			if (is_copied(load->consumers[i].process, profile, selection))
				load->consumers[kept++] = load->consumers[i];
		load->consumer_count = kept;
		load->vitals.residents.count = 0;
		for (size_t i = 0; i < all.count; i++)
			if (is_copied(all.all[i].process, profile, selection))
				residents_append(&load->vitals.residents, &all.all[i]);
	}
}

static bool survey_interval(void *context, struct segment_cursor *cursor, struct error *error)
{
	CLEANUP(profile_freep) struct profile *profile = NULL;
	struct copy *copy = context;

	if (!copy->has_match && !read_rows(copy, cursor, &profile, error))
		return false;
	copy->has_match |= profile && profile->rows.count;
	return true;
}

/* What the output has already counts as a match, so the stores that are added are looked at alone.
 */
static bool check_match(struct copy *copy, struct error *error)
{
	struct input *input = copy->input;
	struct scan scan = { input, "Listing", survey_interval, copy };
	bool keeps_repeats = input->set.keeps_repeats;

	input->set.keeps_repeats = true;
	if (!scan_stores(&scan, error))
		return false;
	if (!copy->has_match)
		return scan_fail_for_no_samples(input, error);
	input->set.keeps_repeats = keeps_repeats;
	return true;
}

static void save_names(struct profile *profile, struct symbolizer *symbolizer)
{
	for (uint32_t id = 1; id < profile->frames.count; id++) {
		const struct frame *frame = profile_frame(profile, id);
		const struct object *object = profile_object(profile, frame->object);
		struct binary *binary =
			object->kind == OBJECT_ELF
				? symbolizer_binary(symbolizer, profile, frame->object)
				: NULL;
		uint64_t offset = frame->offset - frame->is_return, address = 0;
		const struct symbol *symbol =
			binary && binary_address(binary, object, offset, &address)
				? binary_symbol(binary, address)
				: NULL;
		struct found_function guessed;

		if (symbol)
			profile_add_symbol(
				profile,
				(struct saved_symbol){ offset - (address - symbol->start),
						       symbol->end - symbol->start, frame->object,
						       profile_add_string(profile, symbol->name) });
		else if (binary && binary_guess_function(binary, offset, &guessed))
			profile_add_symbol(profile,
					   (struct saved_symbol){ guessed.start,
								  guessed.end - guessed.start,
								  frame->object, 0 });
	}
}

/* The kernel's and the vDSO's stay, as no file could give them later. */
static struct profile *without_program_names(const struct profile *profile)
{
	CLEANUP(freep) bool *is_kept = calloc(profile->symbols.count + 1, sizeof(*is_kept));

	if (!is_kept)
		return NULL;
	for (uint32_t id = 0; id < profile->symbols.count; id++) {
		const struct object *object =
			profile_object(profile, profile_symbol(profile, id)->object);

		is_kept[id] =
			object->kind != OBJECT_ELF || *profile_string(profile, object->path) != '/';
	}
	return profile_copy(
		profile, &(struct merge_options){ .keeps_symbol = is_kept, .keeps_times = true });
}

static bool copy_record(void *context, struct segment_cursor *cursor, struct error *error)
{
	CLEANUP(profile_freep) struct profile *profile = NULL;
	struct copy *copy = context;
	const struct selection *selection = &copy->input->query.selection;

	if (!read_rows(copy, cursor, &profile, error))
		return false;
	if (cursor->sizes.body && !profile) {
		copy->input->findings.damaged++;
		return true;
	}
	if (profile && copy->symbolizer)
		save_names(profile, copy->symbolizer);
	if (profile && copy->drops_names) {
		CLEANUP(profile_freep) struct profile *named = TAKE(profile);

		profile = without_program_names(named);
		if (!profile)
			return fail_memory(error);
	}
	if (profile && profile_failed(profile))
		return fail_memory(error);
	if (profile && !*cursor->span.snapshot.name)
		copy->samples += profile_total(profile, NULL).samples;
	drop_other_consumers(&cursor->span, profile, selection);
	drop_other_phases(&cursor->span, selection->phase);
	return copy->put_interval(copy->context, &cursor->span, profile, error);
}

/* A snapshot that was chosen becomes the copy's history. */
static bool copy_interval(void *context, struct segment_cursor *cursor, struct error *error)
{
	cursor->span.snapshot = (struct snapshot_tag){ 0 };
	return copy_record(context, cursor, error);
}

struct landmark_copy {
	struct copy *copy;
	struct landmarks landmarks;
};

/* Each is taken from the first store that has it, and so not at all if the output has. */
static bool copy_landmark(void *context, struct segment_cursor *cursor, struct error *error)
{
	const struct landmark_copy *job = context;
	const struct landmark *first = landmarks_find(&job->landmarks, &cursor->span);

	return (first && first->store != cursor->store) || copy_record(job->copy, cursor, error);
}

static bool copy_landmarks(struct copy *copy, struct error *error)
{
	struct store_set *set = &copy->input->set;
	struct store_query query = copy->input->query;
	struct landmark_copy job = { .copy = copy };

	if (query.snapshot.number)
		return true;
	query.is_for_landmarks = true;
	query.visits_held = true;

	bool ok = landmarks_read(set, &query, &job.landmarks, error);

	query.visits_held = false;
	ok = ok && store_set_visit(set, &query, copy_landmark, &job, &(struct store_findings){ 0 },
				   error);
	landmarks_free(&job.landmarks);
	return ok;
}

static bool selects_all(const struct store_query *query)
{
	const struct selection *selection = &query->selection;

	return query->since == INT64_MIN && query->until == INT64_MAX && !query->boots.is_only &&
	       !query->snapshot.number && !selection->process && !selection->unit &&
	       !selection->cpu && !selection->phase && !selection->board && !selection->firmware;
}

/* Records of other types, such as counter readings, build on each other: it is all or none. */
static bool copy_other_records(struct copy *copy, const char *path, bool takes_them,
			       struct error *error)
{
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	CLEANUP(buffer_free) struct buffer record = { 0 };
	bool ok = codec ? store_list(path, &folder, error) : fail_memory(error);

	vec_for_each(segment, &folder.segments) {
		CLEANUP(segment_cursor_free)
		struct segment_cursor cursor = { .segment = segment, .codec = codec };

		while (ok && segment_next(&cursor)) {
			if (cursor.type == RECORD_INTERVAL || cursor.type == RECORD_END ||
			    record_is_landmark(cursor.type))
				continue;
			if (!takes_them) {
				text_print_message(
					"the counter readings in %s are left out; they are copied only with no selectors, and from the first store that has a boot",
					path);
				return true;
			}
			record.count = 0;
			segment_copy_record(&cursor, &record);
			ok = record.failed ? fail_memory(error)
					   : copy->put_record(copy->context, &record, error);
		}
	}
	return ok;
}

static bool copy_the_rest(struct copy *copy, struct error *error)
{
	const struct path_list *stores = &copy->input->stores;
	CLEANUP(freep) bool *repeats_a_boot = calloc(stores->paths.count, sizeof(*repeats_a_boot));
	bool ok = true;

	if (!repeats_a_boot)
		return fail_memory(error);
	vec_for_each(extent, &copy->input->set.catalog.extents)
		repeats_a_boot[extent->store] |= extent->previous != 0;
	for (size_t i = copy->input->set.held; ok && i < stores->paths.count; i++)
		ok = copy_other_records(copy, stores->paths.items[i],
					selects_all(&copy->input->query) && !repeats_a_boot[i],
					error);
	return ok;
}

static uint32_t last_store_of(const struct catalog *catalog, const struct boot *boot)
{
	return catalog->extents.items[boot->last_extent - 1].store;
}

/* One board cannot be in two boots at once, unless its clock is not set. A store has only one
 * board's. */
static void mention_namesakes(const struct store_set *set)
{
	const struct catalog *catalog = &set->catalog;

	vec_for_each(boot, &catalog->boots) {
		if (boot->place.confused_with > 0 || boot->wall_start < CATALOG_EARLIEST_DATE)
			continue;
		vec_for_each(other, &catalog->boots) {
			if (other->board != boot->board ||
			    other->place.number != boot->place.confused_with ||
			    last_store_of(catalog, boot) == last_store_of(catalog, other))
				continue;
			text_print_message(
				"%s and %s seem to be different boards, both named '%s'; 'carom merge --name-boards' names each after its store. If it is one board with no clock battery, --boot tells its boots apart",
				set->paths[last_store_of(catalog, boot)],
				set->paths[last_store_of(catalog, other)],
				(const char *)intern_key(&catalog->boards, boot->board));
			return;
		}
	}
}

bool copy_stores(struct copy *copy, struct error *error)
{
	struct scan scan = { copy->input, "Copying", copy_interval, copy };

	if (!check_match(copy, error) || !scan_stores(&scan, error) ||
	    !copy_landmarks(copy, error) || !copy_the_rest(copy, error))
		return false;
	quality_explain_store(&copy->input->findings, &cli_notices);
	mention_namesakes(&copy->input->set);
	return true;
}
