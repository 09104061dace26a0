#include "annotate/rows.h"

#include <sys/stat.h>

#include "base/clock.h"

#define MAX_SUGGESTIONS 5

struct search {
	struct annotation *annotation;
	const struct profile *profile;
	struct symbolizer *symbolizer;
	VEC(uint64_t) weights; /* by string: of the functions that were not asked for */
	struct buffer name;
};

static void search_free(struct search *search)
{
	vec_free(&search->weights);
	buffer_free(&search->name);
}

void annotation_free(struct annotation *annotation)
{
	vec_for_each(function, &annotation->functions) {
		vec_free(&function->hits);
		vec_free(&function->source.all);
		vec_free(&function->code.all);
	}
	vec_free(&annotation->functions);
	intern_free(&annotation->strings);
	source_files_free(&annotation->files);
	buffer_free(&annotation->scratch);
}

static bool is_wanted(const char *wanted, const char *symbol, const char *shown)
{
	size_t length = strlen(wanted);

	return !strcmp(wanted, symbol) ||
	       (!strncmp(wanted, shown, length) && (!shown[length] || shown[length] == '('));
}

static struct annotated_function *function_of(struct annotation *annotation,
					      struct annotated_function key)
{
	vec_for_each(function, &annotation->functions)
		if (function->name == key.name && function->object == key.object &&
		    function->binary == key.binary)
			return function;
	return vec_push(&annotation->functions, key)
		       ? &annotation->functions.items[annotation->functions.count - 1]
		       : NULL;
}

static void add_hit(struct search *search, const struct frame *frame, struct annotated_function key,
		    struct amount amount)
{
	struct annotated_function *function = function_of(search->annotation, key);
	struct hit hit = { .amount = amount };

	search->annotation->failed |= !function;
	if (!function)
		return;
	amount_add(&function->amount, amount);
	if (key.binary && (binary_files(key.binary)->program || binary_files(key.binary)->debug) &&
	    binary_address(key.binary, profile_object(search->profile, frame->object),
			   frame->offset - frame->is_return, &hit.address))
		search->annotation->failed |= !vec_push(&function->hits, hit);
}

static void note_other(struct search *search, uint32_t name, uint64_t weight)
{
	while (search->weights.count <= name)
		if (!vec_push(&search->weights, 0))
			return;
	search->weights.items[name] += weight;
}

static void add_frame(struct search *search, uint32_t id, struct amount amount)
{
	struct annotation *annotation = search->annotation;
	const struct annotation_request *request = annotation->request;
	const struct profile *profile = search->profile;
	const struct frame *frame = profile_frame(profile, id);
	const char *object = object_short_name(&search->name, profile, frame->object);
	const char *path = profile_string(profile, profile_object(profile, frame->object)->path);
	struct annotated_function key = { .object = annotation_add_string(annotation, object) };
	struct source_location chain[MAX_INLINE_DEPTH];

	if (request->object && strcmp(request->object, object) != 0 &&
	    strcmp(request->object, path) != 0)
		return;

	size_t length = symbolizer_resolve(search->symbolizer, profile, id, true, chain);

	/* From the outside in, so that a function that is inlined into itself counts once. */
	for (size_t i = length; i--;) {
		if (!chain[i].function &&
		    (i + 1 < length || profile_object(profile, frame->object)->kind != OBJECT_ELF))
			continue;

		const char *shown = symbolizer_shown_name(&search->name, search->symbolizer,
							  profile, frame, &chain[i]);

		key.name = annotation_add_string(annotation, shown);
		if (is_wanted(request->name, chain[i].function ?: shown, shown)) {
			key.binary = symbolizer_binary(search->symbolizer, profile, frame->object);
			add_hit(search, frame, key, amount);
			return;
		}
		note_other(search, key.name, amount.weight);
	}
}

static bool find_hits(struct search *search)
{
	const struct profile *profile = search->profile;
	CLEANUP(freep) struct amount *by_frame = calloc(profile->frames.count, sizeof(*by_frame));

	for (uint32_t id = 0; by_frame && id < profile->rows.count; id++) {
		const struct row *row = profile_row(profile, id);

		if (!strcmp(profile_string(profile, row->event),
			    search->annotation->request->event))
			amount_add(&by_frame[profile_stack(profile, row->stack)->frame],
				   profile->amounts.items[id]);
	}
	for (uint32_t id = 1; by_frame && id < profile->frames.count; id++)
		if (!amount_is_empty(by_frame[id]))
			add_frame(search, id, by_frame[id]);
	return by_frame;
}

/* Lists the heaviest names that have `part` in them. */
static size_t suggest(struct search *search, const char *part, struct buffer *list)
{
	size_t count = 0;

	for (; count < MAX_SUGGESTIONS; count++) {
		uint32_t best = 0;

		for (uint32_t id = 1; id < search->weights.count; id++)
			if (search->weights.items[id] > search->weights.items[best] &&
			    strcasestr(annotation_string(search->annotation, id), part))
				best = id;
		if (!best)
			break;
		search->weights.items[best] = 0;
		buffer_printf(list, "\n  %.150s", annotation_string(search->annotation, best));
	}
	return count;
}

static bool fail_unsampled(struct search *search, struct error *error)
{
	const struct annotation_request *request = search->annotation->request;
	CLEANUP(buffer_free) struct buffer list = { 0 };
	const char *advice =
		suggest(search, request->name, &list) ? "these are like it:"
		: suggest(search, "", &list)
			? "'carom report --tree' shows what it calls. The busiest functions are:"
			: "no sample there has a name, and 'carom report' says why";

	return fail(error, "no sample is in '%s'%s%s; %s%s", request->name,
		    request->object ? " of " : "", request->object ?: "", advice,
		    buffer_text(&list));
}

static void explain_files(struct annotation *annotation, const struct annotated_function *function)
{
	const struct notices *notices = &annotation->request->notices;
	const struct found_files *found = binary_files(function->binary);
	struct stat built;
	bool is_dated = stat((found->debug_path ?: found->program_path) ?: "", &built) == 0;

	vec_for_each(row, &function->source.all) {
		const char *path = annotation_string(annotation, row->place.file);
		const struct source_file *file =
			row->kind == ROW_FILE && *path
				? source_files_get(&annotation->files, &annotation->request->search,
						   path)
				: NULL;

		if (file && !file->path)
			notice(notices,
			       "cannot find %s; give its place with --source-map FROM=TO or --source-dir, or a --sysroot that holds it",
			       path);
		else if (file && file->is_at_own_path && is_dated &&
			 file->modified > timespec_ns(built.st_mtim))
			notice(notices, "%s is newer than the program, so its lines may have moved",
			       path);
	}
}

static int compare_hits(const void *left, const void *right)
{
	return COMPARE(((const struct hit *)left)->address, ((const struct hit *)right)->address);
}

static const char *remedy_for_lines(const struct binary *binary)
{
	if (binary_dwarf_problem(binary))
		return binary_dwarf_problem(binary);
	if (binary_has_go_code(binary))
		return "link it without -s and -w, or give such a build with --debug-dir";
	return "build it with -g, or give its debug file with --sysroot or --debug-dir";
}

static void list_function(struct annotation *annotation, struct annotated_function *function)
{
	const struct annotation_request *request = annotation->request;
	const struct notices *notices = &request->notices;
	struct error reason;

	if (!function->hits.count) {
		notice(notices,
		       "no file with the code of %s was found; give it with --sysroot or --debug-dir, or a kernel's with --vmlinux",
		       annotation_string(annotation, function->object));
		return;
	}
	vec_sort(&function->hits, compare_hits);
	if (request->wants_source) {
		list_source(annotation, function);
		explain_files(annotation, function);
	}
	if (request->wants_source && !function->source.all.count)
		notice_graded(notices, GRAVITY_UTMOST, "%s has no source lines for %s; %s",
			      annotation_string(annotation, function->object),
			      annotation_string(annotation, function->name),
			      remedy_for_lines(function->binary));
	if (!request->wants_code || list_code(annotation, function, &reason))
		return;
	/* Bare addresses add nothing to source lines. */
	if (function->source.all.count)
		function->code.all.count = 0;
	notice(notices, "only %s are shown: %s",
	       function->source.all.count ? "source lines" : "addresses", reason.message);
}

static int compare_functions(const void *left, const void *right)
{
	const struct annotated_function *a = left, *b = right;

	return COMPARE(b->amount.weight, a->amount.weight) ?: COMPARE(a->object, b->object);
}

bool annotation_build(struct annotation *annotation, const struct profile *profile,
		      struct symbolizer *symbolizer, const struct annotation_request *request,
		      struct error *error)
{
	CLEANUP(search_free)
	struct search search = { .annotation = annotation,
				 .profile = profile,
				 .symbolizer = symbolizer };

	annotation->request = request;
	annotation->total = profile_total(profile, request->event);
	annotation_add_string(annotation, "");
	if (annotation->strings.failed || !find_hits(&search) || annotation->failed)
		return fail_memory(error);
	if (!annotation->functions.count)
		return fail_unsampled(&search, error);
	vec_sort(&annotation->functions, compare_functions);
	vec_for_each(function, &annotation->functions)
		list_function(annotation, function);
	return !(annotation->failed || annotation->strings.failed) || fail_memory(error);
}
