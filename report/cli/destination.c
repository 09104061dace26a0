#include "cli/destination.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "control/protocol.h"

static bool list(const char *path, struct store_folder *folder, struct error *error)
{
	CLEANUP(closep) int fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	return fd < 0 ? fail_errno(error, "cannot open the store %s", path)
		      : store_folder_list(fd, path, folder, error);
}

static bool refuse_service_store(const char *path, const struct store_folder *folder,
				 struct error *error)
{
	if (!folder->is_of_service && !file_is_same(path, DEFAULT_SERVICE_STORE))
		return true;
	return fail(error,
		    "%s holds the service's history, which is never replaced; name another store",
		    path);
}

static bool check_old_place(const struct destination *destination, struct error *error)
{
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };

	if (access(destination->old_path, F_OK) < 0)
		return true;
	if (!list(destination->old_path, &folder, error) || folder.foreign_files)
		return fail(
			error,
			"the store in %s would become %s, which is not a store that can be replaced; move that away, or use --append",
			destination->path, destination->old_path);
	return refuse_service_store(destination->old_path, &folder, error);
}

bool destination_reserve(struct destination *destination, const char *path, bool appends,
			 struct error *error)
{
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	size_t length = strlen(path);

	while (length > 1 && path[length - 1] == '/')
		length--;
	snprintf(destination->path, sizeof(destination->path), "%.*s", (int)length, path);
	snprintf(destination->old_path, sizeof(destination->old_path), "%s.old", destination->path);
	destination->was_created = access(path, F_OK) < 0;
	destination->writer = store_writer_open(destination->path, 0, error);
	if (!destination->writer || !list(path, &folder, error))
		return false;
	if (access(path, W_OK) < 0)
		return fail_errno(error, "cannot write to the store %s", path);
	destination->holds_earlier_store = folder.segments.count && !appends;
	if (!destination->holds_earlier_store)
		return true;
	return refuse_service_store(path, &folder, error) && check_old_place(destination, error);
}

static bool move_earlier_store(struct destination *destination, struct error *error)
{
	struct stat earlier;

	if (access(destination->old_path, F_OK) == 0 &&
	    !store_folder_remove(destination->old_path, error))
		return false;
	if (stat(destination->path, &earlier) < 0 ||
	    rename(destination->path, destination->old_path) < 0)
		return fail(
			error,
			"cannot keep the earlier store as %s: %s; name a new folder, or use --append",
			destination->old_path, strerror(errno));
	store_writer_free(destination->writer);
	destination->writer = store_writer_open(destination->path, 0, error);
	if (destination->writer)
		chmod(destination->path, earlier.st_mode & 07777);
	return destination->writer;
}

bool destination_begin(struct destination *destination, struct error *error)
{
	if (destination->holds_earlier_store && !move_earlier_store(destination, error))
		return false;
	return store_writer_begin(destination->writer, error);
}

void destination_free(struct destination *destination)
{
	store_writer_free(destination->writer);
	if (destination->was_created)
		rmdir(destination->path);
}
