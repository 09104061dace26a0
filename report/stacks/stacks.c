#include <inttypes.h>

#include "base/text.h"
#include "cli/input.h"
#include "sampler/request.h"
#include "stacks/gather.h"
#include "view/json_output.h"
#include "wall/own_code.h"

struct printer {
	const struct process_sighting *process;
	struct own_code own;
	struct buffer name, scratch;
};

static void printer_free(struct printer *printer)
{
	own_code_free(&printer->own);
	buffer_free(&printer->name);
	buffer_free(&printer->scratch);
}

/* One function of a frame, which has more if calls were inlined. Valid during the visit. */
struct shown_frame {
	const char *function, *object;
	const struct source_location *location;
};

typedef void frame_visitor(struct printer *printer, const struct shown_frame *frame, void *context);

/* Innermost first. */
static void visit_frames(struct printer *printer, uint32_t stack, frame_visitor *visit,
			 void *context)
{
	const struct profile *profile = printer->process->profile;
	struct symbolizer *symbolizer = printer->own.symbolizer;
	CLEANUP(buffer_free) struct buffer object = { 0 };
	struct source_location chain[MAX_INLINE_DEPTH];

	for (; stack; stack = profile_stack(profile, stack)->caller) {
		uint32_t id = profile_stack(profile, stack)->frame;
		const struct frame *frame = profile_frame(profile, id);
		size_t length = symbolizer_resolve(symbolizer, profile, id, true, chain);

		for (size_t i = 0; i < length; i++)
			visit(printer,
			      &(struct shown_frame){
				      symbolizer_shown_name(&printer->name, symbolizer, profile,
							    frame, &chain[i]),
				      object_short_name(&object, profile, frame->object),
				      &chain[i] },
			      context);
	}
}

/* The thread's own function that waits. */
static const char *waiting_function(struct printer *printer, uint32_t stack)
{
	const struct profile *profile = printer->process->profile;
	uint32_t id = profile_stack(profile, own_code_stack(&printer->own, stack))->frame;
	struct source_location chain[MAX_INLINE_DEPTH];

	symbolizer_resolve(printer->own.symbolizer, profile, id, false, chain);
	return symbolizer_shown_name(&printer->name, printer->own.symbolizer, profile,
				     profile_frame(profile, id), chain);
}

static void put(struct printer *printer, const char *before, const char *text)
{
	printf("%s%s", before, text_printable(&printer->scratch, text, ""));
}

static void put_thread_name(struct printer *printer, const char *before,
			    const struct thread_sighting *thread)
{
	put(printer, before, thread->name);
	printf(" (%" PRIu32 ")", thread->tid);
}

static void put_frame(struct printer *printer, const struct shown_frame *frame,
		      UNUSED void *context)
{
	put(printer, "    ", frame->function);
	if (strcmp(frame->function, frame->object) != 0)
		put(printer, "  ", frame->object);
	if (frame->location->file && frame->location->line) {
		put(printer, "  ", frame->location->file);
		printf(":%u", frame->location->line);
	}
	putchar('\n');
}

static const char *state_name(const struct thread_sighting *thread)
{
	static const char *const names[] = {
		[LOOK_ASLEEP] = "waiting", [LOOK_RUNNING] = "running", [LOOK_FAILED] = "ended"
	};

	return names[thread->seen.result];
}

static void put_heading(struct printer *printer, const char *before,
			const struct thread_sighting *thread)
{
	const struct thread_sighting *owner = find_sighted(printer->process, thread->seen.owner);

	put_thread_name(printer, before, thread);
	printf(": %s", state_name(thread));
	if (thread->seen.stack)
		put(printer, " in ", waiting_function(printer, thread->seen.stack));
	if (owner)
		put_thread_name(printer, " for a mutex held by ", owner);
	if (thread->seen.result == LOOK_RUNNING)
		printf("; 'carom top -p %" PRIu32 "' shows where", printer->process->pid);
	putchar('\n');
}

static const struct thread_sighting *next_in_cycle(const struct process_sighting *process,
						   const struct thread_sighting *thread)
{
	return find_sighted(process, thread->seen.owner);
}

/* So that each cycle is shown once. */
static bool leads_deadlock(const struct process_sighting *process,
			   const struct thread_sighting *first)
{
	if (!first->is_deadlocked)
		return false;
	for (const struct thread_sighting *thread = next_in_cycle(process, first); thread != first;
	     thread = next_in_cycle(process, thread))
		if (thread < first)
			return false;
	return true;
}

static void print_text(struct printer *printer)
{
	const struct process_sighting *process = printer->process;

	put(printer, "", process->name);
	printf(" (%" PRIu32 "), %zu thread%s\n", process->pid, process->threads.count,
	       process->threads.count == 1 ? "" : "s");
	vec_for_each(first, &process->threads) {
		const struct thread_sighting *thread = first;

		if (!leads_deadlock(process, first))
			continue;
		puts("\nDeadlock:");
		do {
			put_heading(printer, "    ", thread);
			thread = next_in_cycle(process, thread);
		} while (thread != first);
	}
	vec_for_each(thread, &process->threads) {
		put_heading(printer, "\n", thread);
		visit_frames(printer, thread->seen.stack, put_frame, NULL);
	}
}

static void add_frame_json(UNUSED struct printer *printer, const struct shown_frame *frame,
			   void *list)
{
	const struct source_location *location = frame->location;
	bool has_line = location->file && location->line;

	json_array_append_new(list,
			      json_pack("{so so so* so*}", "function", json_text(frame->function),
					"object", json_text(frame->object), "file",
					has_line ? json_text(location->file) : NULL, "line",
					has_line ? json_integer(location->line) : NULL));
}

static json_t *thread_json(struct printer *printer, const struct thread_sighting *thread)
{
	const struct glimpse *seen = &thread->seen;
	json_t *frames = json_array();

	visit_frames(printer, seen->stack, add_frame_json, frames);
	return json_pack("{sI so ss so* so* so}", "tid", (json_int_t)thread->tid, "name",
			 json_text(thread->name), "state", state_name(thread), "function",
			 seen->stack ? json_text(waiting_function(printer, seen->stack)) : NULL,
			 "held_by", seen->owner ? json_integer(seen->owner) : NULL, "frames",
			 frames);
}

static json_t *cycle_json(const struct process_sighting *process,
			  const struct thread_sighting *first)
{
	const struct thread_sighting *thread = first;
	json_t *tids = json_array();

	do {
		json_array_append_new(tids, json_integer(thread->tid));
		thread = next_in_cycle(process, thread);
	} while (thread != first);
	return tids;
}

static bool print_json(struct printer *printer)
{
	const struct process_sighting *process = printer->process;
	json_t *threads = json_array(), *deadlocks = json_array();

	vec_for_each(thread, &process->threads) {
		json_array_append_new(threads, thread_json(printer, thread));
		if (leads_deadlock(process, thread))
			json_array_append_new(deadlocks, cycle_json(process, thread));
	}
	return json_print(json_pack("{sI so so so}", "pid", (json_int_t)process->pid, "name",
				    json_text(process->name), "deadlocks", deadlocks, "threads",
				    threads));
}

static bool show(pid_t pid, struct input *input, bool wants_json, struct error *error)
{
	CLEANUP(process_sighting_free) struct process_sighting process = { 0 };

	if (!find_target(&pid, error) || !sight_process((uint32_t)pid, &process, error))
		return false;

	CLEANUP(symbolizer_freep) struct symbolizer *symbolizer = symbolizer_new(&input->symbols);
	CLEANUP(printer_free)
	struct printer printer = {
		.process = &process, .own = { .profile = process.profile, .symbolizer = symbolizer }
	};

	if (!symbolizer)
		return fail_memory(error);
	if (wants_json)
		return print_json(&printer) || fail_memory(error);
	print_text(&printer);
	return true;
}

static int run(const struct command *command, int argc, char **argv)
{
	static const struct option options[] = {
		{ "format", required_argument, NULL, OPTION_FIRST_OWN },
		{ "sysroot", required_argument, NULL, OPTION_SYSROOT },
		{ "debug-dir", required_argument, NULL, OPTION_DEBUG_DIR },
		CLI_HELP_OPTION,
		{ 0 },
	};
	CLEANUP(input_free) struct input input = { .symbols.notices = cli_notices };
	bool wants_json = false;
	struct error error;
	pid_t pid;

	for (int option; (option = cli_next_option(command, argc, argv, "", options)) >= 0;) {
		if (option == OPTION_FIRST_OWN)
			wants_json = cli_wants_json(command, optarg);
		else
			input_take_option(&input, command, option);
	}
	if (optind + 1 != argc)
		cli_misuse(command, "name one process by its PID, as 'pidof NAME' gives it");
	cli_check(command, parse_pid(argv[optind], &pid, &error), &error);
	return cli_finish(show(pid, &input, wants_json, &error), &error);
}

const struct command stacks_command = {
	.name = "stacks",
	.summary = "Show what each thread of a process is waiting in, now",
	.usage = "Usage: carom stacks PID [OPTION...]\n"
		 "\n"
		 "The process is not stopped. A cycle of mutex owners is shown as a deadlock.\n"
		 "\n"
		 "  --format FORMAT       text (default) or json\n"
		 "  --sysroot DIR         a copy of the root, with debug files\n"
		 "  --debug-dir DIR|FILE  searched by build ID, to any depth\n"
		 "\n"
		 "Example: carom stacks \"$(pidof player)\"\n",
	.run = run,
};
