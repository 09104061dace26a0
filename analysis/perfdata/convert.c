#include "perfdata/convert.h"

#include <inttypes.h>

#include "perfdata/attributes.h"
#include "perfdata/deferred.h"
#include "perfdata/kernel.h"
#include "perfdata/order.h"
#include "perfdata/stream.h"

#define FORMAT_LOST (1U << 4)
/* A JIT map that is still being written is looked at again after so many samples. */
#define SAMPLES_PER_ROUND 1024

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
static const char deferred_caveat[] =
	"some deferred call chains never came, so those samples have no user stack";
static const char guest_caveat[] =
	"samples inside virtual machines were left out, as 'perf report' leaves them out";
static const char salvage_caveat[] =
	"the perf.data file was damaged, and only the samples before the damage were imported";

struct conversion {
	const struct conversion_options *options;
	struct conversion_result *result;
	struct perf_header header;
	struct record_order order;
	struct deferred_samples deferred;
	struct recorded_files files;
	struct recorded_kernel *kernel;
	struct tasks tasks;
	struct builder *builder;
	struct intervals intervals;
	uint64_t lost_by_rings, lost_by_events;
};

static void conversion_free(struct conversion *conversion)
{
	record_order_free(&conversion->order);
	deferred_free(&conversion->deferred);
	builder_free(conversion->builder);
	tasks_free(&conversion->tasks);
	recorded_kernel_free(conversion->kernel);
	finder_free(conversion->files.finder);
	record_codec_free(conversion->intervals.codec);
	perf_header_free(&conversion->header);
	free(conversion);
}

DEFINE_CLEANUP(struct conversion, conversion_free)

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
	new->files = (struct recorded_files){ .header = &new->header, .options = options->symbols };
	if (options->symbols)
		new->files.finder = finder_new(options->symbols);
	new->kernel = recorded_kernel_new(&new->files, options->kallsyms);
	new->tasks.source = recorded_files_source(&new->files);
	new->tasks.may_have_build_ids = true;
	new->builder = builder_new(&(struct builder_options){ .tasks = &new->tasks,
							      .kernel = { find_in_kernel, new },
							      .unwinds = true,
							      .expects_rebuilds = true });
	new->intervals = (struct intervals){ .header = &new->header,
					     .builder = new->builder,
					     .sink = options->sink,
					     .length = options->interval };
	if (!new->kernel || !new->builder || (options->symbols && !new->files.finder))
		return NULL;
	return TAKE(new);
}

static void add_caveat(struct conversion *conversion, const char *caveat)
{
	sampling_notes_add_caveat(&conversion->intervals.notes, caveat);
}

static void note_what_stack_lacks(struct conversion *conversion, const struct sample_record *record,
				  const struct perf_event_attr *attr, enum unwind_machine machine)
{
	if (record->has_registers)
		return;
	if (record->user_chain.left) {
		if (machine == UNWIND_ARM)
			add_caveat(conversion, arm_chain_caveat);
	} else if (record->stack.left) {
		add_caveat(conversion, registers_caveat);
	} else if (attr->branch_sample_type & PERF_SAMPLE_BRANCH_CALL_STACK) {
		add_caveat(conversion, branch_stack_caveat);
	}
}

static void note_missing_files(struct conversion *conversion, const struct sample_record *record)
{
	const struct recorded_files *files = &conversion->files;

	if (files->has_unchecked_file)
		add_caveat(conversion, unchecked_caveat);
	if (files->has_unknown_file || (files->has_missing_file && record->has_registers))
		add_caveat(conversion, missing_caveat);
	if (recorded_kernel_caveat(conversion->kernel))
		add_caveat(conversion, recorded_kernel_caveat(conversion->kernel));
}

static bool parse_sample(const struct conversion *conversion, struct reader bytes,
			 const struct perf_event *event, struct sample_record *record,
			 struct error *error)
{
	enum unwind_machine machine;
	bool can_unwind = perf_machine_of(&conversion->header, event, &machine);

	return record_parse_sample(bytes, &event->attr,
				   can_unwind ? unwind_register_mask(machine) : 0, record) ||
	       fail_damaged(error, "a sample of %s is too short for its fields", event->name);
}

static bool place_sample(struct conversion *conversion, struct sample *sample,
			 const struct perf_event *event, struct row *row, struct error *error)
{
	enum unwind_machine machine;

	perf_machine_of(&conversion->header, event, &machine);
	if (!tasks_place_sample(&conversion->tasks, sample))
		return fail_memory(error);
	if (conversion->result->samples % SAMPLES_PER_ROUND == 0)
		tasks_begin_round(&conversion->tasks, sample->record.time);
	builder_set_machine(conversion->builder, machine);
	*row = builder_place(conversion->builder, sample);
	note_what_stack_lacks(conversion, &sample->record, &event->attr, machine);
	note_missing_files(conversion, &sample->record);
	return true;
}

static void count_sample(struct conversion *conversion, const struct perf_event *event,
			 struct row row, uint64_t weight, uint32_t pid)
{
	intervals_count(&conversion->intervals, event, row, weight, !pid);
	conversion->result->samples++;
}

static bool count_deferred(void *context, const struct deferred_sample *waited, struct reader chain,
			   struct error *error)
{
	struct conversion *conversion = context;
	struct sample sample;
	struct row row;

	if (!parse_sample(conversion, reader_of(waited->bytes, waited->size), waited->writer,
			  &sample.record, error))
		return false;
	sample.record.user_chain = chain;
	if (!chain.left)
		add_caveat(conversion, deferred_caveat);
	if (!place_sample(conversion, &sample, waited->writer, &row, error))
		return false;
	count_sample(conversion, waited->counted, row, waited->weight, sample.record.pid);
	return true;
}

static struct deferred_receiver deferred_counter(struct conversion *conversion)
{
	return (struct deferred_receiver){ count_deferred, conversion };
}

/* As in perf, a sample with counter readings counts for each event that has moved since the last.
 */
static bool next_reading(struct conversion *conversion, struct sample_record *record,
			 const struct perf_event **event, uint64_t *weight)
{
	for (struct counter_value reading; sample_next_value(record, &reading);) {
		struct perf_counter *counter = perf_header_counter(&conversion->header, reading.id);

		if (!counter)
			continue;

		uint64_t last_value = counter->last_value;

		counter->last_value = reading.value;
		*event = &conversion->header.events.items[counter->event];
		*weight = reading.value - last_value;
		if (reading.value > last_value)
			return true;
	}
	return false;
}

static uint64_t weight_of(const struct sample_record *record, const struct perf_event_attr *attr)
{
	if (attr->sample_type & PERF_SAMPLE_PERIOD)
		return record->period;
	return attr->freq ? 1 : attr->sample_period;
}

static bool apply_sample(struct conversion *conversion, struct reader bytes,
			 const struct perf_event *event, struct error *error)
{
	struct sample sample;
	struct sample_record *record = &sample.record;
	struct row row = { 0 };

	if (!perf_event_check(event, error) ||
	    !parse_sample(conversion, bytes, event, record, error))
		return false;
	if (record->is_guest) {
		add_caveat(conversion, guest_caveat);
		return true;
	}
	if (!intervals_advance(&conversion->intervals, (uint64_t)record->time, error))
		return false;
	if (!record->cookie && !place_sample(conversion, &sample, event, &row, error))
		return false;

	bool has_readings = record->values.left && (event->attr.read_format & PERF_FORMAT_ID);
	struct deferred_sample part = { .cookie = record->cookie,
					.tid = record->tid,
					.writer = event,
					.counted = event,
					.weight = weight_of(record, &event->attr) };

	do {
		if (has_readings && !next_reading(conversion, record, &part.counted, &part.weight))
			break;
		if (!record->cookie)
			count_sample(conversion, part.counted, row, part.weight, record->pid);
		else if (!deferred_add(&conversion->deferred, part, bytes,
				       deferred_counter(conversion), error))
			return false;
	} while (has_readings);
	return true;
}

static bool apply_deferred_chain(struct conversion *conversion, struct reader record,
				 struct error *error)
{
	struct reader chain;
	uint64_t cookie;

	if (!record_parse_deferred_chain(record, &cookie, &chain))
		return fail_damaged(error, "a deferred call chain is too short for its fields");
	return deferred_complete(&conversion->deferred, cookie, chain, deferred_counter(conversion),
				 error);
}

static bool apply_kernel_mmap(struct conversion *conversion, struct reader record)
{
	struct mmap_record mmap;

	if (!record_parse_mmap(record, true, &mmap) || !mmap.is_of_kernel)
		return true;
	return recorded_kernel_map(conversion->kernel, &mmap);
}

/* Since Linux 6.0 perf ends with each event's own count of the losses that the rings reported. */
static void apply_loss(struct conversion *conversion, struct reader record,
		       const struct perf_event *event)
{
	bool is_of_ring = record_type(record) == PERF_RECORD_LOST;
	bool is_recount = !is_of_ring && (event->attr.read_format & FORMAT_LOST);

	if (is_recount)
		conversion->lost_by_events += record_lost_count(record);
	else
		conversion->lost_by_rings += record_lost_count(record);

	uint64_t total = MAX(conversion->lost_by_rings, conversion->lost_by_events);

	if (total > conversion->result->lost)
		builder_add_fact(conversion->builder, FACT_LOST, "",
				 total - conversion->result->lost);
	conversion->result->lost = total;
}

static bool apply(struct conversion *conversion, struct reader record, struct error *error)
{
	const struct perf_event *event = perf_record_event(&conversion->header, record);
	struct task_record task;

	if (!event)
		return fail_damaged(error, "it has a record of an event that it does not list");
	switch (record_type(record)) {
	case RECORD_DEFERRED_CHAIN:
		return apply_deferred_chain(conversion, record, error);
	case PERF_RECORD_EXIT:
		if (record_parse_task(record, &task) &&
		    !deferred_give_up(&conversion->deferred, &task.tid,
				      deferred_counter(conversion), error))
			return false;
		break;
	case PERF_RECORD_SAMPLE:
		return apply_sample(conversion, record, event, error);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (!apply_kernel_mmap(conversion, record))
			return fail_memory(error);
		break;
	case PERF_RECORD_LOST:
	case PERF_RECORD_LOST_SAMPLES:
		apply_loss(conversion, record, event);
		return true;
	case PERF_RECORD_THROTTLE:
		builder_add_fact(conversion->builder, FACT_THROTTLED, "", 1);
		return true;
	default:
		break;
	}
	return tasks_apply(&conversion->tasks, record, record_time(record, &event->attr)) ||
	       fail_damaged(error, "a record about a process is too short for its fields");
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
	int64_t time = event && event->attr.sample_id_all ? record_time(record, &event->attr) : 0;

	if (!time)
		return apply(conversion, record, error);
	return record_order_add(&conversion->order, record, (uint64_t)time)
		       ? apply_due(conversion, error)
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
	if (!survives(apply_due(conversion, error), result, error) ||
	    !deferred_give_up(&conversion->deferred, NULL, deferred_counter(conversion), error))
		return false;
	if (result->damage.code && !(options->salvages && result->samples)) {
		*error = result->damage;
		return false;
	}
	if (!result->samples)
		return fail(error,
			    "it holds no samples; record for longer, or with an event that occurs");
	if (result->damage.code)
		add_caveat(conversion, salvage_caveat);
	memcpy(result->caveats, conversion->intervals.notes.caveats, sizeof(result->caveats));
	return intervals_finish(&conversion->intervals, error);
}
