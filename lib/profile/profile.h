/*
 * The one in-memory model. Every source makes a profile and every view takes one.
 *
 * All its parts are interned and named by number. Number 0 is always "none": the empty string, the
 * unknown object, the empty stack, no labels. When memory runs out an addition gives 0 and
 * profile_failed() turns true, so callers check once, at the end.
 */
#pragma once

#include "base/intern.h"
#include "elf/elf_file.h"

/* The values of these enums are stored. */
enum object_kind {
	OBJECT_UNKNOWN = 0,   /* an address in no known mapping */
	OBJECT_ELF = 1,	      /* offsets are file offsets */
	OBJECT_KERNEL = 2,    /* offsets count from _stext */
	OBJECT_MODULE = 3,    /* offsets count from the module's base */
	OBJECT_JIT = 4,	      /* named by a perf map; offsets count from the function's start */
	OBJECT_ANONYMOUS = 5, /* other code with no file */
	OBJECT_CUT = 6,	      /* the root of a stack that ends early; the offset is a cut_reason */
	OBJECT_GAP = 7,	      /* frames are missing here, and its callers were found by a search */
};

enum cut_reason {
	CUT_NO_RULE = 0,
	CUT_SNAPSHOT_ENDED = 1,
	CUT_TOO_DEEP = 2,
	CUT_ROLLED_UP = 3,
	CUT_UNREADABLE = 4,
	CUT_STARVED = 5,
	CUT_REASON_COUNT
};

struct object {
	/* Link-time address minus file offset of its code; a debug file alone does not tell. */
	uint64_t bias;
	uint32_t path;
	uint8_t kind;
	uint8_t identity_kind;
	struct build_id identity; /* unused bytes are zero */
	bool has_bias;
};

struct frame {
	uint64_t offset;
	uint32_t object : 31;
	uint32_t is_return : 1; /* a return address, not an exact PC */
	uint32_t saved_name;	/* of kernel and JIT code, whose addresses are reused */
};

/* A function that no host can find later: of the vDSO, a deleted file or a module just loaded. */
struct saved_symbol {
	uint64_t offset, size;
	uint32_t object;
	uint32_t name; /* 0 for a function that was found without symbols */
};

/* A stack is its innermost frame on top of a shorter stack, whose number is always lower. */
struct stack {
	uint32_t caller;
	uint32_t frame;
};

struct label {
	uint32_t key, value;
};

struct row {
	uint32_t event; /* its name */
	uint32_t labels;
	uint32_t stack;
};

struct amount {
	uint64_t samples;
	uint64_t weight; /* events that the samples stand for; nanoseconds for a timer */
	/*
	 * Where one real sample is counted as n, the variance of `samples` is n * n and not n. This
	 * is the excess, which adds up as the others do. See amount_real_samples().
	 */
	uint64_t thinning;
	uint64_t longest; /* of its waits; views fill it in from the labels */
};

/* One sample, or one piece of a wait. See profile/trace.h. */
struct timed_row {
	int64_t time; /* since boot */
	uint64_t weight;
	uint32_t row;
	uint32_t samples;
};

#define PROFILE_MAX_LABELS 32

#define LABEL_PROCESS "process"
#define LABEL_PID "pid"
#define LABEL_THREAD "thread"
#define LABEL_TID "tid"
#define LABEL_CPU "cpu"
#define LABEL_UNIT "unit"
#define LABEL_PHASE "phase"
#define LABEL_BOARD "board"
#define LABEL_FIRMWARE "firmware"
#define LABEL_SLICE "slice" /* a part of a view's timeline; never stored */
#define LABEL_BOOT "boot"   /* never stored */
/* The value that stands for the smallest of too many. */
#define LABEL_OTHERS "[others]"

/*
 * Facts say how good the data is. Each is a key, a text and a number; merging adds the numbers.
 * Where no number is named here, it is the time for which the fact held.
 */
#define FACT_DURATION "duration"
#define FACT_MODE "mode"	   /* text: hardware, weighted or timer */
#define FACT_EVENT "event"	   /* text: the name of the first event asked for */
#define FACT_RATE "rate"	   /* text: samples per second of a busy core */
#define FACT_CAVEAT "caveat"	   /* text: a sentence for every view to show */
#define FACT_ESTIMATE "estimate"   /* text: an event whose counts are approximate */
#define FACT_LOST "lost"	   /* records that the kernel had no room for */
#define FACT_STOOD_IN "stood-in"   /* lost samples that spare ones stand for */
#define FACT_THROTTLED "throttled" /* times that the kernel stopped an event */
#define FACT_GAP "gap"		   /* text: a CPU that was busy and gave no samples */
#define FACT_DROPPED "dropped"	   /* samples that could not be kept */
/* Text: a process that passed its share of the recorder; number: its samples meanwhile. */
#define FACT_OVER_MEMORY "over-memory"
#define FACT_OVER_TIME "over-time"
#define FACT_DOZED "dozed" /* samples that fewer stand for, as their core had been idle */
#define FACT_BUSY "busy"   /* text: an online CPU; number: its time outside the idle loop */

struct profile {
	struct intern strings, objects, frames, stacks, label_sets, rows, facts, symbols;
	VEC(struct amount) amounts; /* by row */
	VEC(uint64_t) fact_numbers; /* by fact */
	VEC(struct timed_row) trace;
	bool is_timed; /* the trace has all that the amounts do */
	bool failed;
};

struct profile *profile_new(void);
void profile_free(struct profile *profile);
DEFINE_CLEANUP(struct profile, profile_free)
bool profile_failed(const struct profile *profile);
/* A measure of the memory it holds, in table entries. */
size_t profile_entries(const struct profile *profile);

uint32_t profile_add_string(struct profile *profile, const char *text);
/* Fills in the object's path. */
uint32_t profile_add_object(struct profile *profile, const char *path, struct object object);
void profile_add_symbol(struct profile *profile, struct saved_symbol symbol);
uint32_t profile_add_frame(struct profile *profile, struct frame frame);
uint32_t profile_add_stack(struct profile *profile, uint32_t caller, uint32_t frame);
/* The stack that holds only a [cut] root. */
uint32_t profile_add_cut(struct profile *profile, enum cut_reason reason);
/* The frame [gap]. */
uint32_t profile_add_gap(struct profile *profile);
/* Sorts `labels`. Keys must differ. */
uint32_t profile_add_labels(struct profile *profile, struct label *labels, size_t count);
struct label profile_make_label(struct profile *profile, const char *key, const char *value);
/* Returns the number of the row. */
uint32_t profile_add_amount(struct profile *profile, struct row row, struct amount amount);
void profile_add_fact(struct profile *profile, const char *key, const char *text, uint64_t number);

/* What these return is valid until the next addition. */
static inline const char *profile_string(const struct profile *profile, uint32_t id)
{
	return intern_key(&profile->strings, id);
}

static inline const struct object *profile_object(const struct profile *profile, uint32_t id)
{
	return intern_key(&profile->objects, id);
}

static inline const struct frame *profile_frame(const struct profile *profile, uint32_t id)
{
	return intern_key(&profile->frames, id);
}

static inline const struct stack *profile_stack(const struct profile *profile, uint32_t id)
{
	return intern_key(&profile->stacks, id);
}

static inline const struct saved_symbol *profile_symbol(const struct profile *profile, uint32_t id)
{
	return intern_key(&profile->symbols, id);
}

static inline const struct row *profile_row(const struct profile *profile, uint32_t id)
{
	return intern_key(&profile->rows, id);
}

const struct label *profile_labels(const struct profile *profile, uint32_t id, size_t *count);
/* The value of `key` in a label set, or NULL. */
const char *profile_label(const struct profile *profile, uint32_t labels, const char *key);

struct fact {
	const char *key, *text;
	uint64_t number;
};

/* Steps through the facts with that key, or all for NULL. `cursor` starts at 0. */
bool profile_next_fact(const struct profile *profile, const char *key, uint32_t *cursor,
		       struct fact *fact);
uint64_t profile_fact_sum(const struct profile *profile, const char *key);
bool profile_has_fact(const struct profile *profile, const char *key, const char *text);
/* The total of one event; for NULL, of all that are sampled, which leaves out waits. */
struct amount profile_total(const struct profile *profile, const char *event);
/* The event that views show unless told: the leading one for longest. "" if there is none. */
const char *profile_main_event(const struct profile *profile);

static inline void amount_add(struct amount *sum, struct amount amount)
{
	sum->samples += amount.samples;
	sum->weight += amount.weight;
	sum->thinning += amount.thinning;
	sum->longest = MAX(sum->longest, amount.longest);
}

/* A wait that has not ended has a weight, but is no sample yet. */
static inline bool amount_is_empty(struct amount amount)
{
	return !amount.samples && !amount.weight;
}

static inline struct amount amount_of(uint64_t samples, uint64_t weight)
{
	return (struct amount){ .samples = samples, .weight = weight };
}

/* The same, with only `real` samples behind it. */
struct amount amount_thinned(uint64_t samples, uint64_t weight, uint64_t real);
/* How many samples of one weight would be as certain as these: Kish's effective size. */
double amount_real_samples(struct amount amount);
