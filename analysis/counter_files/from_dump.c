#include "counter_files/from_dump.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/file.h"
#include "counters/difference.h"
#include "counters/freestanding.h"

void dump_request_free(struct dump_request *request)
{
	vec_free(&request->dumps.paths);
	vec_free(&request->earlier.paths);
}

int dump_request_sources(const struct dump_request *request)
{
	return !!request->dumps.paths.count + request->reads_kernel;
}

static struct elf_file *open_binary(const char *path, struct error *error)
{
	int fd = file_open_regular(path);
	struct error cause;
	struct elf_file *file = fd < 0 ? NULL : elf_file_open(fd, &cause);

	if (fd < 0)
		error_format(error, errno, "cannot read %s", path);
	else if (!file)
		error_format(error, 0, "%s: %s", path, cause.message);
	return file;
}

bool list_dump_ranges(const char *binary, struct buffer *text, struct error *error)
{
	CLEANUP(elf_file_freep) struct elf_file *file = open_binary(binary, error);
	struct firmware_ranges ranges;

	if (!file)
		return false;
	if (!firmware_ranges(file, &ranges, error))
		return fail(error, "%s: %s", binary, error->message);
	for (const struct address_range *range = ranges.items; ranges.count--; range++)
		buffer_printf(text, "0x%08" PRIx64 " 0x%08" PRIx64 " 0x%" PRIx64 "\n", range->start,
			      range->start + range->size, range->size);
	return true;
}

/* Always hexadecimal, as in a bootloader, so that 10000000 is not taken for ten million. */
static bool add_raw_file(struct dump *dump, const char *argument, struct error *error)
{
	const char *at = strrchr(argument, '@'), *digits = at + 1 + strspn(at + 1, " \t");
	CLEANUP(freep) char *path = strndup(argument, (size_t)(at - argument));
	char *end;

	errno = 0;

	uint64_t address = strtoull(digits, &end, 16);

	if (!isxdigit((uint8_t)*digits) || errno || end[strspn(end, " \t\r\n")])
		return fail(error, "'%s' is not a hexadecimal address, such as 0x10000000", digits);
	return path ? dump_add_file(dump, address, path, error) : fail_memory(error);
}

static bool read_kernel(const struct harvest_request *request, const struct buffer *bytes,
			struct freestanding_reading *reading, struct error *error)
{
	char digits[BUILD_ID_TEXT_SIZE];
	const struct build_id *identity = &reading->counters.shape.identity;

	return kernel_counters_read(bytes, reading, error) &&
	       (harvest_wants(request, identity) ||
		fail(error, "it is of another build than %s; give the vmlinux with build ID %s",
		     request->binaries.items->path, build_id_format(identity, digits)));
}

static bool read_running_kernel(const struct harvest_request *request,
				struct freestanding_reading *reading, struct error *error)
{
	CLEANUP(buffer_free) struct buffer bytes = { 0 };

	if (file_read(&bytes, KERNEL_COUNTERS_PATH))
		return read_kernel(request, &bytes, reading, error) ||
		       fail(error, KERNEL_COUNTERS_PATH ": %s", error->message);
	if (errno == ENOENT)
		return fail(
			error,
			"this kernel has no " KERNEL_COUNTERS_PATH
			"; build it with clang, Carom's kpatch/pgo-6.12 and CONFIG_PGO_CLANG_GENERATE");
	return fail_errno(error, "cannot read " KERNEL_COUNTERS_PATH
				 ", which takes root and a kernel that is not locked down");
}

static bool read_firmware(const struct harvest_request *request, struct dump *dump,
			  struct freestanding_reading *reading, struct error *error)
{
	if (request->binaries.count != 1)
		return fail(error, "a dump is of one program; give its ELF file with --binary");

	const char *path = request->binaries.items->path;
	CLEANUP(elf_file_freep) struct elf_file *file = open_binary(path, error);

	if (!file)
		return false;
	if (!firmware_read(dump, file, path, reading, error))
		return fail(error, "%s: %s", path, error->message);
	if (!firmware_shows_build_id(file))
		notice(request->notices,
		       "%s has no build ID in memory, so a build with the same control flow would pass for it; link with --build-id",
		       path);
	return true;
}

static bool read_dumps(const struct harvest_request *request, const struct path_list *arguments,
		       struct freestanding_reading *reading, struct error *error)
{
	CLEANUP(dump_free) struct dump dump = { 0 };
	CLEANUP(buffer_free) struct buffer bytes = { 0 };

	vec_for_each(argument, &arguments->paths) {
		bool ok;

		if (strchr(*argument, '@') && access(*argument, F_OK))
			ok = add_raw_file(&dump, *argument, error);
		else if (!file_read(&bytes, "%s", *argument))
			return fail_errno(error, "cannot read %s", *argument);
		else if (!kernel_counters_recognise(&bytes))
			ok = dump_add_listing(&dump, (const char *)bytes.items, bytes.count, error);
		else if (arguments->paths.count > 1)
			ok = fail(error, "it is a whole reading of a kernel; give it alone");
		else
			ok = read_kernel(request, &bytes, reading, error);
		if (!ok)
			return fail(error, "%s: %s", *argument, error->message);
	}
	return !dump.pieces.count || read_firmware(request, &dump, reading, error);
}

/* Racing cores can set a counter back a little, but not all of them together. */
static uint64_t sum_of_counters(const struct counts *counts)
{
	uint64_t sum = 0;

	vec_for_each(cell, &counts->cells)
		sum += cell->rule == CELL_SUM ? cell->count : 0;
	return sum;
}

static bool subtract(struct freestanding_reading *later, const struct freestanding_reading *earlier,
		     struct error *error)
{
	const struct counter_shape *shape = &later->counters.shape;
	const struct counts *before = &earlier->counters.counts;
	struct counts *now = &later->counters.counts, difference = { 0 };

	if (!build_id_equal(&shape->identity, &earlier->counters.shape.identity) ||
	    shape->slot_count != earlier->counters.shape.slot_count)
		return fail(error,
			    "the dump in --minus is of another build; take both from one run");
	if (counts_were_reset(shape, before, now) || sum_of_counters(before) > sum_of_counters(now))
		return fail(
			error,
			"the dump in --minus has the higher counts: it is the later one, or the target restarted in between");
	counts_subtract(shape, before, now, &difference);
	counts_free(now);
	*now = difference;
	later->pool.lost_to_pool -= MIN(later->pool.lost_to_pool, earlier->pool.lost_to_pool);
	later->pool.lost_to_site -= MIN(later->pool.lost_to_site, earlier->pool.lost_to_site);
	return !difference.failed || fail_memory(error);
}

static void warn_of_losses(const struct pool_state *pool, const struct notices *notices)
{
	if (pool->lost_to_pool)
		notice(notices,
		       "the pool of %" PRIu64 " value nodes ran out, and %" PRIu64
		       " call targets or sizes were not counted; raise CAROM_PROFILE_SPARE_NODES, or a kernel's CONFIG_PGO_CLANG_SPARE_NODES",
		       pool->node_count, pool->lost_to_pool);
	if (pool->lost_to_site)
		notice(notices,
		       "%" PRIu64
		       " calls were not counted by target, at sites that already had the 255 targets that a profile can hold",
		       pool->lost_to_site);
}

bool harvest_dump(const struct harvest_request *request, const struct dump_request *dumps,
		  struct harvest *harvest, struct error *error)
{
	CLEANUP(freestanding_reading_free) struct freestanding_reading reading = { 0 };
	CLEANUP(freestanding_reading_free) struct freestanding_reading earlier = { 0 };

	if (!(dumps->reads_kernel ? read_running_kernel(request, &reading, error)
				  : read_dumps(request, &dumps->dumps, &reading, error)))
		return false;
	harvest->is_period = dumps->earlier.paths.count;
	if (harvest->is_period && !read_dumps(request, &dumps->earlier, &earlier, error))
		return fail(error, "--minus: %s", error->message);
	if (harvest->is_period && !subtract(&reading, &earlier, error))
		return false;
	warn_of_losses(&reading.pool, request->notices);
	return harvest_take(harvest, &reading.counters, error);
}
