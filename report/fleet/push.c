#include <limits.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/clock.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/companion.h"
#include "fleet/sender.h"

#define DEFAULT_RETRIES 5

static volatile sig_atomic_t is_stopping;

static void note_signal(UNUSED int number)
{
	is_stopping = true;
}

/* A failure shows when the position is opened. */
static void make_folders(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = 0;
		mkdir(path, 0700);
		*slash = '/';
	}
}

/* One for each server, and for each choice of rows. */
static void default_position(const struct pyroscope_options *options, const struct input *input,
			     char path[PATH_MAX])
{
	const struct selection *selection = &input->query.selection;
	const char *const parts[] = { options->tenant, options->name,  selection->process,
				      selection->unit, selection->cpu, input->event };
	const char *service = getenv("STATE_DIRECTORY"), *state = getenv("XDG_STATE_HOME");
	size_t length = strlen(options->url);

	while (length && options->url[length - 1] == '/')
		length--;

	uLong hash = crc32(0, (const Bytef *)options->url, (uInt)length);

	for (size_t i = 0; i < ARRAY_SIZE(parts); i++)
		hash = crc32(hash, (const Bytef *)(parts[i] ?: ""),
			     (uInt)strlen(parts[i] ?: "") + 1);
	/* Only if it is given, so that the positions of 0.1 keep their names. */
	if (input->waits.longer_than)
		hash = crc32(hash, (const Bytef *)&input->waits.longer_than,
			     sizeof(input->waits.longer_than));
	if (service && *service)
		snprintf(path, PATH_MAX, "%s/push-%08lx", service, hash);
	else if (state && *state)
		snprintf(path, PATH_MAX, "%s/carom/push-%08lx", state, hash);
	else
		snprintf(path, PATH_MAX, "%s/.local/state/carom/push-%08lx", getenv("HOME") ?: "",
			 hash);
	make_folders(path);
}

static bool push(struct input *input, const struct pyroscope_options *options, const char *path,
		 struct error *error)
{
	CLEANUP(pyroscope_freep) struct pyroscope *server = pyroscope_new(options, error);
	CLEANUP(position_free) struct position position = { 0 };
	/* The request under way may finish, so that the position is right. A second signal kills.
	 */
	struct sigaction stop = { .sa_handler = note_signal,
				  .sa_flags = SA_RESETHAND | SA_RESTART };
	char default_path[PATH_MAX];

	if (!server)
		return false;
	if (!path)
		default_position(options, input, default_path);
	sigaction(SIGINT, &stop, NULL);
	sigaction(SIGTERM, &stop, NULL);
	return position_open(&position, path ?: default_path, error) &&
	       send_stores(input, server, &position, &is_stopping, error);
}

enum {
	OPTION_NAME = OPTION_FIRST_OWN,
	OPTION_LABEL,
	OPTION_CREDENTIALS,
	OPTION_TENANT,
	OPTION_CA_FILE,
	OPTION_POSITION,
	OPTION_RETRIES,
	OPTION_RETRY_DELAY,
};

static bool take_option(const struct command *command, int option, struct pyroscope_options *server)
{
	struct error error;

	if (option == OPTION_NAME)
		server->name = optarg;
	else if (option == OPTION_LABEL)
		cli_check(command, vec_push(&server->labels, optarg) || fail_memory(&error),
			  &error);
	else if (option == OPTION_CREDENTIALS)
		server->credentials = optarg;
	else if (option == OPTION_TENANT)
		server->tenant = optarg;
	else if (option == OPTION_CA_FILE)
		server->ca_file = optarg;
	else if (option == OPTION_RETRIES && !strcmp(optarg, "0"))
		server->retries = 0;
	else if (option == OPTION_RETRIES)
		cli_check(command, parse_count(optarg, &server->retries, &error), &error);
	else if (option == OPTION_RETRY_DELAY)
		cli_check(command, parse_duration(optarg, &server->retry_delay, &error), &error);
	else
		return false;
	return true;
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "name", required_argument, NULL, OPTION_NAME },
		{ "label", required_argument, NULL, OPTION_LABEL },
		{ "credentials", required_argument, NULL, OPTION_CREDENTIALS },
		{ "tenant", required_argument, NULL, OPTION_TENANT },
		{ "ca-file", required_argument, NULL, OPTION_CA_FILE },
		{ "position", required_argument, NULL, OPTION_POSITION },
		{ "retries", required_argument, NULL, OPTION_RETRIES },
		{ "retry-delay", required_argument, NULL, OPTION_RETRY_DELAY },
		INPUT_OPTIONS,
		{ 0 },
	};
	CLEANUP(input_free) struct input input = { 0 };
	struct pyroscope_options server = { .name = "carom",
					    .retries = DEFAULT_RETRIES,
					    .retry_delay = SECOND,
					    .is_stopping = &is_stopping,
					    .notices = cli_notices };
	const char *position = NULL;
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "", options)) >= 0;) {
		if (option == OPTION_POSITION)
			position = optarg;
		else if (!take_option(command, option, &server))
			input_take_option(&input, command, option);
	}
	server.url = optind < argc ? text_trim(argv[optind++]) : "";
	input_finish(&input, command, argc, argv);
	cli_check(command, pyroscope_check(&server, &error), &error);

	bool ok = push(&input, &server, position, &error);

	vec_free(&server.labels);
	return cli_finish(ok, &error);
}

int main(int argc, char **argv)
{
	static const struct command command = {
		.name = "push",
		.summary = PUSH_SUMMARY,
		.usage =
			"Usage: carom push URL [STORE...] [OPTION...]\n"
			"\n"
			"Sends what has not been sent to that server before, and exits.\n"
			"\n"
			"  --name NAME                 the service name; default: carom\n"
			"  --label KEY=VALUE           besides board, firmware, process, unit and phase; repeatable\n"
			"  --credentials FILE          holds USER:PASSWORD, or a bearer token\n"
			"  --tenant ID                 for a server with several\n"
			"  --ca-file FILE              the certificate of a private authority\n"
			"  --position FILE             what was sent; default: a file in ~/.local/state/carom\n"
			"  --retries N                 default: 5\n"
			"  --retry-delay TIME          before the first, doubled for each; default: 1s\n"
			"\n" INPUT_USAGE "\n"
			"Example: carom push https://pyroscope.example.com --credentials token --label site=lab\n",
		.run = run,
	};

	return companion_main(&command, argc, argv);
}
