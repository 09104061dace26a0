/* A running process as a source of counters. It is never stopped or written to. */
#pragma once

#include "counters/core.h"
#include "tasks/proc_scan.h"

struct live_process {
	uint32_t pid;
	const struct file_access *access;
	struct process_life life;
	uint32_t task;	    /* one of its threads that is alive */
	uint64_t stack_end; /* it moves with each exec */
	struct memory memory;
	struct open_file memory_file; /* closed with `memory` */
	uint32_t timeouts;	      /* of the access, before the reading */
};

/* Zero it and set the first two members; it must not move then. Free it even on failure. */
bool live_process_open(struct live_process *process, struct error *error);
void live_process_free(struct live_process *process);
/* After reading: false if its memory went away or did not answer, so that the reading has holes. */
bool live_process_is_unchanged(const struct live_process *process);

/* A program or library that a process may have loaded. */
struct live_object {
	const struct region *region;
	struct loaded_object loaded;
	struct elf_file *file;
	struct mapped_header header; /* only for one whose file is lost */
};

enum live_object_state {
	OBJECT_PLACED,	   /* `loaded` is ready */
	OBJECT_NOT_LOADED, /* it is no ELF file, or is mapped as mere data */
	OBJECT_FILE_LOST,  /* it is one, and the error says why its file cannot be had */
};

/* Steps to the next region that may start one. Zero it first, and free it after the last. */
bool live_object_next(const struct live_process *process, struct live_object *object);
/* Opens the file that is mapped there, even if it has been deleted. */
enum live_object_state live_object_open(const struct live_process *process,
					struct live_object *object, struct error *error);
void live_object_free(struct live_object *object);
