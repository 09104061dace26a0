#include "store/folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include "store/snapshot_files.h"

void store_folder_free(struct store_folder *folder)
{
	vec_for_each(segment, &folder->segments)
		close(segment->fd);
	vec_free(&folder->segments);
	vec_for_each(file, &folder->snapshots)
		close(file->fd);
	vec_free(&folder->snapshots);
	vec_free(&folder->superseded);
	*folder = (struct store_folder){ 0 };
}

static bool add_segment(int folder_fd, const char *path, const char *name, struct segment segment,
			struct store_folder *folder, struct error *error)
{
	CLEANUP(closep) int fd = openat(folder_fd, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	struct segment_header stored = { 0 };
	struct stat status;
	uint32_t version;

	if (fd < 0 || fstat(fd, &status) < 0)
		return fail_errno(error, "cannot read %s/%s", path, name);

	enum header_state state = segment_read_header(fd, &stored, &version);

	if (state == HEADER_NEWER)
		return segment_refuse_newer(path, name, version, error);
	if (state == HEADER_STRANGE)
		folder->strange_version = version;
	folder->has_sound_header |= state == HEADER_SOUND;
	/* Records check themselves, so a damaged header loses only the level. */
	segment.header.level = stored.level;
	segment.size = (uint64_t)status.st_size;
	segment.fd = fd;
	if (!vec_push(&folder->segments, segment))
		return fail_memory(error);
	take_fd(&fd);
	return true;
}

static bool add_snapshot(int folder_fd, const char *path, const char *name, struct segment file,
			 struct store_folder *folder, struct error *error)
{
	CLEANUP(closep) int fd = openat(folder_fd, name, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd < 0)
		return fail_errno(error, "cannot read %s/%s", path, name);
	file.fd = fd;
	if (!vec_push(&folder->snapshots, file))
		return fail_memory(error);
	take_fd(&fd);
	return true;
}

/* As images and version control put into a folder that would otherwise be empty. */
static bool is_placeholder(const char *name, const struct stat *status)
{
	bool is_so_named = !strncmp(name, ".keep", 5) || !strcmp(name, ".gitkeep") ||
			   !strcmp(name, ".gitignore");

	return S_ISREG(status->st_mode) && (is_so_named || (*name == '.' && !status->st_size));
}

static bool add_entry(int folder_fd, const char *path, const char *name,
		      struct store_folder *folder, struct error *error)
{
	struct segment segment = { 0 };
	struct stat status;

	if (!strcmp(name, ".") || !strcmp(name, "..") || !strcmp(name, "lost+found"))
		return true;
	if (fstatat(folder_fd, name, &status, AT_SYMLINK_NOFOLLOW) < 0)
		return fail_errno(error, "cannot read %s/%s", path, name);
	folder->bytes += (uint64_t)status.st_size;
	if (segment_parse_name(name, &segment.header))
		return add_segment(folder_fd, path, name, segment, folder, error);
	segment.size = (uint64_t)status.st_size;
	if (snapshot_file_parse_name(name, &segment.header.first))
		return add_snapshot(folder_fd, path, name, segment, folder, error);
	if (!strcmp(name, STORE_SERVICE_MARK)) {
		folder->is_of_service = true;
	} else if (strcmp(name, STORE_TEMPORARY_NAME) != 0) {
		folder->foreign_files++;
		folder->placeholders += is_placeholder(name, &status);
	}
	return true;
}

/* Each name with its zero. They are read at once, as a writer may be renaming files. */
static bool list_names(int folder_fd, struct buffer *names)
{
	int fd = openat(folder_fd, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	CLEANUP(closedirp) DIR *listing = fd < 0 ? NULL : fdopendir(fd);

	if (!listing) {
		closep(&fd);
		return false;
	}
	while (true) {
		errno = 0;

		const struct dirent *entry = readdir(listing);

		if (!entry)
			return errno == 0;
		buffer_bytes(names, entry->d_name, strlen(entry->d_name) + 1);
	}
}

static bool add_entries(int folder_fd, const char *path, struct store_folder *folder,
			struct error *error)
{
	CLEANUP(buffer_free) struct buffer names = { 0 };

	if (!list_names(folder_fd, &names))
		return fail_errno(error, "cannot list %s", path);
	if (names.failed)
		return fail_memory(error);
	for (size_t at = 0; at < names.count; at += strlen((char *)names.items + at) + 1)
		if (!add_entry(folder_fd, path, (char *)names.items + at, folder, error))
			return false;
	return true;
}

/* A roll-up sorts before what it supersedes. */
static int compare_segments(const void *left, const void *right)
{
	const struct segment_header *a = &((const struct segment *)left)->header;
	const struct segment_header *b = &((const struct segment *)right)->header;

	return COMPARE(a->first, b->first) ?: COMPARE(b->last, a->last);
}

static bool set_aside_superseded(struct store_folder *folder)
{
	struct segment *segments = folder->segments.items;
	size_t kept = 0;

	if (!vec_reserve(&folder->superseded, folder->segments.count))
		return false;
	vec_sort(&folder->segments, compare_segments);
	for (size_t i = 0; i < folder->segments.count; i++) {
		if (kept && segments[i].header.last <= segments[kept - 1].header.last) {
			folder->superseded.items[folder->superseded.count++] = segments[i].header;
			close(segments[i].fd);
		} else {
			segments[kept++] = segments[i];
		}
	}
	folder->segments.count = kept;
	return true;
}

bool store_folder_list(int folder_fd, const char *path, struct store_folder *folder,
		       struct error *error)
{
	/* A file that vanishes was rolled up meanwhile; its replacement is in the next listing. */
	for (int attempts = 100;; attempts--) {
		store_folder_free(folder);
		if (add_entries(folder_fd, path, folder, error))
			break;
		if (error->code != ENOENT || !attempts)
			return false;
	}
	if (folder->strange_version && !folder->has_sound_header)
		return segment_refuse_newer(path, NULL, folder->strange_version, error);
	if (folder->foreign_files > folder->placeholders && !folder->segments.count &&
	    !folder->is_of_service)
		return fail(
			error,
			"%s is not a Carom store: it holds other files and no segments; name a store or a new folder",
			path);
	vec_sort(&folder->snapshots, compare_segments);
	return set_aside_superseded(folder) || fail_memory(error);
}

int store_folder_lock(const char *path, struct error *error)
{
	CLEANUP(closep) int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	/* The kernel drops this lock with its holder, so it cannot go stale. */
	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) == 0)
		return take_fd(&fd);
	if (errno == EWOULDBLOCK)
		error_format(
			error, 0,
			"another process is writing to the store %s; stop it or name another store",
			path);
	else if (errno == ENOTDIR)
		error_format(
			error, 0,
			"%s is not a Carom store, which is a folder; name a store or a new folder",
			path);
	else
		error_format(error, errno, "cannot open the store %s", path);
	return -1;
}

bool store_folder_remove(const char *path, struct error *error)
{
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	CLEANUP(closep) int fd = store_folder_lock(path, error);
	char name[SEGMENT_NAME_SIZE];
	struct stat status;

	if (fd < 0 || !store_folder_list(fd, path, &folder, error))
		return false;
	if (folder.foreign_files)
		return fail(error, "%s holds files that are not Carom's; move it away", path);
	/* What a link leads to is not ours to remove. */
	if (lstat(path, &status) == 0 && S_ISLNK(status.st_mode))
		return unlink(path) == 0 || fail_errno(error, "cannot remove %s", path);
	vec_for_each(segment, &folder.segments)
		if (!vec_push(&folder.superseded, segment->header))
			return fail_memory(error);
	vec_for_each(header, &folder.superseded) {
		segment_name(header, name);
		unlinkat(fd, name, 0);
	}
	snapshot_files_make_room(fd, &folder, 0, 0);
	unlinkat(fd, STORE_TEMPORARY_NAME, 0);
	return rmdir(path) == 0 || fail_errno(error, "cannot remove %s", path);
}
