#include "symbols/starts.h"

struct starts {
	const struct elf_file *program;
	struct symbol_table *symbols;
	struct arm_starts *arm; /* or NULL */
	struct found_functions known;
};

static int compare_functions(const void *left, const void *right)
{
	const struct found_function *a = left, *b = right;

	return COMPARE(a->start, b->start) ?: COMPARE(a->end, b->end);
}

struct starts *starts_new(const struct elf_file *program, struct symbol_table *symbols)
{
	struct starts *starts = calloc(1, sizeof(*starts));

	if (!starts)
		return NULL;
	starts->program = program;
	starts->symbols = symbols;
	if (elf_file_machine(program) == EM_ARM)
		starts->arm = arm_starts_new(program);
	else
		eh_frame_starts(program, &starts->known);
	vec_sort(&starts->known.all, compare_functions);
	return starts;
}

void starts_free(struct starts *starts)
{
	if (!starts)
		return;
	arm_starts_free(starts->arm);
	vec_free(&starts->known.all);
	free(starts);
}

static const struct found_function *find_known(const struct starts *starts, uint64_t offset)
{
	const struct found_function *nearest = vec_floor(&starts->known.all, start, offset);

	return nearest && offset < nearest->end ? nearest : NULL;
}

static void explore(struct starts *starts, uint64_t offset)
{
	struct found_functions found = { 0 };
	uint64_t address, low, high;

	if (!elf_file_address_of(starts->program, offset, &address))
		return;
	symbol_table_find_gap(starts->symbols, address, &low, &high);
	arm_starts_explore(starts->arm, offset, offset - MIN(address - low, offset),
			   offset + MIN(high - address, UINT32_MAX), &found);
	vec_for_each(function, &found.all) {
		struct found_function *place =
			vec_insert_sorted(&starts->known.all, start, function->start);

		if (place)
			*place = *function;
	}
	vec_free(&found.all);
}

bool starts_find(struct starts *starts, uint64_t offset, struct found_function *function)
{
	if (starts->arm && !find_known(starts, offset))
		explore(starts, offset);

	const struct found_function *known = find_known(starts, offset);

	if (known)
		*function = *known;
	return known;
}
