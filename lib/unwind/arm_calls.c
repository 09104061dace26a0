#include "unwind/arm_calls.h"

#include "unwind/arm_flow.h"

enum {
	MAX_STEPS = 1024,
	MAX_PLT_INSTRUCTIONS = 4,
	MAX_NAME_LENGTH = 4096,
	MAX_CHAIN_LENGTH = 256,
};

static bool find_section(const struct site *site, const char *name, GElf_Shdr *header)
{
	return gelf_getshdr(elf_file_section(site->image->file, name), header);
}

/* An entry of the PLT adds up its slot's address in ip, and jumps through that. 0 for other code.
 */
static uint32_t plt_slot(const struct site *call, struct view *code, uint32_t position)
{
	struct arm_op op = arm_decode(code, position);
	uint64_t address;

	if (op.action != ARM_ADD || op.rd != ARM_IP || op.rn != ARM_PC ||
	    !elf_file_address_of(call->image->file, position, &address))
		return 0;

	uint32_t slot = (uint32_t)address + 8;

	for (unsigned i = 1; i <= MAX_PLT_INSTRUCTIONS; i++) {
		slot += (uint32_t)op.immediate;
		if (op.action == ARM_LOAD && op.rn == ARM_IP && op_writes(&op, ARM_PC))
			return slot;
		if (op.action != ARM_ADD || op.rd != ARM_IP)
			break;
		op = arm_decode(code, position + 4 * i);
	}
	return 0;
}

/* GNU's hash of the name that is bound to the slot, or 0. */
static uint32_t hash_of_slot(const struct site *call, struct view *bytes, uint32_t slot)
{
	GElf_Shdr relocations, symbols, names;
	uint32_t hash = 5381, byte;

	if (!find_section(call, ".rel.plt", &relocations) ||
	    !find_section(call, ".dynsym", &symbols) || !find_section(call, ".dynstr", &names))
		return 0;

	uint64_t number = (slot - view_u32(bytes, relocations.sh_offset)) / 4;
	uint64_t relocation = relocations.sh_offset + number * sizeof(Elf32_Rel);
	uint32_t symbol = ELF32_R_SYM(view_u32(bytes, relocation + 4));
	uint64_t name =
		names.sh_offset + view_u32(bytes, symbols.sh_offset + symbol * sizeof(Elf32_Sym));

	if (view_u32(bytes, relocation) != slot || !symbol)
		return 0;
	for (unsigned i = 0; i < MAX_NAME_LENGTH && (byte = view_integer(bytes, name + i, 1)); i++)
		hash = hash * 33 + byte;
	return hash;
}

static bool may_export(const struct site *callee, uint32_t hash)
{
	struct view bytes = image_view(callee->image);
	GElf_Shdr table;

	if (!hash || !find_section(callee, ".gnu.hash", &table))
		return true;

	uint64_t bucket_count = view_u32(&bytes, table.sh_offset);
	uint32_t first = view_u32(&bytes, table.sh_offset + 4);
	uint64_t buckets =
		table.sh_offset + 16 + 4 * (uint64_t)view_u32(&bytes, table.sh_offset + 8);
	uint32_t symbol = bucket_count ? view_u32(&bytes, buckets + 4 * (hash % bucket_count)) : 0;

	for (unsigned i = 0; symbol >= first && i < MAX_CHAIN_LENGTH; i++) {
		uint32_t link = view_u32(&bytes, buckets + 4 * (bucket_count + symbol - first + i));

		if (link >> 1 == hash >> 1)
			return true;
		if (link & 1)
			break;
	}
	return false;
}

/* Follows tail calls too. */
static bool may_reach(struct view *code, uint32_t start, const struct site *call,
		      const struct site *callee)
{
	struct arm_flow *flow = call->flow;
	enum arm_event event;

	arm_flow_start(flow, code, start, false, MAX_STEPS);
	while ((event = arm_flow_next(flow)) != ARM_FLOW_END) {
		uint32_t offset = (flow->path.position & ~1U) + (callee->exact ? 0 : flow->op.size);
		bool returns = location_is_register(flow->destination, ARM_LR) ||
			       op_writes(&flow->op, ARM_SP);

		if (event == ARM_FLOW_STEP && callee->image == call->image &&
		    offset == callee->offset)
			return true;
		if (event == ARM_FLOW_JUMP && !returns)
			return true;
	}
	return !flow->steps_left;
}

bool arm_call_leads_to(const struct site *call, const struct site *callee)
{
	struct view code = image_view(call->image);
	struct arm_op op =
		arm_decode(&code, ((uint32_t)call->offset | (call->mode == MODE_THUMB)) - 4);

	if (op.action != ARM_CALL)
		return true;

	uint32_t slot = plt_slot(call, &code, op.target);

	if (!slot)
		return may_reach(&code, op.target, call, callee);
	return !callee->image || may_export(callee, hash_of_slot(call, &code, slot));
}
