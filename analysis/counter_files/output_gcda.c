/* The format is that of gcc/gcov-io.h, written as libgcov writes it. */
#include <limits.h>

#include "base/file.h"
#include "counter_files/output.h"
#include "counter_files/units.h"
#include "counters/gcc_read.h"

#define GCDA_MAGIC 0x67636461
#define TAG_SUMMARY 0xa1000000
#define TAG_FUNCTION 0x01000000
#define TAG_COUNTERS 0x01a10000
#define MAX_SITE_VALUES 32

struct writer {
	const struct counters *counters;
	bool has_byte_lengths; /* GCC 11 counts in words */
	struct buffer *out;
};

static void put_tag(const struct writer *writer, uint32_t tag, int64_t bytes)
{
	buffer_integer(writer->out, tag, 4);
	buffer_integer(writer->out, (uint64_t)(writer->has_byte_lengths ? bytes : bytes / 4), 4);
}

static void put_run(const struct writer *writer, const struct counter_run *run)
{
	const struct counts *counts = &writer->counters->counts;
	CLEANUP(buffer_free) struct buffer body = { 0 };
	struct cell values[COUNTS_MAX_SITE_VALUES];
	uint32_t tag = TAG_COUNTERS + ((uint32_t)run->kind << 17);

	/* A negative length stands for that many zeros. */
	if (run->rule != CELL_VALUE && !counts_range(counts, run->slot, run->count).count) {
		put_tag(writer, tag, -8 * (int64_t)run->count);
		return;
	}
	for (uint32_t slot = run->slot; slot < run->slot + run->count; slot++) {
		buffer_integer(&body, counts_get(counts, slot), 8);
		if (run->rule != CELL_VALUE)
			continue;

		size_t count = counts_site(counts, slot, MAX_SITE_VALUES, values);

		buffer_integer(&body, count, 8);
		for (size_t i = 0; i < count; i++) {
			buffer_integer(&body, values[i].value, 8);
			buffer_integer(&body, values[i].count, 8);
		}
	}
	put_tag(writer, tag, (int64_t)body.count);
	buffer_bytes(writer->out, body.items, body.count);
	writer->out->failed |= body.failed;
}

static uint64_t largest_arc(const struct counters *counters)
{
	uint64_t largest = 0;

	vec_for_each(function, &counters->shape.functions) {
		struct counter_run arcs = shape_run(&counters->shape, function, RUN_COUNTERS);
		struct cell_range cells = counts_range(&counters->counts, arcs.slot, arcs.count);

		for (size_t i = 0; i < cells.count; i++)
			largest = MAX(largest, cells.first[i].count);
	}
	return largest;
}

static void put_unit(const struct counters *counters, const struct counted_unit *unit,
		     uint64_t largest, struct buffer *out)
{
	struct writer writer = { counters, gcc_release(unit->version) >= 12, out };

	buffer_integer(out, GCDA_MAGIC, 4);
	buffer_integer(out, unit->version, 4);
	buffer_integer(out, unit->stamp, 4);
	if (writer.has_byte_lengths)
		buffer_integer(out, unit->checksum, 4);
	put_tag(&writer, TAG_SUMMARY, 8);
	buffer_integer(out, 1, 4);
	/* GCC judges what is hot by it, so it must not wrap round. */
	buffer_integer(out, MIN(largest, UINT32_MAX), 4);
	for (uint32_t i = 0; i < unit->function_count; i++) {
		const struct counted_function *function =
			&counters->shape.functions.items[unit->first_function + i];
		bool is_present = function->run_count && !counters_leave_out(counters, function);

		put_tag(&writer, TAG_FUNCTION, is_present ? 12 : 0);
		if (!is_present)
			continue;
		buffer_integer(out, function->id, 4);
		buffer_integer(out, function->hash, 8);
		for (uint32_t run = 0; run < function->run_count; run++)
			put_run(&writer, &counters->shape.runs.items[function->first_run + run]);
	}
	buffer_integer(out, 0, 4);
}

struct gcda_file {
	const struct counters *counters;
	const struct counted_unit *unit;
	uint64_t largest;
	char *name;	      /* absolute, with no "." or ".." */
	struct counters *sum; /* owned, if the object file is in several binaries */
};

struct gcda_files {
	VEC(struct gcda_file) all;
};

static void gcda_file_free(struct gcda_file *file)
{
	if (file->sum)
		counters_free(file->sum);
	free(file->sum);
	free(file->name);
	*file = (struct gcda_file){ 0 };
}

static void gcda_files_free(struct gcda_files *files)
{
	vec_for_each(file, &files->all)
		gcda_file_free(file);
	vec_free(&files->all);
}

/* The name comes from the program, and must not lead out of the folder. */
static char *normal_name(const char *recorded)
{
	char *name = calloc(1, strlen(recorded) + 2), *end = name;

	for (size_t length; name && *recorded; recorded += length + (recorded[length] == '/')) {
		length = strcspn(recorded, "/");
		if (length == 2 && !strncmp(recorded, "..", 2))
			*(end = strrchr(name, '/') ?: name) = 0;
		else if (length > 1 || (length && *recorded != '.'))
			end += sprintf(end, "/%.*s", (int)length, recorded);
	}
	return name;
}

static int compare_names(const void *left, const void *right)
{
	return strcmp(((const struct gcda_file *)left)->name,
		      ((const struct gcda_file *)right)->name);
}

/* The runtime of each binary would add its counts to the one file. */
static bool add_namesake(struct gcda_file *file, const struct gcda_file *other, struct error *error)
{
	if (!units_match(file->counters, file->unit, other->counters, other->unit))
		return fail(
			error,
			"both %s and %s write %s, from different compiles; take one at a time with --binary",
			file->counters->shape.path, other->counters->shape.path, file->name);

	struct counters *sum = calloc(1, sizeof(*sum));
	bool is_added =
		sum && units_add(sum, file->counters, file->unit, other->counters, other->unit);

	if (file->sum)
		counters_free(file->sum);
	free(file->sum);
	file->sum = sum;
	if (!is_added)
		return fail_memory(error);
	file->counters = sum;
	file->unit = sum->shape.units.items;
	file->largest = MAX(MAX(file->largest, other->largest), largest_arc(sum));
	return true;
}

static bool join_namesakes(struct gcda_files *files, struct error *error)
{
	struct gcda_file *all = files->all.items;
	size_t kept = 0;

	for (size_t i = 0; i < files->all.count; i++) {
		struct gcda_file file = all[i];

		all[i] = (struct gcda_file){ 0 };
		if (!kept || compare_names(&all[kept - 1], &file)) {
			all[kept++] = file;
			continue;
		}

		bool is_added = add_namesake(&all[kept - 1], &file, error);

		gcda_file_free(&file);
		if (!is_added)
			return false;
	}
	files->all.count = kept;
	return true;
}

static bool list_files(const struct harvest *harvest, struct gcda_files *files, struct error *error)
{
	vec_for_each(counters, &harvest->objects) {
		uint64_t largest = largest_arc(counters);

		vec_for_each(unit, &counters->shape.units) {
			char *name =
				normal_name((const char *)counters->shape.names.items + unit->name);

			if (!name ||
			    !vec_push(&files->all,
				      (struct gcda_file){ counters, unit, largest, name, NULL })) {
				free(name);
				return fail_memory(error);
			}
			if (!*name)
				return fail(error, "%s: one of its .gcda files has no name",
					    counters->shape.path);
		}
	}
	vec_sort(&files->all, compare_names);
	return join_namesakes(files, error) &&
	       (files->all.count || fail(error, "the counters belong to no .gcda file"));
}

/* The names are sorted, so the first and the last differ the soonest. */
static int common_depth(const struct gcda_files *files)
{
	const char *first = files->all.items[0].name;
	const char *last = files->all.items[files->all.count - 1].name;
	int depth = 0;

	for (size_t i = 1; first[i] && first[i] == last[i]; i++)
		depth += first[i] == '/';
	return depth;
}

static const char *stripped(const char *name, int depth)
{
	for (; depth && strchr(name + 1, '/'); depth--)
		name = strchr(name + 1, '/');
	return name;
}

static bool write_file(const struct gcda_file *file, const char *folder, int depth,
		       struct error *error)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	char path[PATH_MAX];

	if (snprintf(path, sizeof(path), "%s%s", folder, stripped(file->name, depth)) >= PATH_MAX)
		return fail(error, "the path of %s is too long", file->name);
	if (!file_make_parents(path))
		return fail_errno(error, "cannot create the folder of %s", path);
	put_unit(file->counters, file->unit, file->largest, &bytes);
	return file_replace(path, &bytes, error);
}

bool output_gcda(const struct harvest *harvest, const char *folder, int strip,
		 const struct notices *notices, struct error *error)
{
	CLEANUP(gcda_files_free) struct gcda_files files = { 0 };
	CLEANUP(intern_free) struct intern places = { 0 };

	if (!list_files(harvest, &files, error))
		return false;

	int depth = strip == STRIP_COMMON_FOLDER ? common_depth(&files) : strip;
	const char *first = files.all.items->name;

	vec_for_each(file, &files.all)
		if (intern_add_string(&places, stripped(file->name, depth)) !=
		    (size_t)(file - files.all.items))
			return fail(error, "two files would be named %s%s; strip fewer folders",
				    folder, stripped(file->name, depth));
	vec_for_each(file, &files.all)
		if (!write_file(file, folder, depth, error))
			return false;
	notice(notices,
	       "wrote %zu .gcda file%s under %s, which stands for %.*s/ of the build; with -fprofile-use, give -fprofile-correction too",
	       files.all.count, files.all.count == 1 ? "" : "s", folder,
	       (int)(stripped(first, depth) - first), first);
	return true;
}
