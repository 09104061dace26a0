#include <limits.h>

#include "base/file.h"
#include "counter_files/harvest.h"
#include "counters/core.h"

struct core_reading {
	const struct harvest_request *request;
	struct memory memory;
	struct buffer missing; /* the names of the files that were not found */
};

static void core_reading_free(struct core_reading *reading)
{
	memory_free(&reading->memory);
	buffer_free(&reading->missing);
}

static void try_unidentified(const struct memory *memory, const struct region *region,
			     const char *root, const char *path, struct found_files *files)
{
	char whole[2 * PATH_MAX];
	struct error ignored;

	snprintf(whole, sizeof(whole), "%s%s", root, path);

	int fd = files->program ? -1 : file_open_regular(whole);
	CLEANUP(elf_file_freep) struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, &ignored);

	if (file && !elf_file_build_id(file)->size && memory_has_headers_of(memory, region, file))
		files->program = TAKE(file);
}

static void find_files(const struct core_reading *reading, const struct region *region,
		       const struct build_id *build_id, struct found_files *files)
{
	const struct harvest_request *request = reading->request;

	if (build_id->size) {
		harvest_find_files(request,
				   &(struct counter_shape){ .path = region->path,
							    .identity_kind = IDENTITY_BUILD_ID,
							    .identity = *build_id },
				   files);
		return;
	}
	vec_for_each(binary, &request->binaries)
		try_unidentified(&reading->memory, region, "", binary->path, files);
	vec_for_each(root, &request->symbols->sysroots.paths)
		try_unidentified(&reading->memory, region, *root, region->path, files);
	try_unidentified(&reading->memory, region, "", region->path, files);
}

static bool add_region(struct core_reading *reading, const struct region *region,
		       struct harvest *harvest, struct error *error)
{
	CLEANUP(found_files_free) struct found_files files = { 0 };
	struct mapped_header header;

	if (!memory_read_header(&reading->memory, region, &header) || !header.is_elf ||
	    (header.build_id.size && !harvest_wants(reading->request, &header.build_id)))
		return true;
	find_files(reading, region, &header.build_id, &files);

	struct loaded_object object = { &reading->memory, region->path, files.program, files.debug,
					0 };
	struct buffer *missing = &reading->missing;

	if (files.program)
		return !object_place(&object, region) ||
		       harvest_object(reading->request, &object, harvest, error);
	if (!strstr(buffer_text(missing), region->path) &&
	    (header.build_id.size || !reading->request->binaries.count))
		buffer_printf(missing, "%s%s", missing->count ? ", " : "", region->path);
	return true;
}

bool harvest_core(const struct harvest_request *request, const char *path, struct harvest *harvest,
		  struct error *error)
{
	CLEANUP(core_reading_free) struct core_reading reading = { .request = request };

	if (!core_open(path, &reading.memory, error))
		return false;
	vec_for_each(region, &reading.memory.regions)
		if (region_may_start_object(region) &&
		    !add_region(&reading, region, harvest, error))
			return false;
	if (reading.missing.count && !harvest->objects.count)
		return fail(
			error,
			"reading %s takes the program that ran; give it with --binary or --sysroot. Not found: %s",
			path, buffer_text(&reading.missing));
	if (reading.missing.count)
		notice(request->notices,
		       "not found, so not searched for counters: %s; --sysroot gives them",
		       buffer_text(&reading.missing));
	return harvest_check_found(request, harvest, path, error);
}
