#include "code/code.h"

#include "base/intern.h"

#define MAX_TAIL_CALL_DEPTH 8
#define MAX_FUNCTION_SIZE (16 << 20)
#define DATA SET_COUNT

/* From here on the bytes are of this instruction set, or DATA. */
struct mark {
	uint64_t address;
	enum instruction_set set;
};

struct pointer {
	uint64_t address;
};

struct code {
	struct binary *binary;
	const struct elf_file *program;
	enum instruction_set usual_set;
	struct decoder *decoders[SET_COUNT];
	VEC(struct mark) marks;	      /* sorted */
	VEC(struct pointer) pointers; /* sorted */
	struct intern callees;
	VEC(bool) callee_returns;
};

bool code_is_arm32(const struct code *code)
{
	return code->usual_set == SET_THUMB;
}

const struct symbol *code_symbol(const struct code *code, uint64_t address)
{
	return binary_symbol(code->binary, address);
}

/* Mapping symbols are "$a", "$t", "$x" and "$d", each with an optional ".suffix". */
static bool add_mark(struct code *code, const GElf_Sym *symbol, const char *name)
{
	struct mark mark = { symbol->st_value, code->usual_set };

	if (GELF_ST_TYPE(symbol->st_info) == STT_FUNC && code_is_arm32(code))
		mark = (struct mark){ mark.address & ~1ULL,
				      mark.address & 1 ? SET_THUMB : SET_ARM };
	else if (name[0] != '$' || !name[1] || (name[2] && name[2] != '.'))
		return true;
	else if (name[1] == 'd')
		mark.set = DATA;
	else if (name[1] == 'a' && code_is_arm32(code))
		mark.set = SET_ARM;
	return vec_push(&code->marks, mark);
}

static bool add_marks(struct code *code, const struct elf_file *file, const char *table)
{
	Elf_Scn *section = file ? elf_file_section(file, table) : NULL;
	Elf_Data *data = elf_getdata(section, NULL);
	GElf_Shdr header, home;
	GElf_Sym symbol;

	if (!data || !data->d_buf || !gelf_getshdr(section, &header))
		return true;
	for (int i = 0; gelf_getsym(data, i, &symbol); i++) {
		Elf *elf = elf_file_handle(file);
		const char *name = elf_strptr(elf, header.sh_link, symbol.st_name);

		if (name && gelf_getshdr(elf_getscn(elf, symbol.st_shndx), &home) &&
		    (home.sh_flags & SHF_EXECINSTR) && !add_mark(code, &symbol, name))
			return false;
	}
	return true;
}

static bool add_pointer(struct code *code, uint64_t value)
{
	uint64_t address = value & ~(uint64_t)code_is_arm32(code);

	return !code_symbol(code, address) ||
	       vec_push(&code->pointers, (struct pointer){ address });
}

/* In a file that can be moved, a pointer needs a relocation, so it is writable or an addend. */
static bool add_pointers(struct code *code)
{
	Elf *elf = elf_file_handle(code->program);
	size_t size = code_is_arm32(code) ? 4 : 8;
	GElf_Ehdr file;
	GElf_Shdr header;
	bool is_fixed = gelf_getehdr(elf, &file) && file.e_type == ET_EXEC;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_ALLOC) ||
		    (header.sh_flags & SHF_EXECINSTR))
			continue;

		bool has_addends = header.sh_type == SHT_RELA;
		bool has_words = header.sh_type == SHT_PROGBITS &&
				 (is_fixed || (header.sh_flags & SHF_WRITE));
		const Elf_Data *data = has_addends || has_words ? elf_rawdata(section, NULL) : NULL;
		struct reader words = reader_of(data ? data->d_buf : NULL, data ? data->d_size : 0);

		while (words.left) {
			reader_bytes(&words, has_addends ? 2 * size : 0);
			if (!add_pointer(code, reader_integer(&words, size)))
				return false;
		}
	}
	return true;
}

static int compare_marks(const void *left, const void *right)
{
	const struct mark *a = left, *b = right;

	/* Of two at one address the last counts, and data of no length is the likelier. */
	return COMPARE(a->address, b->address) ?: COMPARE(b->set, a->set);
}

static int compare_pointers(const void *left, const void *right)
{
	const struct pointer *a = left, *b = right;

	return COMPARE(a->address, b->address);
}

static enum instruction_set usual_set_of(unsigned machine)
{
	if (machine == EM_ARM)
		return SET_THUMB;
	return machine == EM_AARCH64 ? SET_AARCH64 : SET_X86_64;
}

static bool open_decoder(struct code *code, enum instruction_set set, struct error *error)
{
	code->decoders[set] = decoder_new(set, error);
	return code->decoders[set];
}

static bool load(struct code *code, const struct found_files *files, struct error *error)
{
	if (!files->program)
		return fail(
			error,
			"only a debug file was found, which holds no code; give the program's place too, with --sysroot or --debug-dir");

	unsigned machine = elf_file_machine(files->program);

	if (machine != EM_ARM && machine != EM_AARCH64 && machine != EM_X86_64)
		return fail(error, "%s is not for ARM, AArch64 or x86-64", files->program_path);
	code->program = files->program;
	code->usual_set = usual_set_of(machine);
	if (!open_decoder(code, code->usual_set, error))
		return false;
	if (machine == EM_ARM && !open_decoder(code, SET_ARM, error))
		return false;
	if (!add_pointers(code) ||
	    (machine != EM_X86_64 && !(add_marks(code, files->program, ".symtab") &&
				       add_marks(code, files->program, ".dynsym") &&
				       add_marks(code, files->debug, ".symtab"))))
		return fail_memory(error);
	vec_sort(&code->marks, compare_marks);
	vec_sort(&code->pointers, compare_pointers);
	return true;
}

struct code *code_open(struct binary *binary, struct error *error)
{
	CLEANUP(code_freep) struct code *code = calloc(1, sizeof(*code));

	if (!code) {
		(void)fail_memory(error);
		return NULL;
	}
	code->binary = binary;
	return load(code, binary_files(binary), error) ? TAKE(code) : NULL;
}

void code_free(struct code *code)
{
	if (!code)
		return;
	for (size_t i = 0; i < SET_COUNT; i++)
		decoder_free(code->decoders[i]);
	vec_free(&code->marks);
	vec_free(&code->pointers);
	intern_free(&code->callees);
	vec_free(&code->callee_returns);
	free(code);
}

static size_t read_bytes(const struct code *code, uint64_t address, void *bytes, size_t size)
{
	uint64_t offset;

	return elf_file_offset_of(code->program, address, &offset)
		       ? elf_file_read(code->program, offset, bytes, size)
		       : 0;
}

bool code_set_mode(struct code *code, uint64_t address, bool is_thumb)
{
	if (!code_is_arm32(code))
		return true;

	struct mark *mark = vec_insert_sorted(&code->marks, address, address);

	if (mark)
		*mark = (struct mark){ address, is_thumb ? SET_THUMB : SET_ARM };
	return mark;
}

bool code_visit(struct code *code, uint64_t start, uint64_t end,
		bool (*visit)(void *context, const struct instruction *, struct decoder *),
		void *context)
{
	size_t size = (size_t)MIN(end - start, MAX_FUNCTION_SIZE);
	CLEANUP(freep) uint8_t *bytes = malloc(size + 1);

	if (!bytes)
		return false;
	end = start + read_bytes(code, start, bytes, size);
	for (uint64_t address = start, until; address < end; address = until) {
		const struct mark *mark = vec_floor(&code->marks, address, address);
		size_t next = mark ? (size_t)(mark - code->marks.items) + 1 : 0;
		enum instruction_set set = mark ? mark->set : code->usual_set;
		struct instruction instruction;

		until = next < code->marks.count ? MIN(code->marks.items[next].address, end) : end;
		for (struct reader rest = reader_of(bytes + (address - start), until - address);
		     set != DATA &&
		     decoder_next(code->decoders[set], &rest, until - rest.left, &instruction);)
			if (!visit(context, &instruction, code->decoders[set]))
				return true;
	}
	return true;
}

struct listing {
	struct instruction_list *list;
	bool failed;
};

static bool append(void *context, const struct instruction *instruction,
		   UNUSED struct decoder *decoder)
{
	struct listing *listing = context;

	listing->failed = !vec_push(&listing->list->all, *instruction);
	return !listing->failed;
}

bool code_list(struct code *code, uint64_t start, uint64_t end, struct instruction_list *list)
{
	struct listing listing = { list, false };

	return code_visit(code, start, end, append, &listing) && !listing.failed;
}

bool code_table_entry(const struct code *code, const struct jump_table *table, size_t index,
		      uint64_t *target)
{
	uint8_t bytes[8];
	struct reader entry =
		reader_of(bytes, read_bytes(code, table->address + index * table->entry_size, bytes,
					    table->entry_size));
	uint64_t value = reader_integer(&entry, table->entry_size);
	uint64_t sign = (uint64_t)table->is_signed << (8 * table->entry_size - 1);

	*target = (table->base + (((value ^ sign) - sign) << table->shift)) &
		  ~(uint64_t)code_is_arm32(code);
	return !entry.failed;
}

bool code_is_pointed_at(const struct code *code, uint64_t address)
{
	const struct pointer *pointer = vec_floor(&code->pointers, address, address);

	return pointer && pointer->address == address;
}

/* Those of the C and C++ libraries, whose code is in another file or ends with a jump. */
static bool is_known_to_stop(const char *name)
{
	/* clang-format off */
	static const char *const names[] = {
		"abort", "exit", "_exit", "_Exit", "quick_exit", "pthread_exit", "thrd_exit",
		"err", "errx", "verr", "verrx", "__assert_fail", "__stack_chk_fail", "__chk_fail",
		"longjmp", "_longjmp", "siglongjmp", "__longjmp_chk", "_Unwind_Resume",
		"__cxa_throw", "__cxa_rethrow", "__cxa_end_cleanup", "__cxa_bad_cast",
		"__cxa_bad_typeid", "__cxa_throw_bad_array_new_length", "_ZSt9terminatev",
	};
	/* clang-format on */
	size_t length = strcspn(name, "@");

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (strlen(names[i]) == length && !strncmp(name, names[i], length))
			return true;
	return !strncmp(name, "_ZSt", 4) &&
	       !strncmp(name + 4 + strspn(name + 4, "0123456789"), "__throw_", 8);
}

struct way_out {
	const struct symbol *function;
	uint64_t tail_calls[4];
	size_t tail_call_count;
	bool is_found, has_code;
};

static bool look_for_way_out(void *context, const struct instruction *instruction,
			     UNUSED struct decoder *decoder)
{
	struct way_out *way = context;
	bool leaves =
		instruction->flow == FLOW_JUMP && (instruction->target < way->function->start ||
						   instruction->target >= way->function->end);

	way->has_code = true;
	if (leaves && instruction->target && way->tail_call_count < ARRAY_SIZE(way->tail_calls))
		way->tail_calls[way->tail_call_count++] = instruction->target;
	else
		way->is_found = leaves || instruction->flow == FLOW_RETURN ||
				instruction->flow == FLOW_UNKNOWN;
	/* Assembly may run on into the next function. */
	if (instruction->address + instruction->size == way->function->end)
		way->is_found |= instruction->flow == FLOW_NEXT && instruction->work != WORK_NONE;
	return !way->is_found;
}

/* A compiler writes no return that cannot be reached, so finding one is enough. */
static bool may_return(struct code *code, uint64_t address, unsigned depth)
{
	struct way_out way = { .function = code_symbol(code, address) };
	uint32_t id;

	if (intern_find(&code->callees, &address, sizeof(address), &id))
		return code->callee_returns.items[id];
	if (!way.function || depth > MAX_TAIL_CALL_DEPTH)
		return true;

	bool returns = !is_known_to_stop(way.function->name);

	if (returns && !strchr(way.function->name, '@') &&
	    code_visit(code, way.function->start, way.function->end, look_for_way_out, &way) &&
	    way.has_code) {
		returns = way.is_found;
		while (!returns && way.tail_call_count)
			returns =
				may_return(code, way.tail_calls[--way.tail_call_count], depth + 1);
	}
	if (vec_reserve(&code->callee_returns, code->callees.count + 1U)) {
		id = intern_add(&code->callees, &address, sizeof(address));
		if (!code->callees.failed)
			code->callee_returns.items[id] = returns;
		code->callee_returns.count = code->callees.count;
	}
	return returns;
}

bool code_may_return(struct code *code, uint64_t address)
{
	return may_return(code, address, 0);
}
