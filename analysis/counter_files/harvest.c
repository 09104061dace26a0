#include "counter_files/harvest.h"

#include "base/file.h"
#include "counters/llvm_read.h"
#include "counters/read.h"

void harvest_free(struct harvest *harvest)
{
	vec_for_each(counters, &harvest->objects)
		counters_free(counters);
	vec_free(&harvest->objects);
}

bool harvest_take(struct harvest *harvest, struct counters *counters, struct error *error)
{
	bool ok = vec_push(&harvest->objects, *counters);

	if (!ok)
		counters_free(counters);
	*counters = (struct counters){ 0 };
	return ok || fail_memory(error);
}

void harvest_remove(struct harvest *harvest, size_t index)
{
	struct counters *counters = &harvest->objects.items[index];

	counters_free(counters);
	memmove(counters, counters + 1, (--harvest->objects.count - index) * sizeof(*counters));
}

void harvest_request_free(struct harvest_request *request)
{
	finder_free(request->finder);
	vec_free(&request->binaries);
}

bool harvest_choose_binary(struct harvest_request *request, const char *path, struct error *error)
{
	int fd = file_open_regular(path);
	CLEANUP(elf_file_freep) struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, error);
	struct chosen_binary binary = { .path = path };

	if (fd < 0)
		return fail_errno(error, "cannot read %s", path);
	if (!file)
		return fail(error, "%s: %s", path, error->message);
	if (elf_file_identity(file, &binary.identity) == IDENTITY_NONE)
		return fail(error, "%s has neither code nor a build ID; give the program itself",
			    path);
	return (vec_push(&request->binaries, binary) &&
		vec_push(&request->symbols->debug_dirs.paths, path)) ||
	       fail_memory(error);
}

bool harvest_wants(const struct harvest_request *request, const struct build_id *identity)
{
	vec_for_each(binary, &request->binaries)
		if (build_id_equal(&binary->identity, identity))
			return true;
	return !request->binaries.count;
}

bool harvest_check_found(const struct harvest_request *request, const struct harvest *harvest,
			 const char *place, struct error *error)
{
	char digits[BUILD_ID_TEXT_SIZE];

	vec_for_each(binary, &request->binaries) {
		bool is_found = false;

		vec_for_each(counters, &harvest->objects)
			is_found |= build_id_equal(&binary->identity, &counters->shape.identity);
		if (!is_found)
			return fail(
				error,
				"%s has no counters of %s (build %s); that is another build, or it is not instrumented",
				place, binary->path, build_id_format(&binary->identity, digits));
	}
	return harvest->objects.count ||
	       fail(error,
		    "%s has no instrumentation counters; build the program with -fprofile-generate, -fprofile-instr-generate or --coverage",
		    place);
}

void harvest_find_files(const struct harvest_request *request, const struct counter_shape *shape,
			struct found_files *files)
{
	struct object object = { .kind = OBJECT_ELF,
				 .identity_kind = shape->identity_kind,
				 .identity = shape->identity };

	finder_find(request->finder, &object, shape->path, files);
}

bool harvest_find_version(const struct harvest_request *request, struct counters *counters,
			  struct error *error)
{
	const struct counter_shape *shape = &counters->shape;
	CLEANUP(found_files_free) struct found_files files = { 0 };
	uint64_t version = request->version;

	if (shape->family != FAMILY_LLVM || shape->version)
		return true;
	harvest_find_files(request, shape, &files);
	if (files.program)
		version = llvm_find_version(files.program, files.debug) ?: version;
	if (!version && files.debug && !files.program)
		return fail(
			error,
			"%s: its profile version is in the program, and only the debug file was found; add the stripped program with --binary or --sysroot",
			shape->path);
	if (!version && files.program &&
	    (files.debug || elf_file_section(files.program, ".symtab")))
		return fail(
			error,
			"%s has symbols, but not __llvm_profile_raw_version, which says how it was instrumented\n"
			"Say so with --raw-version. Clang 13 leaves that symbol to a library; its front-end builds are 7:frontend.",
			shape->path);
	if (!version)
		return fail(
			error,
			"%s is stripped, so it does not say how it was instrumented\n"
			"Give its symbols with --binary, --debug-dir or --sysroot, or say so with --raw-version.\n"
			"On a board, '--format store' saves the reading for a host that has the symbols.",
			shape->path);
	return llvm_adopt_version(counters, version, error) ||
	       fail(error, "%s: %s", shape->path, error->message);
}

bool harvest_object(const struct harvest_request *request, const struct loaded_object *object,
		    struct harvest *harvest, struct error *error)
{
	CLEANUP(counters_free) struct counters counters = { 0 };
	CLEANUP(found_files_free) struct found_files files = { 0 };
	struct counter_shape wanted = { .path = (char *)object->path };
	struct loaded_object with_symbols = *object;

	wanted.identity_kind = elf_file_identity(object->file, &wanted.identity);
	if (!harvest_wants(request, &wanted.identity))
		return true;
	if (!object->debug && elf_file_section(object->file, "__llvm_prf_cnts") &&
	    !llvm_find_version(object->file, NULL)) {
		harvest_find_files(request, &wanted, &files);
		with_symbols.debug = files.debug ?: files.program;
	}
	if (!counters_read(&with_symbols, &counters, error))
		return fail(error, "%s: %s", object->path, error->message);
	return !counters.shape.functions.count || harvest_take(harvest, &counters, error);
}
