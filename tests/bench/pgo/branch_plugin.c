/*
 * A plugin for qemu-user that prints "INSTRUCTIONS TAKEN_BRANCHES" on standard error. A branch is
 * taken when a block does not start where the last one ended, so calls and returns count too.
 */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "qemu_plugin.h"

struct extent {
	uint64_t start, end, length;
};

int qemu_plugin_version = 1;

/* The programs have one thread. */
static uint64_t instructions, taken, last_end;

static void run_block(unsigned cpu, void *data)
{
	const struct extent *extent = data;

	(void)cpu;
	instructions += extent->length;
	taken += extent->start != last_end;
	last_end = extent->end;
}

static void watch_block(uint64_t id, struct block *block)
{
	size_t length = qemu_plugin_tb_n_insns(block);
	const struct instruction *last = qemu_plugin_tb_get_insn(block, length - 1);
	struct extent *extent = malloc(sizeof(*extent));

	(void)id;
	if (!extent)
		abort();
	extent->start = qemu_plugin_insn_vaddr(qemu_plugin_tb_get_insn(block, 0));
	extent->end = qemu_plugin_insn_vaddr(last) + qemu_plugin_insn_size(last);
	extent->length = length;
	qemu_plugin_register_vcpu_tb_exec_cb(block, run_block, NO_REGISTERS, extent);
}

static void report(uint64_t id, void *data)
{
	(void)id, (void)data;
	fprintf(stderr, "%" PRIu64 " %" PRIu64 "\n", instructions, taken);
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	(void)info, (void)argc, (void)argv;
	qemu_plugin_register_vcpu_tb_trans_cb(id, watch_block);
	qemu_plugin_register_atexit_cb(id, report, NULL);
	return 0;
}
