#include "export/firefox.h"

#include "base/clock.h"
#include "view/json_output.h"
#include "view/threads.h"

#define FORMAT_VERSION 24
#define PHASE_INTERVAL 1
#define END_COLUMN 2
/* In milliseconds; stored times are rounded. */
#define TIME_TOLERANCE 0.003
/* The format has no weights, so a heavier sample is repeated. None of ours is as heavy as this. */
#define MAX_REPEATS 4096

enum category {
	CATEGORY_OTHER,
	CATEGORY_USER,
	CATEGORY_KERNEL,
	CATEGORY_WAITING,
	CATEGORY_PREEMPTED,
};

/* Each thread has tables of its own. The sets number what the arrays hold. */
struct track {
	const struct traced_thread *thread;
	struct intern nodes, entities, texts;
	json_t *strings, *frames, *stacks, *samples, *markers;
	double last_sample;
	json_t *open_wait; /* the last marker, if more of its wait is to come */
	double open_wait_end;
};

struct encoder {
	const struct profile *profile;
	const struct firefox_options *options;
	int64_t sample_time;
	VEC(uint32_t) path;
	struct buffer scratch;
	bool failed;
};

static void append(struct encoder *encoder, json_t *array, json_t *item)
{
	encoder->failed |= json_array_append_new(array, item) != 0;
}

static json_int_t string_index(struct encoder *encoder, struct track *track, const char *text)
{
	uint32_t index = intern_add_string(&track->texts, text);

	if (index == json_array_size(track->strings))
		append(encoder, track->strings, json_text(text));
	return index;
}

static json_int_t frame_index(struct encoder *encoder, struct track *track, uint32_t id)
{
	const struct breakdown *breakdown = encoder->options->breakdown;
	const struct entity *entity = breakdown_entity(breakdown, id);
	const char *object = breakdown_string(breakdown, entity->object);
	uint32_t index = intern_add(&track->entities, &id, sizeof(id));
	bool is_code = entity->kind == ENTITY_CODE || entity->kind == ENTITY_ADDRESS;
	enum category category = is_code ? CATEGORY_USER : CATEGORY_OTHER;

	if (index < json_array_size(track->frames))
		return index;
	if (entity->kind == ENTITY_KERNEL)
		category = CATEGORY_KERNEL;
	/* The reader splits this into a function and its library. */
	encoder->scratch.count = 0;
	buffer_printf(&encoder->scratch, "%s (in %s)", breakdown_string(breakdown, entity->name),
		      *object ? object : "unknown");
	append(encoder, track->frames,
	       json_pack("[I b i n n n n i i]",
			 string_index(encoder, track, buffer_text(&encoder->scratch)), false, 0,
			 category, 0));
	return index;
}

/* A caller comes before what it calls. The empty stack is null. */
static json_t *stack_index(struct encoder *encoder, struct track *track, uint32_t row)
{
	const struct breakdown *breakdown = encoder->options->breakdown;
	uint32_t node = encoder->options->row_nodes[row], index = 0;

	for (; node && !intern_find(&track->nodes, &node, sizeof(node), &index);
	     node = breakdown_node(breakdown, node)->parent)
		encoder->failed |= !vec_push(&encoder->path, node);

	json_t *caller = node ? json_integer(index) : json_null();

	while (encoder->path.count) {
		node = encoder->path.items[--encoder->path.count];
		append(encoder, track->stacks,
		       json_pack("[o I]", caller,
				 frame_index(encoder, track,
					     breakdown_node(breakdown, node)->entity)));
		caller = json_integer(intern_add(&track->nodes, &node, sizeof(node)));
	}
	return caller;
}

static double milliseconds(const struct encoder *encoder, int64_t time)
{
	return json_rounded((double)MAX(time - encoder->options->start, 0) / MILLISECOND);
}

static void add_sample(struct encoder *encoder, struct track *track, const struct timed_row *timed)
{
	for (uint32_t left = MIN(timed->samples, MAX_REPEATS); left--;) {
		double time = milliseconds(encoder, timed->time - left * encoder->sample_time);

		track->last_sample = MAX(track->last_sample, time);
		append(encoder, track->samples,
		       json_pack("[o f i]", stack_index(encoder, track, timed->row),
				 track->last_sample, 0));
	}
}

/* Takes over `rows`. The names of the columns end with NULL. */
static json_t *table(json_t *rows, const char *const *columns)
{
	json_t *schema = json_object();

	for (int i = 0; columns[i]; i++)
		json_object_set_new(schema, columns[i], json_integer(i));
	return json_pack("{so so}", "schema", schema, "data", rows);
}

static json_t *sample_table(json_t *rows)
{
	return table(rows, (const char *const[]){ "stack", "time", "responsiveness", NULL });
}

static json_t *add_marker(struct encoder *encoder, struct track *track, uint32_t row, double start,
			  bool is_preempted)
{
	json_t *stack = json_pack("[[o f i]]", stack_index(encoder, track, row), start, 0);
	json_t *payload = json_pack("{ss s{si so}}", "type", "Wait", "stack", "tid",
				    track->thread->tid, "samples", sample_table(stack));

	append(encoder, track->markers,
	       json_pack("[I f f i i o]",
			 string_index(encoder, track, is_preempted ? "preempted" : "wait"), start,
			 start, PHASE_INTERVAL,
			 is_preempted ? CATEGORY_PREEMPTED : CATEGORY_WAITING, payload));
	return json_array_get(track->markers, json_array_size(track->markers) - 1);
}

/* The pieces of one wait become one marker. */
static void add_wait(struct encoder *encoder, struct track *track, const struct timed_row *timed,
		     bool is_preempted)
{
	int64_t length = (int64_t)MIN(timed->weight, (uint64_t)DAY);
	double start = milliseconds(encoder, timed->time - length);
	double end = milliseconds(encoder, timed->time);

	if (!track->open_wait || start > track->open_wait_end + TIME_TOLERANCE)
		track->open_wait = add_marker(encoder, track, timed->row, start, is_preempted);
	encoder->failed |= json_array_set_new(track->open_wait, END_COLUMN, json_real(end)) != 0;
	track->open_wait_end = end;
	if (timed->samples)
		track->open_wait = NULL;
}

static struct track begin_track(const struct traced_thread *thread)
{
	return (struct track){ .thread = thread,
			       .nodes.key_size = sizeof(uint32_t),
			       .entities.key_size = sizeof(uint32_t),
			       .strings = json_array(),
			       .frames = json_array(),
			       .stacks = json_array(),
			       .samples = json_array(),
			       .markers = json_array() };
}

/* Leaves nothing of it to free. */
static json_t *end_track(struct encoder *encoder, struct track *track)
{
	static const char *const marker[] = { "name",	  "startTime", "endTime", "phase",
					      "category", "data",      NULL };
	static const char *const frame[] = {
		"location", "relevantForJS", "innerWindowID", "implementation", "optimizations",
		"line",	    "column",	     "category",      "subcategory",	NULL
	};
	const struct traced_thread *thread = track->thread;

	encoder->failed |= track->nodes.failed || track->entities.failed || track->texts.failed;
	intern_free(&track->nodes);
	intern_free(&track->entities);
	intern_free(&track->texts);
	return json_pack("{so so ss si si si sn so so so so so}", "name", json_text(thread->name),
			 "processName", json_text(thread->process), "processType", "default", "pid",
			 thread->pid, "tid", thread->tid, "registerTime", 0, "unregisterTime",
			 "samples", sample_table(track->samples), "markers",
			 table(track->markers, marker), "frameTable", table(track->frames, frame),
			 "stackTable",
			 table(track->stacks, (const char *const[]){ "prefix", "frame", NULL }),
			 "stringTable", track->strings);
}

static json_t *threads_json(struct encoder *encoder, const struct traced_threads *threads)
{
	const struct profile *profile = encoder->profile;
	CLEANUP(freep) struct track *tracks = calloc(threads->all.count + 1, sizeof(*tracks));

	if (!tracks)
		return NULL;
	for (size_t i = 0; i < threads->all.count; i++)
		tracks[i] = begin_track(&threads->all.items[i]);
	vec_for_each(timed, &profile->trace) {
		struct track *track = &tracks[traced_thread_of(threads, profile, timed)];
		enum thread_state state = thread_state_of(profile, timed, encoder->options->event);

		if (state == STATE_RUNNING)
			add_sample(encoder, track, timed);
		else if (state != STATE_UNTOLD)
			add_wait(encoder, track, timed, state == STATE_PREEMPTED);
	}

	json_t *list = json_array();

	for (size_t i = 0; i < threads->all.count; i++)
		append(encoder, list, end_track(encoder, &tracks[i]));
	return list;
}

static json_t *categories_json(struct encoder *encoder)
{
	static const char *const categories[][2] = {
		[CATEGORY_OTHER] = { "Other", "grey" },
		[CATEGORY_USER] = { "User", "yellow" },
		[CATEGORY_KERNEL] = { "Kernel", "orange" },
		[CATEGORY_WAITING] = { "Waiting", "blue" },
		[CATEGORY_PREEMPTED] = { "Preempted", "red" },
	};
	json_t *list = json_array();

	for (size_t i = 0; i < ARRAY_SIZE(categories); i++)
		append(encoder, list,
		       json_pack("{ss ss s[s]}", "name", categories[i][0], "color",
				 categories[i][1], "subcategories", "Other"));
	return list;
}

static json_t *meta_json(struct encoder *encoder)
{
	const struct firefox_options *options = encoder->options;
	json_t *wait_schema =
		json_pack("{ss s[sss] s[]}", "name", "Wait", "display", "marker-chart",
			  "marker-table", "timeline-overview", "data");

	/* The reader shows this under the profile's details, and has no other place for notes. */
	encoder->scratch.count = 0;
	buffer_printf(&encoder->scratch, "samples of %s", options->event);
	for (uint32_t id = 0; id < options->notes->count; id++)
		buffer_printf(&encoder->scratch, "; %s",
			      (const char *)intern_key(options->notes, id));
	return json_pack("{si si sf sf sf sn si ss so si sb so s[o]}", "version", FORMAT_VERSION,
			 "profilingStartTime", 0, "profilingEndTime",
			 milliseconds(encoder, options->end) + TIME_TOLERANCE, "interval",
			 (double)encoder->sample_time / MILLISECOND, "startTime",
			 (double)options->start / MILLISECOND, "shutdownTime", "processType", 0,
			 "product", "Carom", "appBuildID",
			 json_text(buffer_text(&encoder->scratch)), "stackwalk", 1,
			 "presymbolicated", true, "categories", categories_json(encoder),
			 "markerSchema", wait_schema);
}

void firefox_encode(const struct profile *profile, const struct firefox_options *options,
		    struct buffer *out)
{
	CLEANUP(traced_threads_free) struct traced_threads threads = { 0 };
	struct encoder encoder = { .profile = profile,
				   .options = options,
				   .sample_time = traced_sample_time(profile) };

	if (!traced_threads_find(&threads, profile)) {
		out->failed = true;
		return;
	}

	json_t *meta = meta_json(&encoder);
	json_t *whole =
		json_pack("{so so s[] s[] s[]}", "meta", meta, "threads",
			  threads_json(&encoder, &threads), "libs", "processes", "pausedRanges");
	CLEANUP(freep) char *text = json_dumps(whole, JSON_COMPACT | JSON_REAL_PRECISION(16));

	json_decref(whole);
	buffer_printf(out, "%s\n", text ?: "");
	out->failed |= !text || encoder.failed || encoder.scratch.failed;
	vec_free(&encoder.path);
	buffer_free(&encoder.scratch);
}
