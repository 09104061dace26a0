/*
 * check_starts STRIPPED WHOLE: prints the percentages of the functions that only WHOLE names whose
 * start is found in STRIPPED, of the found starts that are right, and of their code that is placed
 * right.
 */
#include <fcntl.h>

#include "symbols/starts.h"

struct named_file {
	struct elf_file *file;
	struct symbol_table *symbols;
};

struct tally {
	double functions, found, starts, bytes, placed;
};

static struct named_file open_named(const char *path)
{
	struct error error;
	struct named_file named = { elf_file_open(open(path, O_RDONLY), &error),
				    symbol_table_new() };

	if (!named.file) {
		fprintf(stderr, "check_starts: %s: %s\n", path, error.message);
		exit(EXIT_FAILURE);
	}
	symbol_table_add(named.symbols, named.file, UINT64_MAX);
	return named;
}

static struct tally compare(const struct named_file *stripped, const struct named_file *whole)
{
	struct starts *starts = starts_new(stripped->file, stripped->symbols);
	struct tally tally = { 0 };
	uint64_t address;

	for (uint64_t offset = 0; offset < elf_file_size(stripped->file); offset += 2) {
		if (!elf_file_address_of(stripped->file, offset, &address) ||
		    symbol_table_find(stripped->symbols, address))
			continue;

		const struct symbol *truth = symbol_table_find(whole->symbols, address);
		struct found_function found = { 0 };

		if (!truth)
			continue;
		starts_find(starts, offset, &found);
		tally.bytes++;
		tally.placed += offset - found.start == address - truth->start;
		tally.functions += truth->start == address;
		tally.starts += found.start == offset;
		tally.found += found.start == offset && truth->start == address;
	}
	starts_free(starts);
	return tally;
}

int main(int argc, char **argv)
{
	if (argc != 3)
		return 2;

	struct named_file stripped = open_named(argv[1]), whole = open_named(argv[2]);
	struct tally tally = compare(&stripped, &whole);

	printf("%.1f %.1f %.1f\n", 100 * tally.found / tally.functions,
	       100 * tally.found / tally.starts, 100 * tally.placed / tally.bytes);
	return 0;
}
