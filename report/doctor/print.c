#include <inttypes.h>

#include "base/text.h"
#include "doctor/findings.h"
#include "view/json_output.h"

static void print_field(const char *title, const char *value)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };

	if (*value)
		printf("%-11s %s\n", title, text_printable(&scratch, value, ""));
}

static void print_core(const struct core_test *core)
{
	printf("%3d  ", core->cpu);
	if (core->is_left_out)
		puts("not tested: it is isolated, and so left out unless you ask for it");
	else if (core->is_skipped)
		puts("not tested: this process may not run there");
	else if (core->open_error)
		printf("cannot be opened: %s\n",
		       core->open_error == ENOENT ? "the kernel has no cycle counter for this CPU"
						  : strerror(core->open_error));
	else if (!core->counts)
		puts("stands still");
	else if (core->arm_error)
		printf("%5" PRIu64 " MHz  cannot be sampled: %s\n",
		       (core->cycles_per_second + 500000) / 1000000, strerror(core->arm_error));
	else if (!core->is_armed)
		printf("%5" PRIu64 " MHz  not tried: its interrupt is not known to arrive\n",
		       (core->cycles_per_second + 500000) / 1000000);
	else
		printf("%5" PRIu64 " MHz  %7" PRIu64 " %8" PRIu64 " %7" PRIu64 " %7" PRIu64
		       " %7" PRIu64 "\n",
		       (core->cycles_per_second + 500000) / 1000000, core->samples, core->expected,
		       core->skid_median, core->skid_p99, core->skid_max);
}

static void print_cores(const struct core_test *cores, size_t count)
{
	bool any_armed = false;

	for (size_t i = 0; i < count; i++)
		any_armed |= cores[i].is_armed;
	if (any_armed)
		printf("%48s\n", "Skid in cycles");
	if (count)
		printf("CPU    Counter%s\n",
		       any_armed ? "  Samples Expected  median     p99     max" : "");
	for (size_t i = 0; i < count; i++)
		print_core(&cores[i]);
}

void findings_print_text(const struct findings *findings)
{
	const struct board_description *board = &findings->board;
	const struct pmu_wiring *wiring = &findings->diagnosis.wiring;

	print_field("Carom", PACKAGE_VERSION);
	print_field("Kernel", findings->system.release);
	print_field("Machine", findings->system.machine);
	print_field("Board", board->board);
	print_field("SoC", board->soc);
	print_field("Core", board->core);
	print_field("Interrupt", board->interrupt);
	print_field("Errata", board->errata);
	print_field("Driver", wiring->driver);
	print_field("Workaround", *wiring->workaround || board->shared_spi < 0
					  ? wiring->workaround
					  : "not in this kernel");
	print_field("Black box", findings->black_box);
	putchar('\n');
	print_cores(findings->diagnosis.cores.items, findings->diagnosis.cores.count);
	for (const struct accuracy_run *run = findings->runs;
	     run < findings->runs + ARRAY_SIZE(findings->runs) && run->name; run++) {
		printf("\nAccuracy with %s, one sample in about %d cycles:\n", run->name,
		       ACCURACY_PERIOD);
		print_cores(run->cores.items, run->cores.count);
	}
	putchar('\n');
	print_field("Verdict", findings->advice.name);
	print_field("Because", findings->advice.cause);
	print_field("Mode", findings->mode);
	print_field("Remedy", findings->advice.remedy);
}

static json_t *core_json(const struct core_test *core)
{
	int code = core->open_error ?: core->arm_error;
	json_t *object = json_pack("{si sb sb sI ss?}", "cpu", core->cpu, "tested",
				   !core->is_skipped, "counts", core->counts, "cycles_per_second",
				   (json_int_t)core->cycles_per_second, "error",
				   code ? strerror(code) : NULL);

	json_object_set_new(object, "isolated", json_boolean(core->is_left_out));
	if (core->is_armed)
		json_object_update_new(object, json_pack("{sI sI s{sI sI sI}}", "samples",
							 (json_int_t)core->samples, "expected",
							 (json_int_t)core->expected, "skid",
							 "median", (json_int_t)core->skid_median,
							 "p99", (json_int_t)core->skid_p99, "max",
							 (json_int_t)core->skid_max));
	return object;
}

static json_t *cores_json(const struct core_test *cores, size_t count)
{
	json_t *list = json_array();

	for (size_t i = 0; i < count; i++)
		json_array_append_new(list, core_json(&cores[i]));
	return list;
}

bool findings_print_json(const struct findings *findings)
{
	const struct board_description *board = &findings->board;
	const char *const texts[][2] = {
		{ "verdict", findings->advice.name },
		{ "cause", findings->advice.cause },
		{ "remedy", findings->advice.remedy },
		{ "mode", findings->mode },
		{ "version", PACKAGE_VERSION },
		{ "kernel", findings->system.release },
		{ "machine", findings->system.machine },
		{ "board", board->board },
		{ "soc", board->soc },
		{ "core", board->core },
		{ "interrupt", board->interrupt },
		{ "errata", board->errata },
		{ "driver", findings->diagnosis.wiring.driver },
		{ "workaround", findings->diagnosis.wiring.workaround },
		{ "black_box", findings->black_box },
	};
	json_t *object = json_object(), *runs = json_array();

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		json_object_set_new(object, texts[i][0], json_text(texts[i][1]));
	json_object_set_new(
		object, "cores",
		cores_json(findings->diagnosis.cores.items, findings->diagnosis.cores.count));
	for (const struct accuracy_run *run = findings->runs;
	     run < findings->runs + ARRAY_SIZE(findings->runs) && run->name; run++)
		json_array_append_new(
			runs, json_pack("{ss si so}", "load", run->name, "period", ACCURACY_PERIOD,
					"cores", cores_json(run->cores.items, run->cores.count)));
	json_object_set_new(object, "black_box_armed", json_boolean(findings->is_black_box_armed));
	json_object_set_new(object, "accuracy", runs);
	return json_print(object);
}
