/* From the samples of some binaries to one profile. */
#include "base/file.h"
#include "cli/digest.h"
#include "cli/output.h"
#include "counter_files/output.h"
#include "feedback/request.h"
#include "gcda/gcda_counters.h"
#include "pgo/compare.h"
#include "pgo/kernel.h"
#include "pgo/summary.h"
#include "pgo/writers.h"
#include "symbols/demangle.h"
#include "view/quality.h"

/* Of the samples in functions that the notes have. */
#define MOST_SHARE_MOVED 0.1

/* One program or library. */
struct part {
	const char *path;
	struct samples samples;
	struct run_counts counts;
	struct placement placement;
};

struct conversion {
	const struct pgo_request *request;
	VEC(struct part) parts;
	struct compiler compiler;
	struct profdata profdata;
	struct line_profile lines;
	struct notes notes;
	struct harvest counters;
};

static void conversion_free(struct conversion *conversion)
{
	vec_for_each(part, &conversion->parts) {
		samples_free(&part->samples);
		run_counts_free(&part->counts);
	}
	vec_free(&conversion->parts);
	profdata_free(&conversion->profdata);
	line_profile_free(&conversion->lines);
	notes_free(&conversion->notes);
	harvest_free(&conversion->counters);
}

static bool read_profdata(struct profdata *profdata, const char *path, struct error *error)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct error cause;

	if (!file_read(&bytes, "%s", path))
		return fail_errno(error, "cannot read %s", path);
	return profdata_parse(profdata, bytes.items, bytes.count, &cause) ||
	       fail(error, "cannot compare with %s: %s", path, cause.message);
}

static bool fail_without_lines(const struct part *part, struct error *error)
{
	const char *problem = binary_dwarf_problem(part->samples.binary);

	if (problem)
		return fail(error, "cannot read the debug data of %s: %s", part->path, problem);
	return fail(
		error,
		"%s has no line tables for its sampled code; build it with -g (for clang, also -fdebug-info-for-profiling), or give its debug file with --debug-dir",
		part->path);
}

static bool has_lines(const struct samples *samples)
{
	struct source_location chain[MAX_INLINE_DEPTH];

	vec_for_each(sampled, &samples->addresses)
		if (binary_locate(samples->binary, sampled->address, chain))
			return true;
	return false;
}

static bool count_runs(struct part *part, bool is_raw, struct error *error)
{
	/* A profile without the inlined calls would mislead the compiler. */
	if (!has_lines(&part->samples) || binary_dwarf_problem(part->samples.binary))
		return fail_without_lines(part, error);
	if (!(is_raw ? run_counts_copy_samples : run_counts_infer)(&part->counts, &part->samples,
								   error))
		return false;
	return part->counts.addresses.count ||
	       fail(error,
		    "the symbol table of %s lacks its sampled functions, or the file lacks their code; give the file as the linker wrote it",
		    part->path);
}

/* The first binary settles the event, since counts of different ones do not compare. */
static bool gather_parts(struct conversion *conversion, const struct profile *profile,
			 const char *event, struct symbolizer *symbolizer, struct error *error)
{
	vec_for_each(path, &conversion->request->binaries.paths) {
		if (!vec_push(&conversion->parts, (struct part){ .path = *path }))
			return fail_memory(error);

		struct part *part = &conversion->parts.items[conversion->parts.count - 1];

		if (!samples_gather(&part->samples, profile, event, symbolizer, *path, error))
			return false;
		event = part->samples.event;
		for (const struct part *other = conversion->parts.items; other < part; other++)
			if (other->samples.binary == part->samples.binary)
				return fail(
					error,
					"%s and %s are the same build; give it once, and its debug file with --debug-dir",
					other->path, *path);
		if (!count_runs(part, conversion->request->is_raw, error))
			return false;
	}
	return true;
}

static bool make_lines(struct conversion *conversion, struct error *error)
{
	const struct pgo_request *request = conversion->request;
	const struct part *first = conversion->parts.items;
	double highest = 0;

	conversion->compiler =
		(struct compiler){ request->format == PGO_LLVM ? COMPILER_CLANG : COMPILER_GCC,
				   request->gcc_version };
	if (request->format == PGO_BY_COMPILER)
		conversion->compiler.kind = COMPILER_UNKNOWN;
	if (!compiler_choose(&conversion->compiler, &first->counts,
			     binary_debug_info(first->samples.binary), error))
		return false;
	vec_for_each(part, &conversion->parts)
		vec_for_each(at, &part->counts.addresses)
			highest = MAX(highest, at->count);
	vec_for_each(part, &conversion->parts) {
		if (!place_counts(&conversion->lines, &part->placement, &part->counts,
				  part->samples.binary, conversion->compiler, highest))
			return fail_memory(error);
		if (part->placement.placed <= 0)
			return fail_without_lines(part, error);
	}
	return finish_placing(&conversion->lines, conversion->compiler) || fail_memory(error);
}

static bool observe_part(struct evidence *evidence, struct part *part, const char *folder,
			 struct error *error)
{
	CLEANUP(buffer_free) struct buffer name = { 0 };
	struct notes_fit fit = { 0 };

	if (!evidence_add(evidence, &part->counts, part->samples.binary, &fit))
		return fail_memory(error);
	if (fit.noted <= 0)
		return fail(
			error,
			"the notes in %s have none of the sampled functions of %s; give those of its own source",
			folder, part->path);
	if (fit.marked <= 0)
		return fail(
			error,
			"the line tables of %s do not say where statements start; record a GCC build with -O2 and the flags of 'carom pgo --format gcda --print-flags record'",
			part->path);
	if (fit.moved > MOST_SHARE_MOVED * fit.noted)
		return fail(
			error,
			"the notes in %s do not fit %s: %.0f%% of the samples are in functions whose statements are elsewhere, such as %s; compile the notes from the source that ran, and give both builds the flags of 'carom pgo --format gcda --print-flags'",
			folder, part->path, 100 * fit.moved / fit.noted,
			demangle(&name, fit.moved_function));
	part->placement.placed = fit.noted;
	part->placement.unsound = fit.unsound;
	return true;
}

static bool make_counters(struct conversion *conversion, struct error *error)
{
	CLEANUP(evidence_free) struct evidence evidence = { 0 };
	CLEANUP(arc_counts_free) struct arc_counts arcs = { 0 };

	if (!evidence_init(&evidence, &conversion->notes) ||
	    !vec_push(&conversion->counters.objects, (struct counters){ 0 }))
		return fail_memory(error);
	vec_for_each(part, &conversion->parts)
		if (!observe_part(&evidence, part, conversion->request->notes, error))
			return false;
	evidence_sort(&evidence);
	return (arc_counts_infer(&arcs, &evidence) &&
		gcda_counters_fill(conversion->counters.objects.items, &evidence, &arcs)) ||
	       fail_memory(error);
}

static bool write_profile(struct conversion *conversion, const struct buffer *lines,
			  struct error *error)
{
	const struct pgo_request *request = conversion->request;
	const struct notices unheard = { 0 };

	if (request->format == PGO_GCDA)
		return output_gcda(&conversion->counters, request->output, 0, &unheard, error);
	return !request->output || file_replace(request->output, lines, error);
}

/* Everything is made before anything is written. */
static bool write_results(struct conversion *conversion, struct error *error)
{
	const struct pgo_request *request = conversion->request;
	CLEANUP(buffer_free) struct buffer profile = { 0 };
	CLEANUP(buffer_free) struct buffer order = { 0 };
	CLEANUP(buffer_free) struct buffer comparison = { 0 };
	struct error cause;

	if (request->format != PGO_GCDA && conversion->compiler.kind == COMPILER_CLANG)
		write_llvm_text(&conversion->lines, &profile);
	else if (request->format != PGO_GCDA)
		write_afdo(&conversion->lines, afdo_version_for(conversion->compiler.version),
			   &profile);
	if (request->order)
		write_order(&conversion->parts.items->counts,
			    conversion->parts.items->samples.binary, request->linker, &order);
	if (request->compare) {
		line_profile_add_outlines(&conversion->lines);
		if (conversion->lines.failed)
			return fail_memory(error);
		if (!compare_profiles(&conversion->lines, &conversion->profdata, &comparison,
				      &cause))
			return fail(error, "cannot compare with %s: %s", request->compare,
				    cause.message);
	}
	return write_profile(conversion, &profile, error) &&
	       (!request->order || file_replace(request->order, &order, error)) &&
	       (!request->compare || file_replace("-", &comparison, error));
}

static bool check_outputs(const struct pgo_request *request, const struct input *input,
			  struct error *error)
{
	return output_check(request->output, input, error) &&
	       output_check(request->order, input, error) &&
	       output_check_apart(request->output, request->order, "--order", error) &&
	       output_check_apart(request->output, request->compare, "--compare", error) &&
	       output_check_apart(request->order, request->compare, "--compare", error);
}

/* GCC knows a function that is not public by a checksum that includes the name of its object. */
static void warn_of_renamed_objects(const struct conversion *conversion)
{
	const struct pgo_request *request = conversion->request;

	if (request->notes && !file_is_same(request->notes, request->output) &&
	    notes_were_compiled_above(&conversion->notes, request->notes))
		notice(&cli_notices,
		       "warning: GCC drops the counts of static functions unless each object is named as in the notes' build, which ran outside %s; give -o the folder that it wrote to, and compile there again",
		       request->notes);
}

static void explain_output(const struct conversion *conversion)
{
	const char *path = conversion->request->output;
	size_t files = conversion->notes.units.count;
	unsigned version = conversion->compiler.version;
	const char *order = conversion->request->order;

	if (order && strcmp(order, "-") != 0)
		notice(&cli_notices, "wrote the order of the hot functions to %s", order);
	if (!path || !strcmp(path, "-"))
		return;
	if (conversion->request->format == PGO_GCDA)
		notice(&cli_notices,
		       "wrote %zu .gcda file%s under %s; compile the objects there, with the flags of 'carom pgo --format gcda --print-flags use'",
		       files, files == 1 ? "" : "s", path);
	else if (conversion->compiler.kind == COMPILER_CLANG)
		notice(&cli_notices,
		       "wrote %s for clang; add -fprofile-sample-use=%s to the same flags", path,
		       path);
	else
		notice(&cli_notices,
		       "wrote %s for GCC %u (AutoFDO version %u); add -fauto-profile=%s to the same flags",
		       path, version, afdo_version_for(version), path);
}

static void explain(const struct conversion *conversion, const struct profile *profile,
		    const struct input *input)
{
	const struct pgo_request *request = conversion->request;

	quality_explain_sampling(profile, &digest_notices);
	digest_print(NULL);
	vec_for_each(part, &conversion->parts)
		kernel_explain_blind_spot(&part->samples, &cli_notices);
	quality_explain_store(&input->findings, &cli_notices);
	vec_for_each(part, &conversion->parts)
		summary_explain(&(struct summary){ part->path, request->notes, &part->samples,
						   &part->counts, &part->placement,
						   conversion->compiler, request->is_raw },
				&cli_notices);
	explain_output(conversion);
	warn_of_renamed_objects(conversion);
}

bool pgo_convert(const struct pgo_request *request, struct input *input, struct error *error)
{
	CLEANUP(conversion_free) struct conversion conversion = { .request = request };

	line_profile_init(&conversion.lines);
	input->query.only_label = "";
	if (!check_outputs(request, input, error))
		return false;
	if (request->compare && !read_profdata(&conversion.profdata, request->compare, error))
		return false;
	if (request->notes && !notes_read(&conversion.notes, request->notes, error))
		return false;

	CLEANUP(profile_freep) struct profile *profile = input_read(input, error);
	CLEANUP(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new(&input->symbols);
	const char *event = profile && input->event ? input_event(input, profile, error) : NULL;

	if (!profile || (input->event && !event))
		return false;
	if (!symbolizer)
		return fail_memory(error);
	if (!gather_parts(&conversion, profile, event, symbolizer, error) ||
	    !(request->format == PGO_GCDA ? make_counters : make_lines)(&conversion, error) ||
	    !write_results(&conversion, error))
		return false;
	explain(&conversion, profile, input);
	return true;
}
