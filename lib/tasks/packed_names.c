#include "tasks/packed_names.h"

#include "base/reader.h"

void packed_names_free(struct packed_names *names)
{
	intern_free(&names->words);
	buffer_free(&names->numbers);
}

/* A word includes the underscore or the NUL that ends it. */
uint32_t packed_names_add(struct packed_names *names, const char *name)
{
	uint32_t key = (uint32_t)names->numbers.count;

	do {
		size_t size = (size_t)(strchrnul(name, '_') - name) + 1;

		buffer_varint(&names->numbers, intern_add(&names->words, name, size));
		name += size;
	} while (name[-1]);
	return key;
}

bool packed_names_failed(const struct packed_names *names)
{
	return names->words.failed || names->numbers.failed;
}

const char *packed_names_get(const struct packed_names *names, uint32_t key,
			     char name[PACKED_NAME_SIZE])
{
	struct reader numbers = reader_of(names->numbers.items + key, names->numbers.count - key);
	size_t length = 0;

	do {
		uint32_t word = (uint32_t)reader_varint(&numbers);
		size_t size = MIN(intern_key_size(&names->words, word), PACKED_NAME_SIZE - length);

		memcpy(name + length, intern_key(&names->words, word), size);
		length += size;
	} while (name[length - 1] && length < PACKED_NAME_SIZE);
	name[length - 1] = 0;
	return name;
}
