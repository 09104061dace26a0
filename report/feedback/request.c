#include "feedback/request.h"

#include <sys/stat.h>

#include "cli/time_events.h"
#include "code/decoder.h"

enum {
	OPTION_BINARY = OPTION_FIRST_OWN,
	OPTION_FORMAT,
	OPTION_GCC_VERSION,
	OPTION_COUNTS,
	OPTION_ORDER,
	OPTION_LINKER,
	OPTION_COMPARE,
	OPTION_NOTES,
	OPTION_CHECK,
	OPTION_PRINT_FLAGS,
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

void pgo_request_free(struct pgo_request *request)
{
	vec_free(&request->binaries.paths);
}

static void settle_format(const struct command *command, struct pgo_request *request)
{
	bool has_notes = request->notes || request->flags_of == STEP_NOTES;

	if (request->format == PGO_BY_COMPILER && has_notes)
		request->format = PGO_GCDA;
	if (request->format == PGO_BY_COMPILER && request->gcc_version)
		request->format = PGO_AUTOFDO;
	if (request->gcc_version && request->format != PGO_AUTOFDO)
		cli_misuse(command, "--gcc-version does not go with --format %s",
			   request->format == PGO_LLVM ? "llvm" : "gcda");
	if (has_notes && request->format != PGO_GCDA)
		cli_misuse(command, "only --format gcda has notes");
}

static void check_flags_request(const struct command *command, const struct pgo_request *request)
{
	if (request->format == PGO_BY_COMPILER)
		cli_misuse(
			command,
			"say whose flags to print: --format gcda or gcc for GCC, or llvm for clang");
	if (request->flags_of == STEP_USE && request->format != PGO_GCDA && !request->output)
		cli_misuse(command, "those flags name the profile; give its path with -o");
}

static void check_gcda_request(const struct command *command, const struct pgo_request *request)
{
	if (!request->notes)
		cli_misuse(
			command,
			"--format gcda needs --notes DIR: the objects of a compile with the flags of 'carom pgo --print-flags notes'");
	if (!request->output || !*request->output || !strcmp(request->output, "-"))
		cli_misuse(
			command,
			"--format gcda writes many files; give the next build's folder of objects with -o");
	if (request->compare)
		cli_misuse(command, "--compare does not go with --format gcda");
	if (request->is_raw)
		cli_misuse(
			command, "--format gcda needs inferred counts, %s",
			decoder_is_built_in
				? "not raw ones"
				: "and this carom was built without capstone; convert on a host whose carom has it");
}

static void check_output(const struct command *command, const struct pgo_request *request,
			 const char *output)
{
	bool is_input = is_same_file(output, request->compare);

	vec_for_each(path, &request->binaries.paths)
		is_input |= is_same_file(output, *path);
	if (is_input)
		cli_misuse(command, "writing %s would destroy an input; choose another name",
			   output);
	if (request->compare && is_same_file(output, "-"))
		cli_misuse(command,
			   "--compare needs standard output; give the other result a file");
}

static void check_conversion(const struct command *command, const struct pgo_request *request)
{
	if (!request->binaries.paths.count ||
	    !(request->output || request->order || request->compare))
		cli_misuse(command, "give the program with --binary and the file to write with -o");
	if (request->format == PGO_GCDA)
		check_gcda_request(command, request);
	if (request->order && request->binaries.paths.count > 1)
		cli_misuse(command, "an order is for one link; give --order with one --binary");
	if (is_same_file(request->output, request->order))
		cli_misuse(command, "-o and --order name the same file");
	check_output(command, request, request->output);
	check_output(command, request, request->order);
}

/* It is also a place to look for symbols. */
static void add_binary(struct pgo_request *request, struct input *input, const char *path)
{
	struct error error;

	if (!vec_push(&request->binaries.paths, path) ||
	    !vec_push(&input->symbols.debug_dirs.paths, path))
		exit(cli_finish(fail_memory(&error), &error));
}

static bool take_option(struct pgo_request *request, struct input *input,
			const struct command *command, int option)
{
	if (option == OPTION_BINARY)
		add_binary(request, input, optarg);
	else if (option == OPTION_FORMAT)
		request->format = CHOOSE(command, "--format", "llvm", "gcc", "gcda");
	else if (option == OPTION_GCC_VERSION)
		request->gcc_version = parse_gcc_version(command, optarg);
	else if (option == OPTION_COUNTS)
		request->is_raw = CHOOSE(command, "--counts", "inferred", "raw");
	else if (option == OPTION_ORDER)
		request->order = optarg;
	else if (option == OPTION_LINKER)
		request->linker = CHOOSE(command, "--linker", "lld", "gold", "bfd");
	else if (option == OPTION_COMPARE)
		request->compare = optarg;
	else if (option == OPTION_NOTES)
		request->notes = optarg;
	else if (option == OPTION_CHECK)
		request->check = optarg;
	else if (option == OPTION_PRINT_FLAGS)
		request->flags_of = CHOOSE(command, "--print-flags", "record", "notes", "use");
	else if (option == 'o')
		request->output = optarg;
	else
		return false;
	return true;
}

void pgo_request_parse(struct pgo_request *request, struct input *input,
		       const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "binary", required_argument, NULL, OPTION_BINARY },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "gcc-version", required_argument, NULL, OPTION_GCC_VERSION },
		{ "counts", required_argument, NULL, OPTION_COUNTS },
		{ "order", required_argument, NULL, OPTION_ORDER },
		{ "linker", required_argument, NULL, OPTION_LINKER },
		{ "compare", required_argument, NULL, OPTION_COMPARE },
		{ "notes", required_argument, NULL, OPTION_NOTES },
		{ "check", required_argument, NULL, OPTION_CHECK },
		{ "print-flags", required_argument, NULL, OPTION_PRINT_FLAGS },
		{ "output", required_argument, NULL, 'o' },
		INPUT_OPTIONS,
		{ 0 },
	};

	*request = (struct pgo_request){ .format = PGO_BY_COMPILER,
					 .flags_of = STEP_NONE,
					 .is_raw = !decoder_is_built_in };
	for (int option; (option = cli_next_option(command, argc, argv, "o:", options)) >= 0;)
		if (!take_option(request, input, command, option))
			input_take_option(input, command, option);
	settle_format(command, request);
	if (request->flags_of != STEP_NONE) {
		check_flags_request(command, request);
	} else if (request->check) {
		if (!request->binaries.paths.count || optind < argc || request->output ||
		    request->order || request->compare || request->notes)
			cli_misuse(
				command,
				"--check takes a profile, and with --binary a build of today's source; it reads no store and writes nothing");
	} else {
		input_finish(input, command, argc, argv);
		if (time_event_asked(input))
			cli_misuse(
				command,
				"a compiler's profile is made of samples, not of waits; leave out --event and --longer-than");
		check_conversion(command, request);
	}
}
