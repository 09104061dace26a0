#include "cli/output.h"

#include <elf.h>
#include <limits.h>

#include "base/file.h"

static bool is_file_name(const char *path)
{
	return path && strcmp(path, "-") != 0;
}

static bool is_elf_file(const char *path)
{
	CLEANUP(closep) int fd = file_open_regular(path);
	char magic[SELFMAG];

	return fd >= 0 && file_read_at(fd, 0, magic, SELFMAG) == SELFMAG &&
	       !memcmp(magic, ELFMAG, SELFMAG);
}

static bool is_segment(const char *path)
{
	CLEANUP(freep) char *real = realpath(path, NULL);
	struct segment_header header;

	return real && segment_parse_name(basename(real), &header);
}

bool output_check(const char *path, const struct input *input, struct error *error)
{
	if (!is_file_name(path))
		return true;
	vec_for_each(store, &input->stores.paths)
		if (file_is_same(path, *store))
			return fail(
				error,
				"%s is one of the inputs, and would be lost; name another output",
				path);
	if (!input->stores.paths.count && file_is_same(path, DEFAULT_STORE))
		return fail(error, "%s is the input, and would be lost; name another output", path);
	if (is_segment(path))
		return fail(error,
			    "%s is a part of a store, and would be lost; name another output",
			    path);
	if (is_elf_file(path))
		return fail(
			error,
			"%s is a program or another ELF file, and would be lost; name another output",
			path);
	return true;
}

/* Two outputs need not exist yet. */
static bool is_same_place(const char *left, const char *right)
{
	const char *left_name = basename(left), *right_name = basename(right);
	char left_folder[PATH_MAX], right_folder[PATH_MAX];

	snprintf(left_folder, sizeof(left_folder), "%.*s.", (int)(left_name - left), left);
	snprintf(right_folder, sizeof(right_folder), "%.*s.", (int)(right_name - right), right);
	return !strcmp(left_name, right_name) && file_is_same(left_folder, right_folder);
}

bool output_check_apart(const char *path, const char *other, const char *option,
			struct error *error)
{
	if (!is_file_name(path) || !is_file_name(other) || !strcmp(path, "/dev/null"))
		return true;
	if (file_is_same(path, other) || is_same_place(path, other))
		return fail(
			error,
			"%s is also given for %s, and one of the two would be lost; name another output",
			path, option);
	return true;
}
