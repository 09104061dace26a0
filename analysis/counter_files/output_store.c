#include "base/clock.h"
#include "counter_files/output.h"
#include "counters/ledger.h"

void output_records(const struct harvest *harvest, struct buffer *records)
{
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	struct span now = { .start = clock_ns(CLOCK_BOOTTIME) };

	if (!codec) {
		records->failed = true;
		return;
	}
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
		record_encode(codec, RECORD_COUNTER_TOTAL, &now, &body, records);
	}
}
