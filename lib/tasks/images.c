#include "tasks/images.h"

#include <limits.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "elf/debug_paths.h"

#define DELETED_MARK " (deleted)"

struct debug_search {
	const struct build_id *build_id;
	int fd;
};

static bool try_debug_file(void *context, const char *path)
{
	struct debug_search *search = context;
	CLEANUP(closep) int fd = file_open_regular(path);
	struct error ignored;
	CLEANUP(elf_file_freep)
	struct elf_file *file = fd < 0 ? NULL : elf_file_open(dup(fd), &ignored);

	if (!file || !build_id_equal(elf_file_build_id(file), search->build_id))
		return false;
	search->fd = take_fd(&fd);
	return true;
}

static int open_companion(void *context, const struct elf_file *file, enum unwind_companion kind)
{
	const struct image *image = context;
	struct debug_search search = { elf_file_build_id(file), -1 };
	char path[PATH_MAX], digits[BUILD_ID_TEXT_SIZE];

	if (!search.build_id->size)
		return -1;
	if (kind == UNWIND_TABLE) {
		snprintf(path, sizeof(path), UNWIND_TABLE_FOLDER "/%s.table",
			 build_id_format(search.build_id, digits));
		return file_open_regular(path);
	}
	debug_paths_visit("", image->path, search.build_id, debug_link_of(file).name,
			  try_debug_file, &search);
	return search.fd;
}

/* Takes over `elf`. */
static void attach(struct image *image, struct elf_file *elf)
{
	image->elf = elf;
	image->unwind = unwind_image_new(elf, open_companion, image);
	image->identity = *elf_file_build_id(elf);
	if (image->identity.size)
		image->identity_kind = IDENTITY_BUILD_ID;
	else if (elf_file_code_digest(elf, &image->identity))
		image->identity_kind = IDENTITY_CODE_DIGEST;
}

/* Without a build ID from the kernel, the inode must match, and must not have been reused since. */
static bool is_same_inode(const struct stat *status, const struct mmap_record *mmap, int64_t age)
{
	int64_t changed_ago = clock_ns(CLOCK_REALTIME) - timespec_ns(status->st_ctim);

	/* Not the device: overlayfs and btrfs report another one to stat(). */
	return status->st_ino == mmap->inode && (changed_ago < 0 || changed_ago >= age);
}

/* Takes over `fd`. */
static bool attach_if_same(struct image *image, int fd, const struct mmap_record *mmap, int64_t age)
{
	struct error ignored;
	struct stat status;
	CLEANUP(elf_file_freep) struct elf_file *elf = fd < 0 ? NULL : elf_file_open(fd, &ignored);

	if (!elf || fstat(fd, &status) < 0 ||
	    !(mmap->build_id.size ? build_id_equal(elf_file_build_id(elf), &mmap->build_id)
				  : is_same_inode(&status, mmap, age)))
		return false;
	image->fd = fd;
	image->modified = timespec_ns(status.st_mtim);
	attach(image, TAKE(elf));
	return true;
}

static void open_file(const struct images *images, struct image *image,
		      const struct mmap_record *mmap, int64_t age)
{
	struct proc_file mapped = { PROC_MAPPED_FILE, mmap->pid, mmap->start,
				    mmap->start + mmap->size };

	/* The path serves when the process has gone already. */
	if (!attach_if_same(image, proc_opener_open(&images->opener, mapped), mmap, 0))
		attach_if_same(image, file_open_regular(image->path), mmap, age);
}

/* Every process of our word size has the same vDSO as we do. */
static void open_vdso(struct image *image)
{
	const uint8_t *base = (const void *)getauxval(AT_SYSINFO_EHDR);
	const ElfW(Ehdr) *header = (const void *)base;
	struct error ignored;
	struct elf_file *elf =
		base ? elf_file_from_memory(base,
					    header->e_shoff +
						    (size_t)header->e_shnum * header->e_shentsize,
					    &ignored)
		     : NULL;

	if (elf)
		attach(image, elf);
}

static bool is_overwritten(const struct image *image)
{
	struct stat status;

	return image->fd >= 0 &&
	       (fstat(image->fd, &status) < 0 || timespec_ns(status.st_mtim) != image->modified);
}

bool image_is_fleeting(const struct image *image)
{
	struct stat status;

	return image->elf && (image->fd < 0 || (fstat(image->fd, &status) == 0 &&
						!status.st_nlink && !is_overwritten(image)));
}

static struct image *find(const struct images *images, const struct mmap_record *mmap,
			  const char *path)
{
	vec_for_each(entry, &images->all) {
		struct image *image = *entry;
		bool is_same = mmap->build_id.size
				       ? build_id_equal(&image->identity, &mmap->build_id)
				       : image->inode == mmap->inode &&
						 image->device == mmap->device &&
						 (mmap->inode || *path != '/');

		if (is_same && !strcmp(image->path, path) && !is_overwritten(image))
			return image;
	}
	return NULL;
}

bool image_path_is_generated(const char *path)
{
	static const char *const prefixes[] = { "//anon",  "[anon",	"[heap",	  "[stack",
						"/memfd:", "/dev/zero", "/anon_hugepage", "/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (!strncmp(path, prefixes[i], strlen(prefixes[i])))
			return true;
	return !*path;
}

static void image_free(struct image *image)
{
	unwind_image_free(image->unwind);
	elf_file_free(image->elf);
	free(image->path);
	free(image);
}

static struct image *add(struct images *images, const struct mmap_record *mmap, const char *path)
{
	struct image *image = calloc(1, sizeof(*image));

	if (!image)
		return NULL;
	*image = (struct image){
		.path = strdup(path),
		.is_generated = !strcmp(path, "[anon]"),
		.identity_kind = mmap->build_id.size ? IDENTITY_BUILD_ID : IDENTITY_NONE,
		.identity = mmap->build_id,
		.device = mmap->device,
		.inode = mmap->inode,
		.fd = -1,
	};
	if (!image->path || !vec_push(&images->all, image)) {
		image_free(image);
		return NULL;
	}
	if (!strcmp(path, "[sigpage]"))
		image->place = UNWIND_IN_SIGPAGE;
	else if (!strcmp(path, "[vectors]"))
		image->place = UNWIND_IN_VECTORS;
	else if (!strcmp(path, "[vdso]"))
		open_vdso(image);
	else if (*path != '/')
		image->place = UNWIND_IN_ANONYMOUS;
	return image;
}

struct image *images_get(struct images *images, const struct mmap_record *mmap, int64_t age)
{
	struct mmap_record key = *mmap;
	char path[PATH_MAX];

	text_copy(path, sizeof(path), mmap->path);
	if (text_ends_with(path, DELETED_MARK))
		path[strlen(path) - strlen(DELETED_MARK)] = 0;
	if (image_path_is_generated(path) && !mmap->build_id.size) {
		text_copy(path, sizeof(path), "[anon]");
		key.device = key.inode = 0;
	}
	if (sizeof(void *) > 4 && mmap->start <= UINT32_MAX && !strcmp(path, "[vdso]"))
		text_copy(path, sizeof(path), "[vdso32]");

	struct image *image = find(images, &key, path);

	/* An inode that we do not hold open may have become another file. */
	if (image && key.inode && !image->elf)
		image = NULL;
	image = image ?: add(images, &key, path);
	if (!image)
		return NULL;
	if (*path == '/' && !image->elf)
		open_file(images, image, mmap, age);
	return image;
}

void images_sweep(struct images *images)
{
	size_t kept = 0;

	vec_for_each(image, &images->all) {
		if ((*image)->references)
			images->all.items[kept++] = *image;
		else
			image_free(*image);
	}
	images->all.count = kept;
}

void images_free(struct images *images)
{
	vec_for_each(image, &images->all)
		image_free(*image);
	vec_free(&images->all);
}
