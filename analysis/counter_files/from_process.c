#include <inttypes.h>

#include "counter_files/harvest.h"
#include "counters/live.h"

static bool add_from_copy(const struct harvest_request *request, const struct live_object *lost,
			  struct harvest *harvest, struct error *error)
{
	CLEANUP(found_files_free) struct found_files copies = { 0 };
	struct loaded_object object = lost->loaded;
	struct counter_shape wanted = { .path = lost->region->path,
					.identity = lost->header.build_id };

	if (wanted.identity.size)
		wanted.identity_kind = IDENTITY_BUILD_ID;
	harvest_find_files(request, &wanted, &copies);
	object.file = copies.program;
	if (!object.file && !request->binaries.count)
		notice(request->notices,
		       "%s is left out: %s; give a copy with --debug-dir, or run as root",
		       object.path, error->message);
	if (!object.file || !object_place(&object, lost->region))
		return true;
	return harvest_object(request, &object, harvest, error);
}

static bool add_objects(const struct harvest_request *request, const struct live_process *process,
			struct harvest *harvest, struct error *error)
{
	CLEANUP(live_object_free) struct live_object object = { 0 };

	while (live_object_next(process, &object)) {
		enum live_object_state state = live_object_open(process, &object, error);

		if (state == OBJECT_PLACED &&
		    !harvest_object(request, &object.loaded, harvest, error))
			return false;
		if (state == OBJECT_FILE_LOST && !add_from_copy(request, &object, harvest, error))
			return false;
	}
	return true;
}

bool harvest_process(const struct harvest_request *request, uint32_t pid, struct harvest *harvest,
		     struct error *error)
{
	CLEANUP(live_process_free)
	struct live_process process = { .pid = pid, .access = &direct_access };
	char place[64];

	if (!live_process_open(&process, error))
		return false;
	if (!add_objects(request, &process, harvest, error))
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
