#include "recording.h"

#include <fcntl.h>

#include "base/file.h"
#include "base/reader.h"

const struct recorded_mapping *recording_find(const struct recording *recording, uint64_t address)
{
	const struct recorded_mapping *mapping = vec_floor(&recording->mappings, start, address);

	return mapping && address < mapping->end ? mapping : NULL;
}

static bool locate(void *context, uint64_t address, struct unwind_place *place)
{
	const struct recorded_mapping *mapping = recording_find(context, address);

	if (mapping)
		*place = (struct unwind_place){ mapping->kind, mapping->image,
						address - mapping->start + mapping->offset,
						(void *)mapping };
	return mapping;
}

uint64_t frame_address(const struct unwind_frame *frame)
{
	const struct recorded_mapping *mapping = frame->object;

	return frame->offset + (mapping ? mapping->start - mapping->offset : 0);
}

int recording_open_debug_file(const struct recording *recording,
			      const struct recorded_mapping *mapping)
{
	CLEANUP(buffer_free) struct buffer beside = { 0 };
	CLEANUP(buffer_free) struct buffer by_id = { 0 };
	char id[BUILD_ID_TEXT_SIZE] = "";

	build_id_format(elf_file_build_id(mapping->file), id);
	buffer_printf(&beside, "%s.debug", mapping->path);
	buffer_printf(&by_id, "%s/usr/lib/debug/.build-id/%.2s/%s.debug", recording->debug_root, id,
		      id + 2);

	int fd = open(buffer_text(&beside), O_RDONLY | O_CLOEXEC);

	return fd >= 0 ? fd : open(buffer_text(&by_id), O_RDONLY | O_CLOEXEC);
}

static bool open_companion(void *context, const struct elf_file *file, enum unwind_companion kind,
			   struct byte_source *source)
{
	struct recording *recording = context;

	vec_for_each(mapping, &recording->mappings)
		if (kind == UNWIND_DEBUG_FILE && mapping->file == file)
			return byte_source_from_fd(source,
						   recording_open_debug_file(recording, mapping));
	return false;
}

/* Returns false for a mapping that is not executable. */
static bool parse_mapping(char *line, struct recorded_mapping *mapping)
{
	const char *path = strpbrk(line, "/[");
	char *next;

	line[strcspn(line, "\n")] = '\0';
	*mapping = (struct recorded_mapping){ .start = strtoull(line, &next, 16) };
	mapping->end = strtoull(next + 1, &next, 16);
	if (strlen(next) < sizeof(" rwxp ") || next[3] != 'x')
		return false;
	mapping->offset = strtoull(next + sizeof(" rwxp"), NULL, 16);
	if (path)
		snprintf(mapping->path, sizeof(mapping->path), "%s",
			 strcmp(path, "[vdso]") ? path : "vdso");
	/* QEMU keeps the signal return code on an unnamed page that, unlike a JIT's, is read-only.
	 */
	mapping->kind = path		 ? UNWIND_IN_IMAGE
			: next[2] == 'w' ? UNWIND_IN_ANONYMOUS
					 : UNWIND_IN_SIGPAGE;
	return true;
}

static enum unwind_machine machine_of(const struct elf_file *file)
{
	if (elf_file_machine(file) == EM_ARM)
		return UNWIND_ARM;
	return elf_file_machine(file) == EM_AARCH64 ? UNWIND_AARCH64 : UNWIND_X86_64;
}

static bool load_mappings(struct recording *recording, bool use_debug_files, struct error *error)
{
	CLEANUP(fclosep) FILE *maps = fopen("maps", "re");
	char line[PATH_MAX];
	struct recorded_mapping mapping;

	if (!maps)
		return fail_errno(error, "cannot read maps");
	while (fgets(line, sizeof(line), maps)) {
		if (!parse_mapping(line, &mapping))
			continue;
		int fd = open(mapping.path, O_RDONLY | O_CLOEXEC);

		mapping.file = fd < 0 ? NULL : elf_file_open(fd, error);
		if (mapping.file) {
			recording->machine = machine_of(mapping.file);
			mapping.image = unwind_image_new(
				mapping.file, use_debug_files ? open_companion : NULL, recording);
		}
		if (!vec_push(&recording->mappings, mapping))
			return fail_memory(error);
	}
	return recording->mappings.count || fail(error, "maps names no code");
}

bool recording_load(struct recording *recording, bool use_debug_files, struct error *error)
{
	if (!load_mappings(recording, use_debug_files, error))
		return false;
	if (!file_read(&recording->samples, "samples"))
		return fail_errno(error, "cannot read samples");
	struct reader samples = reader_of(recording->samples.items, recording->samples.count);

	if (!vec_reserve(&recording->headers, samples.left / sizeof(struct snapshot_header) + 1))
		return fail_memory(error);
	while (samples.left) {
		const uint8_t *start = reader_bytes(&samples, sizeof(struct snapshot_header));
		struct snapshot_header *header = &recording->headers.items[recording->inputs.count];

		if (start)
			memcpy(header, start, sizeof(*header));
		if (!start || !reader_bytes(&samples, header->stack_size))
			return fail(error, "samples is cut short");
		struct unwind_input input = {
			.machine = recording->machine,
			.is_32_bit = recording->machine == UNWIND_ARM,
			.registers = header->registers,
			.stack = start + sizeof(*header),
			.stack_size = (size_t)header->stack_size,
			.locate = locate,
			.context = recording,
			.code_version = 1,
		};

		if (!vec_push(&recording->inputs, input))
			return fail_memory(error);
	}
	return recording->inputs.count || fail(error, "there are no samples");
}

void recording_release(struct recording *recording)
{
	vec_for_each(mapping, &recording->mappings) {
		unwind_image_free(mapping->image);
		elf_file_free(mapping->file);
	}
	vec_free(&recording->mappings);
	vec_free(&recording->headers);
	vec_free(&recording->inputs);
	buffer_free(&recording->samples);
}
