/* carom pgo --check */
#include <sys/stat.h>

#include "base/file.h"
#include "base/text.h"
#include "feedback/request.h"
#include "pgo/samples.h"
#include "pgo/staleness.h"
#include "symbols/demangle.h"

#define MOST_SHARE_CHANGED 0.05
#define MAX_ROWS 20

static bool read_profile(struct written_lines *lines, const char *path, struct error *error)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };
	struct stat status;

	if ((!stat(path, &status) && S_ISDIR(status.st_mode)) || text_ends_with(path, ".gcda"))
		return fail(
			error,
			"--check takes a profile of --format llvm or gcc; GCC checks .gcda files itself, and names each function that has changed");
	if (!file_read(&bytes, "%s", path))
		return fail_errno(error, "cannot read %s", path);
	return written_lines_read(lines, reader_of(bytes.items, bytes.count)) ||
	       fail(error, "%s is no profile that 'carom pgo' wrote, or it is damaged", path);
}

static bool add_build(struct staleness *staleness, const struct written_lines *lines,
		      struct finder *finder, const char *path, struct error *error)
{
	struct object object = { .kind = OBJECT_ELF };

	if (!read_object_identity(path, &object, error))
		return false;

	CLEANUP(binary_freep) struct binary *binary = binary_open(finder, &object, path);

	if (!binary ||
	    (binary_debug_info(binary) && !staleness_add_build(staleness, lines, binary)))
		return fail_memory(error);
	if (binary_dwarf_problem(binary))
		return fail(error, "cannot read the debug data of %s: %s", path,
			    binary_dwarf_problem(binary));
	return binary_debug_info(binary) ||
	       fail(error,
		    "%s has no line tables; build it with -g, or give its debug file with --debug-dir",
		    path);
}

static void print_changes(const struct staleness *staleness, const struct written_lines *lines)
{
	CLEANUP(buffer_free) struct buffer name = { 0 };
	CLEANUP(buffer_free) struct buffer shown = { 0 };

	if (staleness->changed.count)
		printf("Counts  Lines  Lost  Function\n");
	for (size_t i = 0; i < MIN(staleness->changed.count, MAX_ROWS); i++) {
		const struct function_fit *fit = &staleness->changed.items[i];

		printf("%5.1f%% %6u %5u  %s\n", 100 * fit->share, fit->lines, fit->missing,
		       text_printable(&shown, demangle(&name, intern_key(&lines->names, fit->name)),
				      ""));
	}
}

bool pgo_check(const struct pgo_request *request, struct input *input, struct error *error)
{
	CLEANUP(written_lines_free) struct written_lines lines = { 0 };
	CLEANUP(staleness_free) struct staleness staleness = { 0 };
	CLEANUP(finder_freep) struct finder *finder = finder_new(&input->symbols);

	if (!finder)
		return fail_memory(error);
	if (!read_profile(&lines, request->check, error))
		return false;
	vec_for_each(path, &request->binaries.paths)
		if (!add_build(&staleness, &lines, finder, *path, error))
			return false;
	if (!staleness_judge(&staleness, &lines))
		return fail_memory(error);
	print_changes(&staleness, &lines);
	if (staleness.changed_share > MOST_SHARE_CHANGED)
		return fail(
			error,
			"%s is stale: %.0f%% of its counts are in functions that have changed or are gone; record today's build, and convert again",
			request->check, 100 * staleness.changed_share);
	notice(&cli_notices,
	       "%s fits: %.0f%% of its counts are in functions that have kept their lines",
	       request->check, 100 * (1 - staleness.changed_share));
	return true;
}
