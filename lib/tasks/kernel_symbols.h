/* The running kernel's and its modules' names. They change with each boot, so hits are saved. */
#pragma once

#include "tasks/kernel_part.h"

struct kernel_place {
	/* NULL where addresses are hidden, or the code is in no part. */
	const struct kernel_part *part;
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

typedef void late_name_visitor(void *context, const struct kernel_part *module,
			       const struct kernel_function *function);

/*
 * A search does not wait for the names of a module that has just been loaded. This does, and gives
 * the functions of the addresses that went without.
 */
void kernel_symbols_take_late(struct kernel_symbols *symbols, late_name_visitor *visit,
			      void *context);
