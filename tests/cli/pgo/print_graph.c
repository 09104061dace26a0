/*
 * Prints the edges of a function as "FROM>TO". A block is named by the number of its first
 * instruction, a junction is "*", and the rest of the program is "out". "!" marks an edge that
 * makes a call. Usage: print_graph BINARY FUNCTION_ADDRESS
 */
#include <err.h>

#include "base/file.h"
#include "code/graph.h"

static void print_block(const struct graph *graph, uint32_t number)
{
	if (number != OUTSIDE && graph->blocks.items[number].count)
		printf("%u", graph->blocks.items[number].first);
	else
		fputs(number == OUTSIDE ? "out" : "*", stdout);
}

int main(int argc, char **argv)
{
	struct symbol_options options = { 0 };
	struct error error;

	if (argc != 3 || !vec_push(&options.debug_dirs.paths, argv[1]))
		errx(2, "usage: print_graph BINARY FUNCTION_ADDRESS");

	struct elf_file *file = elf_file_open(file_open_regular(argv[1]), &error);

	if (!file)
		errx(1, "%s", error.message);

	struct object object = { .kind = OBJECT_ELF,
				 .identity_kind = IDENTITY_BUILD_ID,
				 .identity = *elf_file_build_id(file) };
	struct code *code = code_open(binary_open(finder_new(&options), &object, argv[1]), &error);
	const struct symbol *function =
		code ? code_symbol(code, strtoull(argv[2], NULL, 16)) : NULL;
	struct graph graph = { 0 };

	if (!function || !graph_build(&graph, code, function))
		errx(1, "%s", code ? "no such function" : error.message);
	vec_for_each(edge, &graph.edges) {
		print_block(&graph, edge->from);
		putchar('>');
		print_block(&graph, edge->to);
		puts(edge->call == OUTSIDE ? "" : "!");
	}
	return 0;
}
