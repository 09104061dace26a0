/* Compact tables of ARM rules. docs/store-format.md gives the format. */
#pragma once

#include "elf/elf_file.h"
#include "unwind/pages.h"
#include "unwind/rule.h"

#define TABLE_MAGIC "CAROMUNW"

enum {
	TABLE_MAGIC_SIZE = 8,
	TABLE_VERSION = 1,
	TABLE_HEADER_SIZE = 56,
	TABLE_RULE_SIZE = 12,
	TABLE_NO_RULE = 0xffff,
	TABLE_NO_RETURN = 0xff,
	/* Saved registers lie below the CFA, which leaves these two offsets free. */
	TABLE_UNCHANGED = 0,
	TABLE_LOST = 1,
};

struct table_rule {
	int32_t cfa_offset;
	uint8_t cfa_register;
	uint8_t return_register;	   /* when the return address is not saved */
	int16_t saved[1 + KEPT_REGISTERS]; /* the return address, r7 and r11, from the CFA */
};

struct table_header {
	uint32_t row_count, rule_count;
};

/* False for another format, version or build ID, and for a table that is cut short. */
bool table_read_header(struct view *bytes, const struct build_id *id, struct table_header *header);
bool table_find(struct view *bytes, const struct table_header *header, uint32_t address,
		struct rule *rule);
