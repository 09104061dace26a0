#include "gcda/owners.h"

#include "base/digest.h"

/* As far as the notes show, GCC may have folded the two into one. */
static bool is_alike(const struct noted_function *a, const struct noted_function *b)
{
	return a != b && a->hash >> 32 == b->hash >> 32 && a->arcs.count == b->arcs.count &&
	       a->calls.count == b->calls.count && a->statements.count == b->statements.count;
}

static void note_if_twin(struct evidence *evidence, uint32_t folded, uint32_t kept)
{
	const struct noted_function *functions = evidence->notes->functions.items;

	if (folded != NO_FUNCTION && kept != NO_FUNCTION &&
	    is_alike(&functions[folded], &functions[kept]))
		evidence->functions[folded].twin = kept;
}

uint32_t find_compiled(struct evidence *evidence, struct binary *binary, uint64_t start)
{
	struct notes *notes = evidence->notes;
	struct source_location chain[MAX_INLINE_DEPTH];
	size_t length = binary_locate(binary, start, chain);
	const struct symbol *first = binary_symbol(binary, start);
	uint32_t best = NO_FUNCTION;

	if (!length)
		return NO_FUNCTION;

	const struct source_location *outer = &chain[length - 1];

	for (const struct symbol *symbol = first; symbol; symbol = binary_alias(binary, symbol)) {
		uint32_t found = notes_find(notes, notes_plain_name(notes, symbol->name),
					    outer->file, outer->function_line);

		if (found != NO_FUNCTION &&
		    (best == NO_FUNCTION ||
		     notes->functions.items[found].line == outer->function_line))
			best = found;
	}
	for (const struct symbol *symbol = first; symbol; symbol = binary_alias(binary, symbol))
		note_if_twin(
			evidence,
			notes_find(notes, notes_plain_name(notes, symbol->name), outer->file, 0),
			best);
	return best;
}

bool has_indirect_call(const struct noted_function *function, struct source_point point)
{
	vec_for_each(call, &function->calls)
		if (call->callee == INDIRECT_CALLEE && !compare_points(call->point, point))
			return true;
	return false;
}

/* The function that `inner` is in, if the caller still has a call of it at `site`. */
static uint32_t find_callee(struct evidence *evidence, uint32_t caller, struct source_point site,
			    const struct source_location *inner)
{
	struct notes *notes = evidence->notes;
	uint32_t name = notes_plain_name(notes, inner->function ?: "");
	uint32_t named = notes_find(notes, name, inner->file, inner->function_line),
		 found = NO_FUNCTION;
	bool is_mangled = !strncmp(notes_name(notes, name), "_Z", 2);

	if (caller == NO_FUNCTION)
		return named;
	vec_for_each(call, &notes->functions.items[caller].calls) {
		if (compare_points(call->point, site))
			continue;
		if (named != NO_FUNCTION &&
		    (call->callee == name || call->callee == INDIRECT_CALLEE))
			return named;
		if (call->callee == INDIRECT_CALLEE && !is_mangled)
			return notes_find_at(
				notes, notes_point(notes, inner->file, inner->function_line, 0));

		uint32_t other = notes_find(notes, call->callee, inner->file, inner->function_line);

		if (other == NO_FUNCTION)
			continue;
		/* Lambdas and other local functions have no linkage name in the debug data. */
		if (!is_mangled && notes->functions.items[other].line == inner->function_line)
			found = other;
		else
			note_if_twin(evidence, other, named);
		if (named != NO_FUNCTION && evidence->functions[other].twin == named)
			found = named;
	}
	return found;
}

void find_owners(struct evidence *evidence, struct owner compiled,
		 const struct source_location *chain, size_t length, struct ownership *ownership)
{
	struct notes *notes = evidence->notes;
	struct owner *owner = ownership->owners;

	*owner = compiled;
	ownership->copy = compiled.copy;
	ownership->host = 0;
	for (size_t i = length; i--;) {
		const struct noted_function *function =
			owner->function == NO_FUNCTION ? NULL
						       : &notes->functions.items[owner->function];
		struct source_point point =
			notes_point(notes, chain[i].file, chain[i].line, chain[i].column);

		ownership->point = point;
		if (function && is_own_point(function, point))
			ownership->host = i ? host_at(function, point) : 0;
		if (!i)
			break;
		ownership->copy = digest_bytes(ownership->copy, &point, sizeof(point));

		uint32_t callee = find_callee(evidence, owner->function, point, &chain[i - 1]);
		struct call_place place = { owner->function, point };

		if (callee == NO_FUNCTION)
			continue;
		intern_add(&evidence->inlined_calls, &place, sizeof(place));
		owner++;
		*owner = (struct owner){ .function = callee, .copy = ownership->copy };
		if (function && has_indirect_call(function, point))
			owner->guessed_at = point;
		ownership->host = 0;
	}
	ownership->count = (size_t)(owner - ownership->owners) + 1;
}
