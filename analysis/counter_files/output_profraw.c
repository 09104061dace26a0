/* The file is laid out afresh, since a sum of processes has no addresses of its own. */
#include "counter_files/output.h"
#include "counters/llvm_layout.h"
#include "counters/llvm_read.h"

/* Made-up addresses, far enough apart in 32 bits. */
#define RECORDS_ADDRESS 0
#define COUNTERS_ADDRESS 0x20000000
#define BITMAP_ADDRESS 0x60000000
#define ELSEWHERE_ADDRESS 0x70000000

struct parts {
	struct buffer ids, records, counters, bitmap, values;
};

static void parts_free(struct parts *parts)
{
	buffer_free(&parts->ids);
	buffer_free(&parts->records);
	buffer_free(&parts->counters);
	buffer_free(&parts->bitmap);
	buffer_free(&parts->values);
}

static size_t padding_after(size_t size)
{
	return (8 - size % 8) % 8;
}

static void put_padded(struct buffer *out, const struct buffer *part)
{
	out->failed |= part->failed;
	buffer_bytes(out, part->items, part->count);
	buffer_integer(out, 0, padding_after(part->count));
}

static void put_sites(const struct counts *counts, struct counter_run run, struct buffer *out)
{
	CLEANUP(buffer_free) struct buffer lengths = { 0 };
	CLEANUP(buffer_free) struct buffer pairs = { 0 };
	struct cell values[COUNTS_MAX_SITE_VALUES];

	for (uint32_t site = 0; site < run.count; site++) {
		size_t count = counts_site(counts, run.slot + site, ARRAY_SIZE(values), values);

		buffer_integer(&lengths, count, 1);
		for (size_t i = 0; i < count; i++) {
			bool is_elsewhere = run.kind == RUN_LLVM_TARGETS &&
					    values[i].value & LLVM_TARGET_ELSEWHERE;

			buffer_integer(&pairs,
				       is_elsewhere ? ELSEWHERE_ADDRESS + i : values[i].value, 8);
			buffer_integer(&pairs, values[i].count, 8);
		}
	}
	buffer_integer(out, run.kind - RUN_LLVM_TARGETS, 4);
	buffer_integer(out, run.count, 4);
	put_padded(out, &lengths);
	put_padded(out, &pairs);
}

/* A record with sites must have this block, even if they are all empty. */
static void put_values(const struct counters *counters, const struct counted_function *function,
		       struct llvm_record *record, struct buffer *out)
{
	CLEANUP(buffer_free) struct buffer block = { 0 };
	unsigned kinds = 0;

	for (unsigned i = 0; i < llvm_value_kinds(llvm_version_number(counters->shape.version));
	     i++) {
		struct counter_run run =
			shape_run(&counters->shape, function, RUN_LLVM_TARGETS + i);

		record->sites[i] = (uint16_t)run.count;
		if (run.count)
			put_sites(&counters->counts, run, &block);
		kinds += run.count > 0;
	}
	if (!kinds)
		return;
	buffer_integer(out, 8 + block.count, 4);
	buffer_integer(out, kinds, 4);
	put_padded(out, &block);
}

static void put_function(const struct counters *counters, size_t index, struct parts *parts)
{
	const struct counter_shape *shape = &counters->shape;
	const struct counted_function *function = &shape->functions.items[index];
	struct counter_run time = shape_run(shape, function, RUN_LLVM_TIME);
	struct counter_run run = shape_run(shape, function, RUN_COUNTERS);
	struct counter_run bitmap = shape_run(shape, function, RUN_LLVM_BITMAP);
	struct llvm_layout layout = { llvm_version_number(shape->version), shape->word_size };
	struct llvm_record record = { .name_hash = function->id,
				      .hash = function->hash,
				      .counters = COUNTERS_ADDRESS + parts->counters.count,
				      .bitmap = BITMAP_ADDRESS + parts->bitmap.count,
				      .function = index + 1,
				      .counter_count = time.count + run.count,
				      .bitmap_size = bitmap.count };

	if (time.count)
		buffer_integer(&parts->counters, counts_get(&counters->counts, time.slot), 8);
	for (uint32_t i = 0; i < run.count; i++) {
		uint64_t count = counts_get(&counters->counts, run.slot + i);

		if (shape->counter_size == 1)
			count = count ? 0 : 0xff;
		buffer_integer(&parts->counters, count, shape->counter_size);
	}
	for (uint32_t i = 0; i < bitmap.count; i++)
		buffer_integer(&parts->bitmap, counts_get(&counters->counts, bitmap.slot + i), 1);
	put_values(counters, function, &record, &parts->values);
	llvm_record_encode(layout, &record, RECORDS_ADDRESS + parts->records.count,
			   &parts->records);
}

void output_profraw(const struct counters *counters, struct buffer *out)
{
	const struct counter_shape *shape = &counters->shape;
	CLEANUP(parts_free) struct parts parts = { 0 };
	uint64_t record_count = 0;

	for (size_t i = 0; i < shape->functions.count; i++) {
		if (counters_leave_out(counters, &shape->functions.items[i]))
			continue;
		put_function(counters, i, &parts);
		record_count++;
	}
	if (!record_count)
		return;
	if (shape->identity_kind == IDENTITY_BUILD_ID) {
		buffer_integer(&parts.ids, shape->identity.size, 8);
		buffer_bytes(&parts.ids, shape->identity.bytes, shape->identity.size);
	}

	/* With the records at 0, a section's address is also its distance from them. */
	struct llvm_header header = {
		.magic = shape->word_size == 8 ? LLVM_MAGIC_64 : LLVM_MAGIC_32,
		.version = shape->version,
		.ids_size = roundup(parts.ids.count, 8),
		.record_count = record_count,
		.counter_count = parts.counters.count / shape->counter_size,
		.after_counters = padding_after(parts.counters.count),
		.bitmap_size = parts.bitmap.count,
		.after_bitmap = padding_after(parts.bitmap.count),
		.names_size = shape->names.count,
		.counters_delta = COUNTERS_ADDRESS,
		.bitmap_delta = BITMAP_ADDRESS,
		.last_value_kind = llvm_value_kinds(llvm_version_number(shape->version)) - 1,
	};

	llvm_header_encode(&header, out);
	put_padded(out, &parts.ids);
	put_padded(out, &parts.records);
	put_padded(out, &parts.counters);
	put_padded(out, &parts.bitmap);
	put_padded(out, &shape->names);
	put_padded(out, &parts.values);
}
