#include "symbols/debug_info.h"

#include <dwarf.h>

#include "base/vec.h"
#include "symbols/libdw.h"
#include "symbols/line_table.h"

/* Missing from dwarf.h before elfutils 0.190. */
#define ATTRIBUTE_GNU_DISCRIMINATOR 0x2136
#define MAX_DIE_DEPTH 256
#define MAX_TYPE_DEPTH 8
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
	Dwarf_Die contents; /* the same, or its other half in a .dwo file */
	struct line_table lines;
	bool has_lines, is_indexed;
	VEC(struct scope) scopes;
	VEC(Dwarf_Die) dropped; /* functions that had code before linking */
	struct ranges ranges;
};

/* Our own index: clang writes no .debug_aranges, and dwarf_getscopes() walks the unit each time. */
struct debug_info {
	struct reader line_section;
	const char *missing_part;
	VEC(struct unit) units;
	struct ranges ranges;
};

static bool add_ranges(struct ranges *ranges, Dwarf_Die *die, size_t owner)
{
	size_t count = ranges->all.count;
	Dwarf_Addr base, start, end;

	for (ptrdiff_t next = 0; (next = LIBDW(dwarf_ranges)(die, next, &base, &start, &end)) > 0;)
		if (!is_dropped_address(start) && start < end &&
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

static void note_dropped(struct unit *unit, Dwarf_Die *function)
{
	if (LIBDW(dwarf_hasattr)(function, DW_AT_low_pc))
		(void)vec_push(&unit->dropped, *function);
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
				if (tag == DW_TAG_subprogram)
					note_dropped(unit, &die);
				/* It has no code, yet a lambda defined in it may have. */
				index_children(unit, &die, NONE, depth + 1);
			}
		} else if (tag != DW_TAG_enumeration_type) {
			index_children(unit, &die, caller, depth + 1);
		}
	} while (LIBDW(dwarf_siblingof)(&die, &die) == 0);
}

/* libdw has uncompressed and relocated it in place. */
static struct reader find_line_section(Elf *elf)
{
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(elf, &names))
		return (struct reader){ 0 };
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name = gelf_getshdr(section, &header)
					   ? elf_strptr(elf, names, header.sh_name)
					   : NULL;
		bool is_wanted =
			name && (!strcmp(name, ".debug_line") || !strcmp(name, ".zdebug_line"));
		const Elf_Data *data = is_wanted ? elf_getdata(section, NULL) : NULL;

		if (data && data->d_buf)
			return reader_of(data->d_buf, data->d_size);
	}
	return (struct reader){ 0 };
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
	if (!info)
		return NULL;
	link_ranges(&info->ranges);
	info->line_section = find_line_section(LIBDW(dwarf_getelf)(dwarf));
	return info;
}

void debug_info_free(struct debug_info *info)
{
	if (!info)
		return;
	vec_for_each(unit, &info->units) {
		vec_free(&unit->scopes);
		vec_free(&unit->dropped);
		line_table_free(&unit->lines);
		vec_free(&unit->ranges.all);
	}
	vec_free(&info->units);
	vec_free(&info->ranges.all);
	free(info);
}

static const char *text_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return LIBDW(dwarf_formstring)(LIBDW(dwarf_attr_integrate)(die, name, &attribute));
}

static void read_lines(const struct debug_info *info, struct unit *unit)
{
	struct reader bytes = info->line_section;
	Dwarf_Attribute attribute;
	Dwarf_Word offset;

	if (unit->has_lines)
		return;
	unit->has_lines = true;
	if (!LIBDW(dwarf_formudata)(LIBDW(dwarf_attr)(&unit->die, DW_AT_stmt_list, &attribute),
				    &offset) &&
	    reader_bytes(&bytes, offset))
		line_table_read(&unit->lines, bytes);
}

/* With -gsplit-dwarf the lines are in the program, and the functions in a .dwo file. */
static void find_contents(struct debug_info *info, struct unit *unit)
{
	Dwarf_Die split = { 0 };
	uint8_t type;

	unit->contents = unit->die;
	if (LIBDW(dwarf_cu_info)(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL) ||
	    type != DW_UT_skeleton)
		return;
	if (split.cu)
		unit->contents = split;
	else
		info->missing_part = text_of(&unit->die, DW_AT_dwo_name)
					     ?: text_of(&unit->die, DW_AT_GNU_dwo_name);
}

static void index_unit(struct debug_info *info, struct unit *unit)
{
	if (unit->is_indexed)
		return;
	unit->is_indexed = true;
	read_lines(info, unit);
	find_contents(info, unit);
	index_children(unit, &unit->contents, NONE, 0);
	link_ranges(&unit->ranges);
}

static struct unit *find_unit(struct debug_info *info, uint64_t address)
{
	uint32_t number = find_owner(&info->ranges, address);

	if (number == NONE)
		return NULL;
	index_unit(info, &info->units.items[number]);
	return &info->units.items[number];
}

static unsigned number_of(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return LIBDW(dwarf_formudata)(LIBDW(dwarf_attr_integrate)(die, name, &attribute), &number)
		       ? 0
		       : (unsigned)number;
}

static const char *file_name(struct unit *unit, size_t number)
{
	Dwarf_Files *files;

	if (LIBDW(dwarf_getsrcfiles)(&unit->die, &files, NULL))
		return NULL;
	return LIBDW(dwarf_filesrc)(files, number, NULL, NULL);
}

static const char *function_name(Dwarf_Die *die)
{
	return text_of(die, DW_AT_linkage_name) ?: text_of(die, DW_AT_MIPS_linkage_name) ?: text_of(die, DW_AT_name);
}

static bool follow(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return LIBDW(dwarf_formref_die)(LIBDW(dwarf_attr_integrate)(die, name, &attribute), die);
}

/* GCC gives a lambda no line, but it gives one to the type that its "this" points to. */
static unsigned function_line(Dwarf_Die *function)
{
	unsigned line = number_of(function, DW_AT_decl_line);
	Dwarf_Die die = *function;

	if (line || !follow(&die, DW_AT_object_pointer))
		return line;
	for (unsigned step = 0; !line && step < MAX_TYPE_DEPTH && follow(&die, DW_AT_type); step++)
		line = number_of(&die, DW_AT_decl_line);
	return line;
}

static struct source_location location_of(struct unit *unit, const struct line_row *row)
{
	if (!row)
		return (struct source_location){ 0 };
	return (struct source_location){ .file = file_name(unit, row->file),
					 .line = row->line,
					 .column = row->column,
					 .discriminator = row->discriminator };
}

static struct source_location locate_call(struct unit *unit, Dwarf_Die *inlined)
{
	return (struct source_location){
		.file = file_name(unit, number_of(inlined, DW_AT_call_file)),
		.line = number_of(inlined, DW_AT_call_line),
		.column = number_of(inlined, DW_AT_call_column),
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
	chain[0] = (struct source_location){ 0 };
	for (uint32_t number = find_owner(&unit->ranges, address); number != NONE;) {
		Dwarf_Die *die = &unit->scopes.items[number].die;

		chain[length].function = function_name(die);
		chain[length].function_line = function_line(die);
		number = unit->scopes.items[number].caller;
		/* In too long a chain the last place is reused, so that it ends with the compiled
		 * function. */
		if (number != NONE) {
			length += length + 1 < MAX_INLINE_DEPTH;
			chain[length] = locate_call(unit, die);
		}
	}

	struct source_location place = location_of(
		unit, line_table_find(&unit->lines, address, chain[length].function_line));

	place.function = chain[0].function;
	place.function_line = chain[0].function_line;
	chain[0] = place;
	return length + (chain[length].function || chain[length].file);
}

void debug_info_visit_statements(struct debug_info *info, uint64_t start, uint64_t end,
				 void (*visit)(void *context, uint64_t address,
					       const struct source_location *),
				 void *context)
{
	struct unit *unit = find_unit(info, start);

	if (!unit)
		return;
	if (!unit->lines.keeps_statements) {
		line_table_free(&unit->lines);
		unit->lines.keeps_statements = true;
		unit->has_lines = false;
		read_lines(info, unit);
	}

	const struct line_row *rows = unit->lines.statements.items;
	const struct line_row *before = vec_floor(&unit->lines.statements, address, start - 1);

	for (size_t i = before ? (size_t)(before - rows) + 1 : 0;
	     i < unit->lines.statements.count && rows[i].address < end; i++) {
		struct source_location location = location_of(unit, &rows[i]);

		visit(context, rows[i].address, &location);
	}
}

void debug_info_visit_rows(struct debug_info *info, void (*visit)(void *context, uint64_t address),
			   void *context)
{
	vec_for_each(unit, &info->units) {
		read_lines(info, unit);
		vec_for_each(row, &unit->lines.rows)
			visit(context, row->address);
	}
}

static bool take_if_named(Dwarf_Die *die, const char *name, struct folded_function *function)
{
	function->name = function_name(die);
	if (!function->name || strcmp(function->name, name) != 0)
		return false;
	function->line = function_line(die);
	return true;
}

/* lld drops the address of such a function, and gold gives it that of the one it kept. */
bool debug_info_find_folded(struct debug_info *info, uint64_t address, const char *name,
			    struct folded_function *function)
{
	vec_for_each(unit, &info->units) {
		read_lines(info, unit);
		if (!line_table_find(&unit->lines, address, 0))
			continue;
		index_unit(info, unit);
		function->unit = (uint32_t)(unit - info->units.items);
		vec_for_each(die, &unit->dropped)
			if (take_if_named(die, name, function))
				return true;
		vec_for_each(scope, &unit->scopes)
			if (scope->caller == NONE && take_if_named(&scope->die, name, function))
				return true;
	}
	return false;
}

struct source_location debug_info_locate_folded(struct debug_info *info,
						const struct folded_function *function,
						uint64_t address)
{
	struct unit *unit = &info->units.items[function->unit];
	struct source_location location =
		location_of(unit, line_table_find(&unit->lines, address, function->line));

	location.function = function->name;
	location.function_line = function->line;
	return location;
}

const char *debug_info_folder(struct debug_info *info, uint64_t address)
{
	struct unit *unit = find_unit(info, address);

	return unit ? text_of(&unit->die, DW_AT_comp_dir) : NULL;
}

const char *debug_info_producer(struct debug_info *info, uint64_t address)
{
	struct unit *unit = find_unit(info, address);

	return unit ? text_of(&unit->contents, DW_AT_producer) : NULL;
}

const char *debug_info_missing_part(const struct debug_info *info)
{
	return info->missing_part;
}
