#include "unwind/table.h"

#include "unwind/arm_decode.h"

static uint64_t address_position(uint32_t row)
{
	return TABLE_HEADER_SIZE + 4 * (uint64_t)row;
}

static uint64_t index_position(const struct table_header *header, uint32_t row)
{
	return address_position(header->row_count) + 2 * (uint64_t)row;
}

static uint64_t rule_position(const struct table_header *header, uint32_t index)
{
	return index_position(header, header->row_count) + TABLE_RULE_SIZE * (uint64_t)index;
}

bool table_read_header(struct view *bytes, const struct build_id *id, struct table_header *header)
{
	uint8_t copy[TABLE_HEADER_SIZE], last;
	struct reader fields = reader_of(copy, sizeof(copy));
	struct build_id stored;

	if (!view_read(bytes, 0, copy, sizeof(copy)) ||
	    memcmp(copy, TABLE_MAGIC, TABLE_MAGIC_SIZE) != 0)
		return false;
	reader_bytes(&fields, TABLE_MAGIC_SIZE);
	if (reader_u16(&fields) != TABLE_VERSION || reader_u16(&fields) != EM_ARM)
		return false;
	header->row_count = reader_u32(&fields);
	header->rule_count = reader_u32(&fields);
	uint32_t id_size = reader_u32(&fields);

	stored.size = (uint8_t)id_size;
	memcpy(stored.bytes, fields.next, sizeof(stored.bytes));
	return id_size <= BUILD_ID_MAX_SIZE && build_id_equal(&stored, id) &&
	       view_read(bytes, rule_position(header, header->rule_count) - 1, &last, 1);
}

static struct location saved_at(int16_t offset, unsigned number)
{
	if (offset == TABLE_UNCHANGED)
		return location_value(number, 0);
	return offset == TABLE_LOST ? (struct location){ 0 } : location_memory(BASE_CFA, offset);
}

static bool read_rule(struct view *bytes, uint64_t position, struct rule *rule)
{
	uint8_t copy[TABLE_RULE_SIZE];
	struct reader fields = reader_of(copy, sizeof(copy));

	if (!view_read(bytes, position, copy, sizeof(copy)))
		return false;
	int32_t cfa_offset = (int32_t)reader_u32(&fields);
	uint8_t cfa_register = reader_u8(&fields), return_register = reader_u8(&fields);

	if (cfa_register >= ARM_PC ||
	    (return_register >= ARM_PC && return_register != TABLE_NO_RETURN))
		return false;
	*rule = (struct rule){
		.kind = return_register == TABLE_NO_RETURN ? RULE_OUTERMOST : RULE_CHECKED,
		.cfa = location_value(cfa_register, cfa_offset),
	};
	rule->pc = saved_at((int16_t)reader_u16(&fields), return_register);
	rule->kept[0] = saved_at((int16_t)reader_u16(&fields), ARM_R7);
	rule->kept[1] = saved_at((int16_t)reader_u16(&fields), ARM_R11);
	return true;
}

bool table_find(struct view *bytes, const struct table_header *header, uint32_t address,
		struct rule *rule)
{
	uint32_t low = 0, high = header->row_count;

	while (low < high) {
		uint32_t middle = low + (high - low) / 2;

		if (view_u32(bytes, address_position(middle)) <= address)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;
	uint16_t index = view_u16(bytes, index_position(header, low - 1));

	return index != TABLE_NO_RULE && index < header->rule_count &&
	       read_rule(bytes, rule_position(header, index), rule);
}
