#include "gcda/notes.h"

void notes_free(struct notes *notes)
{
	vec_for_each(unit, &notes->units)
		vec_free(&unit->members);
	vec_for_each(function, &notes->functions) {
		vec_free(&function->arcs);
		vec_free(&function->statements);
		vec_free(&function->calls);
		free(function->guesses);
		free(function->blocks);
	}
	vec_free(&notes->units);
	vec_free(&notes->functions);
	vec_free(&notes->first_namesakes);
	intern_free(&notes->names);
	intern_free(&notes->graphs);
}

uint32_t notes_plain_name(struct notes *notes, const char *symbol)
{
	symbol += *symbol == '*'; /* marks a name that asm() gave */

	CLEANUP(freep) char *name = strndup(symbol, strcspn(symbol, ".@"));

	notes->names.failed |= !name;
	if (!name)
		return 0;
	for (char *at = name; !strncmp(name, "_Z", 2) && at[0] && at[1] && at[2]; at++)
		if (strchr("CD", at[0]) && strchr("145", at[1]) && strchr("EIB", at[2]))
			at[1] = '2';
	return intern_add_string(&notes->names, name);
}

struct source_point notes_point(struct notes *notes, const char *path, unsigned line,
				unsigned column)
{
	if (!path || !line)
		return (struct source_point){ 0 };
	return (struct source_point){ intern_add_string(&notes->names, basename(path)), line,
				      column };
}

/* Paths start from different folders, so they are compared from their ends. */
static size_t common_ending(const char *left, const char *right)
{
	if (!left || !right)
		return 0;

	size_t left_length = strlen(left), right_length = strlen(right), same = 0;

	while (same < MIN(left_length, right_length) &&
	       left[left_length - 1 - same] == right[right_length - 1 - same])
		same++;
	return same;
}

uint32_t notes_find(const struct notes *notes, uint32_t plain_name, const char *path, unsigned line)
{
	uint32_t best = NO_FUNCTION;
	size_t best_fit = 0;

	if (plain_name == INDIRECT_CALLEE || plain_name >= notes->first_namesakes.count)
		return NO_FUNCTION;
	for (uint32_t id = notes->first_namesakes.items[plain_name]; id != NO_FUNCTION;) {
		const struct noted_function *function = &notes->functions.items[id];
		size_t fit = 2 * common_ending(notes_name(notes, function->path), path) +
			     (function->line == line);

		if (fit >= best_fit) {
			best_fit = fit;
			best = id;
		}
		id = function->next_namesake;
	}
	return best;
}

uint32_t notes_find_at(const struct notes *notes, struct source_point point)
{
	vec_for_each(function, &notes->functions)
		if (function->file == point.file && function->line == point.line)
			return (uint32_t)(function - notes->functions.items);
	return NO_FUNCTION;
}

uint32_t notes_find_callee(const struct notes *notes, const struct noted_function *caller,
			   const struct noted_call *call)
{
	return notes_find(notes, call->callee, notes_name(notes, caller->path), 0);
}

/* The number of statements up to that point, and at it. */
static size_t count_up_to(const struct noted_function *function, struct source_point point)
{
	size_t low = 0, high = function->statements.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (compare_points(function->statements.items[middle].point, point) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

struct statement_range statements_at(const struct noted_function *function,
				     struct source_point point)
{
	const struct noted_statement *all = function->statements.items;
	size_t end = count_up_to(function, point), first = end;

	while (first && !compare_points(all[first - 1].point, point))
		first--;
	if (first == end)
		return (struct statement_range){ 0 };
	return (struct statement_range){ all + first, all + end };
}

struct statement_range statements_of_kind(struct statement_range range, enum statement_kind kind)
{
	while (range.first != range.end && range.first->kind < kind)
		range.first++;
	while (range.first != range.end && range.end[-1].kind > kind)
		range.end--;
	return range;
}

uint64_t host_at(const struct noted_function *function, struct source_point point)
{
	for (size_t i = count_up_to(function, point); i--;) {
		const struct noted_statement *statement = &function->statements.items[i];

		if (!is_own_point(function, statement->point))
			break;
		if (statement->kind == STATEMENT_MARKER)
			return host_of_marker(statement->point);
	}
	return 0;
}
