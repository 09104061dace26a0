/* The layouts are those of Linux's include/uapi/linux/perf_event.h. */
#include "perfdata/fields.h"

#define WORD 8U
#define BRANCH_ENTRY_WORDS 3
/* These are newer than the oldest headers that we build with. */
#define BRANCH_HAS_INDEX (1U << 17)
#define BRANCH_HAS_COUNTERS (1U << 19)
#define KNOWN_READ_FORMATS 0x1f

#define TRAILER_FIELDS                                                                 \
	(PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | \
	 PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER)
#define FIELDS_BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* Of fields that take one word each. */
static size_t size_of(uint64_t fields)
{
	return WORD * (size_t)__builtin_popcountll(fields);
}

static uint64_t word_at(struct reader record, size_t offset)
{
	reader_bytes(&record, offset);
	return reader_u64(&record);
}

static uint64_t read_if(struct reader *record, uint64_t is_present)
{
	return is_present ? reader_u64(record) : 0;
}

static struct reader read_words(struct reader *record, uint64_t count, size_t size_each)
{
	return reader_part(record, MIN(count, UINT16_MAX) * size_each);
}

uint16_t perf_record_misc(struct reader record)
{
	reader_u32(&record);
	return reader_u16(&record);
}

/* perf makes sure that all events have their ID in the same place. */
static uint64_t id_of(const struct perf_event_attr *attr, struct reader record)
{
	uint64_t fields = attr->sample_type;
	bool is_sample = record_type(record) == PERF_RECORD_SAMPLE;

	if (!is_sample && !attr->sample_id_all)
		return 0;
	if (fields & PERF_SAMPLE_IDENTIFIER)
		return word_at(record, is_sample ? WORD : record.left - WORD);
	if (!(fields & PERF_SAMPLE_ID))
		return 0;
	if (is_sample)
		return word_at(record,
			       WORD + size_of(fields & (FIELDS_BEFORE_TIME | PERF_SAMPLE_TIME |
							PERF_SAMPLE_ADDR)));
	return word_at(record, record.left - size_of(fields & (PERF_SAMPLE_ID | PERF_SAMPLE_CPU |
							       PERF_SAMPLE_STREAM_ID)));
}

const struct perf_event *perf_record_event(const struct perf_header *header, struct reader record)
{
	const struct perf_event *first = header->events.items;
	uint64_t id = header->events.count > 1 ? id_of(&first->attr, record) : 0;
	const struct perf_counter *counter = id ? perf_header_counter(header, id) : NULL;

	if (counter)
		return first + counter->event;
	return id && record_type(record) == PERF_RECORD_SAMPLE ? NULL : first;
}

uint64_t perf_record_time(const struct perf_event *event, struct reader record)
{
	uint64_t fields = event->attr.sample_type, time;

	if (!(fields & PERF_SAMPLE_TIME))
		return 0;
	if (record_type(record) == PERF_RECORD_SAMPLE)
		time = word_at(record, WORD + size_of(fields & FIELDS_BEFORE_TIME));
	else if (event->attr.sample_id_all)
		time = word_at(record, record.left - size_of(fields & TRAILER_FIELDS &
							     ~(uint64_t)PERF_SAMPLE_TID));
	else
		time = 0;
	return time == UINT64_MAX ? 0 : time;
}

bool perf_record_parse_mmap(struct reader record, struct mmap_record *mmap)
{
	if (record_type(record) == PERF_RECORD_MMAP2)
		return record_parse_mmap(record, mmap);
	reader_u64(&record);
	*mmap = (struct mmap_record){ .pid = reader_u32(&record) };
	reader_u32(&record);
	mmap->start = reader_u64(&record);
	mmap->size = reader_u64(&record);
	mmap->offset = reader_u64(&record);
	mmap->path = reader_string(&record);
	return !record.failed;
}

bool perf_machine_of(const struct perf_header *header, const struct perf_event *event,
		     enum unwind_machine *machine)
{
	const char *name = header->architecture;
	uint64_t registers = event->attr.sample_regs_user;
	uint64_t of_aarch64 = unwind_register_mask(UNWIND_AARCH64);
	bool may_be_arm = !*name || !strncmp(name, "arm", 3) || !strcmp(name, "aarch64");

	/* The registers decide: a 32-bit perf may run on a 64-bit kernel, and a cut file has no
	 * name. */
	if (may_be_arm && (registers & of_aarch64) == of_aarch64)
		*machine = UNWIND_AARCH64;
	else if (!strncmp(name, "arm", 3) ||
		 (may_be_arm && registers == unwind_register_mask(UNWIND_ARM)))
		*machine = UNWIND_ARM;
	else
		*machine = UNWIND_X86_64;
	return *machine != UNWIND_X86_64 || !*name || !strcmp(name, "x86_64");
}

bool perf_event_check(const struct perf_event *event, struct error *error)
{
	const struct perf_event_attr *attr = &event->attr;

	if (!(attr->sample_type & PERF_SAMPLE_IP) || !(attr->sample_type & PERF_SAMPLE_TID))
		return fail(
			error,
			"its samples of %s lack the program counter or the thread (PERF_SAMPLE_IP, PERF_SAMPLE_TID), which 'perf record' always asks for",
			event->name);
	if ((attr->sample_type & PERF_SAMPLE_READ) && attr->read_format > KNOWN_READ_FORMATS)
		return fail(
			error,
			"its samples of %s hold counter readings in a newer read_format than Carom knows; record without ':S'",
			event->name);
	return true;
}

static void read_values(struct reader *record, uint64_t format, struct perf_sample *sample)
{
	uint64_t count = 1, each = format;

	if (format & PERF_FORMAT_GROUP) {
		count = reader_u64(record);
		reader_bytes(record, size_of(format & FORMAT_TIMES));
		each &= ~(uint64_t)(PERF_FORMAT_GROUP | FORMAT_TIMES);
	}
	sample->value_size = WORD + size_of(each);
	sample->values = read_words(record, count, sample->value_size);
	if (!(format & PERF_FORMAT_ID))
		sample->values.left = 0;
}

bool perf_sample_next_value(struct perf_sample *sample, uint64_t *id, uint64_t *value)
{
	uint64_t format = sample->event->attr.read_format;

	if (!sample->values.left)
		return false;

	struct reader entry = reader_part(&sample->values, sample->value_size);

	*value = reader_u64(&entry);
	*id = word_at(entry, format & PERF_FORMAT_GROUP ? 0 : size_of(format & FORMAT_TIMES));
	return true;
}

/* Each part is led by a mark that says whose it is. */
static void split_chain(struct reader chain, struct perf_sample *sample)
{
	struct reader *part = NULL;

	while (chain.left) {
		uint64_t word = reader_u64(&chain);

		if (word < (uint64_t)PERF_CONTEXT_MAX) {
			if (part)
				part->left += WORD;
			continue;
		}
		part = word == (uint64_t)PERF_CONTEXT_KERNEL ? &sample->record.kernel_chain
		       : word == (uint64_t)PERF_CONTEXT_USER ? &sample->user_chain
							     : NULL;
		if (part)
			*part = reader_of(chain.next, 0);
	}
}

static void skip_branches(struct reader *record, uint64_t options)
{
	uint64_t count = reader_u64(record);

	read_if(record, options & BRANCH_HAS_INDEX);
	read_words(record, count,
		   (size_t)WORD * (BRANCH_ENTRY_WORDS + !!(options & BRANCH_HAS_COUNTERS)));
}

static void read_registers(struct reader *record, uint64_t present, uint64_t wanted,
			   struct sample_record *sample)
{
	uint64_t abi = reader_u64(record);
	size_t count = 0;

	if (abi == PERF_SAMPLE_REGS_ABI_NONE)
		return;
	sample->is_32_bit = abi == PERF_SAMPLE_REGS_ABI_32;
	sample->has_registers = wanted && (present & wanted) == wanted;
	for (; present; present &= present - 1) {
		uint64_t value = reader_u64(record);

		if (wanted & present & -present)
			sample->registers[count++] = value;
	}
}

static void read_stack(struct reader *record, struct sample_record *sample)
{
	struct reader room = reader_part(record, reader_u64(record));
	uint64_t filled = read_if(record, room.left);

	sample->stack = reader_of(room.next, (size_t)MIN(room.left, filled));
}

bool perf_sample_parse(struct reader record, const struct perf_event *event,
		       uint64_t wanted_registers, struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &event->attr;
	unsigned mode = perf_record_misc(record) & PERF_RECORD_MISC_CPUMODE_MASK;
	uint64_t fields = attr->sample_type;

	*sample = (struct perf_sample){ .event = event,
					.record.in_kernel = mode != PERF_RECORD_MISC_USER,
					.is_guest = mode == PERF_RECORD_MISC_GUEST_KERNEL ||
						    mode == PERF_RECORD_MISC_GUEST_USER };
	reader_bytes(&record, WORD + size_of(fields & PERF_SAMPLE_IDENTIFIER));
	sample->record.pc = reader_u64(&record);
	sample->record.pid = reader_u32(&record);
	sample->record.tid = reader_u32(&record);
	reader_bytes(&record, size_of(fields & (PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR |
						PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	sample->cpu = fields & PERF_SAMPLE_CPU ? (int32_t)reader_u64(&record) : CPU_UNKNOWN;
	sample->record.period = fields & PERF_SAMPLE_PERIOD ? reader_u64(&record)
				: attr->freq		    ? 1
							    : attr->sample_period;
	if (fields & PERF_SAMPLE_READ)
		read_values(&record, attr->read_format, sample);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		split_chain(read_words(&record, reader_u64(&record), WORD), sample);
	if (fields & PERF_SAMPLE_RAW)
		reader_bytes(&record, reader_u32(&record));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&record, attr->branch_sample_type);
	if (fields & PERF_SAMPLE_REGS_USER)
		read_registers(&record, attr->sample_regs_user,
			       fields & PERF_SAMPLE_STACK_USER ? wanted_registers : 0,
			       &sample->record);
	if (fields & PERF_SAMPLE_STACK_USER)
		read_stack(&record, &sample->record);
	return !record.failed;
}
