#include "fleet/copy.h"

#include "base/quantity.h"
#include "base/text.h"
#include "view/quality.h"

struct boot {
	uint8_t id[16];
	uint32_t board;
};

/* Two recordings may run at once, but their intervals do not agree to the nanosecond. */
struct fingerprint {
	uint64_t boot;
	int64_t start, end;
	struct amount total;
};

void copy_free(struct copy *copy)
{
	intern_free(&copy->board_names);
	intern_free(&copy->boots);
	vec_free(&copy->last_extents);
	vec_free(&copy->extents);
	intern_free(&copy->seen);
	buffer_free(&copy->record);
}

static bool is_held(const struct copy *copy)
{
	return copy->scan.stores.done < copy->held_stores;
}

/* Gives the span its new board name, if any, and numbers its boot. */
static bool identify(struct copy *copy, struct span *span, uint32_t *number)
{
	struct boot boot;

	if (copy->boards && !is_held(copy))
		text_copy(span->board, sizeof(span->board),
			  copy->boards[copy->scan.stores.done - copy->held_stores]);
	memcpy(boot.id, span->boot_id, sizeof(boot.id));
	boot.board = intern_add_string(&copy->board_names, span->board);
	*number = intern_add(&copy->boots, &boot, sizeof(boot));
	return !copy->boots.failed && !copy->board_names.failed &&
	       (*number < copy->last_extents.count || vec_push(&copy->last_extents, 0));
}

/* `*profile` stays NULL if the samples have expired or are damaged. */
static bool read_rows(struct copy *copy, struct segment_cursor *cursor, struct profile **profile,
		      struct error *error)
{
	const struct selection *given = &copy->input->query.selection;
	struct selection rows = { .process = given->process,
				  .unit = given->unit,
				  .cpu = given->cpu };
	CLEANUP(profile_freep)
	struct profile *all = cursor->sizes.body ? segment_read_profile(cursor, error) : NULL;

	if (!all)
		return !cursor->sizes.body || !error->code;
	if (!rows.process && !rows.unit && !rows.cpu) {
		*profile = TAKE(all);
		return true;
	}
	*profile = profile_new();
	return (*profile &&
		profile_merge(*profile, all, &(struct merge_options){ .selection = &rows })) ||
	       fail_memory(error);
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

/* A copy of some processes may go to someone who is not to learn of the others. */
static void drop_other_consumers(struct span *span, const struct profile *profile,
				 const struct selection *selection)
{
	if (!selection->process && !selection->unit)
		return;
	vec_for_each(load, &span->loads) {
		size_t kept = 0;

		for (size_t i = 0; i < load->consumer_count; i++) {
			const char *name = load->consumers[i].process;
			bool is_named =
				!selection->unit && selection_matches(selection->process, name);

			if (is_named || (profile && has_process(profile, name)))
				load->consumers[kept++] = load->consumers[i];
		}
		load->consumer_count = kept;
	}
}

static bool survey_interval(void *context, struct segment_cursor *cursor, struct error *error)
{
	CLEANUP(profile_freep) struct profile *profile = NULL;
	struct copy *copy = context;
	struct span *span = &cursor->span;
	struct extent own = { .store = (uint32_t)copy->scan.stores.done,
			      .start = span->start,
			      .end = span->end,
			      .wall_offset = span->wall_offset };

	if (!copy->has_match && !is_held(copy) && !read_rows(copy, cursor, &profile, error))
		return false;
	copy->has_match |= profile && profile->rows.count;
	if (!identify(copy, span, &own.boot))
		return fail_memory(error);
	own.previous = copy->last_extents.items[own.boot];
	if (own.previous && copy->extents.items[own.previous - 1].store == own.store) {
		struct extent *last = &copy->extents.items[own.previous - 1];

		last->start = MIN(last->start, own.start);
		last->end = MAX(last->end, own.end);
		return true;
	}
	copy->last_extents.items[own.boot] = (uint32_t)copy->extents.count + 1;
	return vec_push(&copy->extents, own) || fail_memory(error);
}

/* Whether earlier and later stores cover any of the span's time. */
static void find_overlaps(const struct copy *copy, uint32_t boot, const struct span *span,
			  bool *earlier, bool *later)
{
	for (uint32_t next = copy->last_extents.items[boot]; next && !*earlier;) {
		const struct extent *extent = &copy->extents.items[next - 1];
		bool overlaps = extent->start < span->end && span->start < extent->end;

		*earlier |= overlaps && extent->store < copy->scan.stores.done;
		*later |= overlaps && extent->store > copy->scan.stores.done;
		next = extent->previous;
	}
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

static bool put_record(struct copy *copy, struct error *error)
{
	bool ok = copy->record.failed ? fail_memory(error)
				      : copy->put(copy->context, &copy->record, error);

	copy->record.count = 0;
	return ok;
}

static bool copy_interval(void *context, struct segment_cursor *cursor, struct error *error)
{
	CLEANUP(profile_freep) struct profile *profile = NULL;
	struct copy *copy = context;
	struct span *span = &cursor->span;
	bool is_in_earlier = false, is_in_later = false;
	uint32_t boot, seen = copy->seen.count;

	if (!identify(copy, span, &boot))
		return fail_memory(error);
	if (!copy->keeps_duplicates)
		find_overlaps(copy, boot, span, &is_in_earlier, &is_in_later);
	if (is_held(copy) && !is_in_later)
		return true;
	if (!read_rows(copy, cursor, &profile, error))
		return false;
	if (cursor->sizes.body && !profile) {
		copy->input->findings.damaged++;
		return true;
	}

	struct fingerprint print = { boot, span->start, span->end,
				     profile ? profile_total(profile, NULL)
					     : (struct amount){ 0 } };
	bool is_duplicate = (is_in_earlier || is_in_later) &&
			    intern_add(&copy->seen, &print, sizeof(print)) != seen;

	if (copy->seen.failed)
		return fail_memory(error);
	copy->duplicates += is_duplicate && !is_held(copy);
	if (is_duplicate || is_held(copy))
		return true;
	if (is_in_earlier)
		copy->overlap += span->end - span->start;
	if (profile && copy->symbolizer)
		save_names(profile, copy->symbolizer);
	copy->samples += print.total.samples;
	copy->record.failed |= profile && profile_failed(profile);
	drop_other_consumers(span, profile, &copy->input->query.selection);
	record_encode_interval(cursor->codec, span, profile, &copy->record);
	return put_record(copy, error);
}

static bool selects_all(const struct store_query *query)
{
	const struct selection *selection = &query->selection;

	return query->since == INT64_MIN && query->until == INT64_MAX && !selection->process &&
	       !selection->unit && !selection->cpu && !selection->phase && !selection->board;
}

/* Records of other types, such as counter readings, build on each other: it is all or none. */
static bool copy_other_records(struct copy *copy, const char *path, bool takes_them,
			       struct error *error)
{
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	bool ok = codec ? store_list(path, &folder, error) : fail_memory(error);

	vec_for_each(segment, &folder.segments) {
		CLEANUP(segment_cursor_free)
		struct segment_cursor cursor = { .segment = segment, .codec = codec };

		while (ok && segment_next(&cursor)) {
			if (cursor.type == RECORD_INTERVAL || cursor.type == RECORD_END)
				continue;
			if (!takes_them) {
				text_print_message(
					"the counter readings in %s are left out; they are copied only with no selectors, and from the first store that has a boot",
					path);
				return true;
			}
			segment_copy_record(&cursor, &copy->record);
			ok = put_record(copy, error);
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
	vec_for_each(extent, &copy->extents)
		repeats_a_boot[extent->store] |= extent->previous != 0;
	for (size_t i = copy->held_stores; ok && i < stores->paths.count; i++)
		ok = copy_other_records(copy, stores->paths.items[i],
					selects_all(&copy->input->query) && !repeats_a_boot[i],
					error);
	return ok;
}

static uint32_t board_of(const struct copy *copy, const struct extent *extent)
{
	struct boot boot;

	memcpy(&boot, intern_key(&copy->boots, extent->boot), sizeof(boot));
	return boot.board;
}

static int compare_extents(const void *left, const void *right, void *copy)
{
	const struct extent *a = left, *b = right;

	if (board_of(copy, a) != board_of(copy, b))
		return COMPARE(board_of(copy, a), board_of(copy, b));
	return COMPARE(a->start + a->wall_offset, b->start + b->wall_offset);
}

/* One board cannot be in two boots at once. This reorders the extents. */
static void mention_namesakes(struct copy *copy)
{
	struct extent *extents = copy->extents.items;

	qsort_r(extents, copy->extents.count, sizeof(*extents), compare_extents, copy);
	for (size_t i = 1; i < copy->extents.count; i++) {
		const struct extent *a = &extents[i - 1], *b = &extents[i];

		if (board_of(copy, a) != board_of(copy, b) || a->boot == b->boot ||
		    a->store == b->store || b->start + b->wall_offset >= a->end + a->wall_offset)
			continue;
		text_print_message(
			"%s and %s seem to be different boards, both named '%s'; 'carom merge --name-boards' names each after its store",
			copy->input->stores.paths.items[a->store],
			copy->input->stores.paths.items[b->store],
			(const char *)intern_key(&copy->board_names, board_of(copy, a)));
		return;
	}
}

bool copy_stores(struct copy *copy, struct error *error)
{
	struct input *input = copy->input;

	copy->scan = (struct scan){ input, { .activity = "Listing" }, survey_interval, copy };
	if (!scan_stores(&copy->scan, error))
		return false;
	if (!copy->has_match) {
		struct input added = *input;

		added.stores.paths.items += copy->held_stores;
		added.stores.paths.count -= copy->held_stores;
		return scan_fail_for_no_samples(&added, error);
	}
	copy->scan.stores.activity = "Copying";
	copy->scan.visit = copy_interval;
	if (!scan_stores(&copy->scan, error) || !copy_the_rest(copy, error))
		return false;
	quality_explain_store(&input->findings, &cli_notices);
	if (copy->duplicates)
		text_print_message("%zu interval%s given twice, and taken once", copy->duplicates,
				   copy->duplicates == 1 ? " was" : "s were");
	if (copy->overlap)
		text_print_message(
			"%s of one boot is in several stores, in different forms. If one is a rolled-up copy of another, those samples now count twice; take only its later part, with --since",
			format_duration(copy->overlap).text);
	mention_namesakes(copy);
	return true;
}
