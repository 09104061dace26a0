#include <sys/stat.h>

#include "base/file.h"
#include "cli/input.h"
#include "cli/output.h"
#include "code/decoder.h"
#include "pgo/compare.h"
#include "pgo/kernel.h"
#include "pgo/order.h"
#include "pgo/summary.h"
#include "pgo/writers.h"
#include "view/quality.h"

struct request {
	const char *binary, *output, *order, *compare;
	struct compiler compiler;
	enum linker linker;
	bool is_raw;
};

struct conversion {
	struct request request;
	struct profdata profdata;
	struct samples samples;
	struct run_counts counts;
	struct line_profile lines;
	struct placement placement;
};

static void conversion_free(struct conversion *conversion)
{
	profdata_free(&conversion->profdata);
	samples_free(&conversion->samples);
	run_counts_free(&conversion->counts);
	line_profile_free(&conversion->lines);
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

static bool fail_without_lines(const struct conversion *conversion, struct error *error)
{
	const struct request *request = &conversion->request;
	const char *problem = binary_dwarf_problem(conversion->samples.binary);

	if (problem)
		return fail(error, "cannot read the debug data of %s: %s", request->binary,
			    problem);
	return fail(
		error,
		"%s has no line tables for its sampled code; build it with -g (for clang, also -fdebug-info-for-profiling), or give its debug file with --debug-dir",
		request->binary);
}

static bool has_lines(const struct samples *samples)
{
	struct source_location chain[MAX_INLINE_DEPTH];

	vec_for_each(sampled, &samples->addresses)
		if (binary_locate(samples->binary, sampled->address, chain))
			return true;
	return false;
}

static bool make_lines(struct conversion *conversion, struct error *error)
{
	struct request *request = &conversion->request;
	struct samples *samples = &conversion->samples;

	if (!has_lines(samples))
		return fail_without_lines(conversion, error);
	/* A profile without the inlined calls would mislead the compiler. */
	if (binary_dwarf_problem(samples->binary))
		return fail_without_lines(conversion, error);
	if (!(request->is_raw ? run_counts_copy_samples : run_counts_infer)(&conversion->counts,
									    samples, error))
		return false;
	if (!conversion->counts.addresses.count)
		return fail(
			error,
			"the symbol table of %s lacks its sampled functions, or the file lacks their code; give the file as the linker wrote it",
			request->binary);
	if (!compiler_choose(&request->compiler, &conversion->counts,
			     binary_debug_info(samples->binary), error))
		return false;
	if (!place_counts(&conversion->lines, &conversion->placement, &conversion->counts,
			  samples->binary, request->compiler))
		return fail_memory(error);
	return conversion->lines.nodes.items[0].count || fail_without_lines(conversion, error);
}

/* Everything is made before anything is written. */
static bool write_results(struct conversion *conversion, struct error *error)
{
	const struct request *request = &conversion->request;
	CLEANUP(buffer_free) struct buffer profile = { 0 };
	CLEANUP(buffer_free) struct buffer order = { 0 };
	CLEANUP(buffer_free) struct buffer comparison = { 0 };
	struct error cause;

	if (request->compiler.kind == COMPILER_CLANG)
		write_llvm_text(&conversion->lines, &profile);
	else
		write_afdo(&conversion->lines, afdo_version_for(request->compiler.version),
			   &profile);
	if (request->order)
		write_order(&conversion->counts, request->linker, &order);
	if (request->compare) {
		line_profile_add_outlines(&conversion->lines);
		if (conversion->lines.failed)
			return fail_memory(error);
		if (!compare_profiles(&conversion->lines, &conversion->profdata, &comparison,
				      &cause))
			return fail(error, "cannot compare with %s: %s", request->compare,
				    cause.message);
	}
	return (!request->output || file_replace(request->output, &profile, error)) &&
	       (!request->order || file_replace(request->order, &order, error)) &&
	       (!request->compare || file_replace("-", &comparison, error));
}

static bool check_outputs(const struct request *request, const struct input *input,
			  struct error *error)
{
	return output_check(request->output, input, error) &&
	       output_check(request->order, input, error) &&
	       output_check_apart(request->output, request->order, "--order", error) &&
	       output_check_apart(request->output, request->compare, "--compare", error) &&
	       output_check_apart(request->order, request->compare, "--compare", error);
}

static bool convert(struct input *input, struct conversion *conversion, struct error *error)
{
	const struct request *request = &conversion->request;

	if (!check_outputs(request, input, error))
		return false;
	if (request->compare && !read_profdata(&conversion->profdata, request->compare, error))
		return false;
	if (!vec_push(&input->symbols.debug_dirs.paths, request->binary))
		return fail_memory(error);

	CLEANUP(profile_freep) struct profile *profile = input_read(input, error);
	CLEANUP(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new(&input->symbols);
	const char *event = profile && input->event ? input_event(input, profile, error) : NULL;

	if (!profile || (input->event && !event))
		return false;
	if (!symbolizer)
		return fail_memory(error);
	if (!samples_gather(&conversion->samples, profile, event, symbolizer, request->binary,
			    error) ||
	    !make_lines(conversion, error) || !write_results(conversion, error))
		return false;
	quality_explain_sampling(profile, &cli_notices);
	kernel_explain_blind_spot(&conversion->samples, &cli_notices);
	quality_explain_store(&input->findings, &cli_notices);
	summary_explain(&(struct summary){ request->binary, request->output, &conversion->samples,
					   &conversion->counts, &conversion->placement,
					   request->compiler, request->is_raw },
			&cli_notices);
	return true;
}

enum {
	OPTION_BINARY = OPTION_FIRST_OWN,
	OPTION_FORMAT,
	OPTION_GCC_VERSION,
	OPTION_COUNTS,
	OPTION_ORDER,
	OPTION_LINKER,
	OPTION_COMPARE,
};

#define CHOOSE(command, option, ...) \
	cli_choose(command, option, optarg, (const char *const[]){ __VA_ARGS__, NULL })

/* Such as "12" or "12.2.0". */
static unsigned parse_gcc_version(const struct command *command, const char *text)
{
	char *end;
	long version = strtol(text, &end, 10);

	if (version < 5 || version > 99 || end[strspn(end, "0123456789. \r\n")])
		cli_misuse(
			command,
			"--gcc-version takes what 'gcc -dumpversion' prints, from 5 on, not '%s'",
			text);
	return (unsigned)version;
}

static bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;

	if (!first || !second)
		return false;
	if (stat(first, &a) || stat(second, &b))
		return !strcmp(first, second);
	return S_ISREG(a.st_mode) && a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

static void check_request(const struct command *command, struct request *request)
{
	const char *const outputs[] = { request->output, request->order };

	if (!request->binary || !(request->output || request->order || request->compare))
		cli_misuse(command, "give the program with --binary and the file to write with -o");
	if (request->compiler.version && request->compiler.kind == COMPILER_CLANG)
		cli_misuse(command, "--gcc-version does not go with --format llvm");
	if (request->compiler.version)
		request->compiler.kind = COMPILER_GCC;
	if (is_same_file(request->output, request->order))
		cli_misuse(command, "-o and --order name the same file");
	for (size_t i = 0; i < ARRAY_SIZE(outputs); i++) {
		if (is_same_file(outputs[i], request->binary) ||
		    is_same_file(outputs[i], request->compare))
			cli_misuse(command,
				   "writing %s would destroy an input; choose another name",
				   outputs[i]);
		if (request->compare && is_same_file(outputs[i], "-"))
			cli_misuse(command,
				   "--compare needs standard output; give the other result a file");
	}
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "binary", required_argument, NULL, OPTION_BINARY },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "gcc-version", required_argument, NULL, OPTION_GCC_VERSION },
		{ "counts", required_argument, NULL, OPTION_COUNTS },
		{ "order", required_argument, NULL, OPTION_ORDER },
		{ "linker", required_argument, NULL, OPTION_LINKER },
		{ "compare", required_argument, NULL, OPTION_COMPARE },
		{ "output", required_argument, NULL, 'o' },
		INPUT_OPTIONS,
		{ 0 },
	};
	CLEANUP(input_free) struct input input = { 0 };
	CLEANUP(conversion_free)
	struct conversion conversion = { .request = { .compiler.kind = COMPILER_UNKNOWN,
						      .is_raw = !decoder_is_built_in } };
	struct request *request = &conversion.request;
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "o:", options)) >= 0;) {
		if (option == OPTION_BINARY)
			request->binary = optarg;
		else if (option == OPTION_FORMAT)
			request->compiler.kind = CHOOSE(command, "--format", "llvm", "gcc");
		else if (option == OPTION_GCC_VERSION)
			request->compiler.version = parse_gcc_version(command, optarg);
		else if (option == OPTION_COUNTS)
			request->is_raw = CHOOSE(command, "--counts", "inferred", "raw");
		else if (option == OPTION_ORDER)
			request->order = optarg;
		else if (option == OPTION_LINKER)
			request->linker = CHOOSE(command, "--linker", "lld", "gold", "bfd");
		else if (option == OPTION_COMPARE)
			request->compare = optarg;
		else if (option == 'o')
			request->output = optarg;
		else
			input_take_option(&input, command, option);
	}
	input_finish(&input, command, argc, argv);
	input.query.only_label = "";
	check_request(command, request);
	line_profile_init(&conversion.lines);
	return cli_finish(convert(&input, &conversion, &error), &error);
}

const struct command pgo_command = {
	.name = "pgo",
	.summary = "Turn samples into a profile for the compiler",
	.usage =
		"Usage: carom pgo [STORE...] --binary FILE -o OUT [OPTION...]\n"
		"\n"
		"  --binary FILE               the program or library that ran, or its debug file\n"
		"  -o, --output OUT            for clang's -fprofile-sample-use or GCC's -fauto-profile\n"
		"  --format llvm|gcc           default: for the compiler that made FILE\n"
		"  --gcc-version N             the GCC that will read OUT; default: the one that made FILE\n"
		"  --counts inferred|raw       executions inferred from the control flow (default),\n"
		"                              or plain samples, which is all a build without capstone has\n"
		"  --order FILE                also write the hot functions in an order for the linker\n"
		"  --linker lld|gold|bfd       the one that will read it; default: lld\n"
		"  --compare PROFDATA          score the counts against clang's instrumented profile\n"
		"\n"
		"Samples of instructions are preferred to those of cycles or a timer, unless --event says.\n" INPUT_USAGE
		"\n"
		"Example: carom pgo board.store --binary build/server -o server.prof\n",
	.run = run,
};
