#include "pgo/placement.h"

#include "base/text.h"
#include "pgo/sources.h"

/* Counts are whole numbers, and a path of under one sample for each instruction is not yet cold. */
#define COUNTS_PER_SAMPLE 100
/*
 * Inference leaves up to this many samples on paths that never ran. Clang would take their ratios
 * for measured, and lay such code out worse than it does with no counts.
 */
#define LEAST_COUNT_FOR_CLANG 0.1
/* Clang cuts branch weights off at 32 bits, after adding up copies and duplicates. */
#define MAX_COUNT (1 << 26)
/* Up to GCC 12, discriminators are ignored in some places and spoil the match in others. */
#define FIRST_GCC_WITH_DISCRIMINATORS 13
/* Before GCC 16, the counts of a call that is not inlined again early are lost. */
#define FIRST_GCC_THAT_OUTLINES 16

/* Where the first function of a name was defined. */
struct definition {
	const char *file;
	unsigned line;
};

struct placer {
	struct line_profile *lines;
	struct placement *placement;
	const struct run_counts *counts;
	struct binary *binary;
	struct sources sources;
	struct compiler compiler;
	double scale, namesake_samples;
	enum discriminators discriminators; /* of the present function */
	size_t next_call;
	struct intern names;
	VEC(struct definition) definitions; /* by name */
};

static void placer_free(struct placer *placer)
{
	sources_free(&placer->sources);
	intern_free(&placer->names);
	vec_free(&placer->definitions);
}

static uint64_t scaled(const struct placer *placer, double count)
{
	if (placer->compiler.kind == COMPILER_CLANG && count < LEAST_COUNT_FOR_CLANG)
		return 0;
	return (uint64_t)(count * placer->scale + 0.5);
}

static enum discriminators discriminators_for(struct compiler maker, struct compiler reader)
{
	if (maker.kind != reader.kind)
		return DISCRIMINATORS_DROPPED;
	if (maker.kind == COMPILER_CLANG)
		return DISCRIMINATORS_PACKED;
	return MIN(maker.version, reader.version) >= FIRST_GCC_WITH_DISCRIMINATORS
		       ? DISCRIMINATORS_PLAIN
		       : DISCRIMINATORS_DROPPED;
}

static void add_target(struct placer *placer, const struct counted_call *call)
{
	struct source_location chain[MAX_INLINE_DEPTH];
	size_t length = sources_locate(&placer->sources, call->site, chain);
	uint32_t line = line_profile_add(placer->lines, chain, length, placer->discriminators, 0);
	const struct symbol *symbol = binary_symbol(placer->binary, call->callee);

	if (!symbol || symbol->start != call->callee)
		return;
	length = sources_locate(&placer->sources, call->callee, chain);

	/* The symbol may be that of a copy, such as "f.isra.0", or of a stub. */
	const char *name = length ? chain[length - 1].function : NULL;
	CLEANUP(freep) char *plain = strndup(symbol->name, strcspn(symbol->name, "@."));

	line_profile_add_target(placer->lines, line, name ?: plain, scaled(placer, call->count));
}

static void look_for_namesake(struct placer *placer, const struct source_location *start,
			      const char *name, double samples)
{
	struct definition here = { start->file ?: "", start->function_line };
	uint32_t id = intern_add_string(&placer->names, name);

	if (id == placer->definitions.count)
		placer->lines->failed |= !vec_push(&placer->definitions, here);
	if (placer->names.failed || placer->lines->failed)
		return;

	const struct definition *first = &placer->definitions.items[id];

	/* Copies of one function, from a header or from the compiler, belong together. */
	if (first->line == here.line && !strcmp(basename(first->file), basename(here.file)))
		return;
	placer->placement->in_namesakes += samples;
	if (samples > placer->namesake_samples) {
		placer->namesake_samples = samples;
		text_copy(placer->placement->namesake, sizeof(placer->placement->namesake), name);
	}
}

/* Nothing tells which of the functions that share this code ran, so each gets its counts. */
static void place_folded(struct placer *placer, const struct function_runs *function)
{
	struct debug_info *info = binary_debug_info(placer->binary);
	const struct counted_address *addresses =
		placer->counts->addresses.items + function->first_address;
	struct source_location chain[MAX_INLINE_DEPTH];

	sources_locate(&placer->sources, function->start, chain);
	vec_for_each(folded, &placer->sources.folded) {
		uint32_t line = 0;

		for (size_t i = 0; i < function->address_count; i++) {
			/* Of the calls that were inlined, the debug data is gone. */
			if (binary_locate(placer->binary, addresses[i].address, chain) != 1)
				continue;
			*chain = debug_info_locate_folded(info, folded, addresses[i].address);
			line = line_profile_add(placer->lines, chain, 1, placer->discriminators,
						scaled(placer, addresses[i].count));
		}
		if (line)
			placer->lines->nodes.items[line_profile_function_of(placer->lines, line)]
				.entries += scaled(placer, function->entries);
	}
}

static void place_function(struct placer *placer, const struct function_runs *function)
{
	const struct run_counts *counts = placer->counts;
	struct placement *placement = placer->placement;
	struct compiler maker = compiler_of(
		debug_info_producer(binary_debug_info(placer->binary), function->start));
	struct source_location chain[MAX_INLINE_DEPTH], start = { 0 };
	bool has_discriminators = false;
	uint32_t node = 0;

	placer->discriminators = discriminators_for(maker, placer->compiler);
	line_profile_begin_copy(placer->lines);
	for (size_t i = 0; i < function->address_count; i++) {
		const struct counted_address *at =
			&counts->addresses.items[function->first_address + i];
		size_t length = sources_locate(&placer->sources, at->address, chain);
		uint32_t line = line_profile_add(placer->lines, chain, length,
						 placer->discriminators, scaled(placer, at->count));

		if (line && !node && at->address >= function->start) {
			node = line_profile_function_of(placer->lines, line);
			start = chain[length - 1];
		}
		has_discriminators |= line && chain->discriminator;
	}
	for (; placer->next_call < counts->calls.count; placer->next_call++) {
		const struct counted_call *call = &counts->calls.items[placer->next_call];

		if (&counts->functions.items[call->caller] != function)
			break;
		if (call->is_indirect || placer->compiler.kind == COMPILER_CLANG)
			add_target(placer, call);
	}
	if (!node || placer->lines->failed)
		return;
	/* Going into a part that the compiler split off is no call of the function. */
	if (!strstr(function->symbol.name, ".part.") && !strstr(function->symbol.name, ".cold")) {
		placer->lines->nodes.items[node].entries += scaled(placer, function->entries);
		look_for_namesake(placer, &start, line_profile_name(placer->lines, node),
				  function->samples);
	}
	place_folded(placer, function);
	placement->placed += function->samples;
	placement->unsound += function->is_unsound ? function->samples : 0;
	placement->by_other_compiler += maker.kind != placer->compiler.kind ? function->samples : 0;
	placement->by_clang += maker.kind == COMPILER_CLANG ? function->samples : 0;
	placement->with_discriminators += has_discriminators ? function->samples : 0;
}

bool place_counts(struct line_profile *lines, struct placement *placement,
		  const struct run_counts *counts, struct binary *binary, struct compiler compiler,
		  double highest)
{
	CLEANUP(placer_free)
	struct placer placer = { .lines = lines,
				 .placement = placement,
				 .counts = counts,
				 .binary = binary,
				 .sources.binary = binary,
				 .compiler = compiler,
				 .scale = MIN(COUNTS_PER_SAMPLE, MAX_COUNT / MAX(highest, 1)) };

	vec_for_each(function, &counts->functions)
		place_function(&placer, function);
	return !lines->failed && !placer.sources.failed;
}

bool finish_placing(struct line_profile *lines, struct compiler compiler)
{
	if (compiler.kind == COMPILER_GCC && compiler.version < FIRST_GCC_THAT_OUTLINES)
		line_profile_add_outlines(lines);
	line_profile_finish(lines);
	return !lines->failed;
}
