#include "tasks/live_images.h"

#include <limits.h>
#include <link.h>
#include <sys/auxv.h>

#include "base/clock.h"
#include "elf/debug_paths.h"

/* A program that has run for longer loses only its last moments if it ends and is removed at once.
 */
#define COPY_TIME MINUTE
#define UNUSED_COPY_TIME (10 * SECOND)
/* A file that was made within this time may well be a temporary one. */
#define YOUTH HOUR

/* An image's `origin`. Times are on the clock of the records. */
struct image_origin {
	struct live_file *file;
	uint32_t tried_round;
	int64_t verified_at; /* mappings made before that are of this file */
	int64_t mapped_at;   /* the latest of them */
	bool has_copied;
};

static void free_origin(void *context)
{
	struct image_origin *origin = context;

	live_file_free(origin->file);
	free(origin);
}

static struct image_origin *origin_of(struct live_images *live, struct image *image)
{
	if (image->origin)
		return image->origin;

	CLEANUP(freep) struct image_origin *origin = calloc(1, sizeof(*origin));

	if (!origin)
		return NULL;
	origin->file = live_file_new(&live->files, image->path, &image->charge);
	if (!origin->file)
		return NULL;
	image->free_origin = free_origin;
	image->origin = TAKE(origin);
	return image->origin;
}

static void close_companion(void *context)
{
	live_file_free(context);
}

static bool open_path(struct image *image, const char *path, struct byte_source *source)
{
	const struct live_file *program = ((struct image_origin *)image->origin)->file;
	struct live_file *file = live_file_new(program->files, path, &image->charge);

	if (!file)
		return false;
	/* So that a dead mount is known as the program's. */
	file->mapping = (struct proc_file){ .key = image->key, .user = program->mapping.user };
	if (!live_file_find_at_path(file)) {
		live_file_free(file);
		return false;
	}
	*source = live_file_source(file);
	source->close = close_companion;
	return true;
}

struct debug_search {
	struct image *image;
	struct byte_source *found;
};

static bool try_debug_file(void *context, const char *path)
{
	const struct debug_search *search = context;
	struct error ignored;

	if (!open_path(search->image, path, search->found))
		return false;

	struct elf_file *file =
		elf_file_from_source(live_file_source(search->found->context), &ignored);
	bool is_same_build =
		file && build_id_equal(elf_file_build_id(file), &search->image->identity);

	elf_file_free(file);
	if (!is_same_build)
		byte_source_close(search->found);
	return is_same_build;
}

static bool open_companion(void *context, const struct elf_file *file, enum unwind_companion kind,
			   struct byte_source *source)
{
	struct image *image = context;
	struct debug_search search = { image, source };
	char path[PATH_MAX];

	if (image->identity_kind != IDENTITY_BUILD_ID)
		return false;
	if (kind == UNWIND_DEBUG_FILE)
		return debug_paths_visit("", image->true_path ?: image->path, &image->identity,
					 debug_link_of(file).name, try_debug_file, &search);
	image_table_path(file, path, sizeof(path));
	return open_path(image, path, source);
}

/* Every process of our word size has the same vDSO as we do. */
static void open_vdso(struct image *image)
{
	const uint8_t *base = (const void *)getauxval(AT_SYSINFO_EHDR);
	const ElfW(Ehdr) *header = (const void *)base;
	struct error ignored;

	if (!base || strcmp(image->path, "[vdso]") != 0 || image->key.device != sizeof(void *))
		return;

	size_t size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize;
	struct elf_file *elf = elf_file_from_memory(base, size, &ignored);

	if (elf)
		image_attach(image, elf, open_companion);
}

static bool may_vanish(const struct live_images *live, const struct image *image,
		       const struct file_facts *facts)
{
	if (facts->is_deleted)
		return true;
	/* The system's stripped files are most of what runs, and have few names to lose. */
	if (is_system_path(image->path) && !elf_file_section(image->elf, ".symtab"))
		return false;
	return live->keeps_copies || !facts->is_on_root ||
	       clock_ns(CLOCK_REALTIME) - facts->changed < YOUTH;
}

/* What is needed most comes first, as the share may not hold all. */
static void copy_file(struct live_file *file, const struct elf_file *elf)
{
	static const char *const sections[] = { ".shstrtab", ".symtab",	     ".strtab",
						".dynsym",   ".dynstr",	     ".eh_frame_hdr",
						".eh_frame", ".debug_frame", ".gopclntab" };
	GElf_Ehdr header;
	GElf_Shdr section;
	GElf_Phdr segment;

	if (!gelf_getehdr(elf_file_handle(elf), &header))
		return;
	live_file_keep(file, 0, header.e_phoff + (uint64_t)header.e_phnum * header.e_phentsize);
	live_file_keep(file, header.e_shoff, (uint64_t)header.e_shnum * header.e_shentsize);
	for (size_t i = 0; i < ARRAY_SIZE(sections); i++)
		if (gelf_getshdr(elf_file_section(elf, sections[i]), &section))
			live_file_keep(file, section.sh_offset, section.sh_size);
	for (int i = 0; gelf_getphdr(elf_file_handle(elf), i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			live_file_keep(file, segment.p_offset, segment.p_filesz);
}

static int64_t on_wall_clock(int64_t time)
{
	int64_t wall = clock_ns(CLOCK_REALTIME);

	return wall - (clock_ns(CLOCK_MONOTONIC) - time);
}

static void identify(struct image *image, struct image_origin *origin,
		     const struct mapping *mapping)
{
	struct live_file *file = origin->file;
	struct error error;

	if (!live_file_find_mapped(file, on_wall_clock(mapping->made_at))) {
		if (image_is_memory_file(image))
			image_set_generated(image);
		return;
	}

	struct elf_file *elf = elf_file_from_source(live_file_source(file), &error);

	if (!elf) {
		if (error.code == ENOEXEC)
			image_set_generated(image);
		return;
	}
	if (strcmp(file->path, image->path) != 0)
		image->true_path = strdup(file->path);
	image_attach(image, elf, open_companion);
	file->identity = image->identity;
	origin->verified_at = clock_ns(CLOCK_MONOTONIC);
}

/*
 * Whether the key still names the same file. It may have been overwritten, and the numbers of
 * devices and inodes are used again: two squashfs images can agree in all that stat() tells.
 */
static bool is_still_same(struct live_images *live, struct image *image,
			  const struct mapping *mapping)
{
	struct live_file *file = ((struct image_origin *)image->origin)->file;
	bool is_key_unique = image->key.generation || file->facts.is_on_root;

	live_file_close(file);
	if (live_file_reach(file))
		return is_key_unique || live_file_has_identity(file);

	struct live_file *other = live_file_new(&live->files, image->path, &image->charge);

	if (!other)
		return false;
	other->mapping = file->mapping;

	bool has_successor = live_file_find_mapped(other, on_wall_clock(mapping->made_at));

	live_file_free(other);
	return is_key_unique && !has_successor;
}

static void note_route(struct live_file *file, const struct process *process,
		       const struct mapping *mapping)
{
	file->mapping = (struct proc_file){ .pid = process->pid,
					    .tid = process_living_thread(process),
					    .user = share_user(process->share),
					    .address = mapping->start,
					    .key = mapping->image->key };
}

/* False if the mapping has got a new image. */
static bool verify(struct live_images *live, struct process *process, struct mapping *mapping)
{
	struct image_origin *origin = mapping->image->origin;

	if (mapping->image->is_listed && is_still_same(live, mapping->image, mapping)) {
		origin->verified_at = clock_ns(CLOCK_MONOTONIC);
		return true;
	}

	struct image *image = images_renew(&live->tasks->images, mapping->image, process->share);

	/* With no room for a new image, an empty mapping is better than a wrong one. */
	if (image)
		process_replace_image(process, mapping, image);
	else
		mapping->end = mapping->start;
	return false;
}

/* False if the mapping has got a new image. */
static bool open_file(struct live_images *live, struct process *process, struct mapping *mapping)
{
	struct image *image = mapping->image;
	struct image_origin *origin = origin_of(live, image);

	if (!origin)
		return true;

	struct live_file *file = origin->file;

	if (!image_has_path(image)) {
		if (!image->elf)
			open_vdso(image);
		return true;
	}
	if (file->mapping.pid != process->pid || origin->tried_round != live->tasks->round)
		note_route(file, process, mapping);
	/* A library that many use must not stay unread because its first user was greedy. */
	if (file->was_refused && charge_move(&image->charge, process->share))
		file->was_refused = false;
	if (!image->elf && origin->tried_round != live->tasks->round &&
	    !share_is_exhausted(process->share))
		identify(image, origin, mapping);
	origin->tried_round = live->tasks->round;
	if (!image->elf)
		return true;
	if (mapping->made_at > origin->verified_at && !verify(live, process, mapping))
		return false;

	bool is_new = mapping->made_at > origin->mapped_at;

	if (!origin->has_copied && (is_new || file->facts.is_deleted) &&
	    share_has_time(process->share) && may_vanish(live, image, &file->facts)) {
		copy_file(file, image->elf);
		origin->has_copied = true;
	}
	origin->mapped_at = MAX(origin->mapped_at, mapping->made_at);
	return true;
}

void live_images_open(struct live_images *live, struct process *process, struct mapping *mapping)
{
	if (!open_file(live, process, mapping) && mapping->end > mapping->start &&
	    mapping->image->place == UNWIND_IN_IMAGE)
		open_file(live, process, mapping);
}

/* Most files can wait for their first sample. One outside the system's folders may be gone by then.
 */
void live_images_note_mapping(struct live_images *live, struct process *process,
			      struct mapping *mapping)
{
	const struct image *image = mapping->image;

	if (image->place != UNWIND_IN_IMAGE || !image_has_path(image) ||
	    is_system_path(image->path) || !share_has_time(process->share))
		return;
	live_images_open(live, process, mapping);

	const struct image_origin *origin = mapping->image->origin;

	if (origin)
		live_file_close(origin->file);
}

bool live_images_is_fleeting(struct live_images *live, struct image *image)
{
	const struct image_origin *origin = image->origin;

	shares_meter(&live->tasks->shares, image->charge.share);
	if (!image_has_path(image))
		return true;
	if (!origin || share_is_exhausted(image->charge.share))
		return false;
	if (!live_file_is_at_path(origin->file))
		return true;
	live_file_close(origin->file);
	return false;
}

static bool has_served(const struct live_images *live, const struct image *image)
{
	const struct image_origin *origin = image->origin;
	int64_t now = live->tasks->shares.now;

	if (!image->references)
		return now - origin->mapped_at > UNUSED_COPY_TIME || origin->file->facts.is_deleted;
	return !live->keeps_copies && !origin->file->facts.is_deleted &&
	       now - origin->mapped_at > COPY_TIME;
}

void live_images_end_round(struct live_images *live)
{
	live_files_end_round(&live->files);
	vec_for_each(image, &live->tasks->images.all) {
		struct image_origin *origin = (*image)->origin;

		if (origin && origin->has_copied && has_served(live, *image)) {
			live_file_drop_copy(origin->file);
			origin->has_copied = false;
		}
	}
}
