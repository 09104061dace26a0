#include "perfdata/convert.h"

#include <inttypes.h>

#include "perfdata/fields.h"
#include "perfdata/kernel.h"
#include "perfdata/order.h"
#include "perfdata/processes.h"
#include "perfdata/stream.h"

#define FORMAT_LOST (1U << 4)

static const char unchecked_caveat[] =
	"perf recorded no build ID for some files, so those now at their paths were taken on trust; 'perf record --buildid-mmap' avoids that";
static const char missing_caveat[] =
	"some programs were not found during the import, so their callers or names are missing; import again with --sysroot";
static const char registers_caveat[] =
	"the stack copies are of a machine or a set of registers that Carom cannot unwind, so user stacks are left out";
static const char arm_chain_caveat[] =
	"user stacks follow frame pointers, which is unreliable on 32-bit ARM; record with 'perf record --call-graph dwarf'";
static const char branch_stack_caveat[] =
	"branch records are not imported, so stacks from '--call-graph lbr' are left out";
static const char guest_caveat[] =
	"samples inside virtual machines were left out, as 'perf report' leaves them out";
static const char salvage_caveat[] =
	"the perf.data file was damaged, and only the samples before the damage were imported";

struct conversion {
	const struct conversion_options *options;
	struct conversion_result *result;
	struct perf_header header;
	struct record_order order;
	struct recorded_files files;
	struct recorded_kernel *kernel;
	struct recorded_processes processes;
	struct foreign_machine machine;
	struct stack_maker maker;
	struct intervals intervals;
	uint64_t lost_by_rings, lost_by_events;
};

static void conversion_free(struct conversion *conversion)
{
	record_order_free(&conversion->order);
	recorded_processes_free(&conversion->processes);
	recorded_kernel_free(conversion->kernel);
	recorded_files_free(&conversion->files);
	finder_free(conversion->files.finder);
	vec_free(&conversion->maker.used_images.images);
	unwinder_free(conversion->maker.unwinder);
	profile_free(conversion->maker.profile);
	record_codec_free(conversion->intervals.codec);
	perf_header_free(&conversion->header);
	free(conversion);
}

DEFINE_CLEANUP(struct conversion, conversion_free)

static void open_image(void *context, struct image *image)
{
	struct conversion *conversion = context;

	recorded_files_open(&conversion->files, image);
}

static struct kernel_place find_in_kernel(void *context, uint64_t address, bool is_return)
{
	const struct conversion *conversion = context;

	return recorded_kernel_find(conversion->kernel, address, is_return);
}

static struct conversion *conversion_new(const struct conversion_options *options,
					 struct conversion_result *result)
{
	CLEANUP(conversion_freep) struct conversion *new = calloc(1, sizeof(*new));

	if (!new)
		return NULL;
	new->options = options;
	new->result = result;
	new->header.written_at = options->written_at;
	new->files =
		(struct recorded_files){ .header = &new->header,
					 .options = options->symbols,
					 .finder = options->symbols ? finder_new(options->symbols)
								    : NULL };
	new->kernel = recorded_kernel_new(&new->files, options->kallsyms);
	new->machine = (struct foreign_machine){ UNWIND_ARM, open_image, find_in_kernel, new };
	new->maker.foreign = &new->machine;
	new->maker.opener = (struct proc_opener){ recorded_files_open_jit_map, &new->files };
	new->maker.profile = profile_new();
	new->maker.generation = 1;
	new->maker.unwinder = unwinder_new();
	new->intervals = (struct intervals){ .header = &new->header,
					     .maker = &new->maker,
					     .sink = options->sink,
					     .length = options->interval };
	if (!new->kernel || !new->maker.profile || !new->maker.unwinder ||
	    (options->symbols && !new->files.finder))
		return NULL;
	return TAKE(new);
}

/* The kernel follows frame pointers blindly, so a chain is believed as far as it stays in code. */
static uint32_t stack_of_chain(struct conversion *conversion, struct process *process,
			       struct reader chain)
{
	struct stack_maker *maker = &conversion->maker;
	bool is_arm = conversion->machine.kind == UNWIND_ARM;
	uint32_t frames[MAX_USER_FRAMES], stack = 0;
	size_t count = 0;

	if (is_arm)
		intervals_add_caveat(&conversion->intervals, arm_chain_caveat);
	while (chain.left && !stack) {
		uint64_t address = reader_u64(&chain) & (is_arm ? ~UINT64_C(1) : UINT64_MAX);
		uint32_t frame = stack_user_frame(maker, process, address, count > 0);

		if (!frame && !count)
			return 0;
		if (frame && count < MAX_USER_FRAMES)
			frames[count++] = frame;
		else
			stack = profile_add_cut(maker->profile, frame ? CUT_TOO_DEEP : CUT_NO_RULE);
	}
	while (count--)
		stack = profile_add_stack(maker->profile, stack, frames[count]);
	return stack;
}

static uint32_t stack_of(struct conversion *conversion, const struct perf_sample *parsed,
			 struct process *process)
{
	const struct perf_event_attr *attr = &parsed->event->attr;
	struct sample sample = { .record = parsed->record, .process = process };
	struct stack_maker *maker = &conversion->maker;
	uint32_t stack = 0;

	maker->now++;
	if (sample.record.has_registers)
		stack = stack_unwind(maker, &sample);
	else if (parsed->user_chain.left)
		stack = stack_of_chain(conversion, process, parsed->user_chain);
	else if (sample.record.stack.left)
		intervals_add_caveat(&conversion->intervals, registers_caveat);
	else if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK)
		intervals_add_caveat(&conversion->intervals, branch_stack_caveat);
	/* A precise event has a better PC than the registers, and that is the one that perf counts.
	 */
	if (stack && !sample.record.in_kernel) {
		uint32_t leaf = stack_user_frame(maker, process, sample.record.pc, false);

		stack = profile_add_stack(maker->profile,
					  profile_stack(maker->profile, stack)->caller, leaf);
	}
	stack = stack_make_on(maker, &sample, stack);
	if (conversion->files.has_unchecked_file)
		intervals_add_caveat(&conversion->intervals, unchecked_caveat);
	if (conversion->files.has_unknown_file ||
	    (conversion->files.has_missing_file && sample.record.has_registers))
		intervals_add_caveat(&conversion->intervals, missing_caveat);
	if (recorded_kernel_caveat(conversion->kernel))
		intervals_add_caveat(&conversion->intervals,
				     recorded_kernel_caveat(conversion->kernel));
	return stack;
}

static void count_sample(struct conversion *conversion, const struct perf_event *event,
			 struct row row, uint64_t weight, uint32_t pid)
{
	intervals_count(&conversion->intervals, event, row, weight, !pid);
	conversion->result->samples++;
}

/* As in perf, a sample with counter readings counts for each event that has moved since the last.
 */
static void count_readings(struct conversion *conversion, struct perf_sample *sample,
			   struct row row)
{
	for (uint64_t id, value; perf_sample_next_value(sample, &id, &value);) {
		struct perf_counter *counter = perf_header_counter(&conversion->header, id);

		if (!counter)
			continue;
		if (value > counter->last_value)
			count_sample(conversion, &conversion->header.events.items[counter->event],
				     row, value - counter->last_value, sample->record.pid);
		counter->last_value = value;
	}
}

static bool apply_sample(struct conversion *conversion, struct reader record,
			 const struct perf_event *event, struct error *error)
{
	bool can_unwind = perf_machine_of(&conversion->header, event, &conversion->machine.kind);
	struct perf_sample sample;

	if (!perf_event_check(event, error))
		return false;
	if (!perf_sample_parse(record, event,
			       can_unwind ? unwind_register_mask(conversion->machine.kind) : 0,
			       &sample))
		return fail_damaged(error, "a sample of %s is too short for its fields",
				    event->name);
	if (sample.is_guest) {
		intervals_add_caveat(&conversion->intervals, guest_caveat);
		return true;
	}
	if (!intervals_advance(&conversion->intervals, perf_record_time(event, record), error))
		return false;

	struct process *process = recorded_process(&conversion->processes, sample.record.pid);
	struct thread *thread = process ? recorded_thread(process, sample.record.tid) : NULL;

	if (!thread)
		return fail_memory(error);

	struct row row = { .stack = stack_of(conversion, &sample, process) };

	row.labels = stack_labels(
		&conversion->maker,
		&(struct sample){ .cpu = sample.cpu, .process = process, .thread = thread });
	if (sample.values.left)
		count_readings(conversion, &sample, row);
	else
		count_sample(conversion, event, row, sample.record.period, sample.record.pid);
	return true;
}

static bool apply_mmap(struct conversion *conversion, const struct mmap_record *mmap, uint16_t misc)
{
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	if (mode == PERF_RECORD_MISC_KERNEL)
		return recorded_kernel_map(conversion->kernel, mmap);
	if (mode != PERF_RECORD_MISC_USER || (misc & PERF_RECORD_MISC_MMAP_DATA))
		return true;

	struct process *process = recorded_process(&conversion->processes, mmap->pid);
	struct image *image = process ? recorded_files_image(&conversion->files, mmap) : NULL;

	if (image)
		process_map_image(process, mmap, image);
	return image;
}

/* Since Linux 6.0 perf ends with each event's own count of the losses that the rings reported. */
static void apply_loss(struct conversion *conversion, struct reader record,
		       const struct perf_event *event)
{
	bool is_of_ring = record_type(record) == PERF_RECORD_LOST;
	bool is_recount = !is_of_ring && (event->attr.read_format & FORMAT_LOST);

	reader_bytes(&record, is_of_ring ? 16 : 8);
	*(is_recount ? &conversion->lost_by_events : &conversion->lost_by_rings) +=
		reader_u64(&record);

	uint64_t total = MAX(conversion->lost_by_rings, conversion->lost_by_events);

	if (total > conversion->result->lost)
		profile_add_fact(conversion->maker.profile, FACT_LOST, "",
				 total - conversion->result->lost);
	conversion->result->lost = total;
}

static bool apply(struct conversion *conversion, struct reader record, struct error *error)
{
	const struct perf_event *event = perf_record_event(&conversion->header, record);
	uint16_t misc = perf_record_misc(record);
	struct mmap_record mmap;
	struct comm_record comm;
	struct task_record task;

	if (!event)
		return fail_damaged(error, "it has a record of an event that it does not list");
	switch (record_type(record)) {
	case PERF_RECORD_SAMPLE:
		return apply_sample(conversion, record, event, error);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!perf_record_parse_mmap(record, &mmap))
			break;
		return apply_mmap(conversion, &mmap, misc) || fail_memory(error);
	case PERF_RECORD_COMM:
		if (!record_parse_comm(record, &comm))
			break;
		return recorded_processes_name(&conversion->processes, &comm) || fail_memory(error);
	case PERF_RECORD_FORK:
		if (!record_parse_task(record, &task))
			break;
		return recorded_processes_fork(&conversion->processes, &task,
					       misc & PERF_RECORD_MISC_FORK_EXEC) ||
		       fail_memory(error);
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		apply_loss(conversion, record, event);
		return true;
	case PERF_RECORD_THROTTLE:
		profile_add_fact(conversion->maker.profile, FACT_THROTTLED, "", 1);
		return true;
	default:
		return true;
	}
	return fail_damaged(error, "a record about a process is too short for its fields");
}

static bool apply_due(struct conversion *conversion, struct error *error)
{
	for (const struct waiting_record *due; (due = record_order_take(&conversion->order));)
		if (!apply(conversion, reader_of(due->bytes, due->size), error))
			return false;
	return true;
}

static bool take_record(struct conversion *conversion, struct reader record, struct error *error)
{
	if (record_type(record) == PERF_RECORD_ROUND) {
		record_order_end_round(&conversion->order);
		return apply_due(conversion, error);
	}

	const struct perf_event *event = perf_record_event(&conversion->header, record);
	uint64_t time = event && event->attr.sample_id_all ? perf_record_time(event, record) : 0;

	if (!time)
		return apply(conversion, record, error);
	return record_order_add(&conversion->order, record, time) ? apply_due(conversion, error)
								  : fail_memory(error);
}

static bool read_records(struct conversion *conversion, struct perf_stream *stream,
			 struct error *error)
{
	const struct conversion_options *options = conversion->options;

	for (struct reader record; perf_stream_next(stream, &record, error);) {
		if (!record.left)
			return true;
		if (!take_record(conversion, record, error))
			return false;
		if (options->show_progress)
			options->show_progress(options->sink.context, perf_stream_position(stream));
	}
	return false;
}

/* Damage is noted in the result, and is no failure yet. */
static bool survives(bool ok, struct conversion_result *result, const struct error *error)
{
	if (!ok && error->code == PERF_DAMAGED && !result->damage.code)
		result->damage = *error;
	return ok || error->code == PERF_DAMAGED;
}

bool perf_convert(FILE *file, const struct conversion_options *options,
		  struct conversion_result *result, struct error *error)
{
	CLEANUP(conversion_freep) struct conversion *conversion = conversion_new(options, result);

	*result = (struct conversion_result){ 0 };
	if (!conversion)
		return fail_memory(error);

	CLEANUP(perf_stream_freep)
	struct perf_stream *stream = perf_stream_open(file, &conversion->header, error);

	if (!stream || !survives(read_records(conversion, stream, error), result, error))
		return false;
	record_order_end(&conversion->order);
	if (!survives(apply_due(conversion, error), result, error))
		return false;
	if (result->damage.code && !(options->salvages && result->samples))
		return *error = result->damage, false;
	if (!result->samples)
		return fail(error,
			    "it holds no samples; record for longer, or with an event that occurs");
	if (result->damage.code)
		intervals_add_caveat(&conversion->intervals, salvage_caveat);
	memcpy(result->caveats, conversion->intervals.caveats, sizeof(result->caveats));
	return intervals_finish(&conversion->intervals, error);
}
