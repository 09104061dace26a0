#include "store/head.h"

#include "base/clock.h"
#include "base/text.h"
#include "store/vitals_codec.h"

/* About 73 years from boot and 146 from 1970, so that sums of stored times cannot overflow. */
#define MAX_UPTIME (INT64_MAX / 4)
#define MAX_WALL_OFFSET (INT64_MAX / 2)
#define MAX_PHASES 4096

/* What format 2 adds after the loads, each as a tag and a blob. */
enum head_section {
	HEAD_LINK = 1,
	HEAD_RECORDING = 2,
	HEAD_PHASES = 3,
	HEAD_VITALS = 4,
	HEAD_TIMED = 8,
	HEAD_SNAPSHOT = 9,
	HEAD_ENDING = 10,
	HEAD_FIRMWARE = 11,
};

/* Joining records from a damaged store may give any sum; the new record must still be readable. */
static void put_time(struct buffer *head, int64_t time, int64_t unit)
{
	buffer_varint(head, (uint64_t)(MIN(MAX(time, 0), MAX_UPTIME) / unit));
}

/* In milliseconds, each start counted from the one before. */
static void put_loads(const struct span *span, struct buffer *head)
{
	int64_t last_start = span->start / MILLISECOND;

	buffer_varint(head, span->loads.count);
	vec_for_each(load, &span->loads) {
		int64_t start = load->start / MILLISECOND;

		buffer_signed(head, start - last_start);
		put_time(head, load->end - start * MILLISECOND, MILLISECOND);
		put_time(head, (int64_t)load->busy, MILLISECOND);
		put_time(head, (int64_t)load->capacity, MILLISECOND);
		buffer_varint(head, load->consumer_count);
		for (size_t i = 0; i < load->consumer_count; i++) {
			buffer_string(head, load->consumers[i].process);
			put_time(head, (int64_t)load->consumers[i].busy, MILLISECOND);
		}
		last_start = start;
	}
}

static int64_t get_time(struct reader *head, int64_t unit)
{
	uint64_t count = reader_varint(head);

	if (count > (uint64_t)(MAX_UPTIME / unit))
		reader_fail(head);
	return head->failed ? 0 : (int64_t)count * unit;
}

static bool get_load(struct reader *head, int64_t *start, struct load *load)
{
	int64_t step = reader_signed(head);

	if (step < -*start || step > MAX_UPTIME / MILLISECOND - *start)
		return false;
	*start += step;
	load->start = *start * MILLISECOND;
	load->end = load->start + get_time(head, MILLISECOND);
	load->busy = (uint64_t)get_time(head, MILLISECOND);
	load->capacity = (uint64_t)get_time(head, MILLISECOND);
	load->consumer_count = reader_index(head, LOAD_MAX_CONSUMERS + 1);
	for (size_t i = 0; i < load->consumer_count; i++) {
		struct consumer *consumer = &load->consumers[i];

		text_copy(consumer->process, sizeof(consumer->process), reader_string(head));
		consumer->busy = (uint64_t)get_time(head, MILLISECOND);
	}
	return !head->failed;
}

/* Empties `section`. One that was empty is left out. */
static void put_section(struct buffer *head, enum head_section tag, struct buffer *section)
{
	if (section->count) {
		buffer_varint(head, tag);
		buffer_blob(head, section->items, section->count);
	}
	head->failed |= section->failed;
	section->count = 0;
}

static void put_sections(uint32_t link, const struct span *span, struct buffer *head)
{
	CLEANUP(buffer_free) struct buffer section = { 0 };

	if (link)
		buffer_varint(&section, link);
	put_section(head, HEAD_LINK, &section);
	if (span->recording)
		buffer_varint(&section, span->recording);
	put_section(head, HEAD_RECORDING, &section);
	vec_for_each(phase, &span->phases) {
		buffer_string(&section, phase->name);
		put_time(&section, phase->time, 1);
	}
	put_section(head, HEAD_PHASES, &section);
	if (*span->firmware)
		buffer_string(&section, span->firmware);
	put_section(head, HEAD_FIRMWARE, &section);
	vitals_encode(span, &section);
	put_section(head, HEAD_VITALS, &section);
}

static void put_black_box(struct record_kind kind, const struct span *span, struct buffer *head)
{
	CLEANUP(buffer_free) struct buffer section = { 0 };

	if (kind.is_timed)
		buffer_varint(&section, 1);
	put_section(head, HEAD_TIMED, &section);
	if (kind.type == RECORD_SNAPSHOT) {
		buffer_varint(&section, span->snapshot.number);
		buffer_varint(&section, span->snapshot.is_of_reset);
		buffer_string(&section, span->snapshot.name);
		buffer_string(&section, span->snapshot.cause);
	}
	put_section(head, HEAD_SNAPSHOT, &section);
	if (kind.type == RECORD_BOOT_END)
		buffer_varint(&section, span->ending);
	put_section(head, HEAD_ENDING, &section);
}

void head_encode(struct record_kind kind, const struct span *span, struct buffer *head)
{
	buffer_varint(head, kind.type);
	buffer_string(head, span->board);
	buffer_bytes(head, span->boot_id, sizeof(span->boot_id));
	put_time(head, span->start, 1);
	put_time(head, span->end - span->start, 1);
	buffer_signed(head, span->wall_offset);
	buffer_string(head, span->phase);
	put_loads(span, head);
	put_sections(kind.link, span, head);
	put_black_box(kind, span, head);
}

static bool get_loads(struct reader *head, struct span *span)
{
	int64_t start = span->start / MILLISECOND;

	for (uint32_t count = reader_index(head, 1 << 16); count; count--) {
		struct load load = { 0 };

		if (!get_load(head, &start, &load) || !vec_push(&span->loads, load))
			return false;
	}
	return true;
}

static void get_phases(struct reader *section, struct span *span)
{
	while (section->left) {
		struct phase_time phase;

		text_copy(phase.name, sizeof(phase.name), reader_string(section));
		phase.time = get_time(section, 1);
		if (span->phases.count == MAX_PHASES || !vec_push(&span->phases, phase))
			reader_fail(section);
	}
}

static void get_snapshot(struct reader *section, struct snapshot_tag *tag)
{
	tag->number = reader_index(section, UINT32_MAX);
	tag->is_of_reset = reader_varint(section);
	text_copy(tag->name, sizeof(tag->name), reader_string(section));
	text_copy(tag->cause, sizeof(tag->cause), reader_string(section));
}

/* A later release may know more ways to end. */
static enum boot_ending get_ending(struct reader *section)
{
	uint64_t ending = reader_varint(section);

	return ending < ENDING_COUNT ? (enum boot_ending)ending : ENDING_UNKNOWN;
}

static bool get_sections(struct reader *head, struct record_kind *kind, struct span *span)
{
	while (head->left) {
		uint64_t tag = reader_varint(head);
		struct reader section = reader_blob(head);

		/* Later releases may add others. */
		if (tag == HEAD_LINK)
			kind->link = reader_index(&section, UINT32_MAX);
		else if (tag == HEAD_RECORDING)
			span->recording = reader_varint(&section);
		else if (tag == HEAD_VITALS)
			vitals_decode(&section, span);
		else if (tag == HEAD_FIRMWARE)
			text_copy(span->firmware, sizeof(span->firmware), reader_string(&section));
		else if (tag == HEAD_PHASES)
			get_phases(&section, span);
		else if (tag == HEAD_TIMED)
			kind->is_timed = reader_varint(&section);
		else if (tag == HEAD_SNAPSHOT && kind->type == RECORD_SNAPSHOT)
			get_snapshot(&section, &span->snapshot);
		else if (tag == HEAD_ENDING && kind->type == RECORD_BOOT_END)
			span->ending = get_ending(&section);
		if (section.failed)
			return false;
	}
	return !head->failed;
}

static bool get_place(struct reader *head, struct span *span)
{
	text_copy(span->board, sizeof(span->board), reader_string(head));
	for (size_t i = 0; i < sizeof(span->boot_id); i++)
		span->boot_id[i] = reader_u8(head);
	span->start = get_time(head, 1);
	span->end = span->start + get_time(head, 1);
	span->wall_offset = reader_signed(head);
	text_copy(span->phase, sizeof(span->phase), reader_string(head));
	return span->wall_offset <= MAX_WALL_OFFSET && span->wall_offset >= -MAX_WALL_OFFSET;
}

bool head_decode(struct reader head, struct record_kind *kind, struct span *span)
{
	*kind = (struct record_kind){ .type = reader_varint(&head) };
	if (kind->type != RECORD_INTERVAL && !record_is_of_counters(kind->type) &&
	    !record_is_landmark(kind->type))
		return !head.failed;
	span->recording = 0;
	*span->firmware = 0;
	span->snapshot = (struct snapshot_tag){ 0 };
	span->ending = ENDING_NONE;
	span->loads.count = 0;
	span->phases.count = 0;
	return get_place(&head, span) && get_loads(&head, span) && get_sections(&head, kind, span);
}
