#include "annotate/options.h"

void source_search_take_option(struct source_search *search, const struct command *command,
			       int option)
{
	bool is_map = option == OPTION_SOURCE_MAP;
	struct path_list *list = is_map ? &search->maps : &search->folders;
	const char *equals = strchr(optarg, '=');
	struct error error;

	if (is_map && !equals)
		cli_misuse(
			command,
			"--source-map takes FROM=TO, such as /usr/src/debug/app/1.0=src, not '%s'",
			optarg);

	const char *folder = is_map ? equals + 1 : optarg;

	if (access(folder, F_OK) < 0)
		cli_misuse(command, "%s: cannot use '%s': %s%s",
			   is_map ? "--source-map" : "--source-dir", folder, strerror(errno),
			   *folder == '~' ? "; the shell leaves this ~ alone, so write $HOME" : "");
	if (!vec_push(&list->paths, optarg))
		exit(cli_finish(fail_memory(&error), &error));
}

void source_search_free(struct source_search *search)
{
	vec_free(&search->maps.paths);
	vec_free(&search->folders.paths);
}
