#include "annotate/source_files.h"

#include <limits.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "base/file.h"

#define MAX_SOURCE_SIZE (64 << 20)
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define TAB_WIDTH 8

void source_files_free(struct source_files *files)
{
	vec_for_each(file, &files->all) {
		free(file->path);
		buffer_free(&file->text);
		vec_free(&file->starts);
	}
	vec_free(&files->all);
	intern_free(&files->paths);
}

/* `fixed` is the length of what ".." cannot take away. */
static void add_steps(struct buffer *path, size_t *fixed, const char *steps)
{
	for (size_t length; *(steps += strspn(steps, "/")); steps += length) {
		length = strcspn(steps, "/");

		bool goes_up = length == 2 && !strncmp(steps, "..", 2);

		if (goes_up && path->count > *fixed) {
			while (--path->count > *fixed && path->items[path->count - 1] != '/')
				continue;
		} else if (length != 1 || *steps != '.') {
			buffer_printf(path, "%.*s/", (int)length, steps);
			*fixed = goes_up ? path->count : *fixed;
		}
	}
}

/* By text alone: Yocto's paths lead through build folders that its source packages lack. */
const char *source_path_join(struct buffer *scratch, const char *folder, const char *file)
{
	/* libdw has put the folder in front already, unless the line table names another. */
	if (!folder || (!strncmp(file, folder, strlen(folder)) && file[strlen(folder)] == '/'))
		folder = "";

	size_t fixed = *(*folder ? folder : file) == '/';

	scratch->count = 0;
	buffer_bytes(scratch, "/", fixed);
	add_steps(scratch, &fixed, folder);
	add_steps(scratch, &fixed, file);
	scratch->count -= scratch->count > 1;
	return buffer_text(scratch);
}

/* Lines end as they do for the compiler: at LF, CR LF or CR. */
static void split_lines(struct source_file *file, const char *text, size_t size)
{
	size_t column = 0, i = strncmp(text, BYTE_ORDER_MARK, 3) ? 0 : 3;

	for (bool starts_line = true; i < size; i++) {
		if (starts_line && !vec_push(&file->starts, file->text.count))
			file->text.failed = true;
		starts_line = text[i] == '\n' || text[i] == '\r';
		if (starts_line) {
			i += text[i] == '\r' && text[i + 1] == '\n';
			buffer_string(&file->text, "");
			column = 0;
		} else if (text[i] == '\t') {
			buffer_printf(&file->text, "%*s", (int)(TAB_WIDTH - column % TAB_WIDTH),
				      "");
			column = 0;
		} else {
			buffer_bytes(&file->text, &text[i], 1);
			column += (text[i] & 0xc0) != 0x80;
		}
	}
	buffer_string(&file->text, "");
}

static bool try_path(struct source_file *file, const char *start, const char *rest)
{
	CLEANUP(buffer_free) struct buffer contents = { 0 };
	char path[PATH_MAX];
	struct stat status;

	if (snprintf(path, sizeof(path), "%s%s%s", start,
		     *start && *rest && *rest != '/' ? "/" : "", rest) >= PATH_MAX ||
	    stat(path, &status) < 0 || !S_ISREG(status.st_mode) || !status.st_size ||
	    status.st_size > MAX_SOURCE_SIZE || !file_read(&contents, "%s", path))
		return false;

	const char *text = buffer_text(&contents);

	split_lines(file, text, contents.failed ? 0 : contents.count);
	file->path = strdup(path);
	file->modified = timespec_ns(status.st_mtim);
	return true;
}

static bool try_map(struct source_file *file, const char *map, const char *path)
{
	CLEANUP(buffer_free) struct buffer scratch = { 0 };
	CLEANUP(freep) char *typed = strndup(map, strcspn(map, "="));
	const char *from = source_path_join(&scratch, NULL, typed ?: "");
	size_t length = strcmp(from, "/") != 0 ? strlen(from) : 0;
	bool is_below = *from ? path[length] == '/' || !path[length] : *path != '/';

	return !strncmp(path, from, length) && is_below &&
	       try_path(file, strchr(map, '=') + 1, path + length);
}

static bool try_roots(struct source_file *file, const struct path_list *roots, const char *path)
{
	vec_for_each(root, &roots->paths)
		if (try_path(file, *root, path))
			return true;
	return false;
}

static void find(struct source_file *file, const struct source_search *search, const char *path)
{
	vec_for_each(map, &search->maps.paths)
		if (try_map(file, *map, path))
			return;
	for (const char *tail = path; *tail; tail = strchrnul(tail + 1, '/'))
		if (try_roots(file, &search->folders, tail))
			return;
	if (!try_roots(file, &search->symbols->sysroots, path) &&
	    !try_roots(file, &search->symbols->debug_dirs, path))
		file->is_at_own_path = try_path(file, "", path);
}

const struct source_file *source_files_get(struct source_files *files,
					   const struct source_search *search, const char *path)
{
	if (!vec_reserve(&files->all, files->all.count + 1))
		return NULL;

	uint32_t id = intern_add_string(&files->paths, path);
	struct source_file *file = &files->all.items[id];

	if (files->paths.failed)
		return NULL;
	if (id == files->all.count) {
		files->all.count++;
		*file = (struct source_file){ 0 };
		find(file, search, path);
	}
	return file->text.failed ? NULL : file;
}

const char *source_file_line(const struct source_file *file, uint32_t line)
{
	return line && line <= file->starts.count
		       ? (const char *)file->text.items + file->starts.items[line - 1]
		       : NULL;
}
