#include "perf/events.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#include "base/text.h"
#include "perf/pfm_events.h"

#define HARDWARE(code) PERF_TYPE_HARDWARE, PERF_COUNT_HW_##code
#define SOFTWARE(code) PERF_TYPE_SOFTWARE, PERF_COUNT_SW_##code
#define CACHE(cache, operation, result)                                       \
	PERF_TYPE_HW_CACHE, PERF_COUNT_HW_CACHE_##cache |                     \
				    PERF_COUNT_HW_CACHE_OP_##operation << 8 | \
				    PERF_COUNT_HW_CACHE_RESULT_##result << 16

/* Our own table, because libpfm4 gives these exclude bits that a Cortex-A9 refuses. */
static const struct generic_event {
	const char *name, *alias;
	uint32_t type;
	uint64_t config;
	const char *description;
} generic_events[] = {
	{ "cycles", "cpu-cycles", HARDWARE(CPU_CYCLES), "processor cycles" },
	{ "instructions", "", HARDWARE(INSTRUCTIONS), "instructions" },
	{ "cache-references", "", HARDWARE(CACHE_REFERENCES), "cache accesses" },
	{ "cache-misses", "", HARDWARE(CACHE_MISSES), "cache misses" },
	{ "branches", "branch-instructions", HARDWARE(BRANCH_INSTRUCTIONS), "branches" },
	{ "branch-misses", "", HARDWARE(BRANCH_MISSES), "mispredicted branches" },
	{ "bus-cycles", "", HARDWARE(BUS_CYCLES), "bus cycles" },
	{ "ref-cycles", "", HARDWARE(REF_CPU_CYCLES), "cycles at the nominal frequency" },
	{ "stalled-cycles-frontend", "idle-cycles-frontend", HARDWARE(STALLED_CYCLES_FRONTEND),
	  "cycles waiting for instructions" },
	{ "stalled-cycles-backend", "idle-cycles-backend", HARDWARE(STALLED_CYCLES_BACKEND),
	  "cycles waiting to execute" },
	{ "L1-dcache-loads", "", CACHE(L1D, READ, ACCESS), "level 1 data cache reads" },
	{ "L1-dcache-load-misses", "", CACHE(L1D, READ, MISS), "level 1 data cache read misses" },
	{ "L1-dcache-stores", "", CACHE(L1D, WRITE, ACCESS), "level 1 data cache writes" },
	{ "L1-dcache-store-misses", "", CACHE(L1D, WRITE, MISS),
	  "level 1 data cache write misses" },
	{ "L1-icache-loads", "", CACHE(L1I, READ, ACCESS), "level 1 instruction cache reads" },
	{ "L1-icache-load-misses", "", CACHE(L1I, READ, MISS), "level 1 instruction cache misses" },
	{ "LLC-loads", "", CACHE(LL, READ, ACCESS), "last-level cache reads" },
	{ "LLC-load-misses", "", CACHE(LL, READ, MISS), "last-level cache read misses" },
	{ "LLC-stores", "", CACHE(LL, WRITE, ACCESS), "last-level cache writes" },
	{ "LLC-store-misses", "", CACHE(LL, WRITE, MISS), "last-level cache write misses" },
	{ "dTLB-loads", "", CACHE(DTLB, READ, ACCESS), "data TLB reads" },
	{ "dTLB-load-misses", "", CACHE(DTLB, READ, MISS), "data TLB read misses" },
	{ "dTLB-stores", "", CACHE(DTLB, WRITE, ACCESS), "data TLB writes" },
	{ "dTLB-store-misses", "", CACHE(DTLB, WRITE, MISS), "data TLB write misses" },
	{ "iTLB-loads", "", CACHE(ITLB, READ, ACCESS), "instruction TLB reads" },
	{ "iTLB-load-misses", "", CACHE(ITLB, READ, MISS), "instruction TLB misses" },
	{ "branch-loads", "", CACHE(BPU, READ, ACCESS), "branch predictor look-ups" },
	{ "branch-load-misses", "", CACHE(BPU, READ, MISS), "branch predictor misses" },
	{ "cpu-clock", "", SOFTWARE(CPU_CLOCK), "a timer on each CPU" },
	{ "task-clock", "", SOFTWARE(TASK_CLOCK), "a timer that runs with the task" },
	{ "page-faults", "faults", SOFTWARE(PAGE_FAULTS), "page faults" },
	{ "minor-faults", "", SOFTWARE(PAGE_FAULTS_MIN), "page faults served from memory" },
	{ "major-faults", "", SOFTWARE(PAGE_FAULTS_MAJ), "page faults served from storage" },
	{ "context-switches", "cs", SOFTWARE(CONTEXT_SWITCHES), "context switches" },
	{ "cpu-migrations", "migrations", SOFTWARE(CPU_MIGRATIONS), "moves to another CPU" },
	{ "alignment-faults", "", SOFTWARE(ALIGNMENT_FAULTS),
	  "unaligned accesses fixed by the kernel" },
	{ "emulation-faults", "", SOFTWARE(EMULATION_FAULTS),
	  "instructions emulated by the kernel" },
};

static bool find_generic(const char *name, struct event *event)
{
	for (const struct generic_event *generic = generic_events;
	     generic < generic_events + ARRAY_SIZE(generic_events); generic++) {
		if (!strcasecmp(name, generic->name) ||
		    (*name && !strcasecmp(name, generic->alias))) {
			text_copy(event->name, sizeof(event->name), generic->name);
			event->type = generic->type;
			event->config = generic->config;
			return true;
		}
	}
	return false;
}

const char *event_generic_name(uint32_t type, uint64_t config)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++)
		if (generic_events[i].type == type && generic_events[i].config == config)
			return generic_events[i].name;
	return NULL;
}

/* "r68" as perf has it, or "0x68" as the manuals do. */
static bool parse_raw(const char *name, struct event *event)
{
	const char *digits = name + (tolower((unsigned char)*name) == 'r');

	if (!strncasecmp(digits, "0x", 2))
		digits += 2;
	if (digits == name || !*digits || strlen(digits) > 16 ||
	    digits[strspn(digits, "0123456789abcdefABCDEF")])
		return false;
	event->type = PERF_TYPE_RAW;
	event->config = strtoull(digits, NULL, 16);
	snprintf(event->name, sizeof(event->name), "r%" PRIx64, event->config);
	return true;
}

const char *event_modifier(bool in_user, bool in_kernel)
{
	if (in_user == in_kernel)
		return "";
	return in_user ? ":u" : ":k";
}

bool event_parse(const char *name, const struct board_description *board, struct event *event,
		 struct error *error)
{
	char base[EVENT_NAME_SIZE - 2], code[24];

	text_copy(base, sizeof(base), name);
	*event = (struct event){ .user_only = text_ends_with(base, ":u"),
				 .kernel_only = text_ends_with(base, ":k") };
	if (event->user_only || event->kernel_only)
		base[strlen(base) - 2] = 0;
	if (!find_generic(base, event) && !parse_raw(base, event) && !pfm_events_find(base, event))
		return fail(error, "unknown event '%s'; 'carom events' lists those that work here",
			    name);

	snprintf(code, sizeof(code), "r%" PRIx64, event->config);
	event->is_approximate = board_list_has(board->approximate,
					       event->type == PERF_TYPE_RAW ? code : event->name);
	text_copy(base, sizeof(base), event->name);
	snprintf(event->name, sizeof(event->name), "%s%s", base,
		 event_modifier(!event->kernel_only, !event->user_only));
	return true;
}

static bool add_event(const char *name, const struct board_description *board,
		      struct event_list *list, struct error *error)
{
	struct event event;

	if (!event_parse(name, board, &event, error))
		return false;
	for (size_t i = 0; i < list->count; i++)
		if (!strcmp(list->events[i].name, event.name))
			return true;
	if (list->count == MAX_EVENTS)
		return fail(error, "at most %d events can be used at once", MAX_EVENTS);
	list->events[list->count++] = event;
	return true;
}

#define SEPARATORS ", \t"

/* `name` follows the @. A :u or :k after it goes for every event of the set. */
static bool add_set(char *name, const struct board_description *board, struct event_list *list,
		    struct error *error)
{
	char *modifier = name;
	const char *set = board_event_set(board, strsep(&modifier, ":"));
	char members[sizeof(board->event_sets->events)], modified[EVENT_NAME_SIZE], *rest;

	if (!set)
		return fail(error, "unknown event '@%s'; 'carom events' lists those that work here",
			    name);
	text_copy(members, sizeof(members), set);
	for (char *member = strtok_r(members, SEPARATORS, &rest); member;
	     member = strtok_r(NULL, SEPARATORS, &rest)) {
		snprintf(modified, sizeof(modified), "%s%s%s", member, modifier ? ":" : "",
			 modifier ?: "");
		if (!add_event(modified, board, list, error))
			return false;
	}
	return true;
}

bool event_list_parse(const char *names, const struct board_description *board,
		      struct event_list *list, struct error *error)
{
	CLEANUP(freep) char *copy = strdup(names);
	char *rest;

	list->count = 0;
	if (!copy)
		return fail_memory(error);
	for (char *name = strtok_r(copy, SEPARATORS, &rest); name;
	     name = strtok_r(NULL, SEPARATORS, &rest))
		if (!(*name == '@' ? add_set(name + 1, board, list, error)
				   : add_event(name, board, list, error)))
			return false;
	return list->count ||
	       fail(error, "no event is named; 'carom events' lists those that work here");
}

const char *event_list_mode(const struct event_list *list)
{
	const char *mode = "software";

	for (size_t i = 0; i < list->count; i++) {
		if (event_is_hardware(&list->events[i]))
			return "hardware";
		if (event_is_timer(&list->events[i]))
			mode = "timer";
	}
	return mode;
}

bool event_is_hardware(const struct event *event)
{
	return event->type != PERF_TYPE_SOFTWARE && event->type != PERF_TYPE_TRACEPOINT;
}

bool event_is_timer(const struct event *event)
{
	return event->type == PERF_TYPE_SOFTWARE && (event->config == PERF_COUNT_SW_CPU_CLOCK ||
						     event->config == PERF_COUNT_SW_TASK_CLOCK);
}

bool event_is_cycles(const struct event *event)
{
	return event->type == PERF_TYPE_HARDWARE && event->config == PERF_COUNT_HW_CPU_CYCLES;
}

void event_visit_names(void (*visit)(void *context, const char *name, const char *description),
		       void *context)
{
	for (size_t i = 0; i < ARRAY_SIZE(generic_events); i++)
		visit(context, generic_events[i].name, generic_events[i].description);
	pfm_events_visit(visit, context);
}
