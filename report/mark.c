#include "base/text.h"
#include "cli/cli.h"
#include "control/client.h"

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "socket", required_argument, NULL, 's' },
		{ "end", no_argument, NULL, 'e' },
		CLI_HELP_OPTION,
		{ 0 },
	};
	struct control_request request = { CONTROL_MARK, "" };
	CLEANUP(buffer_free) struct buffer body = { 0 };
	const char *socket = NULL;
	struct error error;
	bool ends = false;

	for (int option; (option = cli_next_option(command, argc, argv, "", options)) >= 0;) {
		if (option == 's')
			socket = optarg;
		else
			ends = true;
	}
	if (!ends && optind < argc)
		request.argument = text_trim(argv[optind++]);
	if (!ends && !*request.argument)
		cli_misuse(command, "give the name of the phase that starts now, or --end");
	cli_refuse_arguments(command, argc, argv);
	cli_check(command, control_check_name(request.argument, &error), &error);
	return cli_finish(control_ask(control_socket_path(socket), request, &body, &error), &error);
}

const struct command mark_command = {
	.name = "mark",
	.summary = "Start a named phase in the service's history",
	.usage =
		"Usage: carom mark [--socket PATH] (NAME | --end)\n"
		"\n"
		"The phase lasts until the next mark, 'mark --end' or the end of the daemon. Reading\n"
		"commands select it with --phase NAME; a name may be used many times.\n"
		"\n"
		"Example: carom mark update; ./update.sh; carom mark --end; carom report --phase update\n",
	.run = run,
};
