#include <limits.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/cli.h"
#include "unwind/table_make.h"

static bool write_table(const char *path, const char *folder, struct error *error)
{
	int fd = file_open_regular(path);
	CLEANUP(elf_file_freep) struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, error);
	CLEANUP(buffer_free) struct buffer table = { 0 };
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	char output[PATH_MAX], digits[BUILD_ID_TEXT_SIZE];

	if (fd < 0)
		return fail_errno(error, "cannot read %s", path);
	if (!file || !unwind_table_make(file, &table, error))
		return fail(error, "%s: %s", path, error->message);
	snprintf(output, sizeof(output), "%s/%s.table", folder,
		 build_id_format(elf_file_build_id(file), digits));
	/* A new image has none of /usr/lib/carom/unwind. */
	if (!file_make_parents(output))
		return fail_errno(error, "cannot create %s", folder);
	if (!file_replace(output, &table, error))
		return false;
	puts(text_printable(&scratch, output, ""));
	return true;
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = { { "output", required_argument, NULL, 'o' },
						 CLI_HELP_OPTION,
						 { 0 } };
	const char *folder = NULL;
	int status = EXIT_SUCCESS;
	struct error error;

	while (cli_next_option(command, argc, argv, "o:", options) >= 0)
		folder = optarg;
	if (!folder || !*folder || optind == argc)
		cli_misuse(command, "give at least one file, and the folder to write to with -o");
	for (; optind < argc; optind++)
		status |= cli_finish(write_table(argv[optind], folder, &error), &error);
	return status;
}

const struct command unwind_table_command = {
	.name = "unwind-table",
	.summary = "Make compact unwind tables for a 32-bit ARM image",
	.usage =
		"Usage: carom unwind-table FILE... -o FOLDER\n"
		"\n"
		"Each FILE is an unstripped program or library, or its debug file. Its table is written\n"
		"as FOLDER/BUILD-ID.table, and the path is printed. The recorder on the board looks in\n"
		"/usr/lib/carom/unwind. A file that fails does not stop the others; the status is then 1.\n"
		"\n"
		"Example: carom unwind-table build/server -o rootfs/usr/lib/carom/unwind\n",
	.run = run,
};
