/* Parses files with expat, in pieces. Usage: expat_rounds ROUNDS FILE... */
#include <expat.h>

#include "read_file.h"

#define PIECE_SIZE 4096

static void start_element(void *sum, const char *name, const char **attributes)
{
	*(unsigned *)sum += (unsigned)*name;
	for (; *attributes; attributes += 2)
		*(unsigned *)sum += (unsigned)*attributes[1];
}

static void end_element(void *sum, const char *name)
{
	*(unsigned *)sum ^= (unsigned)*name;
}

static void take_text(void *sum, const char *text, int length)
{
	*(unsigned *)sum += (unsigned)(*text + length);
}

static void parse(const char *bytes, size_t size, unsigned *sum)
{
	XML_Parser parser = XML_ParserCreateNS(NULL, '|');

	XML_SetHashSalt(parser, 1);
	XML_SetUserData(parser, sum);
	XML_SetElementHandler(parser, start_element, end_element);
	XML_SetCharacterDataHandler(parser, take_text);
	for (size_t at = 0; at < size; at += PIECE_SIZE) {
		int is_last = size - at <= PIECE_SIZE;

		if (!XML_Parse(parser, bytes + at, is_last ? (int)(size - at) : PIECE_SIZE,
			       is_last))
			exit(1);
	}
	XML_ParserFree(parser);
}

int main(int argc, char **argv)
{
	unsigned sum = 0;
	size_t size;

	for (int i = 2; i < argc; i++) {
		const char *bytes = read_file(argv[i], &size);

		for (int rounds = atoi(argv[1]); rounds > 0; rounds--)
			parse(bytes, size, &sum);
	}
	printf("%u\n", sum);
	return 0;
}
