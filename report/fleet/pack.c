#include "store/pack.h"

#include <inttypes.h>

#include "base/file.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/output.h"
#include "fleet/copy.h"

struct pack {
	struct buffer bytes;
	struct record_codec *codec;
	struct record_chain chain;
};

static void pack_free(struct pack *pack)
{
	buffer_free(&pack->bytes);
	record_codec_free(pack->codec);
	record_chain_free(&pack->chain);
}

static bool put_interval(void *context, const struct span *span, const struct profile *profile,
			 struct error *error)
{
	struct pack *pack = context;

	record_encode_linked(pack->codec, &pack->chain, span, profile, &pack->bytes);
	return !pack->bytes.failed || fail_memory(error);
}

static bool put_record(void *context, const struct buffer *record, struct error *error)
{
	struct pack *pack = context;

	buffer_bytes(&pack->bytes, record->items, record->count);
	return !pack->bytes.failed || fail_memory(error);
}

static bool pack(struct input *input, const char *output, bool saves_names, struct error *error)
{
	CLEANUP(pack_free) struct pack out = { .codec = record_codec_new() };
	CLEANUP(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new(&input->symbols);
	struct copy copy = { .input = input,
			     .put_interval = put_interval,
			     .put_record = put_record,
			     .context = &out,
			     .symbolizer = saves_names ? symbolizer : NULL,
			     .drops_names = !saves_names };

	if (!out.codec || !symbolizer)
		return fail_memory(error);
	if (!output_check(output, input, error))
		return false;
	store_pack_begin(&out.bytes);
	if (!copy_stores(&copy, error))
		return false;
	record_encode_end(out.codec, &out.bytes);
	if (!file_replace(output, &out.bytes, error))
		return false;
	text_print_message("wrote %" PRIu64 " samples (%s), from %s to %s, to %s", copy.samples,
			   format_size(out.bytes.count).text,
			   format_time(input->findings.start).text,
			   format_time(input->findings.end).text,
			   strcmp(output, "-") ? output : "standard output");
	return true;
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "no-names", no_argument, NULL, OPTION_FIRST_OWN },
		INPUT_OPTIONS,
		{ 0 },
	};
	CLEANUP(input_free) struct input input = { 0 };
	const char *output = NULL;
	bool saves_names = true;
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "o:", options)) >= 0;) {
		if (option == 'o')
			output = optarg;
		else if (option == OPTION_FIRST_OWN)
			saves_names = false;
		else
			input_take_option(&input, command, option);
	}
	input_finish(&input, command, argc, argv);
	if (!output || (!strcmp(output, "-") && isatty(STDOUT_FILENO)))
		cli_misuse(command, "name the file to write, as in -o ticket.carom");
	if (input_has_event(&input))
		cli_misuse(
			command,
			"a pack keeps all its events; give --event or --longer-than when you read it");
	return cli_finish(pack(&input, output, saves_names, &error), &error);
}

const struct command pack_command = {
	.name = "pack",
	.summary = "Put a period into one file that every command reads",
	.usage =
		"Usage: carom pack [STORE...] -o FILE [OPTION...]\n"
		"\n"
		"  -o, --output FILE           - is standard output\n"
		"  --no-names                  leave out the programs' function names\n"
		"\n" INPUT_USAGE "\n"
		"Example: carom pack --since 03:00 --until 03:20 -o ticket.carom && carom report ticket.carom\n",
	.run = run,
};
