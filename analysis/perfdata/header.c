/* The layouts are those of Linux's tools/perf/Documentation/perf.data-file-format.txt. */
#include "perfdata/header.h"

#include <inttypes.h>

#include "base/text.h"

#define MAX_PERF_EVENTS 4096
#define PERF_BUILD_ID_SIZE 20
#define MISC_BUILD_ID_HAS_SIZE 0x8000
#define COMPRESSION_ZSTD 1
#define EVENT_MODIFIERS "ukhpPGHISDWebR"

enum feature {
	FEATURE_BUILD_ID = 2,
	FEATURE_HOSTNAME = 3,
	FEATURE_ARCH = 6,
	FEATURE_NRCPUS = 7,
	FEATURE_EVENT_DESC = 12,
	FEATURE_AUXTRACE = 18,
	FEATURE_STAT = 19,
	FEATURE_DIR_FORMAT = 24,
	FEATURE_COMPRESSED = 27,
	FEATURE_CLOCK_DATA = 29,
};

void perf_header_free(struct perf_header *header)
{
	vec_free(&header->events);
	intern_free(&header->ids);
	intern_free(&header->paths);
	vec_free(&header->counters);
	vec_free(&header->build_ids);
}

struct perf_counter *perf_header_counter(const struct perf_header *header, uint64_t id)
{
	uint32_t number;

	return intern_find(&header->ids, &id, sizeof(id), &number) ? &header->counters.items[number]
								   : NULL;
}

const struct build_id *perf_header_build_id(const struct perf_header *header, const char *path)
{
	uint32_t number;

	return intern_find(&header->paths, path, strlen(path) + 1, &number)
		       ? &header->build_ids.items[number]
		       : NULL;
}

bool perf_header_is_local(const struct perf_header *header)
{
	char host[SPAN_NAME_SIZE] = "";

	return gethostname(host, sizeof(host) - 1) == 0 && !strcmp(host, header->host);
}

/* The real names come last in a file, so one that was cut short has none. */
static void name_by_code(struct perf_event *event)
{
	const struct perf_event_attr *attr = &event->attr;
	const char *suffix = event_modifier(!attr->exclude_user, !attr->exclude_kernel);
	const char *name = event_generic_name(attr->type, attr->config);

	if (name)
		snprintf(event->name, sizeof(event->name), "%s%s", name, suffix);
	else if (attr->type == PERF_TYPE_RAW)
		snprintf(event->name, sizeof(event->name), "r%" PRIx64 "%s", (uint64_t)attr->config,
			 suffix);
	else
		snprintf(event->name, sizeof(event->name), "%" PRIu32 "/0x%" PRIx64 "/%s",
			 attr->type, (uint64_t)attr->config, suffix);
}

bool perf_header_add_event(struct perf_header *header, struct reader attr, struct reader ids,
			   struct error *error)
{
	struct perf_event event = { 0 };
	struct perf_counter counter = { .event = (uint32_t)header->events.count };

	if (attr.failed || attr.left < PERF_ATTR_SIZE_VER0 || counter.event == MAX_PERF_EVENTS)
		return fail_damaged(error, "its list of events is damaged");
	memcpy(&event.attr, attr.next, MIN(attr.left, sizeof(event.attr)));
	name_by_code(&event);
	if (!vec_push(&header->events, event))
		return fail_memory(error);
	while (ids.left >= sizeof(uint64_t)) {
		uint64_t id = reader_u64(&ids);

		if (!vec_reserve(&header->counters, header->ids.count + 1U))
			return fail_memory(error);
		header->counters.items[intern_add(&header->ids, &id, sizeof(id))] = counter;
	}
	return !header->ids.failed || fail_memory(error);
}

/* "cycles:uppp" becomes "cycles:u", so that it can be compared with our own recordings. */
static void name_event(struct perf_header *header, size_t number, const char *name)
{
	const char *modifiers = strrchr(name, ':');
	char plain[EVENT_NAME_SIZE];

	if (number >= header->events.count || !*name)
		return;
	text_copy(plain, sizeof(plain), name);
	if (modifiers && !modifiers[1 + strspn(modifiers + 1, EVENT_MODIFIERS)]) {
		bool has_user = strchr(modifiers, 'u'), has_kernel = strchr(modifiers, 'k');

		snprintf(plain, sizeof(plain), "%.*s%s", (int)(modifiers - name), name,
			 event_modifier(has_user, has_kernel));
	}
	for (size_t i = 0; i < number; i++)
		if (!strcmp(header->events.items[i].name, plain))
			text_copy(plain, sizeof(plain), name);
	text_copy(header->events.items[number].name, EVENT_NAME_SIZE, plain);
}

void perf_header_name_event(struct perf_header *header, uint64_t id, const char *name)
{
	const struct perf_counter *counter = perf_header_counter(header, id);

	if (counter)
		name_event(header, counter->event, name);
}

static const char *read_text(struct reader *contents)
{
	struct reader padded = reader_part(contents, reader_u32(contents));

	return reader_string(&padded);
}

static void read_event_names(struct perf_header *header, struct reader *contents)
{
	uint32_t count = reader_u32(contents), attr_size = reader_u32(contents);

	for (uint32_t number = 0; number < count && !contents->failed; number++) {
		reader_bytes(contents, attr_size);

		uint64_t id_count = reader_u32(contents);

		name_event(header, number, read_text(contents));
		reader_bytes(contents, id_count * sizeof(uint64_t));
	}
}

/* Before Linux 5.10 no size was stored, and a shorter ID was filled up with zeros. */
static uint8_t unpadded_size(const uint8_t *bytes)
{
	uint8_t size = PERF_BUILD_ID_SIZE;

	while (size && !memcmp(bytes + size - 4, "\0\0\0", 4))
		size -= 4;
	return size;
}

bool perf_header_add_build_id(struct perf_header *header, struct reader *records,
			      struct error *error)
{
	reader_u32(records);

	uint16_t misc = reader_u16(records), size = reader_u16(records);
	struct reader record = reader_part(records, size - sizeof(struct perf_event_header));

	reader_u32(&record);

	const uint8_t *bytes = reader_bytes(&record, PERF_BUILD_ID_SIZE + 4);
	const char *path = reader_string(&record);
	struct build_id id = { 0 };

	if (record.failed)
		return fail_damaged(error, "its list of build IDs is damaged");
	id.size = misc & MISC_BUILD_ID_HAS_SIZE ? MIN(bytes[PERF_BUILD_ID_SIZE], PERF_BUILD_ID_SIZE)
						: unpadded_size(bytes);
	memcpy(id.bytes, bytes, id.size);
	if (!vec_reserve(&header->build_ids, header->paths.count + 1U))
		return fail_memory(error);
	header->build_ids.items[intern_add_string(&header->paths, path)] = id;
	return !header->paths.failed || fail_memory(error);
}

static void read_clock(struct perf_header *header, struct reader *contents)
{
	uint32_t version = reader_u32(contents);

	reader_u32(contents);
	header->wall_offset = reader_u64(contents);
	header->wall_offset -= reader_u64(contents);
	header->has_wall_clock = version == 1 && !contents->failed;
}

bool perf_header_add_feature(struct perf_header *header, uint64_t feature, struct reader contents,
			     struct error *error)
{
	switch (feature) {
	case FEATURE_BUILD_ID:
		while (contents.left)
			if (!perf_header_add_build_id(header, &contents, error))
				return false;
		break;
	case FEATURE_HOSTNAME:
		text_copy(header->host, sizeof(header->host), read_text(&contents));
		break;
	case FEATURE_ARCH:
		text_copy(header->architecture, sizeof(header->architecture), read_text(&contents));
		break;
	case FEATURE_NRCPUS:
		reader_u32(&contents); /* the possible ones; then those that were online */
		header->cpu_count = reader_u32(&contents);
		break;
	case FEATURE_EVENT_DESC:
		read_event_names(header, &contents);
		break;
	case FEATURE_CLOCK_DATA:
		read_clock(header, &contents);
		break;
	case FEATURE_COMPRESSED:
		reader_u32(&contents);
		if (reader_u32(&contents) > COMPRESSION_ZSTD)
			return fail(
				error,
				"its records are compressed with something other than zstd; unpack them with 'perf inject -i FILE -o PLAIN'");
		break;
	case FEATURE_AUXTRACE:
		return fail(error, TRACE_REFUSAL);
	case FEATURE_STAT:
		return fail(
			error,
			"it was written by 'perf stat record', which keeps totals and no samples; use 'perf record'");
	case FEATURE_DIR_FORMAT:
		return fail(error, FOLDER_REFUSAL);
	default:
		break;
	}
	return !contents.failed ||
	       fail_damaged(error, "part %" PRIu64 " of its header is damaged", feature);
}
