/* Debian ships no header for QEMU's plugins, so the calls of interface version 1 are here. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#define INLINE_ADD 0
#define NO_REGISTERS 0

struct block;
struct instruction;

size_t qemu_plugin_tb_n_insns(const struct block *block);
struct instruction *qemu_plugin_tb_get_insn(const struct block *block, size_t index);
uint64_t qemu_plugin_insn_vaddr(const struct instruction *instruction);
size_t qemu_plugin_insn_size(const struct instruction *instruction);
void qemu_plugin_register_vcpu_insn_exec_inline(struct instruction *instruction, int operation,
						void *counter, uint64_t step);
void qemu_plugin_register_vcpu_tb_exec_cb(struct block *block, void (*call)(unsigned, void *),
					  int flags, void *data);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*call)(uint64_t, struct block *));
void qemu_plugin_register_atexit_cb(uint64_t id, void (*call)(uint64_t, void *), void *data);
int qemu_plugin_install(uint64_t id, const void *info, int argc, char **argv);
