/*
 * Protobuf messages that follow each other read as one, with their lists joined. So each entry is
 * packed as a profile of its own when it is first needed, and no tree of messages is ever held.
 */
#include "export/pprof.h"

#include <ctype.h>
#include <inttypes.h>
#include <zlib.h>

#include "base/text.h"
#include "cli/progress.h"
#include "pprof.pb-c.h"
#include "profile/waits.h"
#include "view/notes.h"

#define MAPPING_ALIGNMENT (UINT64_C(1) << 24)
#define GZIP_WINDOW (16 + MAX_WBITS)

/* The recorded addresses are gone, so each object is given a place of its own. */
struct mapping {
	uint64_t id, start, size;
};

struct encoder {
	const struct profile *profile;
	struct symbolizer *symbolizer;
	struct buffer plain, scratch, name;
	struct intern strings, functions;
	struct intern events;	  /* each has two values: samples, then weight */
	struct mapping *mappings; /* by object */
	uint32_t *locations;	  /* by frame */
	uint32_t mapping_count, location_count;
	uint64_t next_address;
	VEC(uint64_t) stack;
	int64_t *values;
};

static void encoder_free(struct encoder *encoder)
{
	buffer_free(&encoder->plain);
	buffer_free(&encoder->scratch);
	buffer_free(&encoder->name);
	intern_free(&encoder->strings);
	intern_free(&encoder->functions);
	intern_free(&encoder->events);
	free(encoder->mappings);
	free(encoder->locations);
	vec_free(&encoder->stack);
	free(encoder->values);
}

static void put(struct encoder *encoder, const Pprof__Profile *part)
{
	uint8_t *room = buffer_extend(&encoder->plain, pprof__profile__get_packed_size(part));

	if (room)
		pprof__profile__pack(part, room);
}

#define PUT_ENTRY(encoder, list, entry)                      \
	do {                                                 \
		Pprof__Profile part_ = PPROF__PROFILE__INIT; \
		__typeof__(*part_.list) only_ = (entry);     \
		part_.n_##list = 1;                          \
		part_.list = &only_;                         \
		put(encoder, &part_);                        \
	} while (0)

/* Protobuf's strings must be UTF-8, and pprof prints them to a terminal as they are. */
static int64_t add_string(struct encoder *encoder, const char *text)
{
	const char *printable = text_printable(&encoder->scratch, text ?: "", "");
	uint32_t count = encoder->strings.count,
		 id = intern_add_string(&encoder->strings, printable);

	if (id == count)
		PUT_ENTRY(encoder, strings, (char *)printable);
	return id;
}

static const struct mapping *add_mapping(struct encoder *encoder, uint32_t id)
{
	const struct object *object = profile_object(encoder->profile, id);
	struct mapping *mapping = &encoder->mappings[id];
	Pprof__Mapping entry = PPROF__MAPPING__INIT;
	char digits[BUILD_ID_TEXT_SIZE];

	if (mapping->id)
		return mapping;
	entry.id = mapping->id = ++encoder->mapping_count;
	entry.memory_start = mapping->start = encoder->next_address;
	entry.memory_limit = mapping->start + mapping->size;
	encoder->next_address = (entry.memory_limit | (MAPPING_ALIGNMENT - 1)) + 1;
	entry.file = add_string(encoder,
				object->kind == OBJECT_ELF
					? profile_string(encoder->profile, object->path)
					: object_short_name(&encoder->name, encoder->profile, id));
	if (object->identity_kind == IDENTITY_BUILD_ID)
		entry.build_id = add_string(encoder, build_id_format(&object->identity, digits));
	/* Even where we found no names: pprof must not take them from a namesake on its machine. */
	entry.has_functions = entry.has_files = entry.has_lines = entry.has_inlined_frames = true;
	PUT_ENTRY(encoder, mappings, &entry);
	return mapping;
}

static uint64_t add_function(struct encoder *encoder, const struct frame *frame,
			     const struct source_location *source)
{
	Pprof__Function entry = PPROF__FUNCTION__INIT;
	const char *name = symbolizer_shown_name(&encoder->name, encoder->symbolizer,
						 encoder->profile, frame, source);
	uint32_t count = encoder->functions.count;

	entry.name = add_string(encoder, name);
	/* Where the two are equal, pprof demangles by guess and cuts out whatever is in brackets.
	 */
	if (source->function && strcmp(name, source->function))
		entry.system_name = add_string(encoder, source->function);
	entry.file = add_string(encoder, source->file);
	entry.start_line = source->function_line;

	int64_t key[] = { entry.name, entry.system_name, entry.file, entry.start_line };

	entry.id = intern_add(&encoder->functions, key, sizeof(key)) + 1;
	if (entry.id > count)
		PUT_ENTRY(encoder, functions, &entry);
	return entry.id;
}

static uint64_t add_location(struct encoder *encoder, uint32_t id)
{
	if (encoder->locations[id])
		return encoder->locations[id];

	const struct frame *frame = profile_frame(encoder->profile, id);
	const struct mapping *mapping = add_mapping(encoder, frame->object);
	struct source_location chain[MAX_INLINE_DEPTH];
	Pprof__Line lines[MAX_INLINE_DEPTH], *pointers[MAX_INLINE_DEPTH];
	Pprof__Location entry = PPROF__LOCATION__INIT;

	entry.id = encoder->locations[id] = ++encoder->location_count;
	entry.mapping_id = mapping->id;
	/* pprof wants a caller's address inside its call instruction. */
	entry.address = mapping->start + frame->offset - (frame->is_return && frame->offset);
	entry.n_lines = symbolizer_resolve(encoder->symbolizer, encoder->profile, id, true, chain);
	entry.lines = pointers;
	for (size_t i = 0; i < entry.n_lines; i++) {
		pprof__line__init(pointers[i] = &lines[i]);
		lines[i].function_id = add_function(encoder, frame, &chain[i]);
		lines[i].line = chain[i].line;
	}
	PUT_ENTRY(encoder, locations, &entry);
	return entry.id;
}

/* pprof's filters take "cpu=2" for a number. Without a unit, it would drop a label of 0. */
static void fill_label(struct encoder *encoder, const struct label *label, Pprof__Label *entry)
{
	const char *key = profile_string(encoder->profile, label->key),
		   *value = profile_string(encoder->profile, label->value);

	pprof__label__init(entry);
	entry->key = add_string(encoder, key);
	if (!strcmp(key, LABEL_LENGTH)) {
		entry->number = strtoll(value, NULL, 10);
		entry->number_unit = add_string(encoder, "microseconds");
	} else if (!strcmp(key, LABEL_CPU) || !strcmp(key, LABEL_PID) || !strcmp(key, LABEL_TID)) {
		entry->number = strtoll(value, NULL, 10);
		entry->number_unit = add_string(encoder, "count");
	} else {
		entry->text = add_string(encoder, value);
	}
}

static void put_sample(struct encoder *encoder, uint32_t id, size_t event)
{
	const struct profile *profile = encoder->profile;
	const struct row *row = profile_row(profile, id);
	Pprof__Label entries[PROFILE_MAX_LABELS], *pointers[PROFILE_MAX_LABELS];
	Pprof__Sample entry = PPROF__SAMPLE__INIT;
	const struct label *labels = profile_labels(profile, row->labels, &entry.n_labels);
	uint32_t stack = row->stack;

	encoder->stack.count = 0;
	do {
		uint64_t location = add_location(encoder, profile_stack(profile, stack)->frame);

		encoder->plain.failed |= !vec_push(&encoder->stack, location);
	} while (stack && (stack = profile_stack(profile, stack)->caller));
	entry.n_location_ids = encoder->stack.count;
	entry.location_ids = encoder->stack.items;
	entry.n_labels = MIN(entry.n_labels, PROFILE_MAX_LABELS);
	entry.labels = pointers;
	for (size_t i = 0; i < entry.n_labels; i++)
		fill_label(encoder, &labels[i], pointers[i] = &entries[i]);
	entry.n_values = 2 * (size_t)encoder->events.count;
	entry.values = memset(encoder->values, 0, entry.n_values * sizeof(*entry.values));
	entry.values[2 * event] = (int64_t)profile->amounts.items[id].samples;
	entry.values[2 * event + 1] = (int64_t)profile->amounts.items[id].weight;
	PUT_ENTRY(encoder, samples, &entry);
}

/* Pyroscope refuses '-' in a type, and joins the parts of a type's name with ':'. */
static Pprof__ValueType value_type(struct encoder *encoder, const char *name, const char *suffix,
				   const char *unit)
{
	Pprof__ValueType type = PPROF__VALUE_TYPE__INIT;

	encoder->name.count = 0;
	for (; *name; name++)
		buffer_integer(&encoder->name, isalnum((unsigned char)*name) ? (uint8_t)*name : '_',
			       1);
	buffer_printf(&encoder->name, "%s", suffix);
	type.type = add_string(encoder, buffer_text(&encoder->name));
	type.unit = add_string(encoder, unit);
	return type;
}

/* The leading event comes last, which is where viewers look, and has the customary names. */
static void put_types(struct encoder *encoder, const struct pprof_options *options)
{
	struct amount total = profile_total(encoder->profile, options->event);
	Pprof__Profile header = PPROF__PROFILE__INIT;
	Pprof__ValueType weight = PPROF__VALUE_TYPE__INIT;

	for (uint32_t id = 0; id < encoder->events.count; id++) {
		const char *event = intern_key(&encoder->events, id);
		bool leads = id + 1 == encoder->events.count, is_timer = event_name_is_timer(event);
		Pprof__ValueType samples = leads ? value_type(encoder, "samples", "", "count")
						 : value_type(encoder, event, "_samples", "count");

		weight = value_type(encoder, leads && is_timer ? "cpu" : event, "",
				    is_timer || event_is_time(event) ? "nanoseconds" : "count");
		PUT_ENTRY(encoder, sample_types, &samples);
		PUT_ENTRY(encoder, sample_types, &weight);
	}
	header.period_type = &weight;
	header.period = (int64_t)(total.weight / MAX(total.samples, 1));
	header.default_sample_type = weight.type;
	header.time_nanos = options->start;
	header.duration_nanos = options->duration;
	put(encoder, &header);
}

static void put_comments(struct encoder *encoder, const struct intern *comments)
{
	for (uint32_t id = 0; comments && id < comments->count; id++) {
		CLEANUP(freep) char *comment = strdup(intern_key(comments, id));

		for (char *rest = comment, *line; (line = strsep(&rest, "\n"));)
			PUT_ENTRY(encoder, comments, add_string(encoder, line));
	}
}

/* pprof takes the first mapping for the program, and shows its name as the heading. */
static void put_program(struct encoder *encoder)
{
	for (uint32_t id = 0; id < encoder->profile->objects.count; id++) {
		const struct object *object = profile_object(encoder->profile, id);
		const char *path = profile_string(encoder->profile, object->path);

		if (object->kind == OBJECT_ELF && *path == '/' && !strstr(path, ".so")) {
			add_mapping(encoder, id);
			return;
		}
	}
}

/* These tell of the same time as other events do, so they go only where they are asked for. */
static bool repeats_time(const char *event)
{
	return !strcmp(event, EVENT_RUNNING) || !strcmp(event, EVENT_HELD) ||
	       !strcmp(event, EVENT_WOKEN);
}

static bool prepare(struct encoder *encoder, const struct pprof_options *options)
{
	const struct profile *profile = encoder->profile;

	for (uint32_t id = 0; !options->has_one_event && id < profile->rows.count; id++) {
		const char *event = profile_string(profile, profile_row(profile, id)->event);

		if (strcmp(event, options->event) && !repeats_time(event))
			intern_add_string(&encoder->events, event);
	}
	intern_add_string(&encoder->events, options->event);
	encoder->values = calloc(encoder->events.count, 2 * sizeof(*encoder->values));
	encoder->mappings = calloc(profile->objects.count, sizeof(*encoder->mappings));
	encoder->locations = calloc(profile->frames.count, sizeof(*encoder->locations));
	if (encoder->events.failed || !encoder->values || !encoder->mappings || !encoder->locations)
		return false;
	for (uint32_t id = 0; id < profile->frames.count; id++) {
		const struct frame *frame = profile_frame(profile, id);
		struct mapping *mapping = &encoder->mappings[frame->object];

		mapping->size = MAX(mapping->size, frame->offset + 1);
	}
	return true;
}

static bool gzip(const struct buffer *plain, struct buffer *out)
{
	z_stream stream = { .next_in = plain->items, .avail_in = (uInt)plain->count };

	/* No protobuf reader takes more than that. */
	if (plain->count > INT32_MAX || deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED,
						     GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY) != Z_OK)
		return false;
	out->count = 0;
	stream.avail_out = (uInt)deflateBound(&stream, stream.avail_in);
	stream.next_out = buffer_extend(out, stream.avail_out);

	bool ok = stream.next_out && deflate(&stream, Z_FINISH) == Z_STREAM_END;

	out->count = stream.total_out;
	deflateEnd(&stream);
	return ok;
}

bool pprof_encode(const struct profile *profile, struct symbolizer *symbolizer,
		  const struct pprof_options *options, uint32_t *row, struct buffer *out)
{
	CLEANUP(encoder_free)
	struct encoder encoder = { .profile = profile,
				   .symbolizer = symbolizer,
				   .next_address = MAPPING_ALIGNMENT };
	size_t room = options->max_samples ?: SIZE_MAX, max_size = options->max_size ?: SIZE_MAX;

	if (!prepare(&encoder, options))
		return false;
	add_string(&encoder, "");
	put_types(&encoder, options);
	put_comments(&encoder, options->comments);
	put_program(&encoder);
	for (uint32_t event; *row < profile->rows.count; ++*row) {
		const char *name = profile_string(profile, profile_row(profile, *row)->event);

		if (!intern_find(&encoder.events, name, strlen(name) + 1, &event))
			continue;
		if (!room-- || encoder.plain.count > max_size)
			break;
		put_sample(&encoder, *row, event);
		if (!options->max_samples)
			progress_show("Writing", *row, profile->rows.count);
	}
	return !encoder.plain.failed && !encoder.scratch.failed && !encoder.name.failed &&
	       !encoder.strings.failed && !encoder.functions.failed && gzip(&encoder.plain, out);
}
