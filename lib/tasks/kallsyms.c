#include "tasks/kallsyms.h"

#include <string.h>

#include "base/file.h"

/* Cuts the next word off `text`; empty at the end. */
static char *take_word(char **text)
{
	char *word = *text;

	while (*word == ' ' || *word == '\t' || *word == '[')
		word++;

	char *end = word;

	while ((unsigned char)*end > ' ' && *end != ']')
		end++;
	*text = *end ? end + 1 : end;
	*end = 0;
	return word;
}

/* strtoull() would take a tenth of the time of reading a kernel's symbols. */
static uint64_t take_address(char **text)
{
	uint64_t address = 0;
	char *next = *text;

	for (; (*next >= '0' && *next <= '9') || (*next >= 'a' && *next <= 'f'); next++)
		address = address << 4 | (uint64_t)(*next <= '9' ? *next - '0' : *next - 'a' + 10);
	*text = next;
	return address;
}

/* "ADDRESS TYPE NAME", with "[MODULE]" after it for a module. */
static bool parse_line(char *line, struct kallsyms_entry *entry)
{
	entry->address = take_address(&line);

	const char *type = take_word(&line);

	entry->name = take_word(&line);
	entry->module = take_word(&line);
	/* Not mapping symbols, nor the padding before functions. */
	entry->is_function = (*type == 't' || *type == 'T' || *type == 'w' || *type == 'W') &&
			     *entry->name != '$' &&
			     (*entry->name != '_' || strncmp(entry->name, "__pfx_", 6) != 0);
	return *entry->name;
}

void kallsyms_read(const char *path, kallsyms_visitor *visit, void *context)
{
	CLEANUP(fclosep) FILE *file = fopen(path, "re");
	CLEANUP(freep) char *line = NULL;
	struct kallsyms_entry entry;
	size_t capacity = 0;

	while (file && getline(&line, &capacity, file) > 0)
		if (parse_line(line, &entry) && !visit(context, &entry))
			return;
}

bool running_kernel_build_id(const char *module, struct build_id *id)
{
	CLEANUP(buffer_free) struct buffer notes = { 0 };

	if (module)
		file_read(&notes, "/sys/module/%s/notes/.note.gnu.build-id", module);
	else
		file_read(&notes, "/sys/kernel/notes");
	return build_id_from_notes(notes.items, notes.count, id);
}
