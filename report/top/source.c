#include "top/source.h"

#include "base/text.h"
#include "cli/time_events.h"
#include "control/client.h"
#include "profile/waits.h"

#define SLICE_LENGTH SECOND
/* Short, so that the screen fills at once. */
#define FIRST_SLICE_LENGTH (300 * MILLISECOND)
#define MAX_SILENCE (5 * SECOND)
/* About 4 MiB. Where stacks differ more than that, the window gets shorter. */
#define MAX_WINDOW_ENTRIES 120000

static bool connect_to_service(struct top_source *source, struct error *error)
{
	source->socket_fd = control_send(control_socket_path(source->options.socket),
					 (struct control_request){ .verb = CONTROL_WATCH }, error);
	source->due =
		clock_ns(CLOCK_MONOTONIC) + (source->socket_fd < 0 ? SLICE_LENGTH : MAX_SILENCE);
	return source->socket_fd >= 0;
}

static struct recorder *new_recorder(const struct top_source *source, struct error *error)
{
	return recorder_new(&(struct recorder_options){ .request = source->options.sampling,
							.notices = source->input->symbols.notices,
							.waits.is_on = source->has_waits },
			    error);
}

static bool start_recorder(struct top_source *source, struct error *error)
{
	struct sampling_request *sampling = &source->options.sampling;

	source->options.kind = SOURCE_RECORDER;
	source->has_waits = time_event_asked(source->input);
	/* Here --event says what to sample, and the first of those is shown. */
	if (!source->has_waits)
		sampling->events = TAKE(source->input->event);
	if (source->has_waits && !sampling->pid)
		return fail(error, "top records the waits of one process; give -p PID");
	if (sampling->pid && !find_target(&sampling->pid, error))
		return false;
	source->recorder = new_recorder(source, error);
	source->due = clock_ns(CLOCK_MONOTONIC) + FIRST_SLICE_LENGTH;
	return source->recorder;
}

bool source_open(struct top_source *source, const struct source_options *options,
		 struct input *input, struct error *error)
{
	source->options = *options;
	source->input = input;
	if (options->kind == SOURCE_STORES)
		return true;
	if (options->kind == SOURCE_RECORDER)
		return start_recorder(source, error);
	if (connect_to_service(source, error)) {
		source->codec = record_codec_new();
		return source->codec || fail_memory(error);
	}
	return !options->socket && control_found_no_daemon(error) && start_recorder(source, error);
}

void source_free(struct top_source *source)
{
	vec_for_each(slice, &source->slices)
		profile_free(slice->profile);
	vec_free(&source->slices);
	span_free(&source->span);
	growth_free(&source->growth);
	recorder_free(source->recorder);
	record_codec_free(source->codec);
	closep(&source->socket_fd);
}

const char *source_watch_waits(struct top_source *source, const struct profile *shown)
{
	if (source->has_waits || profile_has_fact(shown, FACT_WAITS, ""))
		return NULL;
	if (source->options.kind == SOURCE_STORES)
		return "No waits were recorded; see 'carom record --waits'";
	if (!source->recorder || !source->options.sampling.pid)
		return "Waits need 'carom top -p PID', or a name under [waits] in caromd.conf";
	/* The old events go first: two sets would take turns on the cycle counter. */
	recorder_free(source->recorder);
	source->has_waits = true;
	source->recorder = new_recorder(source, &source->problem);
	source->due = clock_ns(CLOCK_MONOTONIC) + FIRST_SLICE_LENGTH;
	return NULL;
}

int64_t source_due(const struct top_source *source)
{
	return source->recorder ? recorder_due(source->recorder) : INT64_MAX;
}

int source_fd(const struct top_source *source)
{
	return source->recorder ? recorder_fd(source->recorder) : source->socket_fd;
}

static void add_losses(struct losses *losses, const struct profile *profile)
{
	losses->lost += profile_fact_sum(profile, FACT_LOST);
	losses->throttled += profile_fact_sum(profile, FACT_THROTTLED);
	losses->dropped += profile_fact_sum(profile, FACT_DROPPED);
}

static void drop_old_slices(struct top_source *source, int64_t now)
{
	struct slice *slices = source->slices.items;
	int64_t oldest = now - source->options.window + SLICE_LENGTH / 2;
	size_t first = source->slices.count - 1, entries = profile_entries(slices[first].profile);

	for (; first && slices[first - 1].taken_at > oldest; first--) {
		entries += profile_entries(slices[first - 1].profile);
		if (entries > MAX_WINDOW_ENTRIES)
			break;
	}
	for (size_t i = 0; i < first; i++)
		profile_free(slices[i].profile);
	source->slices.count -= first;
	memmove(slices, slices + first, source->slices.count * sizeof(*slices));
}

/* Takes over `profile`. */
static void add_slice(struct top_source *source, struct profile *profile, int64_t now)
{
	add_losses(&source->losses, profile);
	vec_for_each(load, &source->span.loads) {
		residents_select(&load->vitals.residents, source->input->query.selection.process);
		growth_add(&source->growth, &source->span, load);
	}
	if (vec_push(&source->slices, (struct slice){ profile, now })) {
		drop_old_slices(source, now);
	} else {
		source->losses.dropped += profile_total(profile, NULL).samples;
		profile_free(profile);
	}
}

static bool advance_recorder(struct top_source *source, int64_t now)
{
	pid_t target = source->options.sampling.pid;

	recorder_poll(source->recorder);
	if (now < source->due && recorder_entries(source->recorder) < MAX_WINDOW_ENTRIES / 2)
		return false;
	source->due = now + SLICE_LENGTH;
	span_free(&source->span);

	struct profile *profile = recorder_take(source->recorder, &source->span);

	if (!profile)
		return false;
	/* While samples still come, its descendants are at work. */
	if (profile->rows.count || !target || !target_has_gone(target)) {
		add_slice(source, profile, now);
		return true;
	}
	add_losses(&source->losses, profile);
	profile_free(profile);
	recorder_free(TAKE(source->recorder));
	error_format(&source->problem, 0, "Process %d has ended; these are its last samples",
		     (int)target);
	return true;
}

static bool advance_service(struct top_source *source, bool is_readable, int64_t now)
{
	struct error error;

	if (!is_readable && now < source->due)
		return false;
	if (source->socket_fd < 0) {
		connect_to_service(source, &error);
		return false;
	}
	source->due = now + MAX_SILENCE;
	if (!is_readable) {
		error_format(&source->problem, 0, "caromd sends nothing; %s",
			     control_trouble_advice());
		return true;
	}

	struct profile *profile =
		control_read_interval(source->socket_fd, source->codec, &source->span, &error);

	*source->problem.message = 0;
	if (profile) {
		add_slice(source, profile, now);
	} else {
		error_format(&source->problem, 0, "Reconnecting: %s", error.message);
		close(take_fd(&source->socket_fd));
		source->due = now + SLICE_LENGTH;
	}
	return true;
}

bool source_advance(struct top_source *source, bool is_readable)
{
	int64_t now = clock_ns(CLOCK_MONOTONIC);

	if (source->options.kind == SOURCE_SERVICE)
		return advance_service(source, is_readable, now);
	return source->recorder && advance_recorder(source, now);
}

void snapshot_free(struct snapshot *snapshot)
{
	profile_free(snapshot->profile);
	vec_free(&snapshot->cores);
	*snapshot = (struct snapshot){ 0 };
}

static int compare_cores(const void *left, const void *right)
{
	return COMPARE(((const struct core_load *)left)->cpu,
		       ((const struct core_load *)right)->cpu);
}

static bool measure_cores(struct snapshot *snapshot, const struct profile *profile)
{
	double duration = (double)MAX(profile_fact_sum(profile, FACT_DURATION), 1);
	struct fact busy;

	for (uint32_t cursor = 0; profile_next_fact(profile, FACT_BUSY, &cursor, &busy);) {
		struct core_load core = { (unsigned)strtoul(busy.text, NULL, 10),
					  MIN(100 * (double)busy.number / duration, 100) };

		if (!vec_push(&snapshot->cores, core))
			return false;
	}
	vec_sort(&snapshot->cores, compare_cores);
	return true;
}

static bool read_stored_vitals(struct input *input, struct snapshot *snapshot, struct error *error)
{
	CLEANUP(vitals_summary_free) struct vitals_summary summary = { 0 };

	if (!vitals_summary_read(&summary, input, error))
		return false;
	snapshot->vitals = summary.sum;
	snapshot->growers = growth_rank(&summary.growth);
	return true;
}

static void take_live_vitals(const struct top_source *source, struct snapshot *snapshot)
{
	struct growers all = growth_rank(&source->growth);

	vec_for_each(load, &source->span.loads)
		snapshot->vitals = load->vitals;
	/* Those that have ended are no news any more. */
	for (size_t i = 0; i < all.count; i++)
		if (residents_find(&snapshot->vitals.residents, &all.all[i].resident))
			snapshot->growers.all[snapshot->growers.count++] = all.all[i];
}

static bool read_stores(struct top_source *source, struct snapshot *snapshot, struct error *error)
{
	snapshot->profile = input_read(source->input, error);
	if (!snapshot->profile || !input_event(source->input, snapshot->profile, error))
		return false;
	if (!read_stored_vitals(source->input, snapshot, error))
		return false;
	snapshot->start = source->input->findings.start;
	snapshot->end = source->input->findings.end;
	add_losses(&source->losses, snapshot->profile);
	return measure_cores(snapshot, snapshot->profile) || fail_memory(error);
}

bool source_snapshot(struct top_source *source, struct snapshot *snapshot, struct error *error)
{
	struct merge_options options = { .selection = &source->input->query.selection,
					 .dropped_labels = TASK_ID_LABELS };
	const struct profile *newest = NULL;

	snapshot_free(snapshot);
	if (source->options.kind == SOURCE_STORES)
		return read_stores(source, snapshot, error);
	snapshot->profile = profile_new();
	if (!snapshot->profile)
		return fail_memory(error);
	vec_for_each(slice, &source->slices) {
		newest = slice->profile;
		if (!profile_merge(snapshot->profile, newest, &options))
			return fail_memory(error);
	}
	take_live_vitals(source, snapshot);
	snapshot->end = source->span.end + source->span.wall_offset;
	text_copy(snapshot->board, sizeof(snapshot->board), source->span.board);
	text_copy(snapshot->phase, sizeof(snapshot->phase), source->span.phase);
	return !newest || measure_cores(snapshot, newest) || fail_memory(error);
}
