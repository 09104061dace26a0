/*
 * Makes a store from lines "ADDRESS SAMPLES [WEIGHT]" on standard input, so that a test knows the
 * right answer exactly, for any architecture. Usage: counts_to_store BINARY EVENT STORE
 */
#include <err.h>
#include <inttypes.h>

#include "base/file.h"
#include "store/record.h"
#include "store/writer.h"

static void read_counts(struct profile *profile, const struct elf_file *file, const char *event)
{
	struct object object = { .kind = OBJECT_ELF,
				 .identity_kind = IDENTITY_BUILD_ID,
				 .identity = *elf_file_build_id(file) };
	struct frame frame = { .object = profile_add_object(profile, "/opt/program", object) };
	char line[100];

	while (fgets(line, sizeof(line), stdin)) {
		char *next;
		uint64_t address = strtoull(line, &next, 16), samples = strtoull(next, &next, 10);
		struct amount amount = amount_of(samples, strtoull(next, NULL, 10) ?: samples);

		if (!elf_file_offset_of(file, address, &frame.offset))
			errx(1, "%" PRIx64 " is not in the file", address);

		struct row row = { profile_add_string(profile, event), 0,
				   profile_add_stack(profile, 0,
						     profile_add_frame(profile, frame)) };

		profile_add_amount(profile, row, amount);
	}
}

int main(int argc, char **argv)
{
	struct span span = { .board = "test", .end = 1000000000 };
	CLEANUP(profile_freep) struct profile *profile = profile_new();
	CLEANUP(record_codec_freep) struct record_codec *codec = record_codec_new();
	CLEANUP(buffer_free) struct buffer record = { 0 };
	struct error error;

	if (argc != 4 || !profile || !codec)
		errx(2, "usage: counts_to_store BINARY EVENT STORE");

	CLEANUP(elf_file_freep)
	struct elf_file *file = elf_file_open(file_open_regular(argv[1]), &error);
	CLEANUP(store_writer_freep)
	struct store_writer *writer = store_writer_open(argv[3], 0, &error);

	if (!file || !writer)
		errx(1, "%s", error.message);
	read_counts(profile, file, argv[2]);
	/* Readers count an interval once, however many stores hold it. */
	snprintf((char *)span.boot_id, sizeof(span.boot_id), "%d", (int)getpid());
	record_encode_interval(codec, &span, profile, &record);
	if (!store_writer_append(writer, &record, &error) || !store_writer_finish(writer, &error))
		errx(1, "%s", error.message);
	return 0;
}
