#include "store/writer.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/file.h"
#include "store/disk_share.h"
#include "store/retention.h"
#include "store/snapshot_files.h"

/* A store that stays smaller would gain little from a chain, and is spared its risk. */
#define MIN_SIZE_FOR_CHAINS (8 << 10)
/* However little room the disk has, records of some use must fit. */
#define MIN_ROOM (32 << 10)

struct store_writer {
	char *path;
	int folder_fd, segment_fd;
	uint64_t cap, segment_size, bytes_written;
	uint64_t largest; /* that the folder has been */
	uint64_t room;	  /* what may be appended before the folder must be looked at again */
	struct disk_share share; /* as last seen; no room at first */
	bool folder_needs_sync;
	struct record_chain chain;
	struct record_codec *codec;
};

struct store_writer *store_writer_open(const char *path, uint64_t cap, struct error *error)
{
	CLEANUP(store_writer_freep) struct store_writer *writer = calloc(1, sizeof(*writer));
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };

	if (writer) {
		*writer = (struct store_writer){ .path = strdup(path),
						 .folder_fd = -1,
						 .segment_fd = -1,
						 .cap = cap,
						 .codec = record_codec_new() };
	}
	if (!writer || !writer->path || !writer->codec) {
		error_format(error, ENOMEM, "cannot open the store %s", path);
		return NULL;
	}
	if (mkdir(path, 0750) == 0 ? !file_sync_parent(path) : errno != EEXIST) {
		error_format(error, errno, "cannot create the store %s", path);
		return NULL;
	}
	writer->folder_fd = store_folder_lock(path, error);
	if (writer->folder_fd < 0 || !store_folder_list(writer->folder_fd, path, &folder, error))
		return NULL;
	return TAKE(writer);
}

void store_writer_free(struct store_writer *writer)
{
	if (!writer)
		return;
	closep(&writer->segment_fd);
	closep(&writer->folder_fd);
	record_chain_free(&writer->chain);
	record_codec_free(writer->codec);
	free(writer->path);
	free(writer);
}

void store_writer_set_cap(struct store_writer *writer, uint64_t cap)
{
	if (cap != writer->cap)
		writer->room = 0;
	writer->cap = cap;
}

uint64_t store_writer_limit(const struct store_writer *writer)
{
	return MIN(writer->cap, writer->share.room ?: UINT64_MAX);
}

uint64_t store_writer_bytes_written(const struct store_writer *writer)
{
	return writer->bytes_written;
}

bool store_writer_is_in_place(const struct store_writer *writer)
{
	struct stat by_path, folder, segment;

	if (writer->segment_fd >= 0 && fstat(writer->segment_fd, &segment) == 0 &&
	    !segment.st_nlink)
		return false;
	if (stat(writer->path, &by_path) < 0)
		return errno != ENOENT && errno != ENOTDIR;
	return fstat(writer->folder_fd, &folder) < 0 ||
	       (folder.st_dev == by_path.st_dev && folder.st_ino == by_path.st_ino);
}

void store_writer_mark_as_service(struct store_writer *writer)
{
	CLEANUP(closep)
	int fd = openat(writer->folder_fd, STORE_SERVICE_MARK,
			O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0640);

	/* A full or read-only disk goes without it for now. */
	if (fd >= 0)
		writer->folder_needs_sync = true;
}

static void abandon_segment(struct store_writer *writer)
{
	closep(&writer->segment_fd);
	writer->segment_fd = -1;
	record_chain_free(&writer->chain);
}

static bool write_bytes(struct store_writer *writer, const struct buffer *bytes,
			struct error *error)
{
	if (!bytes->failed && file_write_all(writer->segment_fd, bytes->items, bytes->count)) {
		writer->segment_size += bytes->count;
		writer->bytes_written += bytes->count;
		return true;
	}
	error_format(error, bytes->failed ? ENOMEM : errno, "cannot write to the store %s",
		     writer->path);
	store_writer_discard(writer);
	/* A part of a record must not lie in front of the next one, and room is made only between
	 * segments. */
	if (ftruncate(writer->segment_fd, (off_t)writer->segment_size) < 0 ||
	    (error->code == ENOSPC && writer->share.fills_disk))
		abandon_segment(writer);
	return false;
}

static bool look_at_disk(struct store_writer *writer, struct error *error)
{
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	uint64_t had = writer->share.room ? MIN(store_writer_limit(writer), writer->largest) : 0;

	if (!store_folder_list(writer->folder_fd, writer->path, &folder, error))
		return false;
	writer->largest = MAX(writer->largest, folder.bytes);
	writer->share = disk_share_find(writer->folder_fd, folder.bytes, had);
	writer->share.room = MAX(writer->share.room, MIN_ROOM);
	return true;
}

static bool make_room(struct store_writer *writer, uint64_t first_record_size, struct error *error)
{
	if (!look_at_disk(writer, error))
		return false;

	uint64_t limit = store_writer_limit(writer);
	struct retention retention = {
		writer->folder_fd, writer->path,	   limit,
		writer->codec,	   &writer->bytes_written, writer->share.fills_disk
	};

	return retention_make_room(&retention,
				   MAX(retention_segment_size(limit), first_record_size), error);
}

static bool start_segment(struct store_writer *writer, uint64_t first_record_size,
			  struct error *error)
{
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct segment_header header = { .first = 1 };
	char name[SEGMENT_NAME_SIZE];

	if (writer->cap && !make_room(writer, first_record_size, error))
		return false;
	writer->room = MAX(retention_segment_size(store_writer_limit(writer)), first_record_size);
	if (!store_folder_list(writer->folder_fd, writer->path, &folder, error))
		return false;
	if (folder.segments.count)
		header.first = folder.segments.items[folder.segments.count - 1].header.last + 1;
	header.last = header.first;
	segment_name(&header, name);
	segment_encode_header(&header, &bytes);

	writer->segment_size = 0;
	writer->segment_fd = openat(writer->folder_fd, name,
				    O_WRONLY | O_APPEND | O_CREAT | O_EXCL | O_CLOEXEC, 0640);
	if (writer->segment_fd < 0)
		return fail_errno(error, "cannot write to the store %s", writer->path);
	segment_lock(writer->segment_fd);
	writer->folder_needs_sync = true;
	if (write_bytes(writer, &bytes, error))
		return true;
	abandon_segment(writer);
	unlinkat(writer->folder_fd, name, 0);
	return false;
}

bool store_writer_begin(struct store_writer *writer, struct error *error)
{
	return writer->segment_fd >= 0 || start_segment(writer, 0, error);
}

bool store_writer_append(struct store_writer *writer, const struct buffer *record,
			 struct error *error)
{
	if (writer->segment_fd >= 0 && record->count > writer->room &&
	    !store_writer_finish(writer, error))
		return false;
	if (writer->segment_fd < 0 && !start_segment(writer, record->count, error))
		return false;
	if (!write_bytes(writer, record, error))
		return false;
	writer->room -= record->count;
	return true;
}

void store_writer_encode(struct store_writer *writer, const struct span *span,
			 const struct profile *profile, struct buffer *record)
{
	record->count = 0;
	if (writer->segment_fd >= 0 && writer->bytes_written >= MIN_SIZE_FOR_CHAINS) {
		record_encode_linked(writer->codec, &writer->chain, span, profile, record);
		if (record->count <= writer->room)
			return;
	}
	record->count = 0;
	store_writer_discard(writer);
	record_encode_interval(writer->codec, span, profile, record);
}

void store_writer_discard(struct store_writer *writer)
{
	record_chain_free(&writer->chain);
}

bool store_writer_add(struct store_writer *writer, const struct span *span,
		      const struct profile *profile, struct error *error)
{
	CLEANUP(buffer_free) struct buffer record = { 0 };

	store_writer_encode(writer, span, profile, &record);
	return store_writer_append(writer, &record, error);
}

bool store_writer_sync(struct store_writer *writer, struct error *error)
{
	if ((writer->segment_fd >= 0 && fdatasync(writer->segment_fd) < 0) ||
	    (writer->folder_needs_sync && fsync(writer->folder_fd) < 0)) {
		error_format(error, errno, "cannot sync the store %s", writer->path);
		/* The kernel reports a lost write once; what follows it in that file is not safe.
		 */
		abandon_segment(writer);
		return false;
	}
	writer->folder_needs_sync = false;
	return true;
}

bool store_writer_finish(struct store_writer *writer, struct error *error)
{
	CLEANUP(buffer_free) struct buffer end = { 0 };

	if (writer->segment_fd < 0)
		return true;
	record_encode_end(writer->codec, &end);
	if (!write_bytes(writer, &end, error) || !store_writer_sync(writer, error))
		return false;
	abandon_segment(writer);
	return true;
}

bool store_writer_add_snapshot(struct store_writer *writer, struct span *span,
			       const struct profile *profile, double share, struct error *error)
{
	CLEANUP(store_folder_free) struct store_folder folder = { 0 };
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	uint64_t limit = store_writer_limit(writer), room = (uint64_t)((double)limit * share);

	if (!store_folder_list(writer->folder_fd, writer->path, &folder, error))
		return false;
	span->snapshot.number = 1;
	vec_for_each(file, &folder.snapshots)
		span->snapshot.number = file->header.first + 1;
	snapshot_file_encode(writer->codec, span, profile, &bytes);
	if (bytes.failed)
		return fail_memory(error);
	if (bytes.count > MIN(room, retention_record_limit(limit))) {
		error_format(error, EFBIG, "the store %s has no room for the snapshot",
			     writer->path);
		return false;
	}
	/* Room is made only between segments. */
	if (!store_writer_finish(writer, error))
		return false;
	snapshot_files_make_room(writer->folder_fd, &folder, bytes.count, room);
	if (!make_room(writer, bytes.count, error))
		return false;
	if (!snapshot_file_write(writer->folder_fd, span->snapshot.number, &bytes))
		return fail_errno(error, "cannot write to the store %s", writer->path);
	writer->bytes_written += bytes.count;
	return store_writer_begin(writer, error) && store_writer_sync(writer, error);
}
