/* The running kernel's and its modules' names. They change with each boot, so hits are saved. */
#pragma once

#include "elf/elf_file.h"

/* The kernel itself, or one module. */
struct kernel_part {
	uint64_t start, end;
	char name[64];
	bool is_module;
	struct build_id build_id;
	uint64_t serial; /* tells it from a part that had its place before */
};

struct kernel_place {
	const struct kernel_part
		*part; /* NULL where addresses are hidden, or the code is in no part */
	uint64_t offset;
	const char *name; /* or NULL */
};

struct kernel_symbols;

/* NULL when memory runs out. */
struct kernel_symbols *kernel_symbols_new(void);
/* They are read beside the caller. This waits for that, as the first search does by itself. */
void kernel_symbols_await(struct kernel_symbols *symbols);
void kernel_symbols_free(struct kernel_symbols *symbols);
/* Whether kernel.kptr_restrict, or a kernel without kallsyms, keeps the addresses from us. */
bool kernel_symbols_are_hidden(const struct kernel_symbols *symbols);
/* Looks for loaded and removed modules once for each `now`. Valid until the next call. */
struct kernel_place kernel_symbols_find(struct kernel_symbols *symbols, uint64_t address,
					bool is_return, int64_t now);
