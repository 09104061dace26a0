#include "perfdata/files.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

/* An image's `origin`, once it has been sought. */
struct recorded_origin {
	const struct recorded_files *files;
	char *debug_path;
	bool is_from_cache; /* perf's, where reports do not look */
};

static void free_origin(void *context)
{
	struct recorded_origin *origin = context;

	free(origin->debug_path);
	free(origin);
}

bool perf_cache_path(const struct build_id *id, const char *kind, char path[PATH_MAX])
{
	const char *home = getenv("HOME");
	char digits[BUILD_ID_TEXT_SIZE];

	if (!home || !id->size)
		return false;
	build_id_format(id, digits);
	return snprintf(path, PATH_MAX, "%s/.debug/.build-id/%.2s/%s/%s", home, digits, digits + 2,
			kind) < PATH_MAX;
}

/* Under the first --sysroot that has it; else -1. */
static int open_in_sysroots(const struct recorded_files *files, const char *path)
{
	char full[2 * PATH_MAX];
	int fd = -1;

	vec_for_each(root, &files->options->sysroots.paths) {
		snprintf(full, sizeof(full), "%s%s", *root, path);
		if (fd < 0)
			fd = file_open_regular(full);
	}
	return fd;
}

static bool open_companion(void *context, const struct elf_file *file, enum unwind_companion kind,
			   struct byte_source *source)
{
	const struct image *image = context;
	const struct recorded_origin *origin = image->origin;
	char path[PATH_MAX];

	if (kind == UNWIND_DEBUG_FILE)
		return origin->debug_path &&
		       byte_source_from_fd(source, file_open_regular(origin->debug_path));
	image_table_path(file, path, sizeof(path));
	return byte_source_from_fd(source, open_in_sysroots(origin->files, path));
}

/* Takes over `fd`. An image with no identity yet gets the file's. */
static bool attach(struct image *image, int fd)
{
	struct error ignored;
	CLEANUP(elf_file_freep) struct elf_file *elf = fd < 0 ? NULL : elf_file_open(fd, &ignored);

	if (!elf ||
	    (image->identity.size && !build_id_equal(elf_file_build_id(elf), &image->identity)))
		return false;
	image_attach(image, TAKE(elf), open_companion);
	return true;
}

/* A file of this machine must be no newer than the recording, and have any inode that it gives. */
static int open_local(const struct recorded_files *files, const struct image *image)
{
	CLEANUP(closep)
	int fd = perf_header_is_local(files->header) ? file_open_regular(image->path) : -1;
	int64_t written_at = files->header->written_at;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 ||
	    (image->key.inode && status.st_ino != image->key.inode) ||
	    (written_at && timespec_ns(status.st_ctim) > written_at))
		return -1;
	return take_fd(&fd);
}

static void open_by_path(struct recorded_files *files, struct image *image)
{
	if (!image_has_path(image) || image->was_deleted)
		return;
	if (attach(image, open_in_sysroots(files, image->path)) ||
	    attach(image, open_local(files, image)))
		files->has_unchecked_file = true;
}

static void open_by_identity(const struct recorded_files *files, struct image *image)
{
	struct recorded_origin *origin = image->origin;
	struct object object = { .kind = OBJECT_ELF,
				 .identity_kind = image->identity_kind,
				 .identity = image->identity };
	CLEANUP(found_files_free) struct found_files found = { 0 };
	char cached[PATH_MAX];

	finder_find(files->finder, &object, image->path, &found);
	origin->debug_path = TAKE(found.debug_path);
	if (image->elf)
		return;
	if (found.program_path && attach(image, file_open_regular(found.program_path)))
		return;
	if (perf_cache_path(&image->identity, image_has_path(image) ? "elf" : "vdso", cached))
		origin->is_from_cache = attach(image, file_open_regular(cached));
}

static void seek_file(struct recorded_files *files, struct image *image)
{
	/* That list goes by path, and tells of the file that took a deleted one's place. */
	const struct build_id *listed = perf_header_build_id(files->header, image->path);

	if (!image->identity.size && listed && !image->was_deleted)
		image_set_build_id(image, listed);
	if (!image->identity.size && image_is_memory_file(image)) {
		image_set_generated(image);
		return;
	}
	if (!files->finder)
		return;
	if (!image->identity.size)
		open_by_path(files, image);
	if (image->identity.size)
		open_by_identity(files, image);
	if (image->elf || !image_has_path(image))
		return;
	files->has_missing_file = true;
	files->has_unknown_file |= !image->identity.size;
}

static void open_image(void *context, UNUSED struct process *process, struct mapping *mapping)
{
	struct image *image = mapping->image;
	struct recorded_origin *origin = image->origin ? NULL : malloc(sizeof(*origin));

	if (!origin)
		return;
	*origin = (struct recorded_origin){ .files = context };
	image->origin = origin;
	image->free_origin = free_origin;
	seek_file(context, image);
}

static bool is_fleeting(UNUSED void *context, struct image *image)
{
	const struct recorded_origin *origin = image->origin;

	return origin->is_from_cache;
}

static bool open_jit_map(void *context, const struct proc_file *file, struct open_file *opened,
			 UNUSED struct buffer *true_path)
{
	const struct recorded_files *files = context;
	char path[32];

	snprintf(path, sizeof(path), "/tmp/perf-%" PRIu32 ".map", file->pid);

	CLEANUP(closep) int fd = open_in_sysroots(files, path);

	if (fd < 0 && perf_header_is_local(files->header))
		fd = file_open_regular(path);
	*opened = (struct open_file){ .file = *file };
	if (fd < 0 || !proc_file_examine(fd, file, &opened->facts))
		return false;
	opened->fd = take_fd(&fd);
	return true;
}

struct task_source recorded_files_source(struct recorded_files *files)
{
	files->jit_maps = direct_access;
	files->jit_maps.open = open_jit_map;
	files->jit_maps.context = files;
	return (struct task_source){ .open_image = open_image,
				     .is_fleeting = is_fleeting,
				     .access = files->finder ? &files->jit_maps : NULL,
				     .context = files };
}
