#include <inttypes.h>

#include "base/file.h"
#include "base/text.h"
#include "cli/companion.h"
#include "cli/digest.h"
#include "cli/output.h"
#include "cli/scan.h"
#include "export/firefox.h"
#include "export/pprof.h"
#include "profile/trace.h"
#include "view/measure.h"
#include "view/notes.h"

struct named_profile {
	struct profile *profile;
	const char *event;
	struct symbolizer *symbolizer;
	const struct intern *notes;
};

static bool encode_pprof(const struct named_profile *named, const struct input *input,
			 struct buffer *out)
{
	struct pprof_options options = {
		.event = named->event,
		.has_one_event = input->event,
		.start = input->findings.start,
		.duration = (int64_t)profile_fact_sum(named->profile, FACT_DURATION),
		.comments = named->notes,
	};
	uint32_t row = 0;

	return pprof_encode(named->profile, named->symbolizer, &options, &row, out);
}

static bool encode_firefox(const struct named_profile *named, const struct input *input,
			   struct buffer *out)
{
	CLEANUP(freep) uint32_t *row_nodes = calloc(named->profile->rows.count, sizeof(*row_nodes));
	CLEANUP(breakdown_free) struct breakdown breakdown = { 0 };
	struct breakdown_options tree = { .event = named->event,
					  .with_inlined = true,
					  .row_nodes = row_nodes };
	struct firefox_options options = { named->event,	input->findings.start,
					   input->findings.end, named->notes,
					   &breakdown,		row_nodes };

	if (!row_nodes || !breakdown_build(&breakdown, named->profile, named->symbolizer, &tree))
		return false;
	trace_sort(named->profile);
	firefox_encode(named->profile, &options, out);
	return !out->failed;
}

static bool check_times(const struct store_findings *findings, struct error *error)
{
	return findings->timed_intervals == findings->intervals ||
	       fail(error,
		    "the Firefox Profiler needs each sample's time; give --snapshot NAME, or use 'carom record --trace'");
}

static bool export(struct input *input, const char *output, bool is_for_firefox,
		   struct error *error)
{
	CLEANUP(profile_freep) struct profile *profile = input_read(input, error);
	bool has_samples =
		profile && (profile->rows.count || scan_fail_for_no_samples(input, error));
	const char *event = has_samples ? input_event(input, profile, error) : NULL;

	if (!event || (is_for_firefox && !check_times(&input->findings, error)))
		return false;

	CLEANUP(intern_free) struct intern notes = { 0 };
	CLEANUP(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new(&input->symbols);
	CLEANUP(breakdown_free) struct breakdown breakdown = { 0 };
	CLEANUP(buffer_free) struct buffer out = { 0 };
	struct named_profile named = { profile, event, symbolizer, &notes };

	if (!symbolizer || !breakdown_build(&breakdown, profile, symbolizer,
					    &(struct breakdown_options){ .event = event }))
		return fail_memory(error);
	notes_explain(profile, &input->findings, &breakdown, symbolizer, &digest_notices);
	digest_print(&notes);

	bool ok = (is_for_firefox ? encode_firefox : encode_pprof)(&named, input, &out) ||
		  fail_memory(error);

	progress_clear();
	if (!ok || !file_replace(output, &out, error))
		return false;
	if (strcmp(output, "-"))
		text_print_message("wrote %s from %s to %s",
				   measure_phrase(event, profile_total(profile, event)).text,
				   input->source, output);
	return true;
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "format", required_argument, NULL, OPTION_FIRST_OWN },
		INPUT_OPTIONS,
		{ 0 },
	};
	CLEANUP(input_free) struct input input = { 0 };
	const char *output = NULL;
	bool is_for_firefox = false;
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "o:", options)) >= 0;) {
		if (option == 'o')
			output = optarg;
		else if (option == OPTION_FIRST_OWN)
			is_for_firefox =
				cli_choose(command, "--format", optarg,
					   (const char *const[]){ "pprof", "firefox", NULL });
		else
			input_take_option(&input, command, option);
	}
	input_finish(&input, command, argc, argv);
	if (!output || (!strcmp(output, "-") && isatty(STDOUT_FILENO)))
		cli_misuse(command, "name the file to write, as in -o profile.pb.gz");
	if (!output_check(output, &input, &error))
		return cli_finish(false, &error);
	input.waits.keeps_all_events = true;
	input_serve_view(&input);
	input.query.keeps_times = is_for_firefox;
	return cli_finish(export(&input, output, is_for_firefox, &error), &error);
}

int main(int argc, char **argv)
{
	static const struct command command = {
		.name = "export",
		.summary = EXPORT_SUMMARY,
		.usage =
			"Usage: carom export [STORE...] -o FILE [OPTION...]\n"
			"\n"
			"  -o, --output FILE           - is standard output\n"
			"  --format pprof              the default; 'carom report' has JSON, CSV and folded stacks\n"
			"  --format firefox            a snapshot or a trace, for the Firefox Profiler\n"
			"\n"
			"A pprof file holds every event, unless --event names one.\n" INPUT_USAGE
			"\n"
			"Example: carom export --format pprof -o profile.pb.gz && pprof -top profile.pb.gz\n",
		.run = run,
	};

	return companion_main(&command, argc, argv);
}
