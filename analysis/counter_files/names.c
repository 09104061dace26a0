#include "counter_files/names.h"

#include <md5.h>
#include <zlib.h>

#define MAX_CHUNK_SIZE (256 << 20)
#define LLVM_NAME_SEPARATOR '\1'
#define GCC_ARCS_PREFIX "__gcov0."

/* Names by the number that a function is known by. */
struct name_index {
	struct intern keys;
	VEC(uint32_t) names;
	struct intern *strings;
};

static void name_index_free(struct name_index *index)
{
	intern_free(&index->keys);
	vec_free(&index->names);
}

void function_names_free(struct function_names *names)
{
	intern_free(&names->strings);
	vec_free(&names->by_function);
}

static void index_name(struct name_index *index, uint64_t key, const char *name)
{
	if (intern_add(&index->keys, &key, sizeof(key)) == index->names.count &&
	    !vec_push(&index->names, intern_add_string(index->strings, name)))
		index->keys.failed = true;
}

uint64_t llvm_name_hash(const char *name, size_t length)
{
	uint8_t digest[MD5_DIGEST_LENGTH];
	struct reader in = reader_of(digest, sizeof(digest));
	MD5_CTX state;

	MD5Init(&state);
	MD5Update(&state, (const uint8_t *)name, length);
	MD5Final(digest, &state);
	return reader_u64(&in);
}

static bool unpack_chunk(struct reader *in, struct buffer *plain)
{
	uLongf size = reader_index(in, MAX_CHUNK_SIZE);
	uLong packed_size = reader_index(in, MAX_CHUNK_SIZE);
	const uint8_t *bytes = reader_bytes(in, packed_size ?: size);

	plain->count = 0;
	if (in->failed)
		return false;
	if (!packed_size)
		buffer_bytes(plain, bytes, size);
	else if (!buffer_extend(plain, size) ||
		 uncompress(plain->items, &size, bytes, packed_size) != Z_OK ||
		 size != plain->count)
		return false;
	buffer_text(plain);
	return !plain->failed;
}

static bool index_llvm_names(const struct counter_shape *shape, struct name_index *index)
{
	struct reader in = reader_of(shape->names.items, shape->names.count);
	CLEANUP(buffer_free) struct buffer plain = { 0 };

	while (in.left) {
		/* Linkers may pad between the chunks. */
		if (!*in.next) {
			reader_u8(&in);
			continue;
		}
		if (!unpack_chunk(&in, &plain))
			return false;

		char *rest = (char *)plain.items;

		for (const char *name; (name = strsep(&rest, (char[]){ LLVM_NAME_SEPARATOR, 0 }));)
			index_name(index, llvm_name_hash(name, strlen(name)), name);
	}
	return true;
}

static void index_gcc_symbols(const struct elf_file *file, struct name_index *index)
{
	Elf_Scn *section = file ? elf_file_section(file, ".symtab") : NULL;
	GElf_Shdr header;
	Elf_Data *data = gelf_getshdr(section, &header) ? elf_getdata(section, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name =
			elf_strptr(elf_file_handle(file), header.sh_link, symbol.st_name);

		if (name && !strncmp(name, GCC_ARCS_PREFIX, strlen(GCC_ARCS_PREFIX)))
			index_name(index, symbol.st_value, name + strlen(GCC_ARCS_PREFIX));
	}
}

bool function_names_read(const struct counter_shape *shape, const struct harvest_request *request,
			 struct function_names *names, struct error *error)
{
	CLEANUP(name_index_free)
	struct name_index index = { .keys.key_size = sizeof(uint64_t), .strings = &names->strings };
	CLEANUP(found_files_free) struct found_files files = { 0 };
	bool is_llvm = shape->family == FAMILY_LLVM;

	intern_add_string(&names->strings, "");
	if (is_llvm && !index_llvm_names(shape, &index))
		return fail(error, "%s: the names of its functions are damaged", shape->path);
	if (!is_llvm && request)
		harvest_find_files(request, shape, &files);
	index_gcc_symbols(files.program, &index);
	index_gcc_symbols(files.debug, &index);
	if (index.keys.failed || names->strings.failed)
		return fail_memory(error);
	vec_for_each(function, &shape->functions) {
		uint32_t id;
		bool is_known =
			intern_find(&index.keys, is_llvm ? &function->id : &function->address,
				    sizeof(uint64_t), &id);

		if (!vec_push(&names->by_function,
			      is_known && id < index.names.count ? index.names.items[id] : 0))
			return fail_memory(error);
	}
	return true;
}

const char *function_symbol(const char *name)
{
	const char *separator = strrchr(name, ';') ?: strrchr(name, ':');

	return separator ? separator + 1 : name;
}
