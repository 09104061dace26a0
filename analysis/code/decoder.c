#include "base/late.h"
#include "code/describe.h"

#define DIGITS(number) #number
#define CAPSTONE_LIBRARY(major) "libcapstone.so." DIGITS(major)

const bool decoder_is_built_in = true;

static struct late_library capstone = { .name = CAPSTONE_LIBRARY(CS_API_MAJOR) };

static const struct architecture {
	const char *name;
	cs_arch arch;
	cs_mode mode;
	uint8_t smallest_size;
	void (*describe)(const cs_insn *, struct recent_instructions *, struct instruction *);
} architectures[SET_COUNT] = {
	[SET_ARM] = { "ARM", CS_ARCH_ARM, CS_MODE_ARM, 4, describe_arm },
	[SET_THUMB] = { "Thumb", CS_ARCH_ARM, CS_MODE_THUMB, 2, describe_arm },
	[SET_AARCH64] = { "AArch64", CS_ARCH_ARM64, CS_MODE_ARM, 4, describe_aarch64 },
	[SET_X86_64] = { "x86-64", CS_ARCH_X86, CS_MODE_64, 1, describe_x86_64 },
};

struct decoder {
	const struct architecture *architecture;
	csh handle;
	cs_insn *decoded;
	struct recent_instructions recent;
	uint64_t next_address;
	bool is_unknown;
	char text[sizeof(cs_insn)];
};

static cs_err open_capstone(struct decoder *decoder)
{
	const struct architecture *architecture = decoder->architecture;
	cs_err status =
		LATE(capstone, cs_open)(architecture->arch, architecture->mode, &decoder->handle);

	if (status)
		return status;
	status = LATE(capstone, cs_option)(decoder->handle, CS_OPT_DETAIL, CS_OPT_ON);
	if (status)
		return status;
	decoder->decoded = LATE(capstone, cs_malloc)(decoder->handle);
	return decoder->decoded ? CS_ERR_OK : CS_ERR_MEM;
}

struct decoder *decoder_new(enum instruction_set set, struct error *error)
{
	CLEANUP(decoder_freep) struct decoder *decoder = calloc(1, sizeof(*decoder));

	if (!decoder) {
		(void)fail_memory(error);
		return NULL;
	}
	if (!late_library_load(&capstone)) {
		error_format(error, 0, "reading machine code needs capstone: %s", capstone.problem);
		return NULL;
	}
	decoder->architecture = &architectures[set];

	cs_err status = open_capstone(decoder);

	if (status) {
		error_format(error, 0, "capstone cannot decode %s: %s", architectures[set].name,
			     LATE(capstone, cs_strerror)(status));
		return NULL;
	}
	return TAKE(decoder);
}

void decoder_free(struct decoder *decoder)
{
	if (!decoder)
		return;
	if (decoder->decoded)
		LATE(capstone, cs_free)(decoder->decoded, 1);
	if (decoder->handle)
		LATE(capstone, cs_close)(&decoder->handle);
	free(decoder);
}

static size_t size_of_unknown(const struct decoder *decoder, struct reader bytes)
{
	bool is_wide =
		decoder->architecture == &architectures[SET_THUMB] && reader_u16(&bytes) >= 0xe800;

	return is_wide ? 4 : decoder->architecture->smallest_size;
}

/* The three architectures do not use one mnemonic in two senses. */
static enum relation relation_of(const cs_insn *decoded)
{
	if (is_named(decoded, "beq b.eq cbz tbz je"))
		return RELATION_EQUAL;
	if (is_named(decoded, "bne b.ne cbnz tbnz jne"))
		return RELATION_UNEQUAL;
	if (is_named(decoded, "blt ble blo bls bmi b.lt b.le b.lo b.ls b.mi jl jb js"))
		return RELATION_LESS;
	if (is_named(decoded, "bgt bge bhs bhi bpl b.gt b.ge b.hs b.hi b.pl jg ja jns"))
		return RELATION_GREATER;
	return RELATION_UNKNOWN;
}

bool decoder_next(struct decoder *decoder, struct reader *bytes, uint64_t address,
		  struct instruction *instruction)
{
	struct reader rest = *bytes;

	if (!bytes->left)
		return false;
	if (address != decoder->next_address)
		decoder->recent = (struct recent_instructions){ 0 };
	*instruction = (struct instruction){ .address = address };
	decoder->is_unknown = !LATE(capstone, cs_disasm_iter)(
		decoder->handle, &rest.next, &rest.left, &address, decoder->decoded);
	if (decoder->is_unknown) {
		instruction->size = (uint8_t)MIN(size_of_unknown(decoder, *bytes), bytes->left);
		instruction->flow = FLOW_UNKNOWN;
	} else {
		instruction->size = (uint8_t)decoder->decoded->size;
		decoder->architecture->describe(decoder->decoded, &decoder->recent, instruction);
		instruction->uses_stack = strstr(decoder->decoded->op_str, "[sp") ||
					  strstr(decoder->decoded->op_str, "[rsp");
		if (instruction->flow == FLOW_JUMP)
			instruction->relation = relation_of(decoder->decoded);
	}
	if (instruction->flow != FLOW_NEXT && !instruction->is_conditional)
		decoder->recent = (struct recent_instructions){ 0 };
	decoder->next_address = instruction->address + instruction->size;
	reader_bytes(bytes, instruction->size);
	return true;
}

const char *decoder_text(struct decoder *decoder)
{
	const cs_insn *decoded = decoder->decoded;

	if (decoder->is_unknown)
		return "(unknown)";
	snprintf(decoder->text, sizeof(decoder->text), "%s%s%s", decoded->mnemonic,
		 *decoded->op_str ? " " : "", decoded->op_str);
	return decoder->text;
}

bool is_in_group(const cs_insn *decoded, unsigned group)
{
	return memchr(decoded->detail->groups, (int)group, decoded->detail->groups_count);
}

bool is_named(const cs_insn *decoded, const char *prefixes)
{
	for (size_t length; *prefixes; prefixes += length + !!prefixes[length]) {
		length = (size_t)(strchrnul(prefixes, ' ') - prefixes);
		if (*prefixes == *decoded->mnemonic &&
		    !strncmp(decoded->mnemonic, prefixes, length))
			return true;
	}
	return false;
}
