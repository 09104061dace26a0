#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/destination.h"
#include "cli/input.h"
#include "cli/progress.h"
#include "perfdata/convert.h"
#include "sampler/request.h"

/* The store is written only once the whole file is read, so that a refusal changes nothing. */
struct import {
	const char *path, *store;
	bool appends;
	struct conversion_options options;
	uint64_t file_size;
	VEC(struct buffer) records;
	struct destination destination;
};

static void import_free(struct import *import)
{
	vec_for_each(record, &import->records)
		buffer_free(record);
	vec_free(&import->records);
	destination_free(&import->destination);
}

static bool keep_record(void *context, const struct buffer *record, struct error *error)
{
	struct import *import = context;
	struct buffer copy = { 0 };

	buffer_bytes(&copy, record->items, record->count);
	if (!copy.failed && vec_push(&import->records, copy))
		return true;
	buffer_free(&copy);
	return fail_memory(error);
}

static void show_progress(void *context, uint64_t bytes_read)
{
	const struct import *import = context;

	if (import->file_size)
		progress_show("Importing", bytes_read, import->file_size);
}

static bool convert(struct import *import, struct conversion_result *result, struct error *error)
{
	bool is_stdin = !strcmp(import->path, "-");
	CLEANUP(fclosep)
	FILE *file = is_stdin ? fdopen(dup(STDIN_FILENO), "r") : fopen(import->path, "re");
	struct stat status;

	if (!file || fstat(fileno(file), &status) < 0)
		return fail_errno(error, "opening it failed");
	if (S_ISDIR(status.st_mode))
		return fail(error, FOLDER_REFUSAL ". A Carom store needs no import");
	if (isatty(fileno(file)))
		return fail(error,
			    "it is a terminal; try 'perf record -o - COMMAND | carom import -'");
	if (S_ISREG(status.st_mode)) {
		import->file_size = (uint64_t)status.st_size;
		import->options.written_at = timespec_ns(status.st_mtim);
	}
	return perf_convert(file, &import->options, result, error);
}

static bool explain(const struct import *import, const struct conversion_result *result,
		    struct error *error)
{
	const char *name = strcmp(import->path, "-") != 0 ? import->path : "standard input";
	struct error cause = *error;

	if (cause.code != PERF_DAMAGED)
		return fail(error, "cannot import %s: %s", name, cause.message);
	if (!result->samples)
		return fail(error, "cannot import %s: %s; copy or record it again", name,
			    cause.message);
	return fail(error,
		    "cannot import %s: %s; --salvage imports the %" PRIu64
		    " samples that can be read",
		    name, cause.message, result->samples);
}

static bool write_store(struct import *import, struct error *error)
{
	if (!destination_begin(&import->destination, error))
		return false;
	vec_for_each(record, &import->records)
		if (!store_writer_append(import->destination.writer, record, error))
			return false;
	return store_writer_finish(import->destination.writer, error);
}

static bool run_import(struct import *import, struct error *error)
{
	struct conversion_result result = { 0 };

	file_allow_many_open();
	if (import->options.kallsyms && access(import->options.kallsyms, R_OK) < 0)
		return fail_errno(error, "cannot read --kallsyms %s", import->options.kallsyms);
	if (!destination_reserve(&import->destination, import->store, import->appends, error))
		return false;

	bool is_converted = convert(import, &result, error);

	progress_clear();
	if (!is_converted)
		return explain(import, &result, error);
	if (!write_store(import, error))
		return false;
	if (result.damage.code)
		text_print_message("%s: %s", import->path, result.damage.message);
	for (size_t i = 0; i < MAX_CAVEATS && result.caveats[i]; i++)
		text_print_message("%s", result.caveats[i]);
	text_print_message("wrote %" PRIu64 " samples (%s) to %s; %" PRIu64 " lost", result.samples,
			   format_size(store_writer_bytes_written(import->destination.writer)).text,
			   import->destination.path, result.lost);
	return true;
}

enum {
	OPTION_APPEND = OPTION_FIRST_OWN,
	OPTION_INTERVAL,
	OPTION_KALLSYMS,
	OPTION_SALVAGE,
};

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "append", no_argument, NULL, OPTION_APPEND },
		{ "interval", required_argument, NULL, OPTION_INTERVAL },
		{ "salvage", no_argument, NULL, OPTION_SALVAGE },
		{ "kallsyms", required_argument, NULL, OPTION_KALLSYMS },
		{ "sysroot", required_argument, NULL, OPTION_SYSROOT },
		{ "debug-dir", required_argument, NULL, OPTION_DEBUG_DIR },
		{ "vmlinux", required_argument, NULL, OPTION_VMLINUX },
		CLI_HELP_OPTION,
		{ 0 },
	};
	CLEANUP(input_free) struct input input = { .symbols.notices = cli_notices };
	CLEANUP(import_free)
	struct import import = { .store = DEFAULT_STORE,
				 .options = { .symbols = &input.symbols,
					      .interval = DEFAULT_INTERVAL,
					      .sink = { keep_record, &import },
					      .show_progress = show_progress } };
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "o:", options)) >= 0;) {
		if (option == 'o')
			import.store = optarg;
		else if (option == OPTION_APPEND)
			import.appends = true;
		else if (option == OPTION_SALVAGE)
			import.options.salvages = true;
		else if (option == OPTION_KALLSYMS)
			import.options.kallsyms = optarg;
		else if (option == OPTION_INTERVAL)
			cli_check(command, parse_interval(optarg, &import.options.interval, &error),
				  &error);
		else
			input_take_option(&input, command, option);
	}
	if (optind == argc)
		cli_misuse(command, "name the perf.data file, or - for standard input");
	import.path = argv[optind++];
	cli_refuse_arguments(command, argc, argv);
	return cli_finish(run_import(&import, &error), &error);
}

const struct command import_command = {
	.name = "import",
	.summary = "Turn a perf.data file into a store",
	.usage =
		"Usage: carom import PERF.DATA [-o STORE] [OPTION...]\n"
		"\n"
		"PERF.DATA may be - for standard input.\n"
		"\n"
		"  -o, --output STORE    default: ./carom.data; an earlier store is kept as STORE.old\n"
		"      --append          add to an earlier store instead\n"
		"      --interval TIME   the store's time resolution; default: 10s\n"
		"      --salvage         import what comes before the damage in a damaged file\n"
		"\n"
		"For a recording from another machine (stacks are unwound now, and need the programs):\n"
		"      --sysroot DIR     a copy of its root\n"
		"      --debug-dir DIR   searched by build ID, to any depth\n"
		"      --kallsyms FILE   a copy of its /proc/kallsyms, which names the kernel\n"
		"      --vmlinux FILE    its kernel, instead\n"
		"\n"
		"Example: carom import board.perf.data --sysroot rootfs -o board\n",
	.run = run,
};
