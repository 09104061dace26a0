#include "tasks/file_access.h"

#include "base/file.h"

static bool read_text(UNUSED void *context, const struct proc_file *file, struct buffer *text,
		      uint32_t *user)
{
	return proc_file_read_text(file, text, user);
}

static bool open_directly(UNUSED void *context, const struct proc_file *file,
			  struct open_file *opened, struct buffer *true_path)
{
	CLEANUP(closep) int fd = proc_file_open(file);

	*opened = (struct open_file){ .file = *file };
	if (fd < 0 || !proc_file_examine(fd, file, &opened->facts))
		return false;
	if (true_path)
		proc_file_true_path(fd, true_path);
	opened->fd = take_fd(&fd);
	return true;
}

static ssize_t read_directly(UNUSED void *context, const struct open_file *opened, uint64_t offset,
			     void *bytes, size_t size)
{
	return file_read_at(opened->fd, offset, bytes, size);
}

static void close_directly(UNUSED void *context, const struct open_file *opened)
{
	close(opened->fd);
}

const struct file_access direct_access = {
	.read_text = read_text,
	.open = open_directly,
	.read = read_directly,
	.close = close_directly,
};

char *access_text(const struct file_access *access, struct proc_file file, struct buffer *text)
{
	uint32_t user;

	if (!access->read_text(access->context, &file, text, &user) || !*buffer_text(text))
		return NULL;
	return (char *)text->items;
}

struct held_file {
	const struct file_access *access;
	struct open_file opened;
};

static bool read_held(void *context, uint64_t offset, void *bytes, size_t size)
{
	const struct held_file *held = context;

	return held->access->read(held->access->context, &held->opened, offset, bytes, size) ==
	       (ssize_t)size;
}

static void close_held(void *context)
{
	struct held_file *held = context;

	held->access->close(held->access->context, &held->opened);
	free(held);
}

bool access_source(const struct file_access *access, struct proc_file file,
		   struct byte_source *source)
{
	CLEANUP(freep) struct held_file *held = malloc(sizeof(*held));

	if (!held || !access->open(access->context, &file, &held->opened, NULL))
		return false;
	held->access = access;
	*source = (struct byte_source){ .size = held->opened.facts.size,
					.read = read_held,
					.close = close_held };
	source->context = TAKE(held);
	return true;
}
