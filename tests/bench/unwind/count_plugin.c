/*
 * A plugin for qemu-arm that prints, at each getppid(), the instructions run since the last one.
 * Debian ships no header for plugins, so the calls of interface version 1 are declared here.
 */
#include <inttypes.h>
#include <stdio.h>

enum {
	ARM_GETPPID = 64
};

struct block;

size_t qemu_plugin_tb_n_insns(const struct block *block);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*call)(uint64_t, struct block *));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block *block, void (*call)(unsigned, void *),
					  int flags, void *data);
void qemu_plugin_register_vcpu_syscall_ret_cb(uint64_t id,
					      void (*call)(uint64_t, unsigned, int64_t, int64_t));
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);

int qemu_plugin_version = 1;

/* The callbacks have no context to keep it in. */
static uint64_t instructions;

static void count_block(unsigned cpu, void *size)
{
	(void)cpu;
	instructions += (uintptr_t)size;
}

static void watch_block(uint64_t id, struct block *block)
{
	(void)id;
	qemu_plugin_register_vcpu_tb_exec_cb(block, count_block, 0,
					     (void *)qemu_plugin_tb_n_insns(block));
}

static void report(uint64_t id, unsigned cpu, int64_t number, int64_t result)
{
	(void)id, (void)cpu, (void)result;
	if (number != ARM_GETPPID)
		return;
	printf("%" PRIu64 " ", instructions);
	fflush(stdout);
	instructions = 0;
}

int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv)
{
	(void)info, (void)argc, (void)argv;
	qemu_plugin_register_vcpu_tb_trans_cb(id, watch_block);
	qemu_plugin_register_vcpu_syscall_ret_cb(id, report);
	return 0;
}
