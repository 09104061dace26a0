#include "symbols/finder.h"

#include <dirent.h>
#include <limits.h>
#include <sys/stat.h>
#include <zlib.h>

#include "base/file.h"
#include "base/text.h"
#include "elf/debug_paths.h"
#include "symbols/debuginfod.h"

struct indexed_file {
	struct build_id identity;
	struct build_id digest; /* of a Go program, which older stores know by that */
	char *path;
};

struct file_index {
	bool is_built;
	VEC(struct indexed_file) files;
};

struct finder {
	const struct symbol_options *options;
	struct file_index debug_dirs, kernel_folders;
};

struct search {
	struct finder *finder;
	const struct object *object;
	const char *path;
	struct found_files *files;
	bool is_named_by_user; /* the place being tried */
};

void found_files_free(struct found_files *files)
{
	elf_file_free(files->program);
	elf_file_free(files->debug);
	free(files->program_path);
	free(files->debug_path);
	buffer_free(&files->tried);
}

struct finder *finder_new(const struct symbol_options *options)
{
	struct finder *finder = calloc(1, sizeof(*finder));

	if (finder)
		finder->options = options;
	return finder;
}

static void index_free(struct file_index *index)
{
	vec_for_each(file, &index->files)
		free(file->path);
	vec_free(&index->files);
}

void finder_free(struct finder *finder)
{
	if (!finder)
		return;
	index_free(&finder->debug_dirs);
	index_free(&finder->kernel_folders);
	free(finder);
}

const struct notices *finder_notices(const struct finder *finder)
{
	return &finder->options->notices;
}

static bool has_contents(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;

	return file && gelf_getshdr(elf_file_section(file, name), &header) &&
	       header.sh_type != SHT_NOBITS;
}

bool elf_has_dwarf(const struct elf_file *file)
{
	return has_contents(file, ".debug_info") || has_contents(file, ".zdebug_info");
}

/* A debug file keeps the section headers of the code, without its bytes. */
static bool is_debug_only(const struct elf_file *file)
{
	return (elf_file_section(file, ".text") && !has_contents(file, ".text")) ||
	       (!elf_file_section(file, ".text") && elf_has_dwarf(file));
}

static struct build_id identity_of(const struct elf_file *file)
{
	struct build_id identity;

	elf_file_identity(file, &identity);
	return identity;
}

static uint32_t checksum_of(const struct elf_file *file)
{
	uint8_t chunk[16384];
	uLong crc = 0;
	size_t size;

	for (uint64_t offset = 0; (size = elf_file_read(file, offset, chunk, sizeof(chunk)));
	     offset += size)
		crc = crc32(crc, chunk, (uInt)size);
	return (uint32_t)crc;
}

static bool is_right_file(const struct search *search, const struct elf_file *file)
{
	struct build_id identity = identity_of(file);
	const struct elf_file *program = search->files->program;

	if (search->object->identity_kind == IDENTITY_CODE_DIGEST && !elf_file_build_id(file)->size)
		elf_file_digest(file, &identity);
	/* With no build ID, only the checksum in the program's link ties a debug file to it. */
	if (search->object->identity_kind == IDENTITY_CODE_DIGEST && is_debug_only(file))
		return program && debug_link_of(program).name &&
		       debug_link_of(program).crc == checksum_of(file);
	return build_id_equal(&identity, &search->object->identity);
}

static void refuse(const struct search *search, const char *path, const struct elf_file *file)
{
	char found[BUILD_ID_TEXT_SIZE], wanted[BUILD_ID_TEXT_SIZE], reason[200];
	struct build_id identity;
	enum identity_kind kind = elf_file_identity(file, &identity);

	if (identity_format(search->object->identity_kind, &search->object->identity, wanted))
		snprintf(reason, sizeof(reason), "its build ID is %s, and the recorded one is %s",
			 identity_format(kind, &identity, found) ?: "missing", wanted);
	else
		snprintf(reason, sizeof(reason),
			 "it is not from the build that was recorded, which has no build ID");
	buffer_printf(&search->files->tried, "\n%s: %s", path, reason);
	if (search->is_named_by_user)
		notice(&search->finder->options->notices, "refused %s: %s", path, reason);
}

static bool has_debug_info(const struct found_files *files)
{
	return elf_has_dwarf(files->program) || elf_has_dwarf(files->debug);
}

static int richness(const struct elf_file *file)
{
	if (!file)
		return 0;
	if (elf_has_dwarf(file))
		return 3;
	return has_contents(file, ".symtab") ? 2 : 1;
}

/* Keeps the file if it is right and adds something. True once there is no need to look further. */
static bool try_path(void *context, const char *path)
{
	struct search *search = context;
	struct found_files *files = search->files;
	struct error error;
	int fd = file_open_regular(path);
	CLEANUP(elf_file_freep) struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, &error);

	if (!file) {
		buffer_printf(&files->tried, "\n%s: %s", path,
			      fd < 0 ? strerror(errno) : error.message);
	} else if (!is_right_file(search, file)) {
		refuse(search, path, file);
	} else if (!files->program && !is_debug_only(file)) {
		files->program = TAKE(file);
		files->program_path = strdup(path);
	} else if (richness(file) > MAX(richness(files->debug), richness(files->program))) {
		elf_file_free(files->debug);
		free(files->debug_path);
		files->debug = TAKE(file);
		files->debug_path = strdup(path);
	}
	return has_debug_info(files);
}

static void index_file(struct file_index *index, const char *name)
{
	struct error ignored;
	int fd = text_ends_with(name, ".o") ? -1 : file_open_regular(name);
	CLEANUP(elf_file_freep) struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, &ignored);
	CLEANUP(freep) char *path = file ? strdup(name) : NULL;
	struct indexed_file found = { .path = path };

	if (path && elf_file_identity(file, &found.identity) == IDENTITY_GO_BUILD_ID)
		elf_file_digest(file, &found.digest);
	if (path && vec_push(&index->files, found))
		path = NULL;
}

/* `folder` may be a file or a link. Links to folders inside it are not followed. */
static void index_folder(struct file_index *index, const char *folder)
{
	CLEANUP(closedirp) DIR *listing = opendir(folder);
	const char *slash = text_ends_with(folder, "/") ? "" : "/";

	if (!listing)
		index_file(index, folder);
	for (const struct dirent *entry; listing && (entry = readdir(listing));) {
		CLEANUP(buffer_free) struct buffer path = { 0 };
		struct stat status;

		if (!strcmp(entry->d_name, ".") || !strcmp(entry->d_name, ".."))
			continue;
		buffer_printf(&path, "%s%s%s", folder, slash, entry->d_name);
		if (lstat(buffer_text(&path), &status) < 0)
			continue;
		if (S_ISDIR(status.st_mode))
			index_folder(index, buffer_text(&path));
		else
			index_file(index, buffer_text(&path));
	}
}

/* A namesake is tried only if nothing is right, to show both IDs. */
static void try_index(struct search *search, const struct file_index *index)
{
	vec_for_each(file, &index->files)
		if (build_id_equal(&file->identity, &search->object->identity) ||
		    build_id_equal(&file->digest, &search->object->identity))
			try_path(search, file->path);
	vec_for_each(file, &index->files)
		if (!search->files->program && !search->files->debug &&
		    !strcmp(basename(file->path), basename(search->path)))
			try_path(search, file->path);
}

static void try_debug_dirs(struct search *search)
{
	struct file_index *index = &search->finder->debug_dirs;

	vec_for_each(folder, &search->finder->options->debug_dirs.paths)
		if (!index->is_built)
			index_folder(index, *folder);
	index->is_built = true;
	try_index(search, index);
	vec_for_each(folder, &search->finder->options->debug_dirs.paths)
		buffer_printf(&search->files->tried, "\n%s: searched by build ID", *folder);
}

static void try_kernel_folders(struct search *search)
{
	static const char *const folders[] = { "boot", "lib/modules", "usr/lib/debug/boot",
					       "usr/lib/debug/lib/modules" };
	struct file_index *index = &search->finder->kernel_folders;
	char folder[PATH_MAX];

	vec_for_each(root, &search->finder->options->sysroots.paths) {
		for (size_t i = 0; !index->is_built && i < ARRAY_SIZE(folders); i++) {
			snprintf(folder, sizeof(folder), "%s/%s", *root, folders[i]);
			index_folder(index, folder);
		}
	}
	index->is_built = true;
	try_index(search, index);
}

static void try_root(struct search *search, const char *root)
{
	struct found_files *files = search->files;
	char path[2 * PATH_MAX];

	snprintf(path, sizeof(path), "%s%s", root, search->path);
	if (!files->program && *search->path == '/')
		try_path(search, path);
	if (has_debug_info(files))
		return;

	const char *link = files->program ? debug_link_of(files->program).name : NULL;
	struct build_id none = { 0 };
	bool has_build_id = search->object->identity_kind == IDENTITY_BUILD_ID;

	if (debug_paths_visit(root, search->path, has_build_id ? &search->object->identity : &none,
			      link, try_path, search))
		return;
	/* A program that was found away from its recorded place may have its debug file beside it.
	 */
	if (!*root && link && files->program_path && realpath(files->program_path, path) &&
	    !text_ends_with(path, search->path))
		debug_paths_visit("", path, &none, link, try_path, search);
}

void finder_find(struct finder *finder, const struct object *object, const char *path,
		 struct found_files *files)
{
	struct search search = { finder, object, path, files, true };
	char fetched[PATH_MAX];

	if (object->identity_kind == IDENTITY_NONE || object->identity_kind >= IDENTITY_KIND_COUNT)
		return;
	if (object->kind == OBJECT_KERNEL && finder->options->vmlinux)
		try_path(&search, finder->options->vmlinux);
	vec_for_each(root, &finder->options->sysroots.paths)
		try_root(&search, *root);
	if (object->kind != OBJECT_ELF && !has_debug_info(files))
		try_kernel_folders(&search);
	if (!has_debug_info(files) || !files->program)
		try_debug_dirs(&search);
	search.is_named_by_user = false;
	try_root(&search, "");
	if (!has_debug_info(files) && object->identity_kind == IDENTITY_BUILD_ID &&
	    debuginfod_fetch(&object->identity, fetched))
		try_path(&search, fetched);
}
