/* One process as it was at the time of the record being handled: its threads and its code. */
#pragma once

#include "tasks/images.h"
#include "tasks/jit_map.h"
#include "tasks/proc_scan.h"

struct thread {
	uint64_t tid;
	char name[TASK_NAME_SIZE];
	uint64_t serial;   /* changes with its name */
	int64_t exited_at; /* 0 while it lives */
};

struct mapping {
	uint64_t start, end, offset;
	struct image *image;
	int64_t made_at; /* no later than this, on the clock of the records */
};

struct code_range {
	uint64_t start, end;
};

/* Its resident memory, in KiB, as vitals/census.c follows it. */
struct footprint {
	uint32_t size, peak;
	float growth; /* of the peak, fading with time */
	clockid_t clock;
	int64_t cpu_time; /* on that clock, when the size was read */
	uint64_t serial;  /* the process's, at the last look */
	bool is_settled, is_listed;
	bool has_no_memory; /* a kernel thread */
};

struct process {
	uint32_t pid;
	char name[TASK_NAME_SIZE];
	char *unit;	     /* of systemd, or NULL */
	uint64_t serial;     /* changes with its name and its unit */
	bool is_before_exec; /* the command that we started, while it is still a copy of us */
	VEC(struct thread) threads;   /* sorted */
	VEC(struct mapping) mappings; /* sorted, without overlaps */
	uint64_t code_version;	      /* changes with the mappings; no two processes share one */
	bool needs_maps;	      /* some of its mappings were missed */
	bool is_new_program;	      /* its next mapping is the first after an exec */
	struct code_range program;    /* that mapping, which it never unloads */

	int64_t forked_at;   /* on the clock of the records; 0 if that was not seen */
	int64_t started_at;  /* since boot; 0 until a source has needed it */
	int64_t wall_offset; /* the wall clock minus the time since boot, when it was first seen */
	struct jit_map jit;
	uint32_t jit_round;			  /* in which that was last read */
	int64_t jit_missing_since, jit_sought_at; /* while it has no such file */

	struct footprint footprint;
	struct share *share;
	struct charge charge; /* for its mappings */
};

/* Takes over `share`, which is NULL if memory ran out. */
struct process *process_new(uint32_t pid, struct share *share);
void process_free(struct process *process);
/* Gives a new child its parent's code. These two give false if its share has no room. */
bool process_inherit_code(struct process *child, const struct process *parent);
/* The new mapping takes the place of whatever it overlaps. */
bool process_map(struct process *process, struct mapping added);
/* For a mapping whose file has turned out to be another. */
void process_replace_image(struct process *process, struct mapping *mapping, struct image *image);
void process_forget_mappings(struct process *process);
struct mapping *process_find_mapping(const struct process *process, uint64_t address);

struct thread *process_find_thread(const struct process *process, uint32_t tid);
/* Adds or renames a thread; the first one names the process. NULL when memory runs out. */
struct thread *process_name_thread(struct process *process, uint32_t tid, const char *name);
/* A thread that has not exited, or else the first. */
uint32_t process_living_thread(const struct process *process);
/* `unit` may be NULL. */
void process_set_unit(struct process *process, const char *unit);
