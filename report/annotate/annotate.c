#include "annotate/options.h"
#include "annotate/print.h"
#include "base/quantity.h"
#include "base/text.h"
#include "cli/digest.h"
#include "cli/input.h"
#include "view/json_output.h"
#include "view/quality.h"

static bool has_rows(const struct annotation *annotation)
{
	vec_for_each(function, &annotation->functions)
		if (function->source.all.count || function->code.all.count)
			return true;
	return false;
}

static bool annotate(struct annotation_request *request, struct input *input, bool wants_json,
		     struct error *error)
{
	bool is_store_named = input->stores.paths.count;
	CLEANUP(profile_freep) struct profile *profile = input_read(input, error);

	if (!profile)
		return false;
	request->event = input_event(input, profile, error);
	if (!request->event)
		return false;

	CLEANUP(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new(&input->symbols);
	CLEANUP(annotation_free) struct annotation annotation = { 0 };
	CLEANUP(buffer_free) struct buffer text = { 0 };

	if (!symbolizer)
		return fail_memory(error);
	if (!is_store_named)
		notice_graded(&digest_notices, GRAVITY_UTMOST, "samples from %s", input->source);
	quality_explain_store(&input->findings, &digest_notices);
	quality_explain_sampling(profile, &digest_notices);
	if (!annotation_build(&annotation, profile, symbolizer, request, error))
		return false;
	if (!has_rows(&annotation))
		return fail(error, "there is nothing to show of '%s'", request->name);
	digest_print(NULL);
	if (wants_json)
		return json_print(annotation_json(&annotation)) || fail_memory(error);
	annotation_print(&annotation, &text);
	fputs(buffer_text(&text), stdout);
	return !text.failed || fail_memory(error);
}

enum {
	OPTION_OBJECT = OPTION_FIRST_OWN,
	OPTION_SHOW,
	OPTION_CONTEXT,
	OPTION_FULL,
	OPTION_FORMAT,
};

static void take_option(const struct command *command, int option,
			struct annotation_request *request, struct input *input)
{
	static const char *const parts[] = { "both", "source", "code", NULL };
	struct error error;
	uint64_t count;
	int part;

	switch (option) {
	case OPTION_OBJECT:
		request->object = optarg;
		break;
	case OPTION_SHOW:
		part = cli_choose(command, "--show", optarg, parts);
		request->wants_source = part != 2;
		request->wants_code = part != 1;
		break;
	case OPTION_CONTEXT:
		cli_check(command, parse_count(optarg, &count, &error), &error);
		request->context = (size_t)MIN(count, SIZE_MAX);
		break;
	case OPTION_FULL:
		request->context = SIZE_MAX;
		break;
	case OPTION_SOURCE_MAP:
	case OPTION_SOURCE_DIR:
		source_search_take_option(&request->search, command, option);
		break;
	default:
		input_take_option(input, command, option);
	}
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "object", required_argument, NULL, OPTION_OBJECT },
		{ "show", required_argument, NULL, OPTION_SHOW },
		{ "context", required_argument, NULL, OPTION_CONTEXT },
		{ "full", no_argument, NULL, OPTION_FULL },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		SOURCE_OPTIONS,
		INPUT_OPTIONS,
		{ 0 },
	};
	CLEANUP(input_free) struct input input = { 0 };
	struct annotation_request request = { .wants_source = true,
					      .wants_code = true,
					      .context = DEFAULT_CONTEXT,
					      .search.symbols = &input.symbols,
					      .notices = digest_notices };
	bool wants_json = false;
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "", options)) >= 0;) {
		if (option == OPTION_FORMAT)
			wants_json = cli_wants_json(command, optarg);
		else
			take_option(command, option, &request, &input);
	}
	if (optind == argc || !*(request.name = text_trim(argv[optind++])))
		cli_misuse(command, "name a function; 'carom report' lists them");
	input_finish(&input, command, argc, argv);
	input.waits.ends_at_own_code = true;
	input_serve_view(&input);
	input.query.only_label = "";

	bool ok = annotate(&request, &input, wants_json, &error);

	source_search_free(&request.search);
	return cli_finish(ok, &error);
}

const struct command annotate_command = {
	.name = "annotate",
	.summary = "Show a function's source lines and instructions with their shares",
	.usage = "Usage: carom annotate FUNCTION [STORE...] [OPTION...]\n"
		 "\n"
		 "FUNCTION may be an inlined one, and needs no parameter list.\n"
		 "\n"
		 "  --object NAME               only the one in that program or library\n"
		 "  --show both|source|code\n"
		 "  --context N                 rows around those with samples; default: 8\n"
		 "  --full                      all rows\n"
		 "  --format text|json\n"
		 "\n" SOURCE_USAGE "\n" INPUT_USAGE "\n"
		 "Example: carom annotate decode_frame --sysroot rootfs-dbg\n",
	.run = run,
};
