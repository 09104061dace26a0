#include "counters/dump.h"

#include <ctype.h>
#include <inttypes.h>
#include <sys/stat.h>

#include "base/file.h"

#define MAX_LINE_LENGTH 1024
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

void dump_free(struct dump *dump)
{
	vec_for_each(piece, &dump->pieces)
		closep(&piece->fd);
	vec_free(&dump->pieces);
	buffer_free(&dump->held);
}

static const struct dump_piece *piece_at(const struct dump *dump, uint64_t address)
{
	const struct dump_piece *piece = vec_floor(&dump->pieces, address, address);

	return piece && address - piece->address < piece->size ? piece : NULL;
}

static bool add_piece(struct dump *dump, struct dump_piece piece, struct error *error)
{
	uint64_t last = piece.address + piece.size - 1;
	const struct dump_piece *below = vec_floor(&dump->pieces, address, last);

	if (!piece.size)
		return fail(error, "it is empty; copy the memory again");
	if (last < piece.address)
		return fail(error, "it would run past the highest address; check the address");
	if (below && below->address + (below->size - 1) >= piece.address)
		return fail(
			error,
			"address %#" PRIx64
			" is given twice; give each byte once, and an earlier dump with --minus",
			MAX(below->address, piece.address));

	struct dump_piece *place = vec_insert_sorted(&dump->pieces, address, piece.address);

	if (!place)
		return fail_memory(error);
	*place = piece;
	return true;
}

bool dump_add_bytes(struct dump *dump, uint64_t address, const void *bytes, size_t size,
		    struct error *error)
{
	struct dump_piece piece = { address, size, -1, dump->held.count };

	buffer_bytes(&dump->held, bytes, size);
	return dump->held.failed ? fail_memory(error) : add_piece(dump, piece, error);
}

bool dump_add_file(struct dump *dump, uint64_t address, const char *path, struct error *error)
{
	CLEANUP(closep) int fd = file_open_regular(path);
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		return fail_errno(error, "cannot read it as a file");
	if (!add_piece(dump, (struct dump_piece){ address, (uint64_t)status.st_size, fd, 0 },
		       error))
		return false;
	take_fd(&fd);
	return true;
}

/* Steps over a hexadecimal number, with or without 0x. Returns how many digits it has. */
static size_t take_number(const char **text, uint64_t *value)
{
	const char *digits = *text + (strncasecmp(*text, "0x", 2) ? 0 : 2);
	size_t count = strspn(digits, "0123456789abcdefABCDEF");

	*value = strtoull(digits, NULL, 16);
	*text = digits + count;
	return count <= 16 ? count : 0;
}

/*
 * One blank goes before each word, and more before the column of characters. A line with a garbled
 * word is dropped whole, and so shows as a gap.
 */
static bool add_line(struct dump *dump, const char *line, struct error *error)
{
	uint8_t bytes[MAX_LINE_LENGTH / 2];
	size_t size = 0, width = 0;
	uint64_t address, word;

	line += strspn(line, " \t");
	if (take_number(&line, &address) < 8 || *line++ != ':')
		return true;
	while (isblank((uint8_t)line[0]) && isgraph((uint8_t)line[1])) {
		line++;

		size_t digits = take_number(&line, &word);

		width = width ?: digits;
		if (digits < 2 || !powerof2(digits) || digits != width)
			return true;
		word = htole64(word);
		memcpy(bytes + size, &word, digits / 2);
		size += digits / 2;
	}
	return !size || (*line && !isblank((uint8_t)*line)) ||
	       dump_add_bytes(dump, address, bytes, size, error);
}

bool dump_add_listing(struct dump *dump, const char *text, size_t size, struct error *error)
{
	size_t known = dump->pieces.count, length = 0, mark = strlen(BYTE_ORDER_MARK);
	char line[MAX_LINE_LENGTH];

	for (size_t i = size >= mark && !memcmp(text, BYTE_ORDER_MARK, mark) ? mark : 0; i <= size;
	     i++) {
		if (i < size && text[i] != '\n' && text[i] != '\r') {
			if (length < sizeof(line) - 1)
				line[length++] = text[i];
			continue;
		}
		line[length] = '\0';
		length = 0;
		if (!add_line(dump, line, error))
			return false;
	}
	return dump->pieces.count > known ||
	       fail(error,
		    "it is neither a listing with addresses nor a kernel's counters; give a raw dump as FILE@ADDRESS");
}

struct address_range dump_first_gap(const struct dump *dump, struct address_range range)
{
	uint64_t address = range.start, end = range.start + range.size;

	for (const struct dump_piece *piece; address < end && (piece = piece_at(dump, address));)
		address += MIN(end - address, piece->size - (address - piece->address));
	vec_for_each(piece, &dump->pieces)
		if (piece->address > address)
			end = MIN(end, piece->address);
	return (struct address_range){ address, end - address };
}

bool dump_read(const struct dump *dump, uint64_t address, void *bytes, size_t size)
{
	for (uint8_t *to = bytes; size;) {
		const struct dump_piece *piece = piece_at(dump, address);

		if (!piece)
			return false;

		uint64_t within = address - piece->address;
		size_t part = (size_t)MIN(size, piece->size - within);

		if (piece->fd < 0)
			memcpy(to, dump->held.items + piece->offset + within, part);
		else if (pread(piece->fd, to, part, (off_t)within) != (ssize_t)part)
			return false;
		to += part;
		address += part;
		size -= part;
	}
	return true;
}

static bool read_memory(void *dump, uint64_t address, void *bytes, size_t size)
{
	return dump_read(dump, address, bytes, size);
}

struct memory dump_memory(struct dump *dump)
{
	return (struct memory){ .read = read_memory, .context = dump };
}
