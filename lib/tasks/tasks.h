/*
 * The processes that are being sampled, kept up to date by records that come in time order, from
 * the kernel or from a file.
 */
#pragma once

#include "tasks/process.h"

/* Where to learn what no record tells. Each function but the last may be NULL. */
struct task_source {
	/* Fills in a process that no record has introduced. */
	void (*read_process)(void *context, struct process *process);
	void (*read_maps)(void *context, struct process *process);
	/* Its user and its unit, which may have changed. */
	void (*read_owner)(void *context, struct process *process);
	bool (*read_name)(void *context, uint32_t tid, char name[TASK_NAME_SIZE]);
	/* On the wall clock; 0 if it is not known. */
	int64_t (*find_birth)(void *context, struct process *process);

	void (*note_mapping)(void *context, struct process *process, struct mapping *mapping);
	/* Before each frame in that mapping: finds the image's file, and may replace the image. */
	void (*open_image)(void *context, struct process *process, struct mapping *mapping);
	/* Whether a report will not find the file, so that its names must be saved now. */
	bool (*is_fleeting)(void *context, struct image *image);

	const struct file_access *access; /* for JIT maps, or NULL */
	int64_t patience;		  /* as in struct jit_source */
	void *context;
};

struct process_entry {
	uint64_t pid;
	struct process *process;
};

/* Zero it, then set the first group. */
struct tasks {
	struct task_source source;
	struct shares shares;
	uint32_t root;		 /* only it and its descendants are followed; 0 follows all */
	bool may_have_build_ids; /* in mmap records */

	struct images images;
	VEC(struct process_entry) processes; /* sorted */
	uint32_t round;			     /* files are looked at once in each */
	int64_t wall_offset;		     /* for new processes */
	/* A program has raised its privileges, and the kernel took its inherited events away. */
	bool has_privileged_exec;
};

/* A sample with its process as it was at that moment. Valid until the next call on the tasks. */
struct sample {
	struct sample_record record;
	struct process *process;
	struct thread *thread;
	unsigned scale; /* how many samples it stands for, as its process is over its share */
	bool is_dozing; /* so is its core, and that too is in the scale */
	bool is_spare;	/* it has no stack, and stands for lost ones too */
};

void tasks_free(struct tasks *tasks);
/* `now` is on the clock of the records. */
void tasks_begin_round(struct tasks *tasks, int64_t now);
/* Frees what exited a while ago; a task is still sampled for a moment after its exit record. */
void tasks_sweep(struct tasks *tasks);

/* Takes any record, and acts on fork, comm, mmap and exit. False if it is too short. */
bool tasks_apply(struct tasks *tasks, struct reader record, int64_t time);
/* Fills in all but the record. False if the sample is not to be counted. */
bool tasks_place_sample(struct tasks *tasks, struct sample *sample);
/* The mapping at that address with its image opened, or NULL. */
const struct mapping *tasks_find_code(struct tasks *tasks, struct process *process,
				      uint64_t address);
const struct jit_symbol *tasks_find_generated(struct tasks *tasks, struct process *process,
					      uint64_t address);

/* False when memory runs out. */
bool tasks_list_threads(const struct tasks *tasks, struct id_list *tids);

/* For sources. */
struct process *tasks_find(const struct tasks *tasks, uint32_t pid);
/* Takes the place of an earlier process with that ID. `parent` may be NULL. */
struct process *tasks_add(struct tasks *tasks, uint32_t pid, const struct process *parent);
/* False if the process's share has no room. */
bool tasks_map(struct tasks *tasks, struct process *process, const struct mmap_record *mmap,
	       int64_t time);
