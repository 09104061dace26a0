#include "pgo/profdata.h"

#include "base/reader.h"

#define MAGIC 0x8169666f72706cff
#define OLDEST_VERSION 3
#define FIRST_VERSION_WITH_BITMAPS 11
#define NEWEST_VERSION 13
#define FLAG_IR (1ULL << 56)
#define FLAG_ENTRY_FIRST (1ULL << 58)
#define FLAGS_OF_COVERAGE_ONLY (1ULL << 60 | 1ULL << 61)
/* In a function's hash: the record is from a second, context-sensitive run. */
#define HASH_IS_CONTEXT_SENSITIVE (1ULL << 60)
#define FLAG_CONTEXT_SENSITIVE (1ULL << 57)

void profdata_free(struct profdata *profdata)
{
	intern_free(&profdata->names);
	vec_free(&profdata->functions);
}

static struct reader take_words(struct reader *reader)
{
	uint64_t count = reader_u64(reader);

	return reader_part(reader, MIN(count, UINT32_MAX) * 8);
}

/* A static function is "file:name" or "file;name". */
static struct instrumented_function *add_function(struct profdata *profdata, struct reader key)
{
	size_t start = key.left;

	while (start && key.next[start - 1] != ':' && key.next[start - 1] != ';')
		start--;

	CLEANUP(freep) char *name = strndup((const char *)key.next + start, key.left - start);
	uint32_t id = name ? intern_add_string(&profdata->names, name) : 0;

	if (!name || profdata->names.failed ||
	    (id == profdata->functions.count &&
	     !vec_push(&profdata->functions, (struct instrumented_function){ 0 })))
		return NULL;
	return &profdata->functions.items[id];
}

/* Each record has a hash, counters, perhaps a bitmap, and value profiles that start with their
 * size. */
static bool read_records(struct instrumented_function *function, struct reader records,
			 uint64_t version)
{
	while (records.left) {
		uint64_t hash = reader_u64(&records), highest = 0;
		struct reader counters = take_words(&records), first = counters;

		if ((uint32_t)version >= FIRST_VERSION_WITH_BITMAPS)
			take_words(&records);
		reader_part(&records, (uint64_t)reader_u32(&records) - 4);
		if ((version & FLAG_CONTEXT_SENSITIVE) && (hash & HASH_IS_CONTEXT_SENSITIVE))
			continue;
		while (counters.left) {
			uint64_t count = reader_u64(&counters);

			highest = MAX(highest, count);
		}
		function->highest += highest;
		function->entries += reader_u64(&first);
	}
	return !records.failed;
}

static bool fail_damaged(struct error *error)
{
	return fail(error, "it is damaged; make it again with 'llvm-profdata merge'");
}

/* The functions are in a hash table whose buckets are given by their offsets in the file. */
static bool read_table(struct profdata *profdata, struct reader file, uint64_t offset,
		       uint64_t version, struct error *error)
{
	struct reader table = file;

	reader_bytes(&table, offset);

	uint64_t bucket_count = reader_u64(&table), entries_left = reader_u64(&table);

	entries_left = MIN(entries_left, file.left / 24);
	while (bucket_count-- && !table.failed) {
		struct reader bucket = file;

		offset = reader_u64(&table);
		reader_bytes(&bucket, offset);
		for (unsigned left = offset ? reader_u16(&bucket) : 0; left; left--) {
			reader_u64(&bucket);

			uint64_t key_size = reader_u64(&bucket), data_size = reader_u64(&bucket);
			struct reader key = reader_part(&bucket, key_size),
				      records = reader_part(&bucket, data_size);

			if (bucket.failed || !entries_left--)
				return fail_damaged(error);

			struct instrumented_function *function = add_function(profdata, key);

			if (!function)
				return fail_memory(error);
			if (!read_records(function, records, version))
				return fail_damaged(error);
		}
	}
	return (!table.failed && !entries_left) || fail_damaged(error);
}

bool profdata_parse(struct profdata *profdata, const void *bytes, size_t size, struct error *error)
{
	struct reader file = reader_of(bytes, size), header = file;
	uint64_t magic = reader_u64(&header), version = reader_u64(&header);

	if (magic != MAGIC)
		return fail(
			error,
			"it is not an indexed instrumentation profile; make one from .profraw or text files with 'llvm-profdata merge -o FILE.profdata'");
	if ((uint32_t)version < OLDEST_VERSION || (uint32_t)version > NEWEST_VERSION)
		return fail(
			error,
			"its format is version %u, and Carom reads %d to %d; convert it with 'llvm-profdata merge --text', and back with another llvm-profdata",
			(uint32_t)version, OLDEST_VERSION, NEWEST_VERSION);
	if (version & FLAGS_OF_COVERAGE_ONLY)
		return fail(error,
			    "it holds coverage, not counts; build with -fprofile-instr-generate");
	profdata->has_entries = !(version & FLAG_IR) || (version & FLAG_ENTRY_FIRST);
	reader_bytes(&header, 16);
	return read_table(profdata, file, reader_u64(&header), version, error);
}
