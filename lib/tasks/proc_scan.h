/* Reads from /proc what no record will tell: the state from before we started, or before a loss. */
#pragma once

#include "tasks/process.h"

struct id_list {
	VEC(uint32_t) ids;
};

void id_list_free(struct id_list *list);
void proc_list_processes(struct id_list *pids);
void proc_list_threads(uint32_t pid, struct id_list *tids);
/* 0 if the process has gone. */
uint32_t proc_parent(uint32_t pid);
/* The process that a thread belongs to, or 0. */
uint32_t proc_process_of(uint32_t tid);

/* These leave what they cannot read as it was. */
struct thread *proc_read_thread(struct process *process, uint32_t tid);
bool proc_read_unit(struct process *process);
void proc_read_maps(struct process *process, struct images *images);
/* The innermost service or scope in the text of /proc/PID/cgroup, which it cuts up; or NULL. */
const char *cgroup_unit(char *text);
