#include "symbols/debug_info.h"

#include <dwarf.h>

#include "base/vec.h"
#include "symbols/libdw.h"

/* Missing from dwarf.h before elfutils 0.190. */
#define ATTRIBUTE_GNU_DISCRIMINATOR 0x2136
#define MAX_DIE_DEPTH 256
#define NONE UINT32_MAX

/* One address range of a unit or a scope. Ranges nest, and `outer` is the one around it. */
struct range {
	uint64_t start, end;
	uint32_t owner, outer;
};

struct ranges {
	VEC(struct range) all;
};

/* A function, compiled or inlined. */
struct scope {
	Dwarf_Die die;
	uint32_t caller;
};

struct unit {
	Dwarf_Die die;
	bool is_indexed;
	VEC(struct scope) scopes;
	struct ranges ranges;
};

/* Our own index: clang writes no .debug_aranges, and dwarf_getscopes() walks the unit each time. */
struct debug_info {
	VEC(struct unit) units;
	struct ranges ranges;
};

static bool add_ranges(struct ranges *ranges, Dwarf_Die *die, size_t owner)
{
	size_t count = ranges->all.count;
	Dwarf_Addr base, start, end;

	/* Linkers leave the ranges of discarded functions at 0 or 1. */
	for (ptrdiff_t next = 0; (next = LIBDW(dwarf_ranges)(die, next, &base, &start, &end)) > 0;)
		if (start > 1 && start < end &&
		    !vec_push(&ranges->all, (struct range){ start, end, (uint32_t)owner, NONE }))
			break;
	return ranges->all.count > count;
}

static int compare_ranges(const void *left, const void *right)
{
	const struct range *a = left, *b = right;

	/* A scope's number is above those of the scopes around it. */
	return COMPARE(a->start, b->start) ?: COMPARE(a->owner, b->owner);
}

static void link_ranges(struct ranges *ranges)
{
	vec_sort(&ranges->all, compare_ranges);
	for (uint32_t i = 1; i < ranges->all.count; i++) {
		struct range *all = ranges->all.items;
		uint32_t outer = i - 1;

		while (outer != NONE && all[outer].end <= all[i].start)
			outer = all[outer].outer;
		all[i].outer = outer;
	}
}

static uint32_t find_owner(const struct ranges *ranges, uint64_t address)
{
	const struct range *range = vec_floor(&ranges->all, start, address);

	while (range && address >= range->end)
		range = range->outer == NONE ? NULL : &ranges->all.items[range->outer];
	return range ? range->owner : NONE;
}

static void index_children(struct unit *unit, Dwarf_Die *parent, uint32_t caller, unsigned depth)
{
	Dwarf_Die die;

	if (depth > MAX_DIE_DEPTH || LIBDW(dwarf_child)(parent, &die))
		return;
	do {
		int tag = LIBDW(dwarf_tag)(&die);
		size_t number = unit->scopes.count;

		if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) {
			if ((tag == DW_TAG_subprogram || caller != NONE) &&
			    vec_reserve(&unit->scopes, number + 1) &&
			    add_ranges(&unit->ranges, &die, number)) {
				unit->scopes.items[unit->scopes.count++] =
					(struct scope){ die,
							tag == DW_TAG_subprogram ? NONE : caller };
				index_children(unit, &die, (uint32_t)number, depth + 1);
			} else {
				/* It has no code, yet a lambda defined in it may have. */
				index_children(unit, &die, NONE, depth + 1);
			}
		} else if (tag != DW_TAG_enumeration_type) {
			index_children(unit, &die, caller, depth + 1);
		}
	} while (LIBDW(dwarf_siblingof)(&die, &die) == 0);
}

struct debug_info *debug_info_new(Dwarf *dwarf)
{
	struct debug_info *info = calloc(1, sizeof(*info));
	Dwarf_Die die;

	for (Dwarf_CU *unit = NULL;
	     info && !LIBDW(dwarf_get_units)(dwarf, unit, &unit, NULL, NULL, &die, NULL);)
		if (vec_reserve(&info->units, info->units.count + 1) &&
		    add_ranges(&info->ranges, &die, info->units.count))
			info->units.items[info->units.count++] = (struct unit){ .die = die };
	if (info)
		link_ranges(&info->ranges);
	return info;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	vec_for_each(unit, &info->units) {
		vec_free(&unit->scopes);
		vec_free(&unit->ranges.all);
	}
	vec_free(&info->units);
	vec_free(&info->ranges.all);
	free(info);
}

static struct unit *find_unit(struct debug_info *info, uint64_t address)
{
	uint32_t number = find_owner(&info->ranges, address);
	struct unit *unit = number == NONE ? NULL : &info->units.items[number];
	Dwarf_Die split = { 0 };
	uint8_t type;

	if (!unit || unit->is_indexed)
		return unit;
	unit->is_indexed = true;

	/* With -gsplit-dwarf the lines are here and the functions in a .dwo file. */
	bool is_split =
		!LIBDW(dwarf_cu_info)(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) &&
		type == DW_UT_skeleton && split.cu;

	index_children(unit, is_split ? &split : &unit->die, NONE, 0);
	link_ranges(&unit->ranges);
	return unit;
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return LIBDW(dwarf_formstring)(LIBDW(dwarf_attr_integrate)(die, name, &attribute));
}

static unsigned number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return LIBDW(dwarf_formudata)(LIBDW(dwarf_attr_integrate)(die, name, &attribute), &number)
		       ? 0
		       : (unsigned)number;
}

static struct source_location locate_line(struct unit *unit, uint64_t address)
{
	Dwarf_Line *row = LIBDW(dwarf_getsrc_die)(&unit->die, address);
	struct source_location location = { 0 };
	int line;

	if (row && !LIBDW(dwarf_lineno)(row, &line) &&
	    !LIBDW(dwarf_linediscriminator)(row, &location.discriminator)) {
		location.line = (unsigned)line;
		location.file = LIBDW(dwarf_linesrc)(row, NULL, NULL);
	}
	return location;
}

static struct source_location locate_call(struct unit *unit, Dwarf_Die *inlined)
{
	Dwarf_Files *files;

	return (struct source_location){
		.file = LIBDW(dwarf_getsrcfiles)(&unit->die, &files, NULL)
				? NULL
				: LIBDW(dwarf_filesrc)(files, number_of(inlined, DW_AT_call_file),
						       NULL, NULL),
		.line = number_of(inlined, DW_AT_call_line),
		.discriminator = number_of(inlined, ATTRIBUTE_GNU_DISCRIMINATOR),
	};
}

size_t debug_info_locate(struct debug_info *info, uint64_t address,
			 struct source_location chain[MAX_INLINE_DEPTH])
{
	struct unit *unit = find_unit(info, address);
	size_t length = 0;

	if (!unit)
		return 0;
	chain[0] = locate_line(unit, address);
	for (uint32_t number = find_owner(&unit->ranges, address); number != NONE;) {
		Dwarf_Die *die = &unit->scopes.items[number].die;

		chain[length].function = text_of(die, DW_AT_linkage_name) ?: text_of(die, DW_AT_MIPS_linkage_name) ?: text_of(die, DW_AT_name);
		chain[length].function_line = number_of(die, DW_AT_decl_line);
		number = unit->scopes.items[number].caller;
		/* In too long a chain the last place is reused, so that it ends with the compiled
		 * function. */
		if (number != NONE) {
			length += length + 1 < MAX_INLINE_DEPTH;
			chain[length] = locate_call(unit, die);
		}
	}
	return length + (chain[length].function || chain[length].file);
}

const char *debug_info_folder(struct debug_info *info, uint64_t address)
{
	struct unit *unit = find_unit(info, address);

	return unit ? text_of(&unit->die, DW_AT_comp_dir) : NULL;
}

const char *debug_info_producer(struct debug_info *info, uint64_t address)
{
	struct unit *unit = find_unit(info, address);

	return unit ? text_of(&unit->die, DW_AT_producer) : NULL;
}
