/* The input is what pstore kept, and then the blocks within, where no checksum hides a fault. */
#include "fuzz.h"

#include "blackbox/pstore.h"
#include "blackbox/reel.h"
#include "store/record.h"

static void play(struct reader blocks)
{
	CLEANUP(span_free) struct span span = { 0 };
	CLEANUP(profile_freep) struct profile *profile = reel_play(blocks, &span);
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	CLEANUP(buffer_free) struct buffer record = { 0 };

	if (!profile || span.end < span.start)
		abort();
	record_encode_interval(codec, &span, profile, &record);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(buffer_free) struct buffer blocks = { 0 };

	pmsg_find_blocks(reader_of(data, size), &blocks);
	play(reader_of(blocks.items, blocks.count));
	play(reader_of(data, size));
	return 0;
}
