/* One process as it was at the time of the record being handled: its threads and its code. */
#pragma once

#include "tasks/images.h"
#include "tasks/jit_map.h"

#define TASK_NAME_SIZE 16

struct thread {
	uint64_t tid;
	char name[TASK_NAME_SIZE];
	int64_t exited_at; /* 0 while it lives */
	struct memo labels;
	int labels_cpu;
};

struct mapping {
	uint64_t start, end, offset;
	struct image *image;
};

struct process {
	uint32_t pid;
	char name[TASK_NAME_SIZE];
	char *unit;	     /* of systemd, or NULL */
	bool is_before_exec; /* the command that we started, while it is still a copy of us */
	VEC(struct thread) threads;   /* sorted */
	VEC(struct mapping) mappings; /* sorted, without overlaps */
	uint64_t code_version;	      /* changes with the mappings; no two processes share one */
	struct jit_map jit;
};

struct process *process_new(uint32_t pid);
void process_free(struct process *process);
/* Gives a new child its parent's code and unit. */
void process_inherit(struct process *child, const struct process *parent);
void process_forget_code(struct process *process);
/* The new mapping takes the place of whatever it overlaps. */
void process_map(struct process *process, struct images *images, const struct mmap_record *mmap,
		 int64_t age);
/* The same for an image of the caller's, which is NULL if memory ran out. */
void process_map_image(struct process *process, const struct mmap_record *mmap,
		       struct image *image);
const struct mapping *process_find_mapping(const struct process *process, uint64_t address);

struct thread *process_find_thread(const struct process *process, uint32_t tid);
/* Adds or renames a thread; the first one names the process. NULL when memory runs out. */
struct thread *process_name_thread(struct process *process, uint32_t tid, const char *name);
/* `unit` may be NULL. */
void process_set_unit(struct process *process, const char *unit);
