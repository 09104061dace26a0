#include "pgo/counts.h"

void run_counts_free(struct run_counts *counts)
{
	vec_for_each(function, &counts->functions) {
		graph_free(&function->graph);
		free(function->block_counts);
		free(function->edge_counts);
	}
	vec_free(&counts->functions);
	vec_free(&counts->addresses);
	vec_free(&counts->calls);
}

/* A symbol with no size claims the rest of its section, and yields to each later one. */
static uint64_t end_of(struct binary *binary, const struct symbol *symbol)
{
	uint64_t inside = symbol->start, outside = symbol->end;

	for (uint64_t at = outside - 1; outside - inside > 1; at = inside + (outside - inside) / 2)
		*(binary_symbol(binary, at) == symbol ? &inside : &outside) = at;
	return outside;
}

static bool note_function(struct run_counts *counts, struct binary *binary, uint64_t address,
			  double amount)
{
	const struct symbol *symbol = address ? binary_symbol(binary, address) : NULL;

	if (!symbol)
		return true;
	if (strstr(symbol->name, "@plt")) {
		counts->in_stubs += amount;
		return true;
	}

	struct function_runs *function = run_counts_function(counts, symbol->start);

	if (!function) {
		function = vec_insert_sorted(&counts->functions, start, symbol->start);
		if (!function)
			return false;
		*function = (struct function_runs){ .start = symbol->start, .symbol = *symbol };
		function->symbol.end = end_of(binary, symbol);
	}
	function->samples += amount;
	return true;
}

bool run_counts_list_functions(struct run_counts *counts, const struct samples *samples)
{
	vec_for_each(sampled, &samples->addresses)
		if (!note_function(counts, samples->binary, sampled->address, sampled->amount))
			return false;
	vec_for_each(call, &samples->calls)
		if (!note_function(counts, samples->binary, call->site, 0) ||
		    !note_function(counts, samples->binary, call->callee, 0))
			return false;
	return true;
}

/* Where instructions start is not known, so each change of line stands for one with no samples. */
static bool copy_function(struct run_counts *counts, const struct samples *samples,
			  struct function_runs *function)
{
	struct source_location chain[MAX_INLINE_DEPTH], last = { 0 };
	unsigned outer_lines = 0, last_outer_line = 0;

	function->first_address = counts->addresses.count;
	for (uint64_t address = function->start; address < function->symbol.end; address++) {
		struct counted_address counted = { address,
						   samples_between(samples, address, address + 1) };
		size_t length = binary_locate(samples->binary, address, chain);

		if (!length)
			continue;
		outer_lines += chain[length - 1].line != last_outer_line;
		last_outer_line = chain[length - 1].line;
		/* The prologue and the first statement run once for each call. */
		if (outer_lines <= 2)
			function->entries = MAX(function->entries, counted.count);
		if ((counted.count > 0 || chain->line != last.line ||
		     chain->discriminator != last.discriminator) &&
		    !vec_push(&counts->addresses, counted))
			return false;
		last = *chain;
	}
	function->address_count = counts->addresses.count - function->first_address;
	return true;
}

bool run_counts_copy_samples(struct run_counts *counts, const struct samples *samples,
			     struct error *error)
{
	if (!run_counts_list_functions(counts, samples))
		return fail_memory(error);
	vec_for_each(function, &counts->functions)
		if (function->samples > 0 && !copy_function(counts, samples, function))
			return fail_memory(error);
	return true;
}
