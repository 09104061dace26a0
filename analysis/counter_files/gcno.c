#include "counter_files/gcno.h"

#include "counters/gcc_read.h"

#define GCNO_MAGIC 0x67636e6f
#define TAG_FUNCTION 0x01000000
#define TAG_BLOCKS 0x01410000
#define TAG_ARCS 0x01430000
#define ARC_ON_TREE 1
#define ARC_FAKE 2
#define FIRST_RELEASE_WITH_BYTE_LENGTHS 12

static bool has_byte_lengths(const struct gcno *gcno)
{
	return gcc_release(gcno->version) >= FIRST_RELEASE_WITH_BYTE_LENGTHS;
}

static struct reader next_sized(const struct gcno *gcno, struct reader *in)
{
	return reader_part(in, (uint64_t)reader_u32(in) * (has_byte_lengths(gcno) ? 1 : 4));
}

static const char *next_string(const struct gcno *gcno, struct reader *in)
{
	struct reader text = next_sized(gcno, in);

	return reader_string(&text);
}

bool gcno_open(struct gcno *gcno, struct reader bytes)
{
	*gcno = (struct gcno){ .in = bytes };
	if (reader_u32(&gcno->in) != GCNO_MAGIC)
		return false;
	gcno->version = reader_u32(&gcno->in);
	gcno->stamp = reader_u32(&gcno->in);
	if (has_byte_lengths(gcno))
		gcno->checksum = reader_u32(&gcno->in);
	gcno->working_folder = next_string(gcno, &gcno->in);
	reader_u32(&gcno->in); /* whether unexecuted blocks are marked */
	return true;
}

void gcno_free(struct gcno *gcno)
{
	vec_free(&gcno->function.arcs);
}

static void read_head(struct gcno *gcno, struct reader *record)
{
	struct gcno_function *function = &gcno->function;

	function->ident = reader_u32(record);
	function->hash = reader_u64(record);
	function->name = next_string(gcno, record);
	reader_u32(record); /* whether the compiler made it up */
	function->path = next_string(gcno, record);
	function->line = reader_u32(record);
	reader_u32(record); /* the column */
	function->last_line = reader_u32(record);
}

static void read_arcs(struct gcno_function *function, struct reader *record)
{
	struct gcno_arc arc = { .from = reader_u32(record) };

	while (record->left) {
		arc.to = reader_u32(record);

		uint32_t flags = reader_u32(record);

		arc.is_counted = !(flags & ARC_ON_TREE);
		arc.is_fake = flags & ARC_FAKE;
		if (MAX(arc.from, arc.to) >= function->block_count ||
		    !vec_push(&function->arcs, arc))
			reader_fail(record);
	}
}

bool gcno_next(struct gcno *gcno)
{
	struct gcno_function *function = &gcno->function;
	bool has_head = false;
	size_t sources = 0;

	function->block_count = 0;
	function->arcs.count = 0;
	while (gcno->in.left) {
		struct reader rest = gcno->in;
		uint32_t tag = reader_u32(&rest);
		struct reader record = next_sized(gcno, &rest);

		if (tag == TAG_FUNCTION && has_head)
			break;
		gcno->in = rest;
		sources += tag == TAG_ARCS;
		has_head |= tag == TAG_FUNCTION;
		if (tag == TAG_FUNCTION)
			read_head(gcno, &record);
		else if (tag == TAG_BLOCKS && !function->block_count)
			function->block_count = reader_u32(&record);
		else if (tag == TAG_ARCS)
			read_arcs(function, &record);
		if (record.failed)
			reader_fail(&gcno->in);
	}
	/* Each block but the entry and the exit has a record of arcs, which bounds what callers
	 * allocate. */
	if (has_head && (function->block_count <= GCNO_EXIT || function->block_count > sources + 2))
		reader_fail(&gcno->in);
	return has_head && !gcno->in.failed;
}
