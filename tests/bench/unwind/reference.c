#include "reference.h"

#include <fcntl.h>
#include <inttypes.h>

#include "base/reader.h"

enum {
	ENTRY_CODE_SIZE = 64
};

static int find_debug_file(UNUSED Dwfl_Module *module, void **data, const char *name,
			   UNUSED Dwarf_Addr base, UNUSED const char *path, UNUSED const char *link,
			   UNUSED GElf_Word checksum, UNUSED char **found)
{
	struct recording *recording = *data;

	vec_for_each(mapping, &recording->mappings)
		if (mapping->file && !strcmp(mapping->path, name))
			return recording_open_debug_file(recording, mapping);
	return -1;
}

static pid_t next_thread(UNUSED Dwfl *session, void *reference, void **thread)
{
	bool first = !*thread;

	*thread = reference;
	return first;
}

static bool is_arm(const struct reference *reference)
{
	return reference->recording->machine == UNWIND_ARM;
}

static bool read_memory(UNUSED Dwfl *session, Dwarf_Addr address, Dwarf_Word *value, void *context)
{
	const struct reference *reference = context;
	const struct unwind_input *input = reference->input;
	struct reader stack = reader_of(input->stack, input->stack_size);

	reader_bytes(&stack, address - input->registers[is_arm(reference) ? 13 : 31]);
	*value = reader_integer(&stack, is_arm(reference) ? 4 : 8);
	return !stack.failed;
}

static bool set_registers(Dwfl_Thread *thread, void *context)
{
	const struct reference *reference = context;
	const uint64_t *registers = reference->input->registers;

	dwfl_thread_state_register_pc(thread, registers[is_arm(reference) ? 15 : 32]);
	return dwfl_thread_state_registers(thread, 0, is_arm(reference) ? 16 : 32, registers);
}

bool reference_start(struct reference *reference, struct recording *recording, struct error *error)
{
	static const Dwfl_Callbacks files = { .find_debuginfo = find_debug_file };
	static const Dwfl_Thread_Callbacks threads = { .next_thread = next_thread,
						       .memory_read = read_memory,
						       .set_initial_registers = set_registers };

	reference->recording = recording;
	reference->session = dwfl_begin(&files);
	vec_for_each(mapping, &recording->mappings) {
		uint64_t address;
		void **data;

		if (!mapping->file ||
		    !elf_file_address_of(mapping->file, mapping->offset, &address))
			continue;
		Dwfl_Module *module =
			dwfl_report_elf(reference->session, mapping->path, mapping->path, -1,
					mapping->start - address, true);

		if (!dwfl_module_info(module, &data, NULL, NULL, NULL, NULL, NULL, NULL))
			return fail(error, "libdw refuses %s: %s", mapping->path, dwfl_errmsg(-1));
		*data = recording;
	}
	if (dwfl_report_end(reference->session, NULL, NULL) ||
	    !dwfl_attach_state(reference->session, NULL, 1, &threads, reference))
		return fail(error, "libdw: %s", dwfl_errmsg(-1));
	return true;
}

void reference_release(struct reference *reference)
{
	dwfl_end(reference->session);
}

bool is_entry_code(const struct recording *recording, uint64_t address)
{
	const struct recorded_mapping *mapping = recording_find(recording, address);
	uint64_t entry;

	return mapping && mapping->file && elf_file_entry(mapping->file) &&
	       elf_file_offset_of(mapping->file, elf_file_entry(mapping->file), &entry) &&
	       address - mapping->start + mapping->offset - entry <= ENTRY_CODE_SIZE;
}

static bool follows_call(const struct reference *reference, uint64_t address)
{
	const struct recorded_mapping *mapping = recording_find(reference->recording, address);
	uint32_t word = 0;

	if (!mapping || !mapping->file)
		return false;
	elf_file_read(mapping->file, address - 4 - mapping->start + mapping->offset, &word,
		      sizeof(word));
	if (!is_arm(reference))
		return word >> 26 == 0x25 || (word & 0xfffffc1f) == 0xd63f0000;
	/* libdw clears the Thumb bit, so a call of either instruction set will do. */
	if ((word & 0xc000f800) == 0xc000f000 || (word & 0xff870000) == 0x47800000)
		return true;
	return address % 4 == 0 && ((word & 0x0f000000) == 0x0b000000 || word >> 25 == 0x7d ||
				    (word & 0x0ffffff0) == 0x012fff30);
}

static int add_frame(Dwfl_Frame *frame, void *context)
{
	struct reference *reference = context;
	Dwarf_Addr address;

	if (reference->count == MAX_DEPTH || !dwfl_frame_pc(frame, &address, NULL) ||
	    (reference->count && !follows_call(reference, address)))
		return DWARF_CB_ABORT;
	reference->addresses[reference->count++] = address;
	return is_entry_code(reference->recording, address) ? DWARF_CB_ABORT : DWARF_CB_OK;
}

bool reference_unwind(struct reference *reference, const struct unwind_input *input)
{
	reference->input = input;
	reference->count = 0;
	dwfl_getthread_frames(reference->session, 1, add_frame, reference);
	return reference->count &&
	       is_entry_code(reference->recording, reference->addresses[reference->count - 1]);
}

static void print_address(const struct recording *recording, uint64_t address)
{
	const struct recorded_mapping *mapping = recording_find(recording, address);

	if (mapping)
		printf(" %s+%" PRIx64, basename(mapping->path),
		       address - mapping->start + mapping->offset);
	else
		printf(" %" PRIx64, address);
}

void reference_print_stacks(const struct reference *reference, const char *verdict,
			    const struct unwind_frame *frames, size_t count)
{
	printf("%s ours:", verdict);
	for (size_t i = 0; i < count; i++)
		print_address(reference->recording, frame_address(&frames[i]));
	printf("\n  libdw:");
	for (size_t i = 0; i < reference->count; i++)
		print_address(reference->recording, reference->addresses[i]);
	printf("\n");
}
