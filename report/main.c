#include <locale.h>

#include "base/text.h"
#include "cli/cli.h"

static const struct command *const commands[] = {
	&record_command,   &stat_command,	  &stacks_command,   &report_command,
	&top_command,	   &timeline_command,	  &flame_command,    &diff_command,
	&annotate_command, &import_command,	  &pgo_command,	     &counters_command,
	&status_command,   &mark_command,	  &snapshot_command, &doctor_command,
	&events_command,   &export_command,	  &merge_command,    &pack_command,
	&push_command,	   &unwind_table_command,
};

static void print_overview(FILE *to)
{
	fputs("Usage: carom COMMAND [OPTION...]\n\n", to);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(to, "  %-13s %s\n", commands[i]->name, commands[i]->summary);
	fputs("\n'carom COMMAND --help' gives its options and an example.\n", to);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i]->name))
			return commands[i];
	text_print_message("unknown command '%s'; 'carom --help' lists them", name);
	exit(EXIT_USAGE);
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2) {
		print_overview(stderr);
		return EXIT_USAGE;
	}
	if (!strcmp(argv[1], "--version")) {
		puts("carom " PACKAGE_VERSION);
		return EXIT_SUCCESS;
	}

	bool wants_help =
		!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help");

	if (wants_help && argc == 2) {
		print_overview(stdout);
		return EXIT_SUCCESS;
	}

	const struct command *command = find_command(argv[1 + wants_help]);

	return wants_help ? command->run(command, 2, (char *[]){ argv[2], "--help", NULL })
			  : command->run(command, argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
	/* Output is UTF-8 with decimal points, whatever the user's locale. */
	setlocale(LC_CTYPE, "C.UTF-8");

	int status = dispatch(argc, argv);

	if (fflush(stdout) == 0 && !ferror(stdout))
		return status;
	text_print_message("cannot write the output: %s", strerror(errno));
	return EXIT_FAILURE;
}
