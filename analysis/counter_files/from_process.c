#include <inttypes.h>

#include "counter_files/harvest.h"
#include "counters/core.h"
#include "counters/live.h"

static bool add_region(const struct harvest_request *request, const struct live_process *process,
		       const struct region *region, struct harvest *harvest, struct error *error)
{
	CLEANUP(elf_file_freep) struct elf_file *file = live_process_file(process, region, error);
	CLEANUP(found_files_free) struct found_files copies = { 0 };
	struct loaded_object object = { &process->memory, region->path, file, NULL, 0 };
	struct mapped_header header;

	if (!file && memory_read_header(&process->memory, region, &header) && header.is_elf) {
		harvest_find_files(request,
				   &(struct counter_shape){
					   .path = region->path,
					   .identity_kind = header.build_id.size ? IDENTITY_BUILD_ID
										 : IDENTITY_NONE,
					   .identity = header.build_id },
				   &copies);
		object.file = copies.program;
		if (!object.file && !request->binaries.count)
			notice(request->notices,
			       "%s is left out: %s; give a copy with --debug-dir, or run as root",
			       region->path, error->message);
	}
	return !object.file || !object_place(&object, region) ||
	       harvest_object(request, &object, harvest, error);
}

bool harvest_process(const struct harvest_request *request, uint32_t pid, struct harvest *harvest,
		     struct error *error)
{
	CLEANUP(live_process_free) struct live_process process = { .pid = pid };
	char place[64];

	if (!live_process_open(&process, error))
		return false;
	vec_for_each(region, &process.memory.regions)
		if (region_may_start_object(region) &&
		    !add_region(request, &process, region, harvest, error))
			return false;
	if (!live_process_is_unchanged(&process))
		return fail(error, "process %" PRIu32 " ended or called exec while it was read",
			    pid);
	snprintf(place, sizeof(place), "process %" PRIu32 " (%s)", pid, process.life.name);
	if (!harvest_check_found(request, harvest, place, error))
		return false;
	if (process.life.is_fork && harvest->objects.items->shape.family == FAMILY_LLVM)
		notice(request->notices,
		       "%s was forked without exec, so its counts include its parent's until then; do not merge the two",
		       place);
	return true;
}
