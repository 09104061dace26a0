/*
 * write_load STORE [CAP]: stores an invented history of a four-core board, one interval for each
 * line of "BOARD BOOT PHASE WALL_CLOCK UPTIME SECONDS [PROCESS=PERCENT]...". "-" is no phase.
 * A process has a unit of its name, and a sample for each percent. The first runs on CPU 0, and so
 * on. A word may also be a vital sign, as "@mhz=996", or a resident size, as "@NAME:PID=KIB".
 */
#include "base/clock.h"
#include "base/text.h"
#include "store/writer.h"

#define CORES 4

static void add_process(struct profile *profile, struct load *load, char *word, int cpu)
{
	const char *name = strsep(&word, "=");
	double percent = strtod(word, NULL);
	uint64_t busy = (uint64_t)((double)load->capacity / 100 * percent);
	struct label labels[] = {
		profile_make_label(profile, LABEL_PROCESS, name),
		profile_make_label(profile, LABEL_UNIT, name),
		profile_make_label(profile, LABEL_CPU, (char[]){ (char)('0' + cpu % CORES), 0 }),
	};
	struct row row = { .event = profile_add_string(profile, "cycles"),
			   .labels = profile_add_labels(profile, labels, ARRAY_SIZE(labels)) };

	profile_add_amount(profile, row, amount_of((uint64_t)percent, busy));
	load->busy += busy;
}

static void add_vital(struct vitals *vitals, char *word)
{
	static const struct {
		const char *name;
		double unit;
	} signs[VITAL_COUNT] = { { "total", 1 << 20 }, { "available", 1 << 20 }, { "mhz", 1e6 },
				 { "celsius", 1 },     { "ddr", 1e6 },		 { "written", 1e6 },
				 { "hits", 1e6 },      { "requests", 1e6 } };
	char *pid = strsep(&word, "=");
	const char *name = strsep(&pid, ":");
	struct resident resident = { .size = (uint32_t)strtoul(word, NULL, 10) };

	for (enum vital which = 0; !pid && which < VITAL_COUNT; which++)
		if (!strcmp(name, signs[which].name))
			vitals_set_one(vitals, which, strtod(word, NULL) * signs[which].unit);
	if (!pid)
		return;
	resident.pid = (uint32_t)strtoul(pid, NULL, 10);
	text_copy(resident.process, sizeof(resident.process), name);
	residents_append(&vitals->residents, &resident);
}

static int64_t next_seconds(char **line)
{
	return (int64_t)(strtod(strsep(line, " "), NULL) * 1000 + 0.5) * MILLISECOND;
}

static void encode(char *line, struct record_codec *codec, struct buffer *record)
{
	CLEANUP(profile_freep) struct profile *profile = profile_new();
	struct span span = { 0 };

	text_copy(span.board, sizeof(span.board), strsep(&line, " "));
	span.boot_id[0] = (uint8_t)strtoul(strsep(&line, " "), NULL, 10);
	text_copy(span.phase, sizeof(span.phase), strsep(&line, " "));
	if (!strcmp(span.phase, "-"))
		*span.phase = 0;
	span.wall_offset = next_seconds(&line);
	span.start = next_seconds(&line);
	span.end = span.start + next_seconds(&line);
	span.wall_offset -= span.start;

	uint64_t duration = (uint64_t)(span.end - span.start);
	struct load load = { .start = span.start, .end = span.end, .capacity = CORES * duration };

	profile_add_fact(profile, FACT_DURATION, "", duration);
	profile_add_fact(profile, FACT_EVENT, "cycles", duration);
	for (int cpu = 0; line;) {
		char *word = strsep(&line, " ");

		if (*word == '@')
			add_vital(&load.vitals, word + 1);
		else
			add_process(profile, &load, word, cpu++);
	}
	load_find_consumers(&load, profile);
	span.loads.items = &load;
	span.loads.count = 1;
	record->count = 0;
	record_encode_interval(codec, &span, profile, record);
}

int main(int argc, char **argv)
{
	struct error error;
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	CLEANUP(store_writer_freep)
	struct store_writer *writer =
		store_writer_open(argv[1], argc > 2 ? strtoull(argv[2], NULL, 10) : 0, &error);
	CLEANUP(buffer_free) struct buffer record = { 0 };
	bool ok = writer;

	for (char line[1024]; ok && fgets(line, sizeof(line), stdin);) {
		encode(text_trim(line), codec, &record);
		ok = store_writer_append(writer, &record, &error);
	}
	if (ok && store_writer_finish(writer, &error))
		return EXIT_SUCCESS;
	text_print_message("%s", error.message);
	return EXIT_FAILURE;
}
