// Parses, walks, queries and prints files with pugixml. Usage: pugixml_rounds ROUNDS FILE...
#include <pugixml.hpp>

#include "read_file.h"

namespace
{

struct Tally : pugi::xml_tree_walker, pugi::xml_writer {
	size_t sum = 0;

	bool for_each(pugi::xml_node &node) override
	{
		sum += *node.name() + depth();
		for (pugi::xml_attribute attribute : node.attributes())
			sum += *attribute.value();
		return true;
	}

	void write(const void *, size_t size) override
	{
		sum += size;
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
			pugi::xml_document document;

			if (!document.load_buffer(bytes, size))
				return 1;
			document.traverse(tally);
			tally.sum += document.select_nodes("//*[count(*) > 2 or @id]/*[1]").size();
			document.save(tally);
		}
	}
	printf("%zu\n", tally.sum);
	return 0;
}
