/* Runs the call frame programs of a 32-bit ARM .debug_frame (DWARF 5, section 6.4). */
#pragma once

#include "unwind/table.h"

/* `rule` holds from `address` on; NULL means that there is none. False stops the parser. */
typedef bool debug_frame_row(void *context, uint32_t address, const struct table_rule *rule);

/* Gives each function's rows in order. Damaged entries are left out. False if `row` was. */
bool debug_frame_parse(const uint8_t *section, size_t size, debug_frame_row *row, void *context);
