/* A kernel's list of symbols, as /proc/kallsyms has it, and the running kernel's build IDs. */
#pragma once

#include <string.h>

#include "elf/elf_file.h"

#define RUNNING_KALLSYMS "/proc/kallsyms"

struct kallsyms_entry {
	uint64_t address;
	const char *name;
	const char *module; /* empty for the kernel's own */
	bool is_function;
};

/* False stops the reading. */
typedef bool kallsyms_visitor(void *context, const struct kallsyms_entry *entry);

void kallsyms_read(const char *path, kallsyms_visitor *visit, void *context);
/* Of a loaded module, or of the kernel if `module` is NULL. */
bool running_kernel_build_id(const char *module, struct build_id *id);

/* Fast enough to ask of every line. */
static inline bool kallsyms_is_named(const struct kallsyms_entry *entry, const char *name)
{
	return entry->name[0] == name[0] && entry->name[1] == name[1] && !strcmp(entry->name, name);
}
