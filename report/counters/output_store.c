#include "base/clock.h"
#include "counters/ledger.h"
#include "counters/output.h"
#include "destination.h"

bool output_store(const struct harvest *harvest, const char *path, struct error *error)
{
	CLEANUP(destination_free) struct destination destination = { 0 };
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	CLEANUP(buffer_free) struct buffer records = { 0 };
	struct span now = { .start = clock_ns(CLOCK_BOOTTIME) };

	if (!codec)
		return fail_memory(error);
	if (!strcmp(path, "-"))
		return fail(error, "a store cannot go to standard output; give a folder with -o");
	span_identify_machine(&now);
	now.end = now.start;
	now.wall_offset = clock_ns(CLOCK_REALTIME) - now.end;
	vec_for_each(counters, &harvest->objects) {
		CLEANUP(buffer_free) struct buffer body = { 0 };
		struct account account = {
			.id = account_new_id(&now, (size_t)(counters - harvest->objects.items)),
			.total = *counters,
			.last_read = now.end + now.wall_offset
		};

		account_encode(&account, &now, false, &body);
		record_encode(codec, RECORD_COUNTER_TOTAL, &now, &body, &records);
	}
	return destination_reserve(&destination, path, false, error) &&
	       destination_begin(&destination, error) &&
	       store_writer_append(destination.writer, &records, error) &&
	       store_writer_finish(destination.writer, error);
}
