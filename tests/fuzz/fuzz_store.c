/* The input is a segment, which is also what 'carom pack' writes. It is read, shown and rolled up.
 */
#include "fuzz.h"

#include <zstd.h>

#include "base/clock.h"
#include "store/rollup.h"
#include "store/store_reader.h"
#include "view/table.h"

static struct profile *read_all(const void *bytes, size_t size)
{
	CLEANUP(profile_freep) struct profile *profile = profile_new();
	struct store_findings findings = { 0 };
	struct error error;

	return store_read(fuzz_file(bytes, size), &STORE_QUERY_ALL, profile, &findings, &error)
		       ? TAKE(profile)
		       : NULL;
}

static void show(const struct profile *profile)
{
	struct breakdown_options options = { .by = GROUP_OBJECT,
					     .event = profile_main_event(profile),
					     .is_folded = true };
	CLEANUP(breakdown_free) struct breakdown breakdown = { 0 };
	CLEANUP(table_free) struct table flat = { 0 };
	CLEANUP(table_free) struct table tree = { 0 };

	if (!breakdown_build(&breakdown, profile, NULL, &options) ||
	    !table_flat(&flat, &breakdown, false) || !table_tree(&tree, &breakdown))
		abort();
}

static void roll_up(const uint8_t *data, size_t size, struct amount total)
{
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	CLEANUP(buffer_free) struct buffer rolled = { 0 };
	struct error error;

	segment_encode_header(&(struct segment_header){ 0 }, &rolled);
	if (!store_list(fuzz_file(data, size), &folder, &error) ||
	    !rollup_segments(folder.segments.items, 1, 0,
			     &(struct rollup_level){ .width = HOUR, .max_stacks = 3 }, codec,
			     &rolled, &error))
		abort();

	CLEANUP(profile_freep) struct profile *after = read_all(rolled.items, rolled.count);

	if (!after || profile_total(after, NULL).samples != total.samples ||
	    profile_total(after, NULL).weight != total.weight)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(profile_freep) struct profile *profile = read_all(data, size);

	if (profile) {
		show(profile);
		roll_up(data, size, profile_total(profile, NULL));
	}
	return 0;
}

/* Changing packed bytes would only ever fail a checksum, so heads and bodies are changed unpacked.
 */
enum {
	MAX_PART = 16384
};

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size) __attribute__((weak));
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

static uint32_t put_part(struct buffer *out, struct reader packed, bool mutates)
{
	static uint8_t plain[MAX_PART], repacked[ZSTD_COMPRESSBOUND(MAX_PART)];
	size_t size = mutates ? ZSTD_decompress(plain, MAX_PART, packed.next, packed.left) : 0;

	if (mutates && !ZSTD_isError(size)) {
		size = LLVMFuzzerMutate(plain, size, MIN(size + 64, MAX_PART));
		packed = reader_of(repacked,
				   ZSTD_compress(repacked, sizeof(repacked), plain, size, 1));
	}
	buffer_bytes(out, packed.next, packed.left);
	return (uint32_t)packed.left;
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
	CLEANUP(buffer_free) struct buffer out = { 0 };
	struct reader in = reader_of(data, size);
	struct record_sizes sizes;

	put_part(&out, reader_part(&in, SEGMENT_HEADER_SIZE), false);
	while (record_decode_prefix(reader_part(&in, RECORD_PREFIX_SIZE), &sizes)) {
		CLEANUP(buffer_free) struct buffer parts = { 0 };
		int choice = rand_r(&seed) % 16;

		sizes.head = put_part(&parts, reader_part(&in, sizes.head), choice < 4);
		sizes.body = put_part(&parts, reader_part(&in, sizes.body), choice > 9);
		for (int copies = choice == 4 ? 0 : choice == 5 ? 2 : 1; copies; copies--) {
			buffer_bytes(&out, RECORD_MARKER, RECORD_MARKER_SIZE);
			buffer_integer(&out, sizes.head, 4);
			buffer_integer(&out, sizes.body, 4);
			buffer_bytes(&out, parts.items, parts.count);
		}
	}
	if (rand_r(&seed) % 8 == 0 || out.count <= SEGMENT_HEADER_SIZE || out.count > max_size)
		return LLVMFuzzerMutate(data, size, max_size);
	memcpy(data, out.items, out.count);
	return out.count;
}
