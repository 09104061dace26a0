#include "counters/freestanding.h"

#include <inttypes.h>

#include "base/reader.h"
#include "counters/read.h"

#define RECORDS "__llvm_prf_data"
#define COUNTERS "__llvm_prf_cnts"
#define NAMES "__llvm_prf_names"
#define NODES "__llvm_prf_vnds"
#define POOL "__carom_prf_pool"
#define NODE_SIZE 24
/* Sections that only their alignment keeps apart are copied as one. */
#define MAX_PADDING 64
#define KERNEL_MAGIC "CLANGPGO"
#define KERNEL_BUILD_ID_SIZE 20

void freestanding_reading_free(struct freestanding_reading *reading)
{
	counters_free(&reading->counters);
}

/* All 0 unless the section is in memory. */
static GElf_Shdr loaded_section(const struct elf_file *file, const char *name)
{
	GElf_Shdr header;

	return gelf_getshdr(elf_file_section(file, name), &header) && (header.sh_flags & SHF_ALLOC)
		       ? header
		       : (GElf_Shdr){ 0 };
}

static struct address_range range_of(GElf_Shdr header)
{
	return (struct address_range){ header.sh_addr, header.sh_size };
}

/* Linux gathers its notes under another name. */
static GElf_Shdr build_id_section(const struct elf_file *file)
{
	GElf_Shdr header = loaded_section(file, ".note.gnu.build-id");

	return header.sh_size ? header : loaded_section(file, ".notes");
}

bool firmware_shows_build_id(const struct elf_file *file)
{
	return elf_file_build_id(file)->size && build_id_section(file).sh_size;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct address_range *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

bool firmware_ranges(const struct elf_file *file, struct firmware_ranges *ranges,
		     struct error *error)
{
	static const char *const names[] = { RECORDS,		COUNTERS, "__llvm_prf_bits",
					     "__llvm_prf_vals", NODES,	  POOL };
	struct address_range wanted[ARRAY_SIZE(names) + 1] = { range_of(build_id_section(file)) };
	struct address_range *last = NULL;

	if (!loaded_section(file, COUNTERS).sh_size || !loaded_section(file, RECORDS).sh_size ||
	    !loaded_section(file, NAMES).sh_size)
		return fail(
			error,
			"it lacks clang's profile sections; build it with -fprofile-generate or -fprofile-instr-generate, and link it with runtime/carom_profile.ld");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		wanted[i + 1] = range_of(loaded_section(file, names[i]));
	qsort(wanted, ARRAY_SIZE(wanted), sizeof(*wanted), compare_ranges);
	ranges->count = 0;
	for (const struct address_range *next = wanted; next < wanted + ARRAY_SIZE(wanted);
	     next++) {
		if (!next->size)
			continue;
		if (last && next->start - last->start <= last->size + MAX_PADDING) {
			last->size = MAX(last->size, next->start - last->start + next->size);
		} else {
			last = &ranges->items[ranges->count++];
			*last = *next;
		}
	}
	return true;
}

static bool read_contents(const struct elf_file *file, GElf_Shdr section, struct buffer *bytes,
			  struct error *error)
{
	uint8_t last;

	if (!section.sh_size)
		return true;
	if (section.sh_type == SHT_NOBITS ||
	    !elf_file_read(file, section.sh_offset + section.sh_size - 1, &last, 1))
		return fail(
			error,
			"the ELF file lacks the contents of its profile sections; give it as the linker wrote it");
	if (!buffer_extend(bytes, (size_t)section.sh_size))
		return fail_memory(error);
	return elf_file_read(file, section.sh_offset, bytes->items, bytes->count) == bytes->count ||
	       fail_errno(error, "cannot read the ELF file");
}

static bool check_whole(const struct dump *dump, struct address_range range, struct error *error)
{
	struct address_range gap = dump_first_gap(dump, range);

	return !gap.size || fail(error,
				 "the dump is short: it lacks %#" PRIx64 " to %#" PRIx64
				 ", or is of another build; --ranges prints what to copy",
				 gap.start, gap.start + gap.size);
}

/* The target never writes to these. */
static bool check_constant(const struct dump *dump, const struct elf_file *file, GElf_Shdr section,
			   const char *what, struct error *error)
{
	CLEANUP(buffer_free) struct buffer linked = { 0 };
	CLEANUP(buffer_free) struct buffer dumped = { 0 };

	if (!check_whole(dump, range_of(section), error) ||
	    !read_contents(file, section, &linked, error))
		return false;
	if (!linked.count)
		return true;
	if (!buffer_extend(&dumped, linked.count))
		return fail_memory(error);
	if (!dump_read(dump, section.sh_addr, dumped.items, dumped.count))
		return fail_errno(error, "cannot read the dump");
	return !memcmp(linked.items, dumped.items, linked.count) ||
	       fail(error,
		    "the dump does not have its %s at %#" PRIx64
		    ": it is of another build, its address is wrong, or the start-up code did not copy the profile sections",
		    what, section.sh_addr);
}

/* From the file, so that nobody has to copy them from flash. */
static bool add_names(struct dump *dump, const struct elf_file *file, struct error *error)
{
	CLEANUP(buffer_free) struct buffer names = { 0 };
	GElf_Shdr section = loaded_section(file, NAMES);

	if (!read_contents(file, section, &names, error))
		return false;
	for (struct address_range gap; (gap = dump_first_gap(dump, range_of(section))).size;)
		if (!dump_add_bytes(dump, gap.start, names.items + (gap.start - section.sh_addr),
				    (size_t)gap.size, error))
			return false;
	return check_constant(dump, file, section, "function names", error);
}

/* See struct pool in runtime/carom_profile.c. */
static struct pool_state read_pool(const struct dump *dump, struct address_range pool,
				   struct address_range nodes)
{
	uint64_t lost[2];

	if (pool.size < sizeof(lost) || !dump_read(dump, pool.start, lost, sizeof(lost)))
		return (struct pool_state){ 0 };
	return (struct pool_state){ le64toh(lost[0]), le64toh(lost[1]), nodes.size / NODE_SIZE };
}

bool firmware_read(struct dump *dump, const struct elf_file *file, const char *path,
		   struct freestanding_reading *reading, struct error *error)
{
	struct memory memory = dump_memory(dump);
	struct firmware_ranges ranges;

	if (!firmware_ranges(file, &ranges, error) ||
	    !check_constant(dump, file, build_id_section(file), "build ID", error) ||
	    !check_constant(dump, file, loaded_section(file, RECORDS), "function records", error))
		return false;
	for (size_t i = 0; i < ranges.count; i++)
		if (!check_whole(dump, ranges.items[i], error))
			return false;
	reading->pool = read_pool(dump, range_of(loaded_section(file, POOL)),
				  range_of(loaded_section(file, NODES)));
	return add_names(dump, file, error) &&
	       counters_read(
		       &(struct loaded_object){ .memory = &memory, .path = path, .file = file },
		       &reading->counters, error);
}

bool kernel_counters_recognise(const struct buffer *bytes)
{
	return bytes->count >= strlen(KERNEL_MAGIC) &&
	       !memcmp(bytes->items, KERNEL_MAGIC, strlen(KERNEL_MAGIC));
}

/* See struct pgo_header in kpatch/pgo-6.12. */
struct kernel_header {
	struct llvm_sections sections;
	struct address_range memory, nodes, pool;
	struct build_id build_id;
};

static bool decode_kernel_header(struct reader *in, struct kernel_header *header)
{
	struct llvm_sections *sections = &header->sections;
	struct address_range *const ranges[] = { &header->memory,     &sections->records,
						 &sections->counters, &sections->names,
						 &header->nodes,      &header->pool };

	reader_bytes(in, strlen(KERNEL_MAGIC));
	sections->word_size = (unsigned)reader_u64(in);
	sections->version = reader_u64(in);
	for (size_t i = 0; i < ARRAY_SIZE(ranges); i++) {
		ranges[i]->start = reader_u64(in);
		ranges[i]->size = reader_u64(in);
	}
	for (header->build_id.size = 0; header->build_id.size < KERNEL_BUILD_ID_SIZE;)
		header->build_id.bytes[header->build_id.size++] = reader_u8(in);
	reader_u32(in);
	return !in->failed && (sections->word_size == 4 || sections->word_size == 8);
}

bool kernel_counters_read(const struct buffer *bytes, struct freestanding_reading *reading,
			  struct error *error)
{
	CLEANUP(dump_free) struct dump dump = { 0 };
	struct counter_shape *shape = &reading->counters.shape;
	struct reader in = reader_of(bytes->items, bytes->count);
	struct memory memory = dump_memory(&dump);
	struct kernel_header header = { 0 };

	if (!kernel_counters_recognise(bytes) || !decode_kernel_header(&in, &header) ||
	    in.left != header.memory.size)
		return fail(error,
			    "it is short or damaged; copy " KERNEL_COUNTERS_PATH " again, whole");
	if (!header.sections.counters.size)
		return fail(error,
			    "no code of this kernel is instrumented; check CONFIG_PGO_CLANG_PATHS");
	if (!dump_add_bytes(&dump, header.memory.start, in.next, in.left, error) ||
	    !llvm_read(&(struct loaded_object){ .memory = &memory }, &header.sections,
		       &reading->counters, error))
		return false;
	reading->pool = read_pool(&dump, header.pool, header.nodes);
	shape->identity_kind = IDENTITY_BUILD_ID;
	shape->identity = header.build_id;
	shape->path = strdup("vmlinux");
	return shape->path || fail_memory(error);
}
