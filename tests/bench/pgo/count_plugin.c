/*
 * A plugin for qemu-user that prints "ADDRESS COUNT" on standard error for each instruction that
 * ran.
 */
#include <inttypes.h>
#include <stdio.h>

#include "qemu_plugin.h"

/* A static program is linked below this. */
#define ADDRESS_LIMIT (8 << 20)

int qemu_plugin_version = 1;

/* The callbacks have no context to keep it in. */
static uint64_t counts[ADDRESS_LIMIT];

static void watch_block(uint64_t id, struct block *block)
{
	(void)id;
	for (size_t i = 0; i < qemu_plugin_tb_n_insns(block); i++) {
		struct instruction *instruction = qemu_plugin_tb_get_insn(block, i);
		uint64_t address = qemu_plugin_insn_vaddr(instruction);

		if (address < ADDRESS_LIMIT)
			qemu_plugin_register_vcpu_insn_exec_inline(instruction, INLINE_ADD,
								   &counts[address], 1);
	}
}

static void report(uint64_t id, void *data)
{
	(void)id, (void)data;
	for (unsigned address = 0; address < ADDRESS_LIMIT; address++)
		if (counts[address])
			fprintf(stderr, "%#x %" PRIu64 "\n", address, counts[address]);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	(void)info, (void)argc, (void)argv;
	qemu_plugin_register_vcpu_tb_trans_cb(id, watch_block);
	qemu_plugin_register_atexit_cb(id, report, NULL);
	return 0;
}
