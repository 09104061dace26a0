// Parses, visits and prints files with TinyXML-2. Usage: tinyxml2_rounds ROUNDS FILE...
#include <tinyxml2.h>

#include "read_file.h"

using namespace tinyxml2;

namespace
{

struct Tally : XMLVisitor {
	size_t sum = 0;

	bool VisitEnter(const XMLElement &element, const XMLAttribute *attribute) override
	{
		sum += *element.Name();
		for (; attribute; attribute = attribute->Next())
			sum += *attribute->Value();
		return true;
	}

	bool Visit(const XMLText &text) override
	{
		sum += *text.Value();
		return true;
	}
};

} // namespace

int main(int argc, char **argv)
{
	Tally tally;
	size_t size;

	for (int i = 2; i < argc; i++) {
		const char *bytes = read_file(argv[i], &size);

		for (int rounds = atoi(argv[1]); rounds > 0; rounds--) {
			XMLDocument document;
			XMLPrinter printer;

			if (document.Parse(bytes, size) != XML_SUCCESS)
				return 1;
			document.Accept(&tally);
			document.Print(&printer);
			tally.sum += printer.CStrSize();
		}
	}
	printf("%zu\n", tally.sum);
	return 0;
}
