/*
 * Registers and a copy of the stack in, frames out. The unwinder opens no paths and reads no
 * process: all it knows comes through these calls. Nothing here is thread-safe.
 */
#pragma once

#include "elf/elf_file.h"

enum unwind_machine {
	UNWIND_ARM,
	UNWIND_X86_64,
	UNWIND_AARCH64,
};

#define UNWIND_MAX_REGISTERS 33
/* Threads whose last stack is remembered, by their number modulo this. */
#define UNWIND_THREAD_SLOTS 8

/* The sample_regs_user to ask of that machine's kernel. */
uint64_t unwind_register_mask(enum unwind_machine machine);

/* One ELF file, shared by all processes that map it. */
struct unwind_image;

enum unwind_companion {
	UNWIND_TABLE, /* made by unwind_table_make() */
	UNWIND_DEBUG_FILE,
};

/*
 * Fills `source`, which the image takes over, or gives false. It is called from unwind_stack(), at
 * most once for each kind. A companion with another build ID is ignored.
 */
typedef bool unwind_open_companion(void *context, const struct elf_file *file,
				   enum unwind_companion kind, struct byte_source *source);

/*
 * Borrows `file`, which must outlive the image; `open_companion` may be NULL. Nothing is read until
 * a stack passes through the image. NULL when memory runs out.
 */
struct unwind_image *unwind_image_new(const struct elf_file *file,
				      unwind_open_companion *open_companion, void *context);
/* Allowed at any time outside unwind_stack(), before or after the unwinder is freed. */
void unwind_image_free(struct unwind_image *image);
DEFINE_CLEANUP(struct unwind_image, unwind_image_free)

#define GO_NAME_SIZE 4096

struct go_name {
	uint64_t start, end;
	char text[GO_NAME_SIZE];
};

/* The Go function at a link-time address, if a stack has passed through the image. */
bool unwind_image_name_go_code(struct unwind_image *image, uint64_t address, struct go_name *found);

enum unwind_place_kind {
	UNWIND_IN_IMAGE,
	UNWIND_IN_ANONYMOUS, /* generated code, or a file that cannot be read */
	UNWIND_IN_SIGPAGE,
	UNWIND_IN_VECTORS,
};

struct unwind_place {
	enum unwind_place_kind kind;
	struct unwind_image *image; /* for UNWIND_IN_IMAGE; NULL counts as anonymous */
	uint64_t offset;	    /* of the address, in the file or the mapping */
	void *object;		    /* the caller's own; copied to the frame */
};

struct unwind_input {
	enum unwind_machine machine; /* whose unwind_register_mask() was used */
	bool is_32_bit;		     /* the sample's ABI is PERF_SAMPLE_REGS_ABI_32 */
	bool in_kernel;		     /* the registers were saved on entry to the kernel */
	const uint64_t *registers;   /* one for each bit of the mask, lowest first */
	uint64_t missing_registers;  /* a bit for each of those that is not known */
	const uint8_t *stack;	     /* from the stack pointer upwards */
	size_t stack_size;	     /* the valid part: perf's dyn_size */
	/* Fills `place` and returns true if the address is in an executable mapping. */
	bool (*locate)(void *context, uint64_t address, struct unwind_place *place);
	void *context;
	/*
	 * Optional. While `locate` gives the same answers, keep the version, and never use it again
	 * after that. The frames that a thread shares with its last stack then cost little.
	 */
	uint64_t code_version;
	uint32_t thread;
};

struct unwind_frame {
	void *object;	 /* NULL if the sampled PC is in no mapping; `offset` is then the PC */
	uint64_t offset; /* without the Thumb bit, and not stepped back into the call */
	bool exact;	 /* the next instruction to run, as opposed to the one after a call */
	bool is_gap;	 /* no frame: some are missing here, and the next one is a guess */
};

enum unwind_end {
	UNWIND_COMPLETE,       /* at the start of the program, a thread or a fiber */
	UNWIND_CUT_SNAPSHOT,   /* the next frame lies outside the copy of the stack */
	UNWIND_CUT_NO_RULE,    /* the last frame's code does not reveal its caller */
	UNWIND_CUT_DEPTH,      /* `frames` is full */
	UNWIND_CUT_UNREADABLE, /* a file could not be read just now */
};

struct unwind_result {
	size_t count; /* at least 1, unless max_frames is 0 */
	enum unwind_end end;
};

/* The caches, whose size is fixed. An image must be used with one unwinder only. */
struct unwinder;

/* NULL when memory runs out. */
struct unwinder *unwinder_new(void);
void unwinder_free(struct unwinder *unwinder);
DEFINE_CLEANUP(struct unwinder, unwinder_free)

/* Fills `frames`, innermost first. */
struct unwind_result unwind_stack(struct unwinder *unwinder, const struct unwind_input *input,
				  struct unwind_frame *frames, size_t max_frames);
