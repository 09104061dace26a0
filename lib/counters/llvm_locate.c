/* Finds where a program keeps LLVM's counters, and in which version. */
#include "counters/llvm_layout.h"
#include "counters/llvm_read.h"

enum variable {
	VERSION_WORD,
	COUNTER_BIAS,
	BITMAP_BIAS,
	VARIABLE_COUNT
};

static const char *const variable_names[VARIABLE_COUNT] = {
	"__llvm_profile_raw_version",
	"__llvm_profile_counter_bias",
	"__llvm_profile_bitmap_bias",
};

static void find_variables(const struct elf_file *file, const struct elf_file *debug,
			   uint64_t addresses[VARIABLE_COUNT])
{
	elf_find_variables(file, variable_names, addresses, VARIABLE_COUNT);
	elf_find_variables(debug, variable_names, addresses, VARIABLE_COUNT);
}

static uint64_t constant_at(const struct elf_file *file, uint64_t address)
{
	uint64_t offset, word = 0;

	if (address && elf_file_offset_of(file, address, &offset))
		elf_file_read(file, offset, &word, sizeof(word));
	return le64toh(word);
}

uint64_t llvm_find_version(const struct elf_file *file, const struct elf_file *debug)
{
	uint64_t addresses[VARIABLE_COUNT] = { 0 };

	find_variables(file, debug, addresses);
	return constant_at(file, addresses[VERSION_WORD]);
}

static struct address_range section_range(const struct loaded_object *object, const char *name)
{
	GElf_Shdr header;

	if (!gelf_getshdr(elf_file_section(object->file, name), &header) ||
	    !(header.sh_flags & SHF_ALLOC))
		return (struct address_range){ 0 };
	return (struct address_range){ object->bias + header.sh_addr, header.sh_size };
}

/* On ARM32 the variable is 8 bytes long, but the code loads 4. */
static uint64_t bias_at(const struct loaded_object *object, uint64_t address, unsigned word_size)
{
	uint64_t bias = 0;

	if (address)
		memory_read(object->memory, object->bias + address, &bias, word_size);
	return le64toh(bias);
}

/*
 * Without symbols, continuous mode shows as a shared mapping of a raw profile that holds this
 * object's records. Its header tells the version too.
 */
static void try_mapped_profile(const struct loaded_object *object, const struct region *region,
			       struct llvm_sections *sections)
{
	uint8_t bytes[LLVM_MAX_HEADER_SIZE], mapped_hashes[16], own_hashes[16];
	struct reader in = reader_of(bytes, sizeof(bytes));
	struct llvm_header header;

	if (!region->is_shared || region->offset || region_is_device(region) ||
	    !memory_read(object->memory, region->start, bytes, sizeof(bytes)) ||
	    !llvm_header_decode(&in, &header))
		return;

	struct llvm_layout layout = { llvm_version_number(header.version), sections->word_size };
	uint64_t records = region->start + (sizeof(bytes) - in.left) + header.ids_size;

	if (header.record_count * llvm_record_size(layout) != sections->records.size ||
	    header.names_size != sections->names.size ||
	    !memory_read(object->memory, records, mapped_hashes, sizeof(mapped_hashes)) ||
	    !object_read(object, sections->records.start, own_hashes, sizeof(own_hashes)) ||
	    memcmp(mapped_hashes, own_hashes, sizeof(own_hashes)))
		return;

	uint64_t counters = records + sections->records.size + header.before_counters;

	sections->version = header.version;
	sections->counter_bias = counters - sections->counters.start;
	if (header.bitmap_size)
		sections->bitmap_bias = counters + sections->counters.size + header.after_counters -
					sections->bitmap.start;
}

bool llvm_locate(const struct loaded_object *object, struct llvm_sections *sections,
		 struct error *error)
{
	uint64_t addresses[VARIABLE_COUNT] = { 0 };

	*sections = (struct llvm_sections){
		.records = section_range(object, "__llvm_prf_data"),
		.counters = section_range(object, "__llvm_prf_cnts"),
		.bitmap = section_range(object, "__llvm_prf_bits"),
		.names = section_range(object, "__llvm_prf_names"),
		.word_size = elf_word_size(object->file),
	};
	if (!sections->counters.size)
		return true;
	if (!sections->records.size)
		return fail(
			error,
			"it has counters but does not describe them; build it without -profile-correlate and -debug-info-correlate");
	find_variables(object->file, object->debug, addresses);
	sections->version = constant_at(object->file, addresses[VERSION_WORD]);
	sections->counter_bias = bias_at(object, addresses[COUNTER_BIAS], sections->word_size);
	sections->bitmap_bias = bias_at(object, addresses[BITMAP_BIAS], sections->word_size);
	vec_for_each(region, &object->memory->regions)
		if (!addresses[COUNTER_BIAS] && !sections->counter_bias)
			try_mapped_profile(object, region, sections);
	return true;
}
