#include "cli/companion.h"

#include <limits.h>
#include <locale.h>
#include <string.h>

static int hand_over(const struct command *command, char **argv, const char *libraries)
{
	char own_path[PATH_MAX] = "", path[PATH_MAX + 32];
	struct error error;

	if (readlink("/proc/self/exe", own_path, sizeof(own_path) - 1) < 0)
		return cli_finish(fail_errno(&error, "cannot read /proc/self/exe"), &error);
	snprintf(path, sizeof(path), "%.*scarom-%s", (int)(basename(own_path) - own_path), own_path,
		 command->name);
	argv[0] = program_invocation_name;
	execv(path, argv);
	if (errno != ENOENT)
		return cli_finish(fail_errno(&error, "cannot run %s", path), &error);
	return cli_finish(
		fail(&error,
		     "'%s' is left out here: there is no %s. Install the package that has it, or build Carom with %s.\n"
		     "'carom pack' makes a file to take to a machine that has it.",
		     command->name, path, libraries),
		&error);
}

static int run_export(const struct command *command, UNUSED int argc, char **argv)
{
	return hand_over(command, argv, "protobuf-c");
}

static int run_push(const struct command *command, UNUSED int argc, char **argv)
{
	return hand_over(command, argv, "libcurl and protobuf-c");
}

const struct command export_command = { .name = "export",
					.summary = EXPORT_SUMMARY,
					.run = run_export };
const struct command push_command = { .name = "push", .summary = PUSH_SUMMARY, .run = run_push };

int companion_main(const struct command *command, int argc, char **argv)
{
	setlocale(LC_CTYPE, "C.UTF-8");
	return command->run(command, argc, argv);
}
