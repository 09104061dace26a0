/* The input is a whole perf.data file. Whatever is imported must be a store that can be read. */
#include "fuzz.h"

#include "base/clock.h"
#include "perfdata/convert.h"

static bool check_record(void *samples, const struct buffer *record, struct error *error)
{
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	CLEANUP(span_free) struct span span = { 0 };
	struct reader rest = reader_of(record->items, record->count);
	struct record_sizes sizes;
	struct record_kind kind;

	if (!record_decode_prefix(reader_part(&rest, RECORD_PREFIX_SIZE), &sizes) ||
	    !record_decode_head(codec, reader_part(&rest, sizes.head), &kind, &span))
		abort();

	CLEANUP(profile_freep) struct profile *profile = record_decode_profile(codec, rest, error);

	if (!profile)
		abort();
	*(uint64_t *)samples += profile_total(profile, NULL).samples;
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(fclosep) FILE *file = size ? fmemopen((void *)data, size, "r") : NULL;
	uint64_t stored = 0;
	struct conversion_options options = { .interval = SECOND,
					      .written_at = DAY,
					      .salvages = true,
					      .sink = { check_record, &stored } };
	struct conversion_result result;
	struct error error;

	if (file && perf_convert(file, &options, &result, &error) && stored != result.samples)
		abort();
	return 0;
}
