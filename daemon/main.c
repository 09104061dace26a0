#include <getopt.h>
#include <locale.h>
#include <malloc.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "control/client.h"
#include "daemon.h"
#include "supervisor.h"

enum {
	EXIT_USAGE = 2
};

static const char usage[] =
	"Sample the system into a store of bounded size. Runs in the foreground.\n"
	"\n"
	"Usage: caromd [OPTION...]\n"
	"\n"
	"  --config FILE  default: " DEFAULT_CONFIG_PATH ", if it exists\n"
	"  --store STORE  default: " DEFAULT_SERVICE_STORE "\n"
	"  --socket PATH  default: " DEFAULT_SOCKET_PATH "\n"
	"  --pid PID      sample only that process and its descendants\n"
	"  --wait-for-store\n"
	"                 start before the store is mounted or made, as early in a boot\n"
	"  --check        report what a reload would refuse, and exit\n"
	"  --version\n"
	"\n"
	"SIGHUP reads the configuration again; SIGTERM and SIGINT stop it.\n"
	"\n"
	"Example: caromd --store /data/carom --socket /data/carom.socket\n";

static _Noreturn void misuse(const char *problem, const char *detail)
{
	text_print_message("%s%s\nSee 'caromd --help'.", problem, detail);
	exit(EXIT_USAGE);
}

/* True for --check. */
static bool parse_arguments(int argc, char **argv, struct config_source *source)
{
	static const struct option options[] = {
		{ "config", required_argument, NULL, 'c' },
		{ "store", required_argument, NULL, 'o' },
		{ "socket", required_argument, NULL, 's' },
		{ "pid", required_argument, NULL, 'p' },
		{ "wait-for-store", no_argument, NULL, 'w' },
		{ "check", no_argument, NULL, 'k' },
		{ "version", no_argument, NULL, 'v' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	bool only_checks = false;
	struct error error;

	for (int option; (option = getopt_long(argc, argv, ":h", options, NULL)) >= 0;) {
		if (option == 'h' || option == 'v') {
			fputs(option == 'h' ? usage : "caromd " PACKAGE_VERSION "\n", stdout);
			exit(EXIT_SUCCESS);
		}
		if (option == '?' || option == ':')
			misuse(option == '?' ? "unknown option " : "a value is missing after ",
			       argv[optind - 1]);
		if (option == 'p' && !parse_pid(optarg, &source->pid, &error))
			misuse(error.message, "");
		if (option == 'c')
			source->path = optarg;
		if (option == 'o')
			source->store = optarg;
		if (option == 's')
			source->socket = optarg;
		source->waits_for_store |= option == 'w';
		only_checks |= option == 'k';
	}
	if (optind < argc)
		misuse("unexpected argument ", argv[optind]);
	return only_checks;
}

/* Only the running daemon knows which settings it cannot change, and whether it may read the file.
 */
static bool ask_daemon(const struct config_source *source, const struct config *config,
		       struct error *error)
{
	const char *socket = source->socket ?: getenv("CAROM_SOCKET") ?: config->socket;
	CLEANUP(buffer_free) struct buffer body = { 0 };
	bool reads_same_file = false;
	const char *key, *value;

	if (!control_ask(socket, (struct control_request){ .verb = CONTROL_CHECK }, &body, error) ||
	    !*buffer_text(&body))
		return true;
	for (char *rest = (char *)body.items; control_next_status(&rest, &key, &value);) {
		if (!strcmp(key, "config"))
			reads_same_file = file_is_same(value, source->path ?: DEFAULT_CONFIG_PATH);
		if (!strcmp(key, "problem") && reads_same_file)
			return fail(error, "the running daemon would refuse a reload: %s", value);
	}
	return true;
}

static bool check(const struct config_source *source, const struct config *config,
		  struct error *error)
{
	struct sampling_request request = config_sampling_request(config);

	return plan_check(&request, error) && ask_daemon(source, config, error);
}

/* It would keep its file system busy for years. */
static void leave_working_folder(struct config_source *source, const struct config *config)
{
	static char path[PATH_MAX], store[PATH_MAX];
	struct error ignored;

	if (source->path && config_absolute_path(path, source->path, &ignored))
		source->path = path;
	text_copy(store, sizeof(store), config->store);
	if (source->store)
		source->store = store;
	/* A socket's path may be too short to hold the folder. */
	if (*config->socket == '/' && (!source->path || *source->path == '/'))
		(void)!chdir("/");
}

static bool run(struct config_source *source, bool only_checks, struct error *error)
{
	/* Not on the stack, where it would push main() out of the daemon's samples of itself. */
	static struct config config;

	if (source->pid && !find_target(&source->pid, error))
		return false;
	if (!config_load(source, &config, error))
		return false;
	if (only_checks)
		return check(source, &config, error);
	leave_working_folder(source, &config);
	return daemon_run(source, &config, (struct notices){ .receive = text_print_notice }, error);
}

int main(int argc, char **argv)
{
	struct config_source source = { 0 };
	struct error error;

	setlocale(LC_CTYPE, "C.UTF-8");
	/* The store is for the daemon's user and group. */
	umask(027);
#ifdef M_MMAP_THRESHOLD
	/* Fixed, so that what a roll-up has used goes back to the kernel. */
	mallopt(M_MMAP_THRESHOLD, 64 << 10);
#endif

	bool only_checks = parse_arguments(argc, argv, &source);

	if (run(&source, only_checks, &error))
		return EXIT_SUCCESS;
	text_print_message("%s", error.message);
	supervisor_tell("STATUS=%.*s", (int)strcspn(error.message, "\n"), error.message);
	return EXIT_FAILURE;
}
