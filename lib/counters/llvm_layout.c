#include "counters/llvm_layout.h"

#define KNOWN_FLAGS                                                                          \
	(LLVM_FLAG_LOOP_ENTRIES | LLVM_FLAG_IR | LLVM_FLAG_CONTEXT | LLVM_FLAG_ENTRY_FIRST | \
	 LLVM_FLAG_SINGLE_BYTE | LLVM_FLAG_ENTRY_ONLY | LLVM_FLAG_TEMPORAL)

bool llvm_version_is_known(uint64_t word)
{
	uint64_t number = word & ~KNOWN_FLAGS;

	return number >= LLVM_FIRST_VERSION && number <= LLVM_LAST_VERSION;
}

unsigned llvm_layout_of(uint64_t word)
{
	return llvm_version_number(word) == 9 ? 10 : llvm_version_number(word);
}

unsigned llvm_value_kinds(unsigned version)
{
	return version >= 10 ? 3 : 2;
}

size_t llvm_record_size(struct llvm_layout layout)
{
	size_t pointers = 3 + (layout.version >= 9) + (layout.version >= 11);

	return roundup(16 + pointers * layout.word_size + (layout.version >= 9 ? 16 : 8), 8);
}

struct llvm_record llvm_record_decode(struct llvm_layout layout, struct reader *in,
				      uint64_t address)
{
	size_t size = llvm_record_size(layout), word = layout.word_size;
	const uint8_t *bytes = reader_bytes(in, size);
	struct reader fields = reader_of(bytes, bytes ? size : 0);
	uint64_t base = layout.version >= 8 ? address : 0;
	struct llvm_record record = { 0 };

	record.name_hash = reader_u64(&fields);
	record.hash = reader_u64(&fields);
	record.counters = word_value(base + reader_integer(&fields, word), word);
	/* The uniform counters are for graphics processors. */
	if (layout.version >= 11)
		reader_bytes(&fields, word);
	if (layout.version >= 9)
		record.bitmap = word_value(base + reader_integer(&fields, word), word);
	record.function = reader_integer(&fields, word);
	record.values = reader_integer(&fields, word);
	record.counter_count = reader_u32(&fields);
	for (unsigned kind = 0; kind < llvm_value_kinds(layout.version); kind++)
		record.sites[kind] = reader_u16(&fields);
	if (layout.version >= 10)
		reader_u16(&fields);
	if (layout.version >= 9)
		record.bitmap_size = reader_u32(&fields);
	return record;
}

void llvm_record_encode(struct llvm_layout layout, const struct llvm_record *record,
			uint64_t address, struct buffer *out)
{
	size_t end = out->count + llvm_record_size(layout), word = layout.word_size;
	uint64_t base = layout.version >= 8 ? address : 0;

	buffer_integer(out, record->name_hash, 8);
	buffer_integer(out, record->hash, 8);
	buffer_integer(out, record->counters - base, word);
	if (layout.version >= 11)
		buffer_integer(out, 0, word);
	if (layout.version >= 9)
		buffer_integer(out, record->bitmap_size ? record->bitmap - base : 0, word);
	buffer_integer(out, record->function, word);
	buffer_integer(out, record->values, word);
	buffer_integer(out, record->counter_count, 4);
	for (unsigned kind = 0; kind < llvm_value_kinds(layout.version); kind++)
		buffer_integer(out, record->sites[kind], 2);
	if (layout.version >= 10)
		buffer_integer(out, 0, 2);
	if (layout.version >= 9)
		buffer_integer(out, record->bitmap_size, 4);
	while (out->count < end && !out->failed)
		buffer_integer(out, 0, 1);
}

#define FIELD(name, since)                                \
	{                                                 \
		offsetof(struct llvm_header, name), since \
	}

/* In file order, after the magic and the version. */
static const struct {
	size_t offset;
	unsigned since;
} header_fields[] = {
	FIELD(ids_size, 7),	      FIELD(record_count, 7),	 FIELD(before_counters, 7),
	FIELD(counter_count, 7),      FIELD(after_counters, 7),	 FIELD(bitmap_size, 9),
	FIELD(after_bitmap, 9),	      FIELD(uniform_count, 11),	 FIELD(after_uniform, 11),
	FIELD(uniform_delta, 11),     FIELD(names_size, 7),	 FIELD(counters_delta, 7),
	FIELD(bitmap_delta, 9),	      FIELD(names_delta, 7),	 FIELD(vtable_count, 10),
	FIELD(vtable_names_size, 10), FIELD(last_value_kind, 7),
};

bool llvm_header_decode(struct reader *in, struct llvm_header *header)
{
	*header = (struct llvm_header){ .magic = reader_u64(in) };
	header->version = reader_u64(in);
	if ((header->magic != LLVM_MAGIC_32 && header->magic != LLVM_MAGIC_64) ||
	    !llvm_version_is_known(header->version))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(header_fields); i++)
		if (llvm_version_number(header->version) >= header_fields[i].since)
			*(uint64_t *)((char *)header + header_fields[i].offset) = reader_u64(in);
	return !in->failed;
}

void llvm_header_encode(const struct llvm_header *header, struct buffer *out)
{
	buffer_integer(out, header->magic, 8);
	buffer_integer(out, header->version, 8);
	for (size_t i = 0; i < ARRAY_SIZE(header_fields); i++)
		if (llvm_version_number(header->version) >= header_fields[i].since)
			buffer_integer(
				out,
				*(const uint64_t *)((const char *)header + header_fields[i].offset),
				8);
}
