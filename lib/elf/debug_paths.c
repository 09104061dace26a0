#include "elf/debug_paths.h"

#include <limits.h>

#include "base/reader.h"

#define MAX_LINK_SECTION_SIZE (NAME_MAX + 9)

struct debug_link debug_link_of(const struct elf_file *file)
{
	Elf_Scn *section = elf_file_section(file, ".gnu_debuglink");
	GElf_Shdr header;
	bool is_sane = section && gelf_getshdr(section, &header) &&
		       header.sh_size <= MAX_LINK_SECTION_SIZE &&
		       elf_file_load_section(file, section);
	Elf_Data *data = is_sane ? elf_rawdata(section, NULL) : NULL;
	struct reader in =
		data && data->d_buf ? reader_of(data->d_buf, data->d_size) : reader_of(NULL, 0);
	struct debug_link link = { .name = reader_string(&in) };

	reader_bytes(&in, in.left % 4);
	link.crc = reader_u32(&in);
	/* A path would let the file lead us anywhere. */
	return in.failed || strchr(link.name, '/') ? (struct debug_link){ 0 } : link;
}

bool debug_paths_visit(const char *root, const char *path, const struct build_id *build_id,
		       const char *link, bool (*try)(void *context, const char *path),
		       void *context)
{
	char candidate[3 * PATH_MAX], digits[BUILD_ID_TEXT_SIZE];
	const char *name = basename(path);
	int folder_length = (int)(name - path);

	if (build_id->size) {
		build_id_format(build_id, digits);
		snprintf(candidate, sizeof(candidate), "%s/usr/lib/debug/.build-id/%.2s/%s.debug",
			 root, digits, digits + 2);
		if (try(context, candidate))
			return true;
	}

	const struct {
		const char *before, *after, *name, *suffix;
	} places[] = {
		{ "", ".debug/", link ?: name, "" },
		{ "", "", link ?: name, link ? "" : ".debug" },
		{ "/usr/lib/debug", "", link ?: name, link ? "" : ".debug" },
	};

	for (size_t i = 0; *path == '/' && i < ARRAY_SIZE(places); i++) {
		/* Yocto's link has the program's own name. */
		if (i == 1 && link && !strcmp(link, name))
			continue;
		snprintf(candidate, sizeof(candidate), "%s%s%.*s%s%s%s", root, places[i].before,
			 folder_length, path, places[i].after, places[i].name, places[i].suffix);
		if (try(context, candidate))
			return true;
	}
	return false;
}
