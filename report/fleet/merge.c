#include <inttypes.h>

#include "base/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/destination.h"
#include "fleet/copy.h"

struct request {
	const char *output;
	bool appends, names_boards, keeps_duplicates;
};

struct output {
	struct destination destination;
	bool has_begun;
};

static bool begin(struct output *output, struct error *error)
{
	if (!output->has_begun && !destination_begin(&output->destination, error))
		return false;
	output->has_begun = true;
	return true;
}

static bool put_interval(void *context, const struct span *span, const struct profile *profile,
			 struct error *error)
{
	struct output *output = context;

	return begin(output, error) &&
	       store_writer_add(output->destination.writer, span, profile, error);
}

static bool put_record(void *context, const struct buffer *record, struct error *error)
{
	struct output *output = context;

	return begin(output, error) &&
	       store_writer_append(output->destination.writer, record, error);
}

static size_t trimmed_length(const char *path)
{
	size_t length = strlen(path);

	while (length > 1 && path[length - 1] == '/')
		length--;
	return length;
}

/* The leading folders that all paths share. */
static size_t common_start(const char *const *paths, size_t count)
{
	size_t length = trimmed_length(paths[0]) - 1;

	for (size_t i = 1; i < count; i++)
		while (length &&
		       (length >= trimmed_length(paths[i]) || strncmp(paths[0], paths[i], length)))
			length--;
	while (length && paths[0][length - 1] != '/')
		length--;
	return length;
}

/* The trailing folders or extension that all paths share, leaving something after `start`. */
static size_t common_end(const char *const *paths, size_t count, size_t start)
{
	const char *end = paths[0] + trimmed_length(paths[0]);
	size_t length = (size_t)(end - paths[0]) - start - 1;

	for (size_t i = 1; i < count; i++) {
		size_t own = trimmed_length(paths[i]);

		length = MIN(length, own - start - 1);
		while (length && memcmp(end - length, paths[i] + own - length, length))
			length--;
	}
	/* Not a dot before a digit, as in an address. */
	while (length && *(end - length) != '/' &&
	       (*(end - length) != '.' || strspn(end - length + 1, "0123456789")))
		length--;
	return length;
}

/* A board's name is the part in which its store's path differs from the others. */
static bool name_boards(const struct path_list *stores, char (*names)[SPAN_NAME_SIZE],
			struct error *error)
{
	const char *const *paths = stores->paths.items;
	size_t count = stores->paths.count, start = common_start(paths, count),
	       end = common_end(paths, count, start);

	for (size_t i = 0; i < count; i++) {
		int length = (int)(trimmed_length(paths[i]) - start - end);

		if (snprintf(names[i], SPAN_NAME_SIZE, "%.*s", length, paths[i] + start) >=
		    SPAN_NAME_SIZE)
			return fail(
				error,
				"'%.*s' is too long for a board's name, which has up to %d bytes",
				length, paths[i] + start, SPAN_NAME_SIZE - 1);
	}
	return true;
}

static bool check_inputs(const struct path_list *stores, const struct destination *destination,
			 struct error *error)
{
	vec_for_each(path, &stores->paths) {
		if (access(*path, F_OK) < 0)
			return fail_errno(error, "cannot open the store %s", *path);
		if (file_is_same(*path, destination->path))
			return fail(
				error,
				"%s is also the output; to add to it, leave it out of the inputs and use --append",
				*path);
		if (destination->holds_earlier_store && file_is_same(*path, destination->old_path))
			return fail(error,
				    "%s would be replaced by the earlier %s; name another output",
				    *path, destination->path);
	}
	return true;
}

/* What it holds already is read too, so that nothing is added a second time. */
static bool hold_output(struct input *input, const char *path, struct error *error)
{
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	struct path_list *stores = &input->stores;

	if (!store_list(path, &folder, error))
		return true;
	if (!vec_push(&stores->paths, path))
		return fail_memory(error);
	memmove(stores->paths.items + 1, stores->paths.items,
		(stores->paths.count - 1) * sizeof(*stores->paths.items));
	stores->paths.items[0] = path;
	input->set.held = 1;
	return true;
}

static bool merge(struct input *input, const struct request *request, struct output *output,
		  struct error *error)
{
	struct destination *destination = &output->destination;
	size_t count = input->stores.paths.count;
	CLEANUP(freep) void *names = request->names_boards ? calloc(count, SPAN_NAME_SIZE) : NULL;
	struct copy copy = { .input = input,
			     .put_interval = put_interval,
			     .put_record = put_record,
			     .context = output };

	input->set.boards = names;
	input->set.keeps_repeats = request->keeps_duplicates;
	if (request->names_boards && !names)
		return fail_memory(error);
	if (!destination_reserve(destination, request->output, request->appends, error) ||
	    !check_inputs(&input->stores, destination, error) ||
	    (names && !name_boards(&input->stores, names, error)) ||
	    (request->appends && !hold_output(input, request->output, error)))
		return false;
	if (!copy_stores(&copy, error) || !store_writer_finish(destination->writer, error))
		return output->has_begun &&
		       fail(error,
			    "%s\n%s is incomplete; the same command with --append completes it",
			    error->message, destination->path);
	text_print_message(
		"wrote %" PRIu64 " samples (%s) from %zu store%s to %s, which has %" PRIu32
		" board%s",
		copy.samples, format_size(store_writer_bytes_written(destination->writer)).text,
		count, count == 1 ? "" : "s", destination->path, input->set.catalog.boards.count,
		input->set.catalog.boards.count == 1 ? "" : "s");
	return true;
}

enum {
	OPTION_APPEND = OPTION_FIRST_OWN,
	OPTION_NAME_BOARDS,
	OPTION_KEEP_DUPLICATES,
};

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "append", no_argument, NULL, OPTION_APPEND },
		{ "name-boards", no_argument, NULL, OPTION_NAME_BOARDS },
		{ "keep-duplicates", no_argument, NULL, OPTION_KEEP_DUPLICATES },
		INPUT_OPTIONS,
		{ 0 },
	};
	CLEANUP(input_free) struct input input = { 0 };
	struct request request = { 0 };
	struct output output = { 0 };
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "o:", options)) >= 0;) {
		if (option == 'o')
			request.output = optarg;
		else if (option == OPTION_APPEND)
			request.appends = true;
		else if (option == OPTION_NAME_BOARDS)
			request.names_boards = true;
		else if (option == OPTION_KEEP_DUPLICATES)
			request.keeps_duplicates = true;
		else
			input_take_option(&input, command, option);
	}
	input_finish(&input, command, argc, argv);
	if (!request.output || !input.stores.paths.count)
		cli_misuse(command, "name the stores to join and the new one, as in a b -o fleet");
	if (input_has_event(&input))
		cli_misuse(
			command,
			"a store keeps all its events; give --event or --longer-than when you read it");

	bool ok = merge(&input, &request, &output, &error);

	destination_free(&output.destination);
	return cli_finish(ok, &error);
}

const struct command merge_command = {
	.name = "merge",
	.summary = "Join the stores of many boards into one",
	.usage =
		"Usage: carom merge STORE... -o STORE [OPTION...]\n"
		"\n"
		"  -o, --output STORE          an earlier one is kept as STORE.old\n"
		"  --append                    add to it instead\n"
		"  --name-boards               name each board after its store's path, not its host name\n"
		"  --keep-duplicates           take an interval as often as it is given, not once\n"
		"\n"
		"The selectors of 'carom report' choose what is taken, except --event and --longer-than.\n"
		"\n"
		"Example: carom merge incoming/*.carom -o fleet && carom report fleet --by board\n",
	.run = run,
};
