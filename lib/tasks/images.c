#include "tasks/images.h"

#include <limits.h>
#include <search.h>

#include "base/clock.h"
#include "base/serial.h"
#include "tasks/proc_maps.h"

/* With its node, its path's overhead and its origin. */
#define IMAGE_COST (sizeof(struct image) + 512)
/* A program that is started again and again keeps its unwind rules in between. */
#define MAX_UNUSED_TIME (2 * MINUTE)
#define MAX_UNUSED_IMAGES 48

static int compare_images(const void *left, const void *right)
{
	const struct image *a = left, *b = right;

	if (a->key.inode != b->key.inode)
		return COMPARE(a->key.inode, b->key.inode);
	if (a->key.device != b->key.device)
		return COMPARE(a->key.device, b->key.device);
	/* Where a recording gives no inode, only this tells a file from the one that it replaced.
	 */
	if (!a->key.inode && a->was_deleted != b->was_deleted)
		return COMPARE(a->was_deleted, b->was_deleted);
	return strcmp(a->path, b->path)
		       ?: memcmp(&a->recorded_id, &b->recorded_id, sizeof(a->recorded_id));
}

static bool has_prefix(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}

bool is_anonymous_path(const char *path)
{
	static const char *const prefixes[] = { "//anon",    "[anon",	       "[heap", "[stack",
						"/dev/zero", "/anon_hugepage", "/SYSV" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (has_prefix(path, prefixes[i]))
			return true;
	return !*path;
}

static enum unwind_place_kind place_of(const char *path)
{
	if (*path == '/' || has_prefix(path, "[vdso"))
		return UNWIND_IN_IMAGE;
	if (!strcmp(path, "[sigpage]"))
		return UNWIND_IN_SIGPAGE;
	return strcmp(path, "[vectors]") ? UNWIND_IN_ANONYMOUS : UNWIND_IN_VECTORS;
}

static void unlist(struct images *images, struct image *image)
{
	if (image->is_listed)
		tdelete(image, &images->by_key, compare_images);
	image->is_listed = false;
}

static void image_free(struct image *image)
{
	unwind_image_free(image->unwind);
	elf_file_free(image->elf);
	if (image->origin)
		image->free_origin(image->origin);
	charge_close(&image->charge);
	free(image->true_path);
	free(image->path);
	free(image);
}

DEFINE_CLEANUP(struct image, image_free)

static struct image *add(struct images *images, const struct image *wanted, struct share *payer)
{
	CLEANUP(image_freep) struct image *image = malloc(sizeof(*image));

	if (!image)
		return NULL;
	*image = (struct image){ .path = strdup(wanted->path),
				 .key = wanted->key,
				 .recorded_id = wanted->recorded_id,
				 .was_deleted = wanted->was_deleted,
				 .place = place_of(wanted->path),
				 .is_generated = !strcmp(wanted->path, ANONYMOUS_PATH),
				 .serial = serial_next() };
	charge_open(&image->charge, payer);
	if (!charge_add(&image->charge, USE_TABLES, (int64_t)(IMAGE_COST + strlen(wanted->path))))
		return NULL;
	if (!image->path || !vec_reserve(&images->all, images->all.count + 1))
		return NULL;
	if (!tsearch(image, &images->by_key, compare_images))
		return NULL;
	image->is_listed = true;
	images->all.items[images->all.count++] = image;
	if (wanted->recorded_id.size)
		image_set_build_id(image, &wanted->recorded_id);
	return TAKE(image);
}

static struct image *find(const struct images *images, const struct image *wanted)
{
	struct image *const *found = tfind(wanted, &images->by_key, compare_images);

	return found ? *found : NULL;
}

struct image *images_get(struct images *images, const struct mmap_record *mmap, struct share *payer)
{
	size_t length = maps_path_length(mmap->path);
	char path[PATH_MAX];
	struct image wanted = { .path = path,
				.key = mmap->key,
				.recorded_id = mmap->build_id,
				.was_deleted = mmap->path[length] };

	snprintf(path, sizeof(path), "%.*s", (int)length, mmap->path);
	if (is_anonymous_path(path) && !mmap->build_id.size)
		wanted = (struct image){ .path = ANONYMOUS_PATH };
	/* Programs of each word size have a vDSO of their own. */
	if (!strcmp(path, "[vdso]"))
		wanted.key.device = mmap->start > UINT32_MAX ? 8 : 4;

	struct image *image = find(images, &wanted);
	uint64_t generation = wanted.key.generation;

	if (image && generation && image->key.generation && generation != image->key.generation)
		unlist(images, TAKE(image));
	if (!image)
		return add(images, &wanted, payer);
	if (generation)
		image->key.generation = generation;
	return image;
}

struct image *images_renew(struct images *images, struct image *image, struct share *payer)
{
	unlist(images, image);
	return find(images, image) ?: add(images, image, payer);
}

void images_sweep(struct images *images, int64_t now)
{
	size_t kept = images->all.count, unused = 0;

	/* From the newest, which are the last to go. */
	for (size_t i = images->all.count; i--;) {
		struct image *image = images->all.items[i];

		if (image->references || !image->unused_since)
			image->unused_since = image->references ? 0 : now;

		bool is_worth_keeping = image->elf && image->is_listed &&
					unused < MAX_UNUSED_IMAGES &&
					now - image->unused_since < MAX_UNUSED_TIME;

		if (image->references || is_worth_keeping) {
			unused += !image->references;
			images->all.items[--kept] = image;
		} else {
			unlist(images, image);
			image_free(image);
		}
	}
	images->all.count -= kept;
	if (kept)
		memmove(images->all.items, images->all.items + kept,
			images->all.count * sizeof(*images->all.items));
}

void images_free(struct images *images)
{
	vec_for_each(image, &images->all) {
		unlist(images, *image);
		image_free(*image);
	}
	vec_free(&images->all);
}

void image_attach(struct image *image, struct elf_file *elf, unwind_open_companion *open_companion)
{
	image->elf = elf;
	image->unwind = unwind_image_new(elf, open_companion, image);
	image->identity_kind = elf_file_identity(elf, &image->identity);
	image->serial = serial_next();
}

void image_set_build_id(struct image *image, const struct build_id *id)
{
	image->identity_kind = IDENTITY_BUILD_ID;
	image->identity = *id;
	image->serial = serial_next();
}

void image_set_generated(struct image *image)
{
	image->is_generated = true;
	image->place = UNWIND_IN_ANONYMOUS;
	image->serial = serial_next();
}

bool is_system_path(const char *path)
{
	static const char *const folders[] = { "/usr/", "/lib/", "/lib64/", "/bin/", "/sbin/" };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++)
		if (!strncmp(path, folders[i], strlen(folders[i])))
			return true;
	return false;
}

bool image_has_path(const struct image *image)
{
	return *image->path == '/';
}

bool image_is_memory_file(const struct image *image)
{
	return has_prefix(image->path, "/memfd:");
}

void image_table_path(const struct elf_file *file, char *path, size_t size)
{
	char digits[BUILD_ID_TEXT_SIZE];

	snprintf(path, size, UNWIND_TABLE_FOLDER "/%s.table",
		 build_id_format(elf_file_build_id(file), digits));
}
