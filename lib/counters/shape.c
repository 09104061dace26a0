#include "counters/shape.h"

#include "counters/llvm_layout.h"

/* Far above any real program; it bounds what a damaged one can make a writer produce. */
#define MAX_SLOTS (UINT32_C(1) << 26)

void shape_free(struct counter_shape *shape)
{
	free(shape->path);
	buffer_free(&shape->names);
	vec_free(&shape->units);
	vec_free(&shape->functions);
	vec_free(&shape->runs);
	*shape = (struct counter_shape){ 0 };
}

bool shape_failed(const struct counter_shape *shape)
{
	return shape->failed || shape->names.failed;
}

void shape_add_function(struct counter_shape *shape, struct counted_function function)
{
	function.slot = shape->slot_count++;
	function.slot_count = 1;
	function.first_run = (uint32_t)shape->runs.count;
	function.run_count = 0;
	shape->failed |= shape->slot_count > MAX_SLOTS || !vec_push(&shape->functions, function);
}

uint32_t shape_add_run(struct counter_shape *shape, unsigned kind, enum cell_rule rule,
		       uint32_t count)
{
	struct counter_run run = { shape->slot_count, count, (uint8_t)kind, (uint8_t)rule };

	if (shape->failed || count > MAX_SLOTS - shape->slot_count ||
	    !vec_push(&shape->runs, run)) {
		shape->failed = true;
		return 0;
	}

	struct counted_function *function = &shape->functions.items[shape->functions.count - 1];

	function->run_count++;
	function->slot_count += count;
	shape->slot_count += count;
	return run.slot;
}

struct counter_run shape_run(const struct counter_shape *shape,
			     const struct counted_function *function, unsigned kind)
{
	for (uint32_t i = 0; i < function->run_count; i++)
		if (shape->runs.items[function->first_run + i].kind == kind)
			return shape->runs.items[function->first_run + i];
	return (struct counter_run){ 0 };
}

void shape_encode(const struct counter_shape *shape, struct buffer *out)
{
	uint64_t address = 0;

	buffer_varint(out, shape->family);
	buffer_string(out, shape->path);
	buffer_varint(out, shape->identity_kind);
	buffer_blob(out, shape->identity.bytes, shape->identity.size);
	buffer_varint(out, shape->word_size);
	buffer_varint(out, shape->counter_size);
	buffer_varint(out, shape->layout);
	buffer_varint(out, shape->version);
	buffer_blob(out, shape->names.items, shape->names.count);
	buffer_varint(out, shape->functions.count);
	vec_for_each(function, &shape->functions) {
		buffer_integer(out, function->id, 8);
		buffer_integer(out, function->hash, 8);
		buffer_signed(out, (int64_t)(function->address - address));
		buffer_varint(out, function->run_count);
		for (uint32_t i = 0; i < function->run_count; i++) {
			const struct counter_run *run = &shape->runs.items[function->first_run + i];

			buffer_varint(out, (uint64_t)run->kind << 2 | run->rule);
			buffer_varint(out, run->count);
		}
		address = function->address;
	}
	buffer_varint(out, shape->units.count);
	vec_for_each(unit, &shape->units) {
		buffer_integer(out, unit->version, 4);
		buffer_integer(out, unit->stamp, 4);
		buffer_integer(out, unit->checksum, 4);
		buffer_varint(out, unit->name);
		buffer_varint(out, unit->function_count);
	}
}

static void decode_functions(struct reader *in, struct counter_shape *shape)
{
	struct counted_function function = { 0 };

	for (uint32_t left = reader_index(in, in->left); left && !in->failed; left--) {
		function.id = reader_u64(in);
		function.hash = reader_u64(in);
		function.address += (uint64_t)reader_signed(in);
		shape_add_function(shape, function);
		for (uint32_t runs = reader_index(in, 64); runs; runs--) {
			uint32_t type = reader_index(in, 256);

			shape_add_run(shape, type >> 2, type & 3, reader_index(in, MAX_SLOTS));
		}
	}
}

static void decode_units(struct reader *in, struct counter_shape *shape)
{
	struct counted_unit unit = { 0 };

	for (uint32_t left = reader_index(in, in->left + 1); left && !in->failed; left--) {
		unit.first_function += unit.function_count;
		unit.version = reader_u32(in);
		unit.stamp = reader_u32(in);
		unit.checksum = reader_u32(in);
		unit.name = reader_index(in, shape->names.count);
		unit.function_count =
			reader_index(in, shape->functions.count - unit.first_function + 1);
		shape->failed |= !vec_push(&shape->units, unit);
	}
}

bool shape_decode(struct reader in, struct counter_shape *shape)
{
	shape->family = reader_index(&in, FAMILY_GCC + 1);
	shape->path = strdup(reader_string(&in));
	shape->identity_kind = reader_index(&in, IDENTITY_KIND_COUNT);
	shape->identity.size = (uint8_t)reader_index(&in, BUILD_ID_MAX_SIZE + 1);
	for (size_t i = 0; i < shape->identity.size; i++)
		shape->identity.bytes[i] = reader_u8(&in);
	shape->word_size = (uint8_t)reader_index(&in, 9);
	shape->counter_size = (uint8_t)reader_index(&in, 9);
	shape->layout = (uint8_t)reader_index(&in, 256);
	shape->version = reader_varint(&in);

	struct reader names = reader_blob(&in);

	buffer_bytes(&shape->names, names.next, names.left);
	/* So that the last of GCC's strings ends. */
	buffer_text(&shape->names);
	decode_functions(&in, shape);
	decode_units(&in, shape);

	bool is_known = shape->family == FAMILY_GCC ||
			(shape->family == FAMILY_LLVM && llvm_version_is_known(shape->layout) &&
			 (!shape->version || llvm_version_is_known(shape->version)));

	return !in.failed && shape->path && !shape_failed(shape) && is_known &&
	       (shape->word_size == 4 || shape->word_size == 8) &&
	       (shape->counter_size == 1 || shape->counter_size == 8);
}

void counters_free(struct counters *counters)
{
	shape_free(&counters->shape);
	counts_free(&counters->counts);
}

bool counters_leave_out(const struct counters *counters, const struct counted_function *function)
{
	struct cell_range range =
		counts_range(&counters->counts, function->slot, function->slot_count);

	return range.count == 1 && range.first->slot == function->slot;
}

bool counters_reach(const struct counters *counters, const struct counted_function *function)
{
	return counts_range(&counters->counts, function->slot + 1, function->slot_count - 1).count;
}
