/* What /proc says of processes. */
#pragma once

#include "tasks/file_access.h"

#define TASK_NAME_SIZE 16
#define UNIT_NAME_SIZE 256

struct id_list {
	VEC(uint32_t) ids;
};

void id_list_free(struct id_list *list);
void proc_list_processes(const struct file_access *access, struct id_list *pids);
void proc_list_threads(const struct file_access *access, uint32_t pid, struct id_list *tids);
/* 0 if the process has gone. */
uint32_t proc_parent(const struct file_access *access, uint32_t pid);
/* The process that a thread belongs to, or 0. */
uint32_t proc_process_of(const struct file_access *access, uint32_t tid);
bool proc_read_name(const struct file_access *access, uint32_t tid, char name[TASK_NAME_SIZE]);
/* In KiB; 0 only for a kernel thread, and for one that has ended. */
bool proc_read_resident_size(const struct file_access *access, uint32_t tid, uint32_t *size);

struct process_owner {
	uint32_t user;
	char unit[UNIT_NAME_SIZE]; /* the innermost service or scope of systemd, or "" */
};

/* The user is filled in even where the kernel has no cgroups and this gives false. */
bool proc_read_owner(const struct file_access *access, uint32_t pid, struct process_owner *owner);

struct process_life {
	uint64_t started; /* in nanoseconds since boot */
	bool is_fork;	  /* it has not called exec, so it may have its parent's counts */
	bool is_over;	  /* its first thread has ended, or it is the kernel's */
	bool is_runnable;
	char name[TASK_NAME_SIZE];
};

/* False if there is no such process. */
bool proc_read_life(const struct file_access *access, uint32_t pid, struct process_life *life);
/* The text of its maps, or NULL. `tid` gets the thread that showed them. */
char *proc_read_maps(const struct file_access *access, uint32_t pid, uint32_t *tid,
		     struct buffer *text);
