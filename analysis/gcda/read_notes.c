/* Finds the .gcno files under a folder, and the dump beside each. */
#include <fnmatch.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "counters/gcc_read.h"
#include "gcda/pass_dump.h"

#define FLAGS_REMEDY "compile with the flags of 'carom pgo --print-flags notes'"

static bool copy_graph(struct noted_function *function, const struct gcno_function *graph,
		       struct error *error)
{
	function->blocks = calloc(graph->block_count, sizeof(*function->blocks));
	function->guesses = calloc(graph->arcs.count + 1, sizeof(*function->guesses));
	if (!function->blocks || !function->guesses)
		return fail_memory(error);
	vec_for_each(arc, &graph->arcs) {
		struct noted_block *block = &function->blocks[arc->from];

		if (!block->arc_count)
			block->first_arc = (uint32_t)function->arcs.count;
		if (block->first_arc + block->arc_count != function->arcs.count ||
		    arc->from == GCNO_EXIT || arc->to == GCNO_ENTRY)
			return fail(error, "the graph of %s is damaged", graph->name);
		block->arc_count++;
		if (!vec_push(&function->arcs, *arc))
			return fail_memory(error);
	}
	return true;
}

/* The notes have only a thunk's way in. A way out, which has no counter, lets it balance. */
static bool close_if_thunk(struct noted_function *function)
{
	if (function->arcs.count != 1)
		return true;

	struct gcno_arc entry = function->arcs.items[0];

	function->is_thunk = entry.from == GCNO_ENTRY && entry.to != GCNO_EXIT;
	if (!function->is_thunk)
		return true;
	function->blocks[entry.to] = (struct noted_block){ .first_arc = 1, .arc_count = 1 };
	return vec_push(&function->arcs, (struct gcno_arc){ .from = entry.to, .to = GCNO_EXIT });
}

static bool link_namesake(struct notes *notes, struct noted_function *function)
{
	while (notes->first_namesakes.count <= function->plain_name)
		if (!vec_push(&notes->first_namesakes, NO_FUNCTION))
			return false;
	function->next_namesake = notes->first_namesakes.items[function->plain_name];
	notes->first_namesakes.items[function->plain_name] =
		(uint32_t)(function - notes->functions.items);
	return true;
}

static bool add_function(struct notes *notes, const struct gcno_function *graph,
			 struct error *error)
{
	struct noted_function function = {
		.name = intern_add_string(&notes->names, graph->name + (*graph->name == '*')),
		.ident = graph->ident,
		.line = graph->line,
		.last_line = graph->last_line,
		.block_count = graph->block_count,
		.hash = graph->hash,
	};

	function.plain_name = notes_plain_name(notes, graph->name);
	function.path = intern_add_string(&notes->names, graph->path);
	function.file = intern_add_string(&notes->names, basename(graph->path));
	if (!vec_push(&notes->functions, function))
		return fail_memory(error);

	struct noted_function *added = &notes->functions.items[notes->functions.count - 1];

	return copy_graph(added, graph, error) &&
	       ((close_if_thunk(added) && link_namesake(notes, added)) || fail_memory(error));
}

/* Equal functions get one number, and a new one gets the next. */
static uint32_t number_of(struct notes *notes, const struct gcno_function *graph)
{
	CLEANUP(buffer_free) struct buffer key = { 0 };

	buffer_string(&key, graph->name);
	buffer_integer(&key, graph->hash, 8);
	vec_for_each(arc, &graph->arcs) {
		buffer_varint(&key, arc->from);
		buffer_varint(&key, (uint64_t)arc->to << 1 | arc->is_counted);
	}
	notes->graphs.failed |= key.failed;
	return intern_add(&notes->graphs, key.items, key.count);
}

bool notes_add_unit(struct notes *notes, const char *name, struct reader graphs, FILE *dump,
		    struct error *error)
{
	CLEANUP(gcno_free) struct gcno gcno = { 0 };
	uint32_t first_new = (uint32_t)notes->functions.count;

	intern_add_string(&notes->names, "");
	if (!gcno_open(&gcno, graphs))
		return fail(error, "it is no notes file of a little-endian GCC");

	unsigned release = gcc_release(gcno.version);
	struct noted_unit head = { .version = gcno.version,
				   .stamp = gcno.stamp,
				   .checksum = gcno.checksum };

	head.path = intern_add_string(&notes->names, name);
	head.working_folder = intern_add_string(&notes->names, gcno.working_folder ?: "");

	if (release < GCC_FIRST_RELEASE || release > GCC_LAST_RELEASE)
		return fail(
			error,
			"it is from GCC %u, and only the notes of GCC %d to %d can be read; use --format gcc",
			release, GCC_FIRST_RELEASE, GCC_LAST_RELEASE);
	if (!vec_push(&notes->units, head))
		return fail_memory(error);

	struct noted_unit *unit = &notes->units.items[notes->units.count - 1];

	while (gcno_next(&gcno)) {
		struct noted_member member = { gcno.function.ident,
					       number_of(notes, &gcno.function) };

		if (notes->graphs.failed || !vec_push(&unit->members, member))
			return fail_memory(error);
		if (member.function == notes->functions.count &&
		    !add_function(notes, &gcno.function, error))
			return false;
	}
	if (gcno.in.failed)
		return fail(error, "it is damaged; compile it again");
	if (first_new == notes->functions.count)
		return true;
	if (!dump)
		return fail(error, "GCC's dump (*i.profile) is not beside it; " FLAGS_REMEDY);
	return pass_dump_read(notes, first_new, dump, error);
}

struct listing {
	struct dirent **entries;
	int count;
};

static void listing_free(struct listing *listing)
{
	for (int i = 0; i < listing->count; i++)
		free(listing->entries[i]);
	free(listing->entries);
}

/* Beside STEM.gcno is STEM.EXTENSION.NUMBERi.profile. */
static const char *find_dump(const struct listing *listing, const char *name, size_t stem_length)
{
	for (int i = 0; i < listing->count; i++) {
		const char *other = listing->entries[i]->d_name;

		if (!strncmp(other, name, stem_length + 1) &&
		    !fnmatch(".[0-9][0-9][0-9]i.profile", strchrnul(other + stem_length + 1, '.'),
			     0))
			return other;
	}
	return NULL;
}

/* `folder` is empty or ends with a slash, and is under `top`. */
static bool read_unit(struct notes *notes, const char *top, const char *folder, const char *name,
		      const struct listing *listing, struct error *error)
{
	size_t stem_length = strlen(name) - strlen(".gcno");
	const char *dump_name = find_dump(listing, name, stem_length);
	CLEANUP(buffer_free) struct buffer graphs = { 0 };
	CLEANUP(buffer_free) struct buffer path = { 0 };
	CLEANUP(fclosep) FILE *dump = NULL;
	struct error cause;

	if (!file_read(&graphs, "%s/%s%s", top, folder, name))
		return fail_errno(error, "cannot read %s/%s%s", top, folder, name);
	if (dump_name) {
		buffer_printf(&path, "%s/%s%s", top, folder, dump_name);
		dump = fopen(buffer_text(&path), "re");
		if (!dump)
			return fail_errno(error, "cannot read %s/%s%s", top, folder, dump_name);
	}
	path.count = 0;
	buffer_printf(&path, "%s%.*s.gcda", folder, (int)stem_length, name);
	return notes_add_unit(notes, buffer_text(&path), reader_of(graphs.items, graphs.count),
			      dump, &cause) ||
	       fail(error, "%s/%s%s: %s", top, folder, name, cause.message);
}

static bool read_folder(struct notes *notes, const char *top, const char *folder,
			struct error *error)
{
	CLEANUP(listing_free) struct listing listing = { 0 };
	CLEANUP(buffer_free) struct buffer path = { 0 };
	struct stat status;

	buffer_printf(&path, "%s/%s", top, folder);
	listing.count = scandir(buffer_text(&path), &listing.entries, NULL, alphasort);
	if (listing.count < 0)
		return fail_errno(error, "cannot read the notes in %s", buffer_text(&path));
	for (int i = 0; i < listing.count; i++) {
		const char *name = listing.entries[i]->d_name;

		path.count = 0;
		buffer_printf(&path, "%s/%s%s", top, folder, name);
		/* Links are not followed: build trees link to their sources, and to themselves. */
		if (!strcmp(name, ".") || !strcmp(name, "..") || lstat(buffer_text(&path), &status))
			continue;
		if (S_ISREG(status.st_mode) && text_ends_with(name, ".gcno") &&
		    !read_unit(notes, top, folder, name, &listing, error))
			return false;
		buffer_printf(&path, "/");
		if (path.failed)
			return fail_memory(error);
		if (S_ISDIR(status.st_mode) &&
		    !read_folder(notes, top, buffer_text(&path) + strlen(top) + 1, error))
			return false;
	}
	return true;
}

bool notes_read(struct notes *notes, const char *folder, struct error *error)
{
	if (!read_folder(notes, folder, "", error))
		return false;
	if (!notes->functions.count)
		return fail(error, "%s has no .gcno files with functions; " FLAGS_REMEDY, folder);
	vec_for_each(function, &notes->functions)
		vec_for_each(statement, &function->statements)
			if (statement->kind == STATEMENT_MARKER)
				return true;
	return fail(
		error,
		"the notes in %s do not say where statements start, which takes -O and -g; " FLAGS_REMEDY,
		folder);
}

bool notes_were_compiled_above(const struct notes *notes, const char *folder)
{
	CLEANUP(freep) char *inner = realpath(folder, NULL);

	vec_for_each(unit, &notes->units) {
		CLEANUP(freep)
		char *outer = realpath(notes_name(notes, unit->working_folder), NULL);

		if (inner && outer && !strncmp(inner, outer, strlen(outer)) &&
		    inner[strlen(outer)] == '/')
			return true;
	}
	return false;
}
