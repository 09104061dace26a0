#include "symbols/arm_hints.h"

#include "unwind/arm_decode.h"

enum {
	BLOCK_HALVES = 8192,
	RECENT_CALLS = 4096,
};

struct gatherer {
	struct arm_hints *hints;
	const struct elf_file *file;
	struct view *bytes;
	uint32_t recent[RECENT_CALLS]; /* most calls go to a few functions */
};

void arm_hints_free(struct arm_hints *hints)
{
	vec_free(&hints->all);
	vec_free(&hints->code);
}

const GElf_Phdr *arm_hints_code_at(const struct arm_hints *hints, uint64_t offset)
{
	vec_for_each(part, &hints->code)
		if (offset - part->p_offset < part->p_filesz)
			return part;
	return NULL;
}

size_t arm_hints_count_until(const struct arm_hints *hints, uint64_t offset)
{
	size_t low = 0, high = hints->all.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (hints->all.items[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void add_position(struct gatherer *gatherer, uint64_t position, enum hint_kind kind)
{
	if (position < ARM_HINT_LIMIT && position % 4 != 2 + (kind == HINT_LISTED) * 4U &&
	    arm_hints_code_at(gatherer->hints, position))
		(void)vec_push(&gatherer->hints->all,
			       (struct arm_hint){ (uint32_t)position & ~1U, position & 1, kind });
}

static void add_address(struct gatherer *gatherer, uint32_t address, enum hint_kind kind)
{
	uint64_t position;

	if (address && elf_file_offset_of(gatherer->file, address, &position))
		add_position(gatherer, position, kind);
}

static void add_call(struct gatherer *gatherer, uint32_t position)
{
	struct arm_op op = arm_decode(gatherer->bytes, position);
	uint32_t *recent = &gatherer->recent[op.target / 2 % RECENT_CALLS];

	if (op.action != ARM_CALL || *recent == op.target)
		return;
	*recent = op.target;
	add_position(gatherer, op.target, HINT_CALL);
}

/* Whatever looks like a bl or blx of either instruction set, in step with the code or not. */
static void add_calls(struct gatherer *gatherer, const GElf_Phdr *part)
{
	uint16_t block[BLOCK_HALVES + 1];
	uint64_t end = part->p_offset + part->p_filesz;

	for (uint64_t start = part->p_offset & ~3ULL; start < end; start += 2 * BLOCK_HALVES) {
		size_t size = (size_t)MIN(sizeof(block), end - start);
		size_t count = elf_file_read(gatherer->file, start, block, size) / 2;

		for (size_t i = 0; i + 1 < count; i++) {
			unsigned second = le16toh(block[i + 1]);

			if (second < 0xc000)
				continue;
			if (le16toh(block[i]) >> 11 == 0x1e)
				add_call(gatherer, (uint32_t)(start + 2 * i) | 1);
			else if (i % 2 == 0 && (second >> 8 == 0xeb || second >> 9 == 0x7d))
				add_call(gatherer, (uint32_t)(start + 2 * i));
		}
	}
}

/* ARM's relocations keep their addends in place, so the file's words are the addresses. */
static void add_pointers(struct gatherer *gatherer, const GElf_Phdr *data)
{
	uint64_t end = MIN(data->p_offset + data->p_filesz, elf_file_size(gatherer->file));

	for (uint64_t at = data->p_offset & ~3ULL; at < end; at += 4)
		add_address(gatherer, view_u32(gatherer->bytes, at), HINT_POINTER);
}

static void add_listed(struct gatherer *gatherer, const GElf_Phdr *index)
{
	for (uint64_t at = 0; at < MIN(index->p_filesz, elf_file_size(gatherer->file)); at += 8) {
		uint32_t word = view_u32(gatherer->bytes, index->p_offset + at);
		uint32_t address =
			(uint32_t)(index->p_vaddr + at) + sign_extend(bits(word, 30, 0), 31);

		add_address(gatherer, address, HINT_LISTED);
	}
}

static void add_code(struct gatherer *gatherer, uint64_t offset, uint64_t size)
{
	uint64_t end = MIN(elf_file_size(gatherer->file), ARM_HINT_LIMIT);

	if (offset < end && gatherer->hints->code.count < 64)
		(void)vec_push(
			&gatherer->hints->code,
			(GElf_Phdr){ .p_offset = offset, .p_filesz = MIN(size, end - offset) });
}

static void find_code(struct gatherer *gatherer)
{
	Elf *elf = elf_file_handle(gatherer->file);
	GElf_Shdr header;
	GElf_Phdr segment;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_PROGBITS &&
		    header.sh_flags & SHF_EXECINSTR)
			add_code(gatherer, header.sh_offset, header.sh_size);
	if (gatherer->hints->code.count)
		return;
	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
			add_code(gatherer, segment.p_offset, segment.p_filesz);
}

static int compare_hints(const void *left, const void *right)
{
	const struct arm_hint *a = left, *b = right;

	if (a->offset != b->offset)
		return COMPARE(a->offset, b->offset);
	return COMPARE(b->kind, a->kind) ?: COMPARE(b->is_thumb, a->is_thumb);
}

void arm_hints_gather(struct arm_hints *hints, const struct elf_file *file, struct view *bytes)
{
	struct gatherer gatherer = { .hints = hints, .file = file, .bytes = bytes };
	GElf_Phdr segment;

	find_code(&gatherer);
	add_address(&gatherer, (uint32_t)elf_file_entry(file), HINT_CERTAIN);
	vec_for_each(part, &hints->code)
		add_calls(&gatherer, part);
	for (int i = 0; gelf_getphdr(elf_file_handle(file), i, &segment); i++) {
		if (segment.p_type == PT_ARM_EXIDX)
			add_listed(&gatherer, &segment);
		else if (segment.p_type == PT_LOAD && segment.p_flags & PF_W)
			add_pointers(&gatherer, &segment);
	}
	vec_sort(&hints->all, compare_hints);
}
