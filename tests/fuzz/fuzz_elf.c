/* The input is code for every machine, and then a list of changes to the finished ELF file. */
#include "fuzz_unwind.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const unsigned machines[] = { EM_ARM, EM_X86_64, EM_AARCH64 };
	struct reader input = reader_of(data, size);
	struct elf_fixture fixture = { .machine = machines[reader_u8(&input) % 3], .build_id = 1 };
	struct reader code = reader_blob(&input);
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct build_id id;
	struct error error;
	struct test_process *process = fuzz_process();

	fixture.text = fixture.debug_frame = (struct bytes){ code.next, code.left };
	fixture_write(&fixture, &bytes);
	fuzz_damage(&bytes, input);
	build_id_from_notes(data, size, &id);

	struct elf_file *file = elf_file_open(fixture_descriptor(bytes.items, bytes.count), &error);

	if (!file)
		return 0;
	elf_file_identity(file, &id);
	process_map(process, file);
	fuzz_walks(process);
	return 0;
}
