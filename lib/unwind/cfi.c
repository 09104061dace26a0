#include "unwind/cfi.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "elf/compressed.h"

enum {
	MAX_EXPRESSION_DEPTH = 8,
	MAX_UNPACKED_SIZE = 16 << 20, /* of a compressed .debug_frame */
	ENTRY_CODE_SIZE = 96,	      /* the dynamic loader's is the longest */
};

struct cfi {
	Dwarf_CFI *eh_frame;
	/* libdw reads all debug sections at once, so this waits until .eh_frame has failed. */
	bool debug_frame_sought;
	struct elf_file *debug_file;
	Dwarf *dwarf;
};

static void cfi_free(struct cfi *cfi)
{
	dwarf_cfi_end(cfi->eh_frame);
	dwarf_end(cfi->dwarf);
	elf_file_free(cfi->debug_file);
	free(cfi);
}

static Elf_Scn *debug_frame_of(const struct elf_file *file)
{
	return elf_file_section(file, ".debug_frame") ?: elf_file_section(file, ".zdebug_frame");
}

static bool load_debug_frame(const struct elf_file *file)
{
	Elf_Scn *section = debug_frame_of(file);
	GElf_Chdr compression;
	uint8_t gnu_header[12];
	GElf_Shdr header;
	uint64_t unpacked = 0;

	if (!section || !gelf_getshdr(section, &header) || !elf_file_load_section(file, section))
		return false;
	if (gelf_getchdr(section, &compression)) {
		unpacked = compression.ch_size;
	} else if (elf_file_read(file, header.sh_offset, gnu_header, sizeof(gnu_header)) ==
			   sizeof(gnu_header) &&
		   !memcmp(gnu_header, "ZLIB", 4)) {
		memcpy(&unpacked, gnu_header + 4, sizeof(unpacked));
		unpacked = be64toh(unpacked);
	}
	return unpacked <= MAX_UNPACKED_SIZE && elf_file_reserve(file, unpacked) &&
	       elf_section_unpack_zstd(file, section, &(struct error){ 0 });
}

static void seek_debug_frame(struct cfi *cfi, const struct unwind_image *image)
{
	struct error ignored;

	cfi->debug_frame_sought = true;
	cfi->debug_file = debug_frame_of(image->file) ? elf_file_reopen(image->file, &ignored)
						      : image_open_debug_file(image);
	if (cfi->debug_file && load_debug_frame(cfi->debug_file))
		cfi->dwarf = dwarf_begin_elf(elf_file_handle(cfi->debug_file), DWARF_C_READ, NULL);
	if (!cfi->dwarf)
		elf_file_free(TAKE(cfi->debug_file));
}

static bool load_eh_frame(const struct elf_file *file)
{
	Elf_Scn *section = elf_file_section(file, ".eh_frame");
	GElf_Phdr index, header;

	if (section)
		return elf_file_load_section(file, section) &&
		       elf_file_load_section(file, elf_file_section(file, ".eh_frame_hdr"));
	if (!elf_file_segment(file, PT_GNU_EH_FRAME, &index))
		return true;
	/* With no section headers, it is somewhere in the segment that holds its index. */
	for (int i = 0; gelf_getphdr(elf_file_handle(file), i, &header); i++)
		if (header.p_type == PT_LOAD && index.p_offset - header.p_offset < header.p_filesz)
			return elf_file_load(file, header.p_offset, header.p_filesz);
	return true;
}

static bool begin_cfi(struct unwind_image *image)
{
	if (!load_eh_frame(image->file)) {
		image->pages->failures++;
		return false;
	}
	image->cfi = calloc(1, sizeof(*image->cfi));
	if (!image->cfi)
		return false;
	image->free_cfi = cfi_free;
	image->cfi->eh_frame = dwarf_getcfi_elf(elf_file_handle(image->file));
	return true;
}

static Dwarf_Frame *find_frame(struct unwind_image *image, uint64_t address)
{
	Dwarf_Frame *frame;

	if (!image->cfi && !begin_cfi(image))
		return NULL;
	if (!dwarf_cfi_addrframe(image->cfi->eh_frame, address, &frame))
		return frame;
	if (!image->cfi->debug_frame_sought)
		seek_debug_frame(image->cfi, image);
	return dwarf_cfi_addrframe(dwarf_getcfi(image->cfi->dwarf), address, &frame) ? NULL : frame;
}

/* A location plus a number. Rules are cached by address, so the pc counts as a number. */
struct term {
	struct location location;
	int32_t addend;
};

struct evaluation {
	const struct machine *machine;
	uint64_t address;
	struct term stack[MAX_EXPRESSION_DEPTH];
	size_t depth;
};

static bool push(struct evaluation *state, uint64_t base, uint64_t offset)
{
	if (state->depth == MAX_EXPRESSION_DEPTH)
		return false;
	state->stack[state->depth++] =
		(struct term){ location_value((unsigned)base, (int32_t)offset), 0 };
	return true;
}

static bool push_register(struct evaluation *state, uint64_t number, uint64_t offset)
{
	if (number == state->machine->pc)
		return push(state, BASE_ZERO, state->address + offset);
	return number < MACHINE_REGISTERS && push(state, number, offset);
}

static void add_to(struct term *term, int32_t number)
{
	int32_t *sum =
		term->location.kind == LOCATION_VALUE ? &term->location.offset : &term->addend;

	*sum = offset_add(*sum, number);
}

/* These are what linkers use to describe the PLT. */
static bool apply_binary(struct evaluation *state, uint8_t atom)
{
	if (state->depth < 2 ||
	    !location_is_value(state->stack[state->depth - 1].location, BASE_ZERO))
		return false;
	int32_t right = state->stack[--state->depth].location.offset;
	struct term *top = &state->stack[state->depth - 1];
	int32_t *left = &top->location.offset;

	if (atom == DW_OP_plus)
		add_to(top, right);
	else if (!location_is_value(top->location, BASE_ZERO))
		return false;
	else if (atom == DW_OP_and)
		*left &= right;
	else if (atom == DW_OP_ge)
		*left = *left >= right;
	else
		*left = (int32_t)((uint32_t)*left << (right & 31));
	return true;
}

static bool dereference(struct evaluation *state)
{
	if (!state->depth || state->stack[state->depth - 1].location.kind != LOCATION_VALUE)
		return false;
	state->stack[state->depth - 1].location.kind = LOCATION_MEMORY;
	return true;
}

static bool apply(struct evaluation *state, const Dwarf_Op *op)
{
	switch (op->atom) {
	case DW_OP_call_frame_cfa:
		return push(state, BASE_CFA, 0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(state, op->atom - DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(state, op->number, op->number2);
	case DW_OP_regx:
		return push_register(state, op->number, 0);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push(state, BASE_ZERO, op->atom - DW_OP_lit0);
	case DW_OP_plus_uconst:
		return push(state, BASE_ZERO, op->number) && apply_binary(state, DW_OP_plus);
	case DW_OP_plus:
	case DW_OP_and:
	case DW_OP_ge:
	case DW_OP_shl:
		return apply_binary(state, op->atom);
	case DW_OP_deref:
		return dereference(state);
	default:
		return op->atom == DW_OP_stack_value;
	}
}

static struct term evaluate(struct evaluation *state, const Dwarf_Op *ops, size_t count)
{
	state->depth = 0;
	for (size_t i = 0; i < count; i++)
		if (!apply(state, &ops[i]))
			return (struct term){ 0 };
	return state->depth ? state->stack[state->depth - 1] : (struct term){ 0 };
}

/* `undefined` may be NULL: libdw's defaults call some callee-saved registers undefined. */
static struct location find_register(struct evaluation *state, Dwarf_Frame *frame, int number,
				     bool *undefined)
{
	Dwarf_Op room[3], *ops;
	size_t count;

	if (dwarf_frame_register(frame, number, room, &ops, &count))
		return (struct location){ 0 };
	if (!count) {
		if (undefined)
			*undefined = ops != NULL;
		return location_value((unsigned)number, 0);
	}
	struct term term = evaluate(state, ops, count);
	uint8_t last = ops[count - 1].atom;

	if (last == DW_OP_stack_value || last == DW_OP_regx)
		return term.addend ? (struct location){ 0 } : term.location;
	if (term.location.kind != LOCATION_VALUE)
		return (struct location){ 0 };
	return location_memory(term.location.base, term.location.offset);
}

bool cfi_find(const struct machine *machine, const struct site *site, struct rule *rule)
{
	struct evaluation state = { .machine = machine };
	bool outermost = false;
	Dwarf_Op *ops;
	size_t count;

	if (!elf_file_address_of(site->image->file, site->offset - !site->exact, &state.address))
		return false;
	CLEANUP(freep) Dwarf_Frame *frame = find_frame(site->image, state.address);
	int return_column = frame ? dwarf_frame_info(frame, NULL, NULL, NULL) : -1;

	if (return_column < 0 || return_column >= MACHINE_REGISTERS ||
	    dwarf_frame_cfa(frame, &ops, &count))
		return false;
	struct term cfa = evaluate(&state, ops, count);

	*rule = (struct rule){ .cfa = cfa.location, .cfa_addend = (int16_t)cfa.addend };
	rule->pc = find_register(&state, frame, return_column, &outermost);
	for (size_t i = 0; i < KEPT_REGISTERS; i++)
		rule->kept[i] = find_register(&state, frame, machine->kept[i], NULL);
	rule->kind = outermost ? RULE_OUTERMOST : RULE_CERTAIN;
	return outermost ||
	       (cfa.location.kind != LOCATION_UNKNOWN && cfa.addend == rule->cfa_addend);
}

bool site_is_in_plt(const struct site *site)
{
	static const char *const names[] = { ".plt", ".plt.sec", ".plt.got", ".iplt" };

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		Elf_Scn *section = elf_file_section(site->image->file, names[i]);
		GElf_Shdr header;

		if (section && gelf_getshdr(section, &header) &&
		    site->offset - header.sh_offset < header.sh_size)
			return true;
	}
	return false;
}

bool site_is_at_entry(const struct site *site)
{
	uint64_t entry = elf_file_entry(site->image->file), offset;

	return entry && elf_file_offset_of(site->image->file, entry, &offset) &&
	       site->offset - offset <= (site->exact ? 0 : ENTRY_CODE_SIZE);
}
