// Parses, copies and prints files with JsonCpp. Usage: jsoncpp_rounds ROUNDS FILE...
#include <json/json.h>

#include "read_file.h"

int main(int argc, char **argv)
{
	const std::unique_ptr<Json::CharReader> reader(Json::CharReaderBuilder().newCharReader());
	size_t size, sum = 0;

	for (int i = 2; i < argc; i++) {
		const char *bytes = read_file(argv[i], &size);

		for (int rounds = atoi(argv[1]); rounds > 0; rounds--) {
			Json::Value document;

			if (!reader->parse(bytes, bytes + size, &document, nullptr))
				return 1;

			const Json::Value copy = document;

			sum += copy.toStyledString().size() + (copy == document);
		}
	}
	printf("%zu\n", sum);
	return 0;
}
