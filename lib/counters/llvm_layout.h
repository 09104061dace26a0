/* LLVM's raw profile versions 7 to 11, after llvm/ProfileData/InstrProfData.inc. */
#pragma once

#include "base/buffer.h"
#include "base/reader.h"

#define LLVM_FIRST_VERSION 7
#define LLVM_LAST_VERSION 11
#define LLVM_MAGIC_64 UINT64_C(0xff6c70726f667281)
#define LLVM_MAGIC_32 UINT64_C(0xff6c70726f665281)
#define LLVM_MAX_VALUE_KINDS 3
#define LLVM_MAX_HEADER_SIZE 152

/* The upper half of the version word. */
#define LLVM_FLAG_LOOP_ENTRIES (UINT64_C(1) << 55)
#define LLVM_FLAG_IR (UINT64_C(1) << 56)
#define LLVM_FLAG_CONTEXT (UINT64_C(1) << 57)
#define LLVM_FLAG_ENTRY_FIRST (UINT64_C(1) << 58)
#define LLVM_FLAG_SINGLE_BYTE (UINT64_C(1) << 60)
#define LLVM_FLAG_ENTRY_ONLY (UINT64_C(1) << 61)
#define LLVM_FLAG_TEMPORAL (UINT64_C(1) << 63)

static inline uint32_t llvm_version_number(uint64_t word)
{
	return (uint32_t)word;
}

/* Its number and all its flags. */
bool llvm_version_is_known(uint64_t word);
/* Without bitmaps, the records of versions 9 and 10 are the same; both give 10. */
unsigned llvm_layout_of(uint64_t word);
unsigned llvm_value_kinds(unsigned version);

struct llvm_record {
	uint64_t name_hash, hash;
	uint64_t counters, bitmap; /* addresses; the format holds most as offsets from the record */
	uint64_t function, values;
	uint32_t counter_count, bitmap_size;
	uint16_t sites[LLVM_MAX_VALUE_KINDS];
};

struct llvm_layout {
	unsigned version, word_size;
};

size_t llvm_record_size(struct llvm_layout layout);
/* `address` is the record's own. */
struct llvm_record llvm_record_decode(struct llvm_layout layout, struct reader *in,
				      uint64_t address);
void llvm_record_encode(struct llvm_layout layout, const struct llvm_record *record,
			uint64_t address, struct buffer *out);

/* Of a file. What a version lacks is 0. */
struct llvm_header {
	uint64_t magic, version, ids_size;
	uint64_t record_count, before_counters, counter_count, after_counters;
	uint64_t bitmap_size, after_bitmap;
	uint64_t uniform_count, after_uniform, uniform_delta;
	uint64_t names_size, counters_delta, bitmap_delta, names_delta;
	uint64_t vtable_count, vtable_names_size, last_value_kind;
};

/* False unless the magic and the version are known. */
bool llvm_header_decode(struct reader *in, struct llvm_header *header);
void llvm_header_encode(const struct llvm_header *header, struct buffer *out);

/* Wraps round as the target's pointers do. */
static inline uint64_t word_value(uint64_t value, unsigned word_size)
{
	return word_size == 4 ? (uint32_t)value : value;
}
