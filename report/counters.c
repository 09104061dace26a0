#include <inttypes.h>

#include "base/file.h"
#include "cli/destination.h"
#include "cli/input.h"
#include "cli/output.h"
#include "counter_files/from_dump.h"
#include "counter_files/output.h"
#include "counter_files/warnings.h"
#include "counters/llvm_layout.h"
#include "sampler/request.h"

enum format {
	FORMAT_PROFRAW,
	FORMAT_TEXT,
	FORMAT_GCDA,
	FORMAT_STORE,
	FORMAT_NATIVE, /* profraw or gcda, as the compiler would write */
};

static const char *const format_names[] = { "profraw", "text", "gcda", "store", NULL };

struct options {
	struct input *input;
	pid_t pid;
	const char *core, *output;
	enum format format;
	int strip;
	struct dump_request *dump;
	bool prints_ranges;
};

static const char *compiler_of(const struct counters *counters)
{
	return counters->shape.family == FAMILY_LLVM ? "clang" : "GCC";
}

static bool keep_family(struct harvest *harvest, enum format format, struct error *error)
{
	enum counter_family family = format == FORMAT_GCDA ? FAMILY_GCC : FAMILY_LLVM;

	for (size_t i = harvest->objects.count; i--;) {
		const struct counters *counters = &harvest->objects.items[i];
		const char *remedy = family == FAMILY_GCC ? "profraw or text" : "gcda";

		if (counters->shape.family == family)
			continue;
		if (harvest->objects.count == 1)
			return fail(error, "%s has the counters of %s; use --format %s",
				    counters->shape.path, compiler_of(counters), remedy);
		notice(&cli_notices,
		       "%s is left out: it has the counters of %s; use --format %s for it",
		       counters->shape.path, compiler_of(counters), remedy);
		harvest_remove(harvest, i);
	}
	return true;
}

static bool check_alike(const struct counter_shape *first, const struct counter_shape *other,
			enum format format, struct error *error)
{
	if (first->version >> 32 != other->version >> 32)
		return fail(
			error,
			"%s and %s are instrumented in different ways, which one profile cannot hold; choose with --binary",
			first->path, other->path);
	return format == FORMAT_TEXT ||
	       (first->version == other->version && first->word_size == other->word_size) ||
	       fail(error,
		    "%s and %s have different raw formats (versions %" PRIu32 " and %" PRIu32
		    "); use --format text, or choose with --binary",
		    first->path, other->path, llvm_version_number(first->version),
		    llvm_version_number(other->version));
}

static bool write_llvm(const struct harvest *harvest, enum format format, const char *path,
		       struct error *error)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };

	vec_for_each(counters, &harvest->objects) {
		if (!check_alike(&harvest->objects.items->shape, &counters->shape, format, error))
			return false;
		if (format == FORMAT_PROFRAW)
			output_profraw(counters, &bytes);
		else if (!output_text(counters, &bytes, error))
			return false;
	}
	if (!file_replace(path, &bytes, error))
		return false;
	vec_for_each(counters, &harvest->objects) {
		size_t written = 0, reached = 0;

		vec_for_each(function, &counters->shape.functions) {
			written += !counters_leave_out(counters, function);
			reached += counters_reach(counters, function);
		}
		notice(&cli_notices, "wrote %zu functions of %s, of which %zu ran", written,
		       counters->shape.path, reached);
	}
	return true;
}

static bool write_store(const struct harvest *harvest, const char *path, struct error *error)
{
	CLEANUP(destination_free) struct destination destination = { 0 };
	CLEANUP(buffer_free) struct buffer records = { 0 };

	if (!strcmp(path, "-"))
		return fail(error, "a store cannot go to standard output; give a folder with -o");
	output_records(harvest, &records);
	if (records.failed)
		return fail_memory(error);
	if (!destination_reserve(&destination, path, false, error))
		return false;
	if (!destination_begin(&destination, error))
		return false;
	if (!store_writer_append(destination.writer, &records, error))
		return false;
	return store_writer_finish(destination.writer, error);
}

static bool print_ranges(const char *binary, struct error *error)
{
	CLEANUP(buffer_free) struct buffer text = { 0 };

	return list_dump_ranges(binary, &text, error) && file_replace("-", &text, error);
}

static bool gather(const struct harvest_request *request, const struct options *options,
		   struct harvest *harvest, struct error *error)
{
	if (options->pid)
		return harvest_process(request, (uint32_t)options->pid, harvest, error);
	if (options->core)
		return harvest_core(request, options->core, harvest, error);
	if (dump_request_sources(options->dump))
		return harvest_dump(request, options->dump, harvest, error);
	if (!input_open(options->input, error))
		return false;
	return harvest_stores(request, &options->input->stores, harvest, error);
}

/* A dump is given as FILE or as FILE@ADDRESS. */
static bool check_apart_from_dumps(const char *output, const struct path_list *dumps,
				   const char *option, struct error *error)
{
	vec_for_each(dump, &dumps->paths) {
		const char *at = strrchr(*dump, '@');
		CLEANUP(freep) char *file = at ? strndup(*dump, (size_t)(at - *dump)) : NULL;

		if (!output_check_apart(output, *dump, option, error) ||
		    !output_check_apart(output, file, option, error))
			return false;
	}
	return true;
}

static bool check_output(const struct options *options, struct error *error)
{
	return output_check(options->output, options->input, error) &&
	       check_apart_from_dumps(options->output, &options->dump->dumps, "--dump", error) &&
	       check_apart_from_dumps(options->output, &options->dump->earlier, "--minus", error);
}

static bool convert(struct harvest_request *request, const struct options *options,
		    struct error *error)
{
	CLEANUP(harvest_free) struct harvest harvest = { 0 };
	enum format format = options->format;

	request->finder = finder_new(request->symbols);
	if (!request->finder)
		return fail_memory(error);
	if (!check_output(options, error) || !gather(request, options, &harvest, error))
		return false;
	if (format == FORMAT_STORE)
		return harvest_warn(request, &harvest, error) &&
		       write_store(&harvest, options->output, error);
	if (format == FORMAT_NATIVE)
		format = harvest.objects.items->shape.family == FAMILY_GCC ? FORMAT_GCDA
									   : FORMAT_PROFRAW;
	if (!keep_family(&harvest, format, error))
		return false;
	if (format == FORMAT_GCDA && !strcmp(options->output, "-"))
		return fail(error,
			    ".gcda files cannot go to standard output; give a folder with -o");
	vec_for_each(counters, &harvest.objects)
		if (!harvest_find_version(request, counters, error))
			return false;
	return harvest_warn(request, &harvest, error) &&
	       (format == FORMAT_GCDA ? output_gcda(&harvest, options->output, options->strip,
						    &cli_notices, error)
				      : write_llvm(&harvest, format, options->output, error));
}

enum {
	OPTION_CORE = OPTION_FIRST_OWN,
	OPTION_BINARY,
	OPTION_FORMAT,
	OPTION_RAW_VERSION,
	OPTION_STRIP,
	OPTION_DUMP,
	OPTION_MINUS,
	OPTION_KERNEL,
	OPTION_RANGES,
};

static uint64_t parse_raw_version(const struct command *command, const char *text)
{
	static const char *const kinds[] = { "frontend", "ir", "ir-entry", NULL };
	static const uint64_t flags[] = { 0, LLVM_FLAG_IR, LLVM_FLAG_IR | LLVM_FLAG_ENTRY_FIRST };
	char kind[32];
	unsigned number;

	if (sscanf(text, "%2u : %31s", &number, kind) != 2 || !llvm_version_is_known(number))
		cli_misuse(
			command,
			"--raw-version takes a version from %d to %d and a kind, as in 10:ir, not '%s'",
			LLVM_FIRST_VERSION, LLVM_LAST_VERSION, text);
	return number | flags[cli_choose(command, "the kind in --raw-version", kind, kinds)];
}

static int parse_strip(const struct command *command, const char *text)
{
	unsigned count;
	char rest;

	if (sscanf(text, "%3u %c", &count, &rest) != 1 || count > 999)
		cli_misuse(command, "--strip takes a number of folders, not '%s'", text);
	return (int)count;
}

static void take_option(const struct command *command, int option, struct options *options,
			struct harvest_request *request)
{
	struct error error;

	switch (option) {
	case 'p':
		cli_check(command, parse_pid(optarg, &options->pid, &error), &error);
		break;
	case 'o':
		options->output = optarg;
		break;
	case OPTION_CORE:
		options->core = optarg;
		break;
	case OPTION_BINARY:
		if (!harvest_choose_binary(request, optarg, &error))
			exit(cli_finish(false, &error));
		break;
	case OPTION_FORMAT:
		options->format = cli_choose(command, "--format", optarg, format_names);
		break;
	case OPTION_RAW_VERSION:
		request->version = parse_raw_version(command, optarg);
		break;
	case OPTION_STRIP:
		options->strip = parse_strip(command, optarg);
		break;
	case OPTION_DUMP:
		cli_check(command,
			  vec_push(&options->dump->dumps.paths, optarg) || fail_memory(&error),
			  &error);
		break;
	case OPTION_MINUS:
		cli_check(command,
			  vec_push(&options->dump->earlier.paths, optarg) || fail_memory(&error),
			  &error);
		break;
	case OPTION_KERNEL:
		options->dump->reads_kernel = true;
		break;
	case OPTION_RANGES:
		options->prints_ranges = true;
		break;
	default:
		input_take_option(options->input, command, option);
	}
}

static void check_options(const struct command *command, const struct options *options,
			  const struct input *input)
{
	const struct selection *selection = &input->query.selection;
	int dumps = dump_request_sources(options->dump);
	bool reads_memory = options->pid || options->core || dumps;

	if (!options->output || !*options->output)
		cli_misuse(command, "say where to write with -o");
	if (!!options->pid + !!options->core + dumps + !!input->stores.paths.count > 1)
		cli_misuse(command, "give one of --pid, --core, --dump, --kernel and STORE");
	if (options->dump->earlier.paths.count && !dumps)
		cli_misuse(command, "--minus goes with --dump or --kernel");
	if (selection->firmware)
		cli_misuse(command, "counters go by build; give --binary in place of --firmware");
	if (selection->cpu || input_has_event(input))
		cli_misuse(
			command,
			"counters have no CPU or event; leave out --cpu, --event and --longer-than");
	if (reads_memory && (input_has_period(input) || selection->phase || selection->unit ||
			     selection->process || selection->board))
		cli_misuse(command, "selectors need a store; memory holds only the counts so far");
	if (!reads_memory && options->format == FORMAT_STORE)
		cli_misuse(command,
			   "--format store saves a reading of --pid, --core, --dump or --kernel");
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "pid", required_argument, NULL, 'p' },
		{ "core", required_argument, NULL, OPTION_CORE },
		{ "binary", required_argument, NULL, OPTION_BINARY },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "output", required_argument, NULL, 'o' },
		{ "raw-version", required_argument, NULL, OPTION_RAW_VERSION },
		{ "strip", required_argument, NULL, OPTION_STRIP },
		{ "dump", required_argument, NULL, OPTION_DUMP },
		{ "minus", required_argument, NULL, OPTION_MINUS },
		{ "kernel", no_argument, NULL, OPTION_KERNEL },
		{ "ranges", no_argument, NULL, OPTION_RANGES },
		INPUT_OPTIONS,
		{ 0 },
	};
	CLEANUP(input_free) struct input input = { 0 };
	CLEANUP(harvest_request_free)
	struct harvest_request request = { .symbols = &input.symbols,
					   .query = &input.query,
					   .notices = &cli_notices };
	CLEANUP(dump_request_free) struct dump_request dump = { 0 };
	struct options options = { .input = &input,
				   .format = FORMAT_NATIVE,
				   .strip = STRIP_COMMON_FOLDER,
				   .dump = &dump };
	struct error error;

	for (int option;
	     (option = cli_next_option(command, argc, argv, "p:o:", long_options)) >= 0;)
		take_option(command, option, &options, &request);
	input_finish(&input, command, argc, argv);
	if (options.prints_ranges && request.binaries.count != 1)
		cli_misuse(command, "--ranges needs the firmware's ELF file in one --binary");
	if (options.prints_ranges)
		return cli_finish(print_ranges(request.binaries.items->path, &error), &error);
	check_options(command, &options, &input);
	return cli_finish(convert(&request, &options, &error), &error);
}

const struct command counters_command = {
	.name = "counters",
	.summary = "Write the instrumentation profile of a program that does not exit",
	.usage =
		"Usage: carom counters (--pid PID | --core FILE | [STORE...]) -o OUT [OPTION...]\n"
		"       carom counters (--dump FILE@ADDRESS... --binary ELF | --kernel) -o OUT [OPTION...]\n"
		"       carom counters --ranges --binary ELF\n"
		"\n"
		"Reads the counters of clang's -fprofile-generate and -fprofile-instr-generate, and of\n"
		"GCC's -fprofile-generate and --coverage. A process is never stopped or written to.\n"
		"\n"
		"  -p, --pid PID               a running process, with its libraries\n"
		"  --core FILE                 a core file, of any architecture\n"
		"  --dump FILE@ADDRESS         raw memory of firmware, from that hexadecimal address; repeatable\n"
		"  --dump FILE                 a listing such as U-Boot's md prints, or a copy of\n"
		"                              /sys/kernel/pgo/counters\n"
		"  --kernel                    the running kernel, built with CONFIG_PGO_CLANG_GENERATE\n"
		"  --minus FILE[@ADDRESS]      an earlier dump to subtract; repeatable\n"
		"  --ranges                    print the start, end and size of what a dump must hold\n"
		"  --binary FILE               only this program or library, and its symbols; repeatable\n"
		"  --format FORMAT             profraw (default for clang), text (for any llvm-profdata),\n"
		"                              gcda (default for GCC; OUT is a folder), or store (a\n"
		"                              reading of a stripped program, to convert on a host)\n"
		"  --strip N                   folders to drop from .gcda paths; default: the common ones\n"
		"  --raw-version N:KIND        for a stripped program with no symbols at hand: 8 for clang\n"
		"                              14-17, 10 for 19-22; ir, ir-entry or frontend\n"
		"\n"
		"A store gives the running total, or with selectors that part alone.\n" INPUT_USAGE
		"\n"
		"Example: carom counters --pid \"$(pidof server)\" -o server.profraw\n",
	.run = run,
};
