#include "cli/cli.h"

#include <stdarg.h>

#include "base/text.h"
#include "cli/digest.h"
#include "cli/progress.h"

static void print_notice(UNUSED void *context, const char *message)
{
	progress_clear();
	text_print_message("%s", message);
}

const struct notices cli_notices = { .receive = print_notice };

void cli_misuse(const struct command *command, const char *format, ...)
{
	char message[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	text_print_message("%s\nSee 'carom %s --help'.", message, command->name);
	exit(EXIT_USAGE);
}

static bool takes_verbose(const struct option *options)
{
	while (options->name && options->val != 'v')
		options++;
	return options->name;
}

int cli_next_option(const struct command *command, int argc, char **argv, const char *letters,
		    const struct option *options)
{
	bool stops_at_argument = *letters == '+';
	char all_letters[64];
	int option;

	snprintf(all_letters, sizeof(all_letters), "%s:h%s%s", stops_at_argument ? "+" : "",
		 takes_verbose(options) ? "v" : "", letters + stops_at_argument);
	while ((option = getopt_long(argc, argv, all_letters, options, NULL)) == 'v')
		digest_be_verbose();
	if (option == 'h') {
		printf("%s.\n\n%s", command->summary, command->usage);
		exit(EXIT_SUCCESS);
	}
	if (option == ':')
		cli_misuse(command, "%s needs a value", argv[optind - 1]);
	if (option == '?' && optopt && strncmp(argv[optind - 1], "--", 2))
		cli_misuse(command, "unknown option '-%c'", optopt);
	if (option == '?')
		cli_misuse(command, "unknown or ambiguous option '%s'", argv[optind - 1]);
	return option;
}

void cli_check(const struct command *command, bool ok, const struct error *error)
{
	if (!ok)
		cli_misuse(command, "%s", error->message);
}

int cli_choose(const struct command *command, const char *option, const char *value,
	       const char *const *choices)
{
	CLEANUP(buffer_free) struct buffer list = { 0 };

	for (int i = 0; choices[i]; i++) {
		if (!strcasecmp(value, choices[i]))
			return i;
		if (i)
			buffer_printf(&list, "%s", choices[i + 1] ? ", " : " or ");
		buffer_printf(&list, "%s", choices[i]);
	}
	cli_misuse(command, "%s takes %s, not '%s'", option, buffer_text(&list), value);
}

bool cli_wants_json(const struct command *command, const char *format)
{
	static const char *const formats[] = { "text", "json", NULL };

	return cli_choose(command, "--format", format, formats) == 1;
}

void cli_refuse_arguments(const struct command *command, int argc, char **argv)
{
	if (optind < argc)
		cli_misuse(command, "unexpected argument '%s'", argv[optind]);
}

int cli_finish(bool ok, const struct error *error)
{
	/* What was held back may explain the failure. */
	digest_print(NULL);
	if (!ok)
		text_print_message("%s", error->message);
	return ok ? EXIT_SUCCESS : EXIT_FAILURE;
}
