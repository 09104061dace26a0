/* The layouts are those of Linux's include/uapi/linux/perf_event.h. */
#include "perf/records.h"

#include <sys/sysmacros.h>

#define WORD 8U
#define BRANCH_ENTRY_WORDS 3
#define KERNEL_BUILD_ID_SIZE 20
/* These are newer than the oldest headers that we build with. */
#define BRANCH_HAS_INDEX (1U << 17)
#define BRANCH_HAS_COUNTERS (1U << 19)
#define MISC_MMAP_BUILD_ID (1U << 14)
#define MISC_FORK_EXEC (1U << 13)
#define CONTEXT_USER_DEFERRED ((uint64_t)-640)

#define TRAILER_FIELDS_FROM_ID (PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU)
#define TRAILER_FIELDS_FROM_TIME \
	(PERF_SAMPLE_TIME | TRAILER_FIELDS_FROM_ID | PERF_SAMPLE_IDENTIFIER)
#define FIELDS_BEFORE_TIME (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID)
#define FIELDS_BEFORE_ID (FIELDS_BEFORE_TIME | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR)
#define FORMAT_TIMES (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING)

/* Of fields that take one word each. */
static size_t size_of(uint64_t fields)
{
	size_t size = 0;

	for (; fields; fields &= fields - 1)
		size += WORD;
	return size;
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

/* Steps over the header and returns its `misc` field. */
static uint16_t read_header(struct reader *record)
{
	reader_u32(record);

	uint16_t misc = reader_u16(record);

	reader_u16(record);
	return misc;
}

uint32_t record_type(struct reader record)
{
	return reader_u32(&record);
}

int64_t record_time(struct reader record, const struct perf_event_attr *attr)
{
	uint64_t fields = attr->sample_type, time = 0;

	if (!(fields & PERF_SAMPLE_TIME))
		return 0;
	if (record_type(record) == PERF_RECORD_SAMPLE)
		time = word_at(record, WORD + size_of(fields & FIELDS_BEFORE_TIME));
	else if (attr->sample_id_all)
		time = word_at(record, record.left - size_of(fields & TRAILER_FIELDS_FROM_TIME));
	return time > INT64_MAX ? 0 : (int64_t)time;
}

uint64_t record_event_id(struct reader record, const struct perf_event_attr *attr)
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
		return word_at(record, WORD + size_of(fields & FIELDS_BEFORE_ID));
	return word_at(record, record.left - size_of(fields & TRAILER_FIELDS_FROM_ID));
}

uint64_t record_lost_count(struct reader record)
{
	/* A ring's loss has the event's ID first. */
	return word_at(record, record_type(record) == PERF_RECORD_LOST ? 2 * WORD : WORD);
}

static size_t value_size(uint64_t format)
{
	if (format & PERF_FORMAT_GROUP)
		format &= ~(uint64_t)(PERF_FORMAT_GROUP | FORMAT_TIMES);
	return WORD + size_of(format);
}

static struct reader read_values(struct reader *record, uint64_t format)
{
	uint64_t count = 1;

	if (format & PERF_FORMAT_GROUP) {
		count = reader_u64(record);
		reader_bytes(record, size_of(format & FORMAT_TIMES));
	}
	return read_words(record, count, value_size(format));
}

bool sample_next_value(struct sample_record *sample, struct counter_value *counter)
{
	uint64_t format = sample->read_format;

	if (!sample->values.left)
		return false;

	struct reader entry = reader_part(&sample->values, value_size(format));

	counter->value = reader_u64(&entry);
	if (!(format & PERF_FORMAT_GROUP))
		reader_bytes(&entry, size_of(format & FORMAT_TIMES));
	counter->id = read_if(&entry, format & PERF_FORMAT_ID);
	return true;
}

/* Each part is led by a mark that says whose it is. */
static void split_chain(struct reader chain, struct sample_record *sample)
{
	struct reader *part = NULL;

	while (chain.left >= WORD) {
		uint64_t word = reader_u64(&chain);

		if (word < (uint64_t)PERF_CONTEXT_MAX) {
			if (part)
				part->left += WORD;
			continue;
		}
		part = NULL;
		if (word == CONTEXT_USER_DEFERRED)
			sample->cookie = reader_u64(&chain);
		if (word == (uint64_t)PERF_CONTEXT_KERNEL)
			part = &sample->kernel_chain;
		if (word == (uint64_t)PERF_CONTEXT_USER)
			part = &sample->user_chain;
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

static void read_fixed_fields(struct reader *record, uint64_t fields, struct sample_record *sample)
{
	/* Not by address: the ARM vectors page is user code above the kernel. */
	unsigned mode = read_header(record) & PERF_RECORD_MISC_CPUMODE_MASK;

	sample->in_kernel = mode != PERF_RECORD_MISC_USER;
	sample->is_guest =
		mode == PERF_RECORD_MISC_GUEST_KERNEL || mode == PERF_RECORD_MISC_GUEST_USER;
	read_if(record, fields & PERF_SAMPLE_IDENTIFIER);
	sample->pc = reader_u64(record);
	sample->pid = reader_u32(record);
	sample->tid = reader_u32(record);

	uint64_t time = read_if(record, fields & PERF_SAMPLE_TIME);

	sample->time = time > INT64_MAX ? 0 : (int64_t)time;
	reader_bytes(record,
		     size_of(fields & (PERF_SAMPLE_ADDR | PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID)));
	sample->cpu = fields & PERF_SAMPLE_CPU ? (int32_t)reader_u64(record) : CPU_UNKNOWN;
	sample->period = read_if(record, fields & PERF_SAMPLE_PERIOD);
}

bool record_parse_sample(struct reader record, const struct perf_event_attr *attr,
			 uint64_t wanted_registers, struct sample_record *sample)
{
	uint64_t fields = attr->sample_type;

	read_fixed_fields(&record, fields, sample);
	sample->values = sample->kernel_chain = sample->user_chain = sample->stack =
		reader_of(NULL, 0);
	sample->has_registers = sample->is_32_bit = false;
	sample->cookie = 0;
	sample->missing_registers = 0;
	sample->read_format = attr->read_format;
	if (fields & PERF_SAMPLE_READ)
		sample->values = read_values(&record, attr->read_format);
	if (fields & PERF_SAMPLE_CALLCHAIN)
		split_chain(read_words(&record, reader_u64(&record), WORD), sample);
	if (fields & PERF_SAMPLE_RAW)
		reader_bytes(&record, reader_u32(&record));
	if (fields & PERF_SAMPLE_BRANCH_STACK)
		skip_branches(&record, attr->branch_sample_type);
	if (!(fields & PERF_SAMPLE_STACK_USER))
		wanted_registers = 0;
	if (fields & PERF_SAMPLE_REGS_USER)
		read_registers(&record, attr->sample_regs_user, wanted_registers, sample);
	if (fields & PERF_SAMPLE_STACK_USER)
		read_stack(&record, sample);
	return !record.failed;
}

bool record_parse_deferred_chain(struct reader record, uint64_t *cookie, struct reader *chain)
{
	read_header(&record);
	*cookie = reader_u64(&record);
	*chain = read_words(&record, reader_u64(&record), WORD);
	return !record.failed;
}

static void read_file_key(struct reader file, struct file_key *key)
{
	uint32_t major = reader_u32(&file);
	uint32_t minor = reader_u32(&file);

	key->device = makedev(major, minor);
	key->inode = reader_u64(&file);
	key->generation = reader_u64(&file);
}

bool record_parse_mmap(struct reader record, bool may_have_build_id, struct mmap_record *mmap)
{
	bool tells_of_file = record_type(record) == PERF_RECORD_MMAP2;
	uint16_t misc = read_header(&record);
	unsigned mode = misc & PERF_RECORD_MISC_CPUMODE_MASK;

	*mmap = (struct mmap_record){
		.is_of_kernel = mode == PERF_RECORD_MISC_KERNEL,
		.is_user_code =
			mode == PERF_RECORD_MISC_USER && !(misc & PERF_RECORD_MISC_MMAP_DATA),
	};
	mmap->pid = reader_u32(&record);
	mmap->tid = reader_u32(&record);
	mmap->start = reader_u64(&record);
	mmap->size = reader_u64(&record);
	mmap->offset = reader_u64(&record);
	if (tells_of_file) {
		struct reader file = reader_part(&record, 3 * WORD);

		if (may_have_build_id && (misc & MISC_MMAP_BUILD_ID) && file.left) {
			mmap->build_id.size = MIN(file.next[0], KERNEL_BUILD_ID_SIZE);
			memcpy(mmap->build_id.bytes, file.next + 4, mmap->build_id.size);
		} else {
			read_file_key(file, &mmap->key);
		}
		reader_u64(&record); /* protection and flags */
	}
	mmap->path = reader_string(&record);
	return !record.failed;
}

bool record_parse_comm(struct reader record, struct comm_record *comm)
{
	comm->is_exec = read_header(&record) & PERF_RECORD_MISC_COMM_EXEC;
	comm->pid = reader_u32(&record);
	comm->tid = reader_u32(&record);
	comm->name = reader_string(&record);
	return !record.failed;
}

bool record_parse_task(struct reader record, struct task_record *task)
{
	task->was_running = read_header(&record) & MISC_FORK_EXEC;
	task->pid = reader_u32(&record);
	task->parent_pid = reader_u32(&record);
	task->tid = reader_u32(&record);
	task->parent_tid = reader_u32(&record);
	return !record.failed;
}
