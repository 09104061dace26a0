#include "perfdata/files.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"

#define DELETED_MARK " (deleted)"

struct recorded_image {
	struct image image; /* first, so that one leads to the other */
	const struct recorded_files *files;
	char *debug_path;
	bool is_deleted, was_sought;
};

static void image_free(struct recorded_image *recorded)
{
	unwind_image_free(recorded->image.unwind);
	elf_file_free(recorded->image.elf);
	free(recorded->image.path);
	free(recorded->debug_path);
	free(recorded);
}

void recorded_files_free(struct recorded_files *files)
{
	vec_for_each(image, &files->images)
		image_free(*image);
	vec_free(&files->images);
	intern_free(&files->keys);
}

static enum unwind_place_kind place_of(const char *path)
{
	if (*path == '/' || !strncmp(path, "[vdso", 5))
		return UNWIND_IN_IMAGE;
	return !strcmp(path, "[sigpage]")   ? UNWIND_IN_SIGPAGE
	       : !strcmp(path, "[vectors]") ? UNWIND_IN_VECTORS
					    : UNWIND_IN_ANONYMOUS;
}

static struct recorded_image *image_new(const struct recorded_files *files,
					const struct mmap_record *mmap)
{
	struct recorded_image *recorded = calloc(1, sizeof(*recorded));
	bool is_generated = image_path_is_generated(mmap->path) && !mmap->build_id.size;
	char *path = strdup(is_generated ? "[anon]" : mmap->path);

	if (!recorded || !path) {
		free(recorded);
		free(path);
		return NULL;
	}
	*recorded = (struct recorded_image){ .image = { .path = path,
							.place = place_of(path),
							.is_generated = is_generated,
							.identity = mmap->build_id,
							.inode = mmap->inode,
							.fd = -1 },
					     .files = files,
					     .is_deleted = text_ends_with(path, DELETED_MARK) };
	if (recorded->is_deleted)
		path[strlen(path) - strlen(DELETED_MARK)] = 0;
	return recorded;
}

struct image *recorded_files_image(struct recorded_files *files, const struct mmap_record *mmap)
{
	CLEANUP(buffer_free) struct buffer key = { 0 };
	uint32_t id;

	buffer_string(&key, mmap->path);
	buffer_varint(&key, mmap->inode);
	buffer_bytes(&key, mmap->build_id.bytes, mmap->build_id.size);
	if (key.failed || files->keys.failed)
		return NULL;
	if (intern_find(&files->keys, key.items, key.count, &id))
		return &files->images.items[id]->image;

	struct recorded_image *recorded = vec_reserve(&files->images, files->images.count + 1)
						  ? image_new(files, mmap)
						  : NULL;

	if (!recorded)
		return NULL;
	files->images.items[files->images.count++] = recorded;
	intern_add(&files->keys, key.items, key.count);
	return &recorded->image;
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
		fd = fd < 0 ? file_open_regular(full) : fd;
	}
	return fd;
}

static int open_companion(void *context, const struct elf_file *file, enum unwind_companion kind)
{
	const struct recorded_image *recorded = context;
	char path[PATH_MAX], digits[BUILD_ID_TEXT_SIZE];

	if (kind == UNWIND_DEBUG_FILE)
		return recorded->debug_path ? file_open_regular(recorded->debug_path) : -1;
	snprintf(path, sizeof(path), UNWIND_TABLE_FOLDER "/%s.table",
		 build_id_format(elf_file_build_id(file), digits));
	return open_in_sysroots(recorded->files, path);
}

/* Takes over `fd`. An image with no identity yet gets the file's. */
static bool attach(struct recorded_image *recorded, int fd)
{
	struct image *image = &recorded->image;
	struct error ignored;
	CLEANUP(elf_file_freep) struct elf_file *elf = fd < 0 ? NULL : elf_file_open(fd, &ignored);

	if (!elf ||
	    (image->identity.size && !build_id_equal(elf_file_build_id(elf), &image->identity)))
		return false;
	image->identity = *elf_file_build_id(elf);
	if (image->identity.size)
		image->identity_kind = IDENTITY_BUILD_ID;
	else if (elf_file_code_digest(elf, &image->identity))
		image->identity_kind = IDENTITY_CODE_DIGEST;
	image->fd = fd;
	image->elf = TAKE(elf);
	image->unwind = unwind_image_new(image->elf, open_companion, recorded);
	return true;
}

/* A file of this machine must be no newer than the recording, and have any inode that it gives. */
static int open_local(const struct recorded_files *files, const struct image *image)
{
	CLEANUP(closep)
	int fd = perf_header_is_local(files->header) ? file_open_regular(image->path) : -1;
	int64_t written_at = files->header->written_at;
	struct stat status;

	if (fd < 0 || fstat(fd, &status) < 0 || (image->inode && status.st_ino != image->inode) ||
	    (written_at && timespec_ns(status.st_ctim) > written_at))
		return -1;
	return take_fd(&fd);
}

static void open_by_path(struct recorded_files *files, struct recorded_image *recorded)
{
	struct image *image = &recorded->image;

	if (*image->path != '/' || recorded->is_deleted)
		return;
	if (attach(recorded, open_in_sysroots(files, image->path)) ||
	    attach(recorded, open_local(files, image)))
		files->has_unchecked_file = true;
}

static void open_by_identity(const struct recorded_files *files, struct recorded_image *recorded)
{
	struct image *image = &recorded->image;
	struct object object = { .kind = OBJECT_ELF,
				 .identity_kind = image->identity_kind,
				 .identity = image->identity };
	CLEANUP(found_files_free) struct found_files found = { 0 };
	char cached[PATH_MAX];

	finder_find(files->finder, &object, image->path, &found);
	recorded->debug_path = TAKE(found.debug_path);
	if (image->elf ||
	    (found.program_path && attach(recorded, file_open_regular(found.program_path))))
		return;
	/* Reports do not look in perf's cache, so the names are saved as those of a fleeting file.
	 */
	if (perf_cache_path(&image->identity, *image->path == '/' ? "elf" : "vdso", cached) &&
	    attach(recorded, file_open_regular(cached)))
		image->fd = -1;
}

void recorded_files_open(struct recorded_files *files, struct image *image)
{
	struct recorded_image *recorded = (struct recorded_image *)image;

	if (recorded->was_sought || image->place != UNWIND_IN_IMAGE)
		return;
	recorded->was_sought = true;

	/* That list goes by path, and tells of the file that took a deleted one's place. */
	const struct build_id *listed = perf_header_build_id(files->header, image->path);

	if (!image->identity.size && listed && !recorded->is_deleted)
		image->identity = *listed;
	if (image->identity.size)
		image->identity_kind = IDENTITY_BUILD_ID;
	if (!files->finder)
		return;
	if (!image->identity.size)
		open_by_path(files, recorded);
	if (image->identity.size)
		open_by_identity(files, recorded);
	if (image->elf || *image->path != '/')
		return;
	files->has_missing_file = true;
	files->has_unknown_file |= !image->identity.size;
}

int recorded_files_open_jit_map(void *context, const struct proc_file *file)
{
	const struct recorded_files *files = context;
	char path[32];

	if (!files->finder)
		return -1;
	snprintf(path, sizeof(path), "/tmp/perf-%" PRIu32 ".map", file->pid);

	int fd = open_in_sysroots(files, path);

	return fd < 0 && perf_header_is_local(files->header) ? file_open_regular(path) : fd;
}
