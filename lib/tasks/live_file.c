#include "tasks/live_file.h"

#include "base/clock.h"
#include "tasks/images.h"
#include "tasks/proc_maps.h"

void live_file_close(struct live_file *file)
{
	struct live_files *files = file->files;

	if (!file->is_open)
		return;
	files->access->close(files->access->context, &file->opened);
	file->is_open = false;
	for (size_t i = 0; i < MAX_OPEN_FILES; i++)
		if (files->open[i] == file)
			files->open[i] = NULL;
}

void live_files_end_round(struct live_files *files)
{
	for (size_t i = 0; i < MAX_OPEN_FILES; i++)
		if (files->open[i])
			live_file_close(files->open[i]);
	files->round++;
}

struct live_file *live_file_new(struct live_files *files, const char *path, struct charge *charge)
{
	CLEANUP(freep) struct live_file *file = malloc(sizeof(*file));

	if (!file)
		return NULL;
	*file = (struct live_file){ .files = files, .charge = charge, .path = strdup(path) };
	return file->path ? TAKE(file) : NULL;
}

void live_file_free(struct live_file *file)
{
	if (!file)
		return;
	live_file_close(file);
	partial_copy_free(&file->copy);
	free(file->path);
	free(file);
}

static bool open_as(struct live_file *file, enum proc_file_kind kind, bool checks_key,
		    struct buffer *true_path)
{
	struct live_files *files = file->files;
	struct live_file **place = &files->open[files->next_place];
	struct proc_file request = file->mapping;

	live_file_close(file);
	if (kind == PROC_MAPPED_FILE && !request.pid) {
		errno = ENOENT;
		return false;
	}
	if (*place)
		live_file_close(*place);
	request.kind = kind;
	request.checks_key = checks_key;
	request.is_of_system = kind == PROC_PATH && !checks_key && file->facts.is_on_root &&
			       is_system_path(file->path);
	request.path = kind == PROC_PATH ? file->path : NULL;
	if (!files->access->open(files->access->context, &request, &file->opened, true_path))
		return false;
	file->is_open = true;
	*place = file;
	files->next_place = (files->next_place + 1) % MAX_OPEN_FILES;
	return true;
}

bool live_file_find_at_path(struct live_file *file)
{
	if (!open_as(file, PROC_PATH, false, NULL))
		return false;
	file->facts = file->opened.facts;
	return true;
}

/* An inode's number is used again. A time in the future tells nothing: the clock was set back. */
static bool is_unchanged_since(const struct file_facts *facts, int64_t time)
{
	return facts->changed <= time || facts->changed > clock_ns(CLOCK_REALTIME);
}

static bool find_through_process(struct live_file *file, int64_t mapped_at)
{
	CLEANUP(buffer_free) struct buffer found = { 0 };

	if (!open_as(file, PROC_MAPPED_FILE, true, &found))
		return false;

	const struct file_facts *facts = &file->opened.facts;
	CLEANUP(freep)
	char *path = strndup(buffer_text(&found), maps_path_length(buffer_text(&found)));

	if (!path)
		return false;

	/* From Linux 6.8 to 6.17, only a record has the numbers of the file beneath an overlay. */
	bool is_beneath = facts->is_on_overlay && !strcmp(path, file->path) &&
			  is_unchanged_since(facts, mapped_at);

	if (!facts->has_key && !is_beneath)
		return false;
	if (*path == '/') {
		free(file->path);
		file->path = TAKE(path);
	}
	return true;
}

bool live_file_find_mapped(struct live_file *file, int64_t mapped_at)
{
	const struct file_facts *facts = &file->opened.facts;
	bool is_at_path = open_as(file, PROC_PATH, true, NULL) && facts->has_key &&
			  is_unchanged_since(facts, mapped_at);

	if (!is_at_path && !find_through_process(file, mapped_at)) {
		live_file_close(file);
		return false;
	}
	file->facts = *facts;
	file->is_off_path = facts->is_deleted;
	file->missed_round = 0;
	return true;
}

static bool read_opened(void *context, uint64_t offset, void *bytes, size_t size)
{
	const struct live_file *file = context;
	const struct file_access *access = file->files->access;

	return access->read(access->context, &file->opened, offset, bytes, size) == (ssize_t)size;
}

static bool reserve_tables(void *context, int64_t bytes)
{
	struct live_file *file = context;

	if (charge_add(file->charge, USE_TABLES, bytes))
		return true;
	file->was_refused = true;
	return false;
}

bool live_file_has_identity(struct live_file *file)
{
	struct byte_source source = { file->opened.facts.size, read_opened, reserve_tables, NULL,
				      file };
	struct build_id identity;
	struct error ignored;
	CLEANUP(elf_file_freep) struct elf_file *elf = elf_file_from_source(source, &ignored);

	return elf && elf_file_identity(elf, &identity) != IDENTITY_NONE &&
	       build_id_equal(&identity, &file->identity);
}

/* Leaves it open if it is the same. */
static bool reopen(struct live_file *file, enum proc_file_kind kind)
{
	const struct file_facts *now = &file->opened.facts, *then = &file->facts;

	if (!open_as(file, kind, false, NULL))
		return false;

	bool is_untouched = now->device == then->device && now->inode == then->inode &&
			    now->modified == then->modified;

	if (now->size == then->size &&
	    (is_untouched || (file->identity.size && live_file_has_identity(file)))) {
		file->facts = *now;
		file->is_off_path = kind != PROC_PATH;
		return true;
	}
	live_file_close(file);
	errno = ENOENT;
	return false;
}

bool live_file_reach(struct live_file *file)
{
	enum proc_file_kind first = file->is_off_path ? PROC_MAPPED_FILE : PROC_PATH;
	enum proc_file_kind second = file->is_off_path ? PROC_PATH : PROC_MAPPED_FILE;

	if (file->is_open)
		return true;
	if (file->missed_round == file->files->round + 1)
		return false;
	if (reopen(file, first) || reopen(file, second))
		return true;
	file->missed_round = file->files->round + 1;
	return false;
}

bool live_file_is_at_path(struct live_file *file)
{
	if (reopen(file, PROC_PATH))
		return true;
	if (errno != EACCES)
		return false;
	/* The reader may have the right to that folder which we lack. */
	live_file_reach(file);
	return !file->facts.is_deleted;
}

static bool read_anew(void *context, uint64_t offset, void *bytes, size_t size)
{
	return live_file_reach(context) && read_opened(context, offset, bytes, size);
}

static bool read_copy_or_file(void *context, uint64_t offset, void *bytes, size_t size)
{
	struct live_file *file = context;

	return partial_copy_read(&file->copy, offset, bytes, size) ||
	       read_anew(file, offset, bytes, size);
}

struct byte_source live_file_source(struct live_file *file)
{
	return (struct byte_source){ file->facts.size, read_copy_or_file, reserve_tables, NULL,
				     file };
}

static bool reserve_copy(void *context, int64_t bytes)
{
	struct live_file *file = context;

	return charge_add(file->charge, USE_COPIES, bytes);
}

void live_file_keep(struct live_file *file, uint64_t offset, uint64_t size)
{
	struct byte_source source = { file->facts.size, read_anew, reserve_copy, NULL, file };

	if (file->copy.bytes || partial_copy_begin(&file->copy, source))
		partial_copy_load(&file->copy, offset, size);
}

void live_file_drop_copy(struct live_file *file)
{
	partial_copy_free(&file->copy);
}
