#include "tasks/kernel_part.h"

#include "tasks/kallsyms.h"

bool kernel_part_is_rebuilt(const struct kernel_part *part)
{
	struct build_id current;

	return running_kernel_build_id(part->name, &current) &&
	       !build_id_equal(&current, &part->build_id);
}

void part_names_free(struct part_names *names)
{
	vec_free(&names->symbols);
	packed_names_free(&names->names);
}

void part_names_add(struct part_names *names, uint32_t offset, const char *name)
{
	if (names->symbols.count) {
		uint32_t last = names->symbols.items[names->symbols.count - 1].offset;

		if (offset == last)
			return;
		names->is_out_of_order |= offset < last;
	}

	struct kernel_symbol symbol = { offset, packed_names_add(&names->names, name) };

	if (!vec_push(&names->symbols, symbol))
		names->names.numbers.failed = true;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct kernel_symbol *a = left, *b = right;

	return COMPARE(a->offset, b->offset) ?: COMPARE(b->name, a->name);
}

void part_names_finish(struct part_names *names)
{
	/* With names missing, their addresses would get their neighbours'. */
	if (packed_names_failed(&names->names))
		names->symbols.count = 0;
	if (names->is_out_of_order)
		vec_sort(&names->symbols, compare_symbols);
}

bool part_names_find(const struct part_names *names, uint32_t offset,
		     struct kernel_function *function)
{
	const struct kernel_symbol *symbols = names->symbols.items;
	size_t low = 0, high = names->symbols.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symbols[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low)
		return false;

	uint32_t end = low < names->symbols.count ? symbols[low].offset : UINT32_MAX;

	function->offset = symbols[low - 1].offset;
	function->size = end - function->offset;
	packed_names_get(&names->names, symbols[low - 1].name, function->name);
	return true;
}
