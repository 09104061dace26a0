#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "input.h"
#include "pgo/line_profile.h"
#include "quality.h"

#define BUILD_ADVICE "build it with -g (or -gline-tables-only) and -fdebug-info-for-profiling"

struct address_count {
	uint64_t address, samples;
};

struct conversion {
	const struct profile *profile;
	const char *binary_path, *event;
	struct binary *binary;
	VEC(struct address_count) counts; /* sorted */
	uint64_t samples, used_samples;
	struct line_profile lines;
};

static void conversion_free(struct conversion *conversion)
{
	vec_free(&conversion->counts);
	line_profile_free(&conversion->lines);
}

static bool read_identity(const char *path, struct build_id *identity, struct error *error)
{
	int fd = file_open_regular(path);
	CLEANUP(elf_file_freep) struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, error);

	if (!file)
		return fd < 0 ? fail_errno(error, "cannot read %s", path)
			      : fail(error, "%s: %s", path, error->message);
	*identity = *elf_file_build_id(file);
	return identity->size || elf_file_code_digest(file, identity) ||
	       fail(error, "%s holds no code", path);
}

static bool fail_to_find_samples(const struct conversion *conversion,
				 const struct build_id *identity, struct error *error)
{
	char wanted[BUILD_ID_TEXT_SIZE], recorded[BUILD_ID_TEXT_SIZE];

	build_id_format(identity, wanted);
	for (uint32_t id = 0; id < conversion->profile->objects.count; id++) {
		const struct object *object = profile_object(conversion->profile, id);
		const char *path = profile_string(conversion->profile, object->path);

		if (!strcmp(basename(path), basename(conversion->binary_path)) &&
		    !build_id_equal(&object->identity, identity))
			return fail(
				error,
				"no samples are from %s: its build ID is %s, and that of the recorded %s is %s; give the build that ran",
				conversion->binary_path, wanted, path,
				build_id_format(&object->identity, recorded));
	}
	return fail(
		error,
		"no samples are from %s (build ID %s); 'carom report --by object' lists what was sampled",
		conversion->binary_path, wanted);
}

static bool count_samples(struct conversion *conversion, struct symbolizer *symbolizer,
			  const struct build_id *identity, struct error *error)
{
	const struct profile *profile = conversion->profile;

	for (uint32_t id = 0; id < profile->rows.count; id++) {
		const struct row *row = profile_row(profile, id);
		const struct frame *frame =
			profile_frame(profile, profile_stack(profile, row->stack)->frame);
		const struct object *object = profile_object(profile, frame->object);
		uint64_t samples = profile->amounts.items[id].samples, address;

		if (!build_id_equal(&object->identity, identity) ||
		    strcmp(profile_string(profile, row->event), conversion->event))
			continue;
		conversion->binary =
			conversion->binary ?: symbolizer_binary(symbolizer, profile, frame->object);
		if (!conversion->binary ||
		    !binary_address(conversion->binary, object, frame->offset, &address))
			continue;

		struct address_count *count = vec_floor(&conversion->counts, address, address);

		if (count && count->address == address)
			count->samples += samples;
		else if ((count = vec_insert_sorted(&conversion->counts, address, address)))
			*count = (struct address_count){ address, samples };
		else
			return fail_memory(error);
		conversion->samples += samples;
	}
	return conversion->samples || fail_to_find_samples(conversion, identity, error);
}

/* Lines without samples get a count of 0, which tells the compiler that they are cold. */
static void add_function(struct conversion *conversion, struct debug_info *info, uint64_t start,
			 uint64_t end)
{
	const char *producer = debug_info_producer(info, start);
	bool is_clang = producer && strstr(producer, "clang"), is_entry = true;
	struct source_location chain[MAX_INLINE_DEPTH];
	unsigned entry_lines = 0, last_line = 0;

	for (uint64_t address = start; address < end; address++) {
		const struct address_count *count =
			vec_floor(&conversion->counts, address, address);
		uint64_t samples = count && count->address == address ? count->samples : 0;
		size_t length = binary_locate(conversion->binary, address, chain);

		/* The prologue and the first statement run once for each call. */
		if (length && chain[length - 1].line != last_line) {
			last_line = chain[length - 1].line;
			is_entry = ++entry_lines <= 2;
		}
		if (line_profile_add(&conversion->lines, chain, length, is_clang, samples,
				     is_entry))
			conversion->used_samples += samples;
	}
}

static bool add_functions(struct conversion *conversion, struct error *error)
{
	struct debug_info *info = binary_debug_info(conversion->binary);
	uint64_t done_until = 0;

	vec_for_each(count, &conversion->counts) {
		const struct symbol *symbol =
			info && count->address >= done_until
				? binary_symbol(conversion->binary, count->address)
				: NULL;

		if (symbol && debug_info_producer(info, symbol->start)) {
			add_function(conversion, info, symbol->start, symbol->end);
			done_until = symbol->end;
		}
	}
	if (conversion->lines.failed)
		return fail_memory(error);
	return conversion->used_samples ||
	       fail(error,
		    "%s has no line tables for its sampled code; " BUILD_ADVICE
		    ", or give its debug file with --debug-dir",
		    conversion->binary_path);
}

static bool convert(struct input *input, const char *binary_path, const char *output,
		    struct error *error)
{
	CLEANUP(conversion_free) struct conversion conversion = { .binary_path = binary_path };
	CLEANUP(buffer_free) struct buffer text = { 0 };
	struct build_id identity;

	if (!read_identity(binary_path, &identity, error))
		return false;

	CLEANUP(profile_freep) struct profile *profile = input_read(input, error);
	CLEANUP(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new(&input->symbols);

	conversion.profile = profile;
	conversion.event = profile ? input_event(input, profile, error) : NULL;
	if (!conversion.event)
		return false;
	if (!symbolizer || !vec_push(&input->symbols.debug_dirs.paths, binary_path))
		return fail_memory(error);
	line_profile_init(&conversion.lines);
	if (!count_samples(&conversion, symbolizer, &identity, error) ||
	    !add_functions(&conversion, error))
		return false;
	line_profile_write_llvm(&conversion.lines, &text);
	if (!file_replace(output, &text, error))
		return false;
	quality_explain_sampling(profile, &cli_notices);
	quality_explain_store(&input->findings, &cli_notices);
	text_print_message("wrote %s from %" PRIu64 " of the %" PRIu64 " samples in %s", output,
			   conversion.used_samples, conversion.samples, binary_path);
	return true;
}

enum {
	OPTION_BINARY = OPTION_FIRST_OWN,
	OPTION_FORMAT
};

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "binary", required_argument, NULL, OPTION_BINARY },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "output", required_argument, NULL, 'o' },
		INPUT_OPTIONS,
		{ 0 },
	};
	CLEANUP(input_free) struct input input = { 0 };
	const char *binary = NULL, *output = NULL;
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "o:", options)) >= 0;) {
		if (option == OPTION_BINARY)
			binary = optarg;
		else if (option == OPTION_FORMAT)
			cli_choose(command, "--format", optarg,
				   (const char *const[]){ "llvm", NULL });
		else if (option == 'o')
			output = optarg;
		else
			input_take_option(&input, command, option);
	}
	input_finish(&input, command, argc, argv);
	if (!binary || !output)
		cli_misuse(command, "give the program with --binary and the file to write with -o");
	return cli_finish(convert(&input, binary, output, &error), &error);
}

const struct command pgo_command = {
	.name = "pgo",
	.summary = "Turn samples into a profile for the compiler",
	.usage =
		"Usage: carom pgo [STORE...] --binary FILE -o OUT [OPTION...]\n"
		"\n"
		"  --binary FILE               the program or library that ran, or its debug file\n"
		"  -o, --output OUT            for clang's -fprofile-sample-use=OUT\n"
		"  --format llvm               LLVM's text sample profile\n"
		"\n" INPUT_USAGE "\n"
		"Example: carom pgo board.store --binary build/server -o server.prof\n",
	.run = run,
};
