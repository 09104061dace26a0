/* A folder that capture.c has filled, ready to be unwound. */
#pragma once

#include "base/buffer.h"
#include "snapshot.h"
#include "unwind/unwind.h"

struct recorded_mapping {
	uint64_t start, end, offset;
	char path[PATH_MAX];
	enum unwind_place_kind kind;
	struct elf_file *file;
	struct unwind_image *image;
};

struct recording {
	enum unwind_machine machine;
	const char *debug_root; /* holds usr/lib/debug */
	VEC(struct recorded_mapping) mappings;
	struct buffer samples;
	VEC(struct snapshot_header) headers; /* copied, since they are not aligned in `samples` */
	VEC(struct unwind_input) inputs;
};

/* Reads the current folder. The unwinder is offered debug files only if `use_debug_files`. */
bool recording_load(struct recording *recording, bool use_debug_files, struct error *error);
void recording_release(struct recording *recording);
const struct recorded_mapping *recording_find(const struct recording *recording, uint64_t address);
/* PATH.debug, or the file under debug_root with that build ID; -1 if there is neither. */
int recording_open_debug_file(const struct recording *recording,
			      const struct recorded_mapping *mapping);
/* The frame's run-time address. */
uint64_t frame_address(const struct unwind_frame *frame);
