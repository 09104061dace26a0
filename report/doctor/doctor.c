#include "cli/cli.h"
#include "doctor/findings.h"

#define PERIODS 100

static void findings_free(struct findings *findings)
{
	pmu_diagnosis_free(&findings->diagnosis);
	for (size_t i = 0; i < ARRAY_SIZE(findings->runs); i++)
		vec_free(&findings->runs[i].cores);
}

static bool examine(struct findings *findings, struct error *error)
{
	uname(&findings->system);
	examine_black_box(findings);
	if (!board_describe("", &findings->board, error))
		return false;
	if (!perf_probe(&findings->features, &findings->refusal)) {
		pmu_wiring_read("", &findings->board, &findings->diagnosis.wiring);
		findings->diagnosis.verdict =
			findings->features.is_forbidden ? PMU_NO_PERMISSION : PMU_ABSENT;
		findings->advice = pmu_advice(&findings->diagnosis);
		findings->advice.cause = "no event can be opened, not even a timer";
		findings->advice.remedy = findings->refusal.message;
		for (char *newline; (newline = strchr(findings->refusal.message, '\n'));)
			*newline = ' ';
		findings->mode = "none";
		return true;
	}
	if (!pmu_diagnose(&findings->board, &findings->features, PERIODS, &findings->diagnosis,
			  error))
		return false;
	findings->advice = pmu_advice(&findings->diagnosis);
	findings->mode =
		sampling_mode_name(plan_best_mode(&findings->diagnosis, &findings->features));
	return true;
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, 'f' },
		{ "accuracy", no_argument, NULL, 'a' },
		CLI_HELP_OPTION,
		{ 0 },
	};
	CLEANUP(findings_free) struct findings findings = { 0 };
	bool wants_json = false, wants_accuracy = false;
	struct error error;

	for (int option; (option = cli_next_option(command, argc, argv, "", options)) >= 0;) {
		if (option == 'a')
			wants_accuracy = true;
		else
			wants_json = cli_wants_json(command, optarg);
	}
	cli_refuse_arguments(command, argc, argv);
	if (!examine(&findings, &error))
		return cli_finish(false, &error);

	bool ok =
		!wants_accuracy ||
		(findings.diagnosis.verdict == PMU_WORKS
			 ? measure_accuracy(&findings, &error)
			 : fail(&error,
				"accuracy can be measured only once hardware sampling works; see the remedy"));

	if (!wants_json)
		findings_print_text(&findings);
	else if (!findings_print_json(&findings))
		ok = fail_memory(&error);
	return cli_finish(ok, &error);
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Test the hardware counters of each core, and say what to mend",
	.usage =
		"Usage: carom doctor [--accuracy] [--format text|json]\n"
		"\n"
		"  --accuracy  also keep the cores busy for about a second, and measure the share of\n"
		"              samples that arrive and their skid. The report holds no host name or\n"
		"              serial number, so it can be sent to the project as it is.\n"
		"\n"
		"The status is 0 whenever the test ran; scripts read 'verdict' from the JSON.\n"
		"\n"
		"Example: carom doctor --accuracy > imx6-report.txt\n",
	.run = run,
};
