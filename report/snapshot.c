#include "base/text.h"
#include "cli/cli.h"
#include "control/client.h"

static void tell_saved(char *body)
{
	const char *key, *value, *name = "", *number = "", *length = "";

	while (control_next_status(&body, &key, &value)) {
		if (!strcmp(key, "name"))
			name = value;
		if (!strcmp(key, "number"))
			number = value;
		if (!strcmp(key, "seconds"))
			length = value;
	}
	text_print_message("saved the last %s s as '%s'; 'carom report --snapshot %s' shows it",
			   length, name, number);
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "socket", required_argument, NULL, 's' },
		CLI_HELP_OPTION,
		{ 0 },
	};
	struct control_request request = { CONTROL_SNAPSHOT, "" };
	CLEANUP(buffer_free) struct buffer body = { 0 };
	const char *socket = NULL;
	struct error error;

	while (cli_next_option(command, argc, argv, "", options) >= 0)
		socket = optarg;
	if (optind < argc)
		request.argument = text_trim(argv[optind++]);
	cli_refuse_arguments(command, argc, argv);
	cli_check(command, control_check_snapshot_name(request.argument, &error), &error);
	if (!control_ask(control_socket_path(socket), request, &body, &error))
		return cli_finish(false, &error);
	if (*buffer_text(&body))
		tell_saved((char *)body.items);
	return EXIT_SUCCESS;
}

const struct command snapshot_command = {
	.name = "snapshot",
	.summary = "Save the service's last seconds, with the time of each sample",
	.usage =
		"Usage: carom snapshot [--socket PATH] NAME\n"
		"\n"
		"It returns when the snapshot is on the disk. 'carom timeline' lists snapshots, and reading\n"
		"commands select one with --snapshot NAME; a name may be used many times.\n"
		"\n"
		"Example: carom snapshot freeze; carom report --snapshot freeze --last 600ms\n",
	.run = run,
};
