#include "view/join.h"

#include <sys/stat.h>

#include "counter_files/warnings.h"
#include "symbols/demangle.h"

/* Of the samples in instrumented programs and libraries. */
#define HOT_PERCENT 1.0

/* The functions of one counted object, by the names that a report shows. */
struct call_index {
	const struct counter_shape *shape;
	struct intern names;
	bool has_own_object; /* a sampled one has its build ID or its name */
	VEC(struct function_calls) calls;
};

struct joining {
	struct join *join;
	const struct notices *notices;
	struct table table;
	VEC(struct call_index) indexes; /* by counted object */
};

static void call_index_free(struct call_index *index)
{
	intern_free(&index->names);
	vec_free(&index->calls);
}

static void joining_free(struct joining *joining)
{
	table_free(&joining->table);
	vec_for_each(index, &joining->indexes)
		call_index_free(index);
	vec_free(&joining->indexes);
}

void join_free(struct join *join)
{
	free(join->functions);
	vec_free(&join->unreached);
}

static void add_calls(struct function_calls *sum, const struct function_calls *more)
{
	sum->calls += more->calls;
	sum->has_calls &= more->has_calls;
	sum->is_reached |= more->is_reached;
}

/* Namesakes, such as static functions or a constructor's variants, share a row and add up. */
static bool index_calls(const struct harvest_request *request, const struct counters *counters,
			struct call_index *index, struct error *error)
{
	const struct counter_shape *shape = &counters->shape;
	CLEANUP(function_names_free) struct function_names names = { 0 };
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	CLEANUP(freep)
	struct function_calls *calls = calloc(shape->functions.count, sizeof(*calls));

	index->shape = shape;
	if (!calls)
		return fail_memory(error);
	if (!function_names_read(shape, request, &names, error))
		return false;
	count_calls(counters, calls);
	for (size_t i = 0; i < shape->functions.count; i++) {
		const char *symbol = function_symbol(function_name(&names, i));

		/* GCC's split-off parts are entered from their own function. */
		if (!*symbol || strstr(symbol, ".part.") ||
		    counters_leave_out(counters, &shape->functions.items[i]))
			continue;

		uint32_t id = intern_add_string(&index->names, demangle(&scratch, symbol));

		if (index->names.failed)
			return fail_memory(error);
		if (id < index->calls.count)
			add_calls(&index->calls.items[id], &calls[i]);
		else if (!vec_push(&index->calls, calls[i]))
			return fail_memory(error);
	}
	return index->calls.count ||
	       fail(error,
		    "the counters of %s have no names; give the instrumented build's symbols with --debug-dir",
		    shape->path);
}

static const struct function_calls *find_calls(const struct joining *joining,
					       const struct call_index *index,
					       const struct entity *entity)
{
	const char *name = breakdown_string(joining->join->breakdown, entity->name);
	uint32_t id;

	return intern_find(&index->names, name, strlen(name) + 1, &id) ? &index->calls.items[id]
								       : NULL;
}

static bool same_object(const struct entity *left, const struct entity *right)
{
	return left->object == right->object && left->path == right->path &&
	       left->build_id == right->build_id;
}

static bool is_same_build(const struct breakdown *breakdown, const struct counter_shape *shape,
			  const struct entity *object)
{
	char digits[BUILD_ID_TEXT_SIZE];

	return shape->identity.size && !strcmp(build_id_format(&shape->identity, digits),
					       breakdown_string(breakdown, object->build_id));
}

static bool is_own_object(const struct breakdown *breakdown, const struct counter_shape *shape,
			  const struct entity *object)
{
	return is_same_build(breakdown, shape, object) ||
	       !strcmp(basename(shape->path), breakdown_string(breakdown, object->object));
}

/* 0 if the counts are not that object's. Another build of its source has most names in common. */
static size_t fit_of(const struct joining *joining, const struct call_index *index,
		     const struct entity *object)
{
	const struct breakdown *breakdown = joining->join->breakdown;
	size_t known = 0, unknown = 0, known_of_all = 0;

	if (index->has_own_object)
		return is_own_object(breakdown, index->shape, object) ? SIZE_MAX : 0;
	for (uint32_t id = 1; id < breakdown->entities.count; id++) {
		const struct entity *entity = breakdown_entity(breakdown, id);
		const char *name = breakdown_string(breakdown, entity->name);

		if (!same_object(entity, object))
			continue;

		bool is_known = find_calls(joining, index, entity);

		known_of_all += is_known;
		/* Every program has these. */
		if (!strcmp(name, "main") || !strcmp(name, "_start") || strchr(name, '@'))
			continue;
		known += is_known;
		unknown += !is_known;
	}
	return known && known >= unknown ? known_of_all : 0;
}

static void join_object(struct joining *joining, const struct call_index *index,
			const struct entity *object)
{
	const struct counter_shape *shape = index->shape;
	struct join *join = joining->join;
	const struct breakdown *breakdown = join->breakdown;
	const char *object_name = breakdown_string(breakdown, object->object);
	bool is_one_build = is_same_build(breakdown, shape, object);
	size_t uncounted = 0;
	bool is_first = true;

	for (uint32_t id = 1; id < breakdown->entities.count; id++) {
		const struct entity *entity = breakdown_entity(breakdown, id);
		const struct function_calls *calls =
			same_object(entity, object) ? find_calls(joining, index, entity) : NULL;
		struct joined_function *function = &join->functions[id];

		if (!calls)
			continue;
		/* A raw profile may hold several runs of one program. */
		is_first &= !function->is_instrumented;
		if (function->is_instrumented)
			add_calls(&function->counted, calls);
		else
			*function = (struct joined_function){ *calls, true };
		uncounted += !calls->has_calls;
	}
	join->has_one_build |= is_one_build;
	join->has_two_builds |= !is_one_build;
	if (!is_first)
		return;
	if (is_one_build)
		notice(joining->notices,
		       "%s: samples and counts are from one build, so a call's cost includes the counting",
		       object_name);
	else if (shape->identity.size)
		notice(joining->notices,
		       "%s: samples and counts are from two builds, joined by name; a call's cost holds only if both did the same work",
		       object_name);
	else
		notice(joining->notices,
		       "%s: the counts do not name their build, and are joined by name; a call's cost holds only if both runs did the same work",
		       object_name);
	if (uncounted)
		notice(joining->notices,
		       "%s: the calls of %zu sampled function%s are not known; %s", object_name,
		       uncounted, uncounted == 1 ? "" : "s", calls_remedy(shape));
}

/* A static function from a header is in a program and in its library, and each has its own calls.
 */
static void join_best_fits(struct joining *joining, const struct entity *object)
{
	size_t best = 0;

	vec_for_each(index, &joining->indexes)
		best = MAX(best, fit_of(joining, index, object));
	vec_for_each(index, &joining->indexes)
		if (best && fit_of(joining, index, object) == best)
			join_object(joining, index, object);
}

static bool join_objects(struct joining *joining)
{
	const struct breakdown *breakdown = joining->join->breakdown;
	CLEANUP(intern_free) struct intern seen = { 0 };

	vec_for_each(index, &joining->indexes)
		for (uint32_t id = 1; id < breakdown->entities.count; id++)
			index->has_own_object |= is_own_object(breakdown, index->shape,
							       breakdown_entity(breakdown, id));
	for (uint32_t id = 1; id < breakdown->entities.count; id++) {
		const struct entity *entity = breakdown_entity(breakdown, id);
		uint32_t key[] = { entity->object, entity->path, entity->build_id },
			 count = seen.count;

		if (intern_add(&seen, key, sizeof(key)) == count)
			join_best_fits(joining, entity);
	}
	return !seen.failed;
}

static bool list_unreached(struct joining *joining)
{
	struct join *join = joining->join;
	uint64_t instrumented = 0;

	if (!table_flat(&joining->table, join->breakdown, false))
		return false;
	vec_for_each(row, &joining->table.rows)
		instrumented +=
			join->functions[row->entity].is_instrumented ? row->self->weight : 0;
	vec_for_each(row, &joining->table.rows) {
		const struct joined_function *function = &join->functions[row->entity];
		struct unreached unreached = { row->entity,
					       table_percent(&joining->table, row->self, 0) };

		if (function->is_instrumented && !function->counted.is_reached &&
		    row->self->weight &&
		    100.0 * (double)row->self->weight >= HOT_PERCENT * (double)instrumented &&
		    !vec_push(&join->unreached, unreached))
			return false;
	}
	return true;
}

static bool is_among_stores(const struct stat *folder, const struct input *input)
{
	struct stat other;

	vec_for_each(store, &input->stores.paths)
		if (stat(*store, &other) == 0 && other.st_dev == folder->st_dev &&
		    other.st_ino == folder->st_ino)
			return true;
	return false;
}

/* Counts may start late and end early with their process, but not while its next reading is due. */
static bool lines_up(const struct harvest *counts, const struct store_findings *samples)
{
	int64_t slack = (samples->end - samples->start) / 10;

	return counts->start >= samples->start - slack && counts->end <= samples->end + slack &&
	       (!samples->still_recording || counts->end >= samples->end - slack);
}

/* The samples' own store gives the counts of the sampled time; any other is taken whole. */
static bool gather(const struct harvest_request *request, const struct input *sampled,
		   const char *path, struct harvest *harvest, struct error *error)
{
	struct store_query counted = STORE_QUERY_ALL;
	struct harvest_request own = *request;
	struct path_list stores = { { &path, 1, 1 } };
	struct stat status;

	if (stat(path, &status) < 0 || !S_ISDIR(status.st_mode))
		return harvest_profile(path, harvest, error);
	if (is_among_stores(&status, sampled) && sampled->findings.intervals) {
		counted = sampled->query;
		counted.since = MAX(sampled->query.since, sampled->findings.start);
	}
	own.query = &counted;
	if (!harvest_stores(&own, &stores, harvest, error))
		return false;
	if (harvest->is_period && !lines_up(harvest, &sampled->findings))
		notice(request->notices,
		       "the readings and the samples cover different times, which skews the costs; between two marks they agree");
	return true;
}

bool join_build(struct join *join, const char *path, struct input *input,
		const struct breakdown *breakdown, const struct notices *notices,
		struct error *error)
{
	CLEANUP(harvest_request_free)
	struct harvest_request request = { .symbols = &input->symbols,
					   .finder = finder_new(&input->symbols),
					   .notices = notices };
	CLEANUP(harvest_free) struct harvest harvest = { 0 };
	CLEANUP(joining_free) struct joining joining = { .join = join, .notices = notices };

	join->breakdown = breakdown;
	join->functions = calloc((size_t)breakdown->entities.count + 1, sizeof(*join->functions));
	if (!join->functions || !request.finder)
		return fail_memory(error);
	if (!gather(&request, input, path, &harvest, error))
		return false;
	vec_for_each(counters, &harvest.objects) {
		if (!vec_push(&joining.indexes, (struct call_index){ 0 }))
			return fail_memory(error);
		/* A text profile has flags and no layout. */
		if ((counters->shape.layout && !harvest_find_version(&request, counters, error)) ||
		    !index_calls(&request, counters,
				 &joining.indexes.items[joining.indexes.count - 1], error))
			return false;
	}
	if (!join_objects(&joining))
		return fail_memory(error);
	if (!join->has_one_build && !join->has_two_builds)
		return fail(
			error,
			"no sampled program has the functions that %s counts; check that both are of one program, and that the samples have names",
			path);
	return harvest_warn(&request, &harvest, error) &&
	       (list_unreached(&joining) || fail_memory(error));
}
