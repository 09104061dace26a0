#include "gcda/pass_dump.h"

#include <ctype.h>

#include "gcda/gimple.h"

#define NO_BLOCK UINT32_MAX
#define NOT_SHOWN (-1.0F)

struct dump_reader {
	struct notes *notes;
	uint32_t first;
	struct buffer path, scratch;
	bool failed;

	struct noted_function *function; /* NULL in one that is not wanted */
	uint32_t block;
	bool is_in_successors, is_after_body;
	uint64_t host;
	struct intern truths;	    /* variables that hold the result of a comparison */
	struct intern texts;	    /* of conditions and callees */
	VEC(uint32_t) callee_texts; /* by call */
};

static void dump_reader_free(struct dump_reader *reader)
{
	buffer_free(&reader->path);
	buffer_free(&reader->scratch);
	intern_free(&reader->truths);
	intern_free(&reader->texts);
	vec_free(&reader->callee_texts);
}

/* What follows `prefix`, or NULL. */
static char *after(char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) ? NULL : text + strlen(prefix);
}

/* ";; Function NAME (SYMBOL, funcdef_no=...". */
static void begin_function(struct dump_reader *reader, char *line)
{
	struct notes *notes = reader->notes;
	char *end = strstr(line, ", funcdef_no=");
	char *symbol = end ? memrchr(line, '(', (size_t)(end - line)) : NULL;

	reader->function = NULL;
	reader->block = NO_BLOCK;
	reader->is_after_body = false;
	reader->host = 0;
	reader->callee_texts.count = 0;
	reader->failed |= reader->truths.failed || reader->texts.failed;
	intern_free(&reader->truths);
	intern_free(&reader->texts);
	intern_add_string(&reader->texts, "");
	if (!symbol)
		return;
	*end = 0;
	symbol += 1 + (symbol[1] == '*');

	uint32_t name = intern_add_string(&notes->names, symbol);
	uint32_t plain = notes_plain_name(notes, symbol);
	uint32_t id = plain < notes->first_namesakes.count ? notes->first_namesakes.items[plain]
							   : NO_FUNCTION;

	for (; id != NO_FUNCTION && id >= reader->first;
	     id = notes->functions.items[id].next_namesake)
		if (notes->functions.items[id].name == name &&
		    !notes->functions.items[id].calls.count)
			reader->function = &notes->functions.items[id];
}

/* Such as " [89.0% (guessed)]". With none, all ways are alike. */
static float parse_probability(char *text, const struct noted_block *block)
{
	if (after(text, " [always"))
		return 1;
	if (!after(text, " ["))
		return 1 / (float)block->arc_count;

	float share = strtof(text + 2, NULL) / 100;

	return share > 0 ? MIN(share, 1) : 0;
}

/* ";;    succ:       3 [89.0% (guessed)]  count:... (TRUE_VALUE,EXECUTABLE)", or one more such. */
static void read_successor(struct dump_reader *reader, char *text)
{
	struct noted_function *function = reader->function;
	struct noted_block *block = &function->blocks[reader->block];
	unsigned long to = GCNO_EXIT;

	text += strspn(text, "; ");
	reader->is_in_successors |= after(text, "succ:") != NULL;
	text = after(text, "succ:") ?: text;
	text += strspn(text, " ");
	if (!reader->is_in_successors)
		return;
	if (isdigit((unsigned char)*text))
		to = strtoul(text, &text, 10);
	else
		text = after(text, "EXIT");
	if (!text)
		return;
	block->is_dispatcher |= strstr(text, "ABNORMAL") != NULL;
	if (strstr(text, "TRUE_VALUE"))
		block->if_true = (uint32_t)to;
	for (uint32_t i = block->first_arc; i < block->first_arc + block->arc_count; i++)
		if (function->arcs.items[i].to == to)
			function->guesses[i] = parse_probability(text, block);
}

static bool is_truth(const struct dump_reader *reader, struct word variable)
{
	uint32_t id;

	return variable.length && intern_find(&reader->truths, variable.text, variable.length, &id);
}

static bool is_constant(struct word word)
{
	return word.length && strspn(word.text, "-0123456789") == word.length;
}

/* The machine may compare two variables either way round, and `a == 1 | b == 2` in two steps. */
static void note_test(struct dump_reader *reader, const struct gimple *gimple,
		      struct noted_statement statement)
{
	struct noted_block *block = &reader->function->blocks[reader->block];
	bool is_symmetric =
		gimple->relation == RELATION_EQUAL || gimple->relation == RELATION_UNEQUAL;

	block->test = statement;
	block->condition = intern_add_string(&reader->texts, gimple->text);
	if (!is_truth(reader, gimple->left) && (is_symmetric || is_constant(gimple->right)))
		block->relation = gimple->relation;
}

static void note_call(struct dump_reader *reader, const struct gimple *gimple,
		      struct source_point point)
{
	struct noted_call call = { point, reader->block, INDIRECT_CALLEE };
	uint32_t text = intern_add(&reader->texts, gimple->callee.text, gimple->callee.length);

	reader->scratch.count = 0;
	buffer_bytes(&reader->scratch, gimple->callee.text, gimple->callee.length);
	if (strcmp(buffer_text(&reader->scratch), "OBJ_TYPE_REF") != 0)
		call.callee = notes_plain_name(reader->notes, buffer_text(&reader->scratch));
	reader->failed |=
		!vec_push(&reader->callee_texts, text) || !vec_push(&reader->function->calls, call);
}

static void read_statement(struct dump_reader *reader, char *line)
{
	struct noted_function *function = reader->function;
	struct gimple gimple;

	if (!gimple_parse(&gimple, line, &reader->path))
		return;

	struct noted_statement statement = {
		.point = notes_point(reader->notes, gimple.path, gimple.line, gimple.column),
		.kind = gimple.kind,
		.block = reader->block,
	};

	/* An inlined body is printed where its call was. */
	if (!is_own_point(function, statement.point))
		statement.host = reader->host;
	else if (gimple.kind == STATEMENT_MARKER)
		reader->host = host_of_marker(statement.point);
	if (gimple.kind == STATEMENT_BRANCH)
		note_test(reader, &gimple, statement);
	else if (gimple.kind == STATEMENT_CALL)
		note_call(reader, &gimple, statement.point);
	else if (gimple.relation != RELATION_UNKNOWN || is_truth(reader, gimple.left))
		intern_add(&reader->truths, gimple.result.text, gimple.result.length);
	if (statement.point.line)
		reader->failed |= !vec_push(&function->statements, statement);
}

/*
 * After the body, each statement whose values are counted is printed again. Among calls, those are
 * the indirect ones and memcpy()'s kin. Nothing else tells the variable f_2 from a function of that
 * name.
 */
static void read_value_site(struct dump_reader *reader, char *line)
{
	struct noted_function *function = reader->function;
	struct gimple gimple;
	uint32_t text;

	function->value_sites++;
	if (!gimple_parse(&gimple, line, &reader->path) || gimple.kind != STATEMENT_CALL ||
	    islower((unsigned char)gimple.callee.text[gimple.callee.length - 1]) ||
	    !intern_find(&reader->texts, gimple.callee.text, gimple.callee.length, &text))
		return;
	for (size_t i = 0; i < function->calls.count; i++)
		if (reader->callee_texts.items[i] == text)
			function->calls.items[i].callee = INDIRECT_CALLEE;
}

static void read_line(struct dump_reader *reader, char *line)
{
	if (after(line, ";; Function ")) {
		begin_function(reader, line);
	} else if (!reader->function) {
		return;
	} else if (reader->is_after_body) {
		if (after(line, "Stmt "))
			read_value_site(reader, after(line, "Stmt "));
	} else if (after(line, ";;   basic block ")) {
		unsigned long block = strtoul(after(line, ";;   basic block "), NULL, 10);

		reader->block = block < reader->function->block_count ? (uint32_t)block : NO_BLOCK;
		reader->is_in_successors = false;
	} else if (!strcmp(line, "}\n")) { /* a type with no name ends in "} *" */
		reader->is_after_body = true;
	} else if (reader->block != NO_BLOCK && after(line, ";;")) {
		read_successor(reader, line);
	} else if (reader->block != NO_BLOCK) {
		read_statement(reader, line);
	}
}

static int compare_statements(const void *left, const void *right)
{
	const struct noted_statement *a = left, *b = right;

	return compare_points(a->point, b->point) ?: COMPARE(a->kind, b->kind) ?: COMPARE(a->host, b->host) ?: COMPARE(a->block, b->block);
}

static void sort_statements(struct noted_function *function)
{
	struct noted_statement *all = function->statements.items;
	size_t kept = 0;

	vec_sort(&function->statements, compare_statements);
	vec_for_each(statement, &function->statements)
		if (!kept || compare_statements(&all[kept - 1], statement))
			all[kept++] = *statement;
	function->statements.count = kept;
}

static bool shows_all_arcs(struct noted_function *function)
{
	for (size_t i = 0; i < function->arcs.count; i++) {
		const struct gcno_arc *arc = &function->arcs.items[i];

		if (function->guesses[i] < 0 && arc->from != GCNO_ENTRY && !arc->is_fake &&
		    !function->is_thunk)
			return false;
		function->guesses[i] = MAX(function->guesses[i], 0);
	}
	return true;
}

bool pass_dump_read(struct notes *notes, uint32_t first, FILE *dump, struct error *error)
{
	CLEANUP(dump_reader_free) struct dump_reader reader = { .notes = notes, .first = first };
	CLEANUP(freep) char *line = NULL;
	size_t size = 0;

	for (size_t id = first; id < notes->functions.count; id++)
		for (size_t i = 0; i < notes->functions.items[id].arcs.count; i++)
			notes->functions.items[id].guesses[i] = NOT_SHOWN;
	while (!reader.failed && getline(&line, &size, dump) > 0)
		read_line(&reader, line);
	if (ferror(dump))
		return fail_errno(error, "cannot read its dump");
	if (reader.failed || reader.truths.failed || reader.texts.failed || reader.path.failed ||
	    reader.scratch.failed || notes->names.failed)
		return fail_memory(error);
	for (size_t id = first; id < notes->functions.count; id++) {
		struct noted_function *function = &notes->functions.items[id];

		sort_statements(function);
		if (!shows_all_arcs(function))
			return fail(
				error,
				"its dump does not show the graph of %s; compile again with the flags of 'carom pgo --print-flags notes', and if that does not help, use --format gcc",
				notes_name(notes, function->name));
	}
	return true;
}
