#include <inttypes.h>

#include "counter_files/names.h"
#include "counter_files/output.h"
#include "counter_files/text_flags.h"

#define EXTERNAL_NAME "** External Symbol **"

static void put_flags(uint64_t version, struct buffer *out)
{
	buffer_printf(out, "# An instrumentation profile, for llvm-profdata merge\n");
	for (size_t i = 0; i < ARRAY_SIZE(llvm_text_flags); i++) {
		if ((version & llvm_text_flags[i].flags) != llvm_text_flags[i].flags)
			continue;
		buffer_printf(out, "%s\n", llvm_text_flags[i].line);
		version &= ~llvm_text_flags[i].flags;
	}
}

static void put_sites(const struct counters *counters, const struct function_names *names,
		      struct counter_run run, struct buffer *out)
{
	struct cell values[COUNTS_MAX_SITE_VALUES];

	buffer_printf(out, "# Value kind, and its sites:\n%d\n%" PRIu32 "\n",
		      run.kind - RUN_LLVM_TARGETS, run.count);
	for (uint32_t site = 0; site < run.count; site++) {
		size_t count =
			counts_site(&counters->counts, run.slot + site, ARRAY_SIZE(values), values);

		buffer_printf(out, "%zu\n", count);
		for (size_t i = 0; i < count; i++) {
			uint64_t function = values[i].value - 1;

			if (run.kind != RUN_LLVM_TARGETS)
				buffer_printf(out, "%" PRIu64, values[i].value);
			else
				buffer_printf(out, "%s",
					      function < names->by_function.count
						      ? function_name(names, (size_t)function)
						      : EXTERNAL_NAME);
			buffer_printf(out, ":%" PRIu64 "\n", values[i].count);
		}
	}
}

static void put_function(const struct counters *counters, const struct function_names *names,
			 size_t index, struct buffer *out)
{
	const struct counter_shape *shape = &counters->shape;
	const struct counted_function *function = &shape->functions.items[index];
	struct counter_run run = shape_run(shape, function, RUN_COUNTERS);
	struct counter_run bitmap = shape_run(shape, function, RUN_LLVM_BITMAP);
	unsigned kinds = 0;

	buffer_printf(out, "%s\n# Hash:\n%" PRIu64 "\n# Counters:\n%" PRIu32 "\n# Counts:\n",
		      function_name(names, index), function->hash, run.count);
	for (uint32_t i = 0; i < run.count; i++)
		buffer_printf(out, "%" PRIu64 "\n", counts_get(&counters->counts, run.slot + i));
	if (bitmap.count)
		buffer_printf(out, "# Bitmap:\n$%" PRIu32 "\n", bitmap.count);
	for (uint32_t i = 0; i < bitmap.count; i++)
		buffer_printf(out, "0x%" PRIx64 "\n",
			      counts_get(&counters->counts, bitmap.slot + i));
	for (unsigned kind = RUN_LLVM_TARGETS; kind <= RUN_LLVM_VTABLES; kind++)
		kinds += shape_run(shape, function, kind).count > 0;
	if (kinds)
		buffer_printf(out, "# Value kinds:\n%u\n", kinds);
	for (unsigned kind = RUN_LLVM_TARGETS; kind <= RUN_LLVM_VTABLES; kind++)
		if (shape_run(shape, function, kind).count)
			put_sites(counters, names, shape_run(shape, function, kind), out);
	buffer_printf(out, "\n");
}

bool output_text(const struct counters *counters, struct buffer *out, struct error *error)
{
	const struct counter_shape *shape = &counters->shape;
	CLEANUP(function_names_free) struct function_names names = { 0 };

	if (shape->version & (LLVM_FLAG_ENTRY_ONLY | LLVM_FLAG_TEMPORAL))
		return fail(
			error,
			"%s has function-entry coverage or a temporal profile; use --format profraw",
			shape->path);
	if (!function_names_read(shape, NULL, &names, error))
		return false;
	if (!out->count)
		put_flags(shape->version, out);
	for (size_t i = 0; i < shape->functions.count; i++) {
		const char *name = function_name(&names, i);

		/* The format has no way to quote. */
		if (!*name || strchr("#:$", *name) || strpbrk(name, "\r\n"))
			return fail(
				error,
				"%s: the text format cannot hold the function name '%s'; use --format profraw",
				shape->path, name);
		if (!counters_leave_out(counters, &shape->functions.items[i]))
			put_function(counters, &names, i, out);
	}
	return true;
}
