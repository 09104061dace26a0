#include "black_box.h"

#include <inttypes.h>
#include <stdatomic.h>

#include "base/text.h"
#include "blackbox/guard.h"
#include "blackbox/reel.h"
#include "blackbox/saving.h"
#include "blackbox/surge.h"
#include "blackbox/triggers.h"

/* Each block has a header, and pstore's cost a system call. */
#define BLOCK_LENGTH SECOND
#define PSTORE_BLOCK_LENGTH (100 * MILLISECOND)
/* Varied work on four cores takes a third of this. */
#define REEL_BYTES_PER_SECOND (32 << 10)
#define MIN_REEL_BYTES (256 << 10)
/* The oldest scene is lost as a whole. */
#define MIN_SCENES 4
/* A program may ask at each frame that it drops. */
#define MAX_REQUESTS_AT_ONCE 10
#define REQUEST_INTERVAL MINUTE
#define SAVING_POLL_INTERVAL (10 * MILLISECOND)

/* The archiver has it from its submission until it is done. */
struct snapshot_job {
	struct buffer blocks;
	struct snapshot_settings settings;
	struct span span;
	bool is_saved;
	struct error error;
	atomic_bool is_done;
};

struct black_box {
	const struct config *config;
	struct notices notices;
	struct history *history;
	struct reel *reel;
	struct pmsg pmsg;
	struct recovery recovery;
	struct triggers triggers;
	struct surge surge;
	uint32_t cpus;
	int64_t block_at;
	struct span last_slice; /* an outline */
	int64_t requests_paid_until;
	bool is_saving;
	struct snapshot_job job;
};

struct black_box *black_box_new(const struct config *config, struct notices notices)
{
	CLEANUP(freep) struct black_box *box = calloc(1, sizeof(*box));

	if (!box)
		return NULL;
	box->config = config;
	box->notices = notices;
	box->pmsg.fd = -1;
	box->cpus = (uint32_t)sysconf(_SC_NPROCESSORS_ONLN);
	box->reel = reel_new();
	if (!box->reel)
		return NULL;
	/* The board's one ring, and its last boot, belong to the service that samples all of it. */
	if (!config->pid)
		remains_read(&box->recovery.remains, "");
	if (!config->pid && config->snapshots.uses_pstore)
		pmsg_open(&box->pmsg, "");
	return TAKE(box);
}

void black_box_free(struct black_box *box)
{
	if (!box)
		return;
	reel_free(box->reel);
	pmsg_close(&box->pmsg);
	buffer_free(&box->recovery.remains.pmsg);
	buffer_free(&box->job.blocks);
	triggers_free(&box->triggers);
	free(box);
}

const char *black_box_problem(const struct black_box *box)
{
	const struct snapshot_settings *settings = &box->config->snapshots;

	if (box->config->pid)
		return "the daemon samples only one process";
	if (!settings->length || !settings->uses_pstore)
		return "[snapshots] in caromd.conf turns it off";
	if (box->pmsg.fd >= 0)
		return NULL;
	if (box->pmsg.cause == ENOENT)
		return "there is no /dev/pmsg0; it needs carom-pstore.cfg in the kernel, and a ramoops node";
	return "the daemon may not write to /dev/pmsg0; give that to its group";
}

static void set_limits(const struct black_box *box)
{
	int64_t length = box->config->snapshots.length;
	size_t bytes = MAX((size_t)(length / SECOND) * REEL_BYTES_PER_SECOND, MIN_REEL_BYTES);
	size_t ring = box->pmsg.fd < 0 ? bytes : MIN(box->pmsg.size, bytes);

	reel_set_limits(box->reel, (struct reel_limits){ length, bytes, ring / MIN_SCENES });
}

static struct reel_notes notes_of(const struct black_box *box, const struct recorder *recorder,
				  const struct span *span)
{
	const struct plan *plan = recorder_plan(recorder);

	return (struct reel_notes){ span, plan_mode_name(plan), plan->list.events[0].name,
				    recorder_rate(recorder), box->cpus };
}

static void take_slice(void *context, const struct recorder *recorder, const struct span *span,
		       struct profile *slice)
{
	struct black_box *box = context;

	if (!slice) {
		reel_forget_profile(box->reel);
		return;
	}

	struct reel_notes notes = notes_of(box, recorder, span);

	set_limits(box);
	pmsg_write(&box->pmsg, reel_finish(box->reel, slice, &notes));
	box->last_slice = span_outline(span);
	/* CPUs may have come or gone. */
	vec_for_each(load, &span->loads)
		if (load->capacity && load->end > load->start)
			box->cpus =
				(uint32_t)(load->capacity / (uint64_t)(load->end - load->start));
}

static void feed_reel(struct black_box *box, struct recorder *recorder, int64_t now)
{
	struct profile *profile = recorder_open_profile(recorder);
	int64_t length = box->pmsg.fd < 0 ? BLOCK_LENGTH : PSTORE_BLOCK_LENGTH;

	if (!profile->trace.count || now - box->block_at < length)
		return;

	struct span span = recorder_open_span(recorder);
	struct reel_notes notes = notes_of(box, recorder, &span);

	history_name_span(box->history, &span);
	box->block_at = now;
	set_limits(box);
	pmsg_write(&box->pmsg, reel_add(box->reel, profile, &notes));
}

static void recover(void *context, struct store_writer *writer, UNUSED const struct error *problem)
{
	struct recovery *recovery = context;
	struct error error;

	if (writer && !save_last_boot(writer, recovery, &error))
		notice(&recovery->notices, "the end of the last boot is lost: %s", error.message);
	buffer_free(&recovery->remains.pmsg);
}

void black_box_start(struct black_box *box, struct history *history)
{
	struct recovery *recovery = &box->recovery;

	box->history = history;
	history->slice_hook = (struct slice_hook){ take_slice, box };
	if (box->config->pid)
		return;
	text_copy(recovery->store, sizeof(recovery->store), box->config->store);
	recovery->settings = box->config->snapshots;
	recovery->notices = box->notices;
	span_identify_machine(&recovery->present);
	archiver_submit(history->archiver,
			(struct archive_job){ .cap = box->config->max_size,
					      .task = { recover, recovery, .can_wait = true } });
}

static void save(void *context, struct store_writer *writer, const struct error *problem)
{
	struct snapshot_job *job = context;

	if (!writer)
		job->error = *problem;
	else if (job->blocks.failed)
		job->is_saved = fail_memory(&job->error);
	else
		job->is_saved =
			save_snapshot(writer, reader_of(job->blocks.items, job->blocks.count),
				      &job->settings, &job->span, &job->error);
	buffer_free(&job->blocks);
	atomic_store(&job->is_done, true);
}

static void begin_snapshot(struct black_box *box, struct recorder *recorder,
			   const struct snapshot_tag *tag)
{
	struct snapshot_job *job = &box->job;

	recorder_count_young_waits(recorder);
	history_end_interval(box->history, recorder);
	*job = (struct snapshot_job){ .settings = box->config->snapshots, .span.snapshot = *tag };
	reel_copy(box->reel, &job->blocks);
	box->is_saving = true;
	archiver_submit(box->history->archiver, (struct archive_job){ .cap = box->config->max_size,
								      .task = { save, job } });
}

static void finish_snapshot(struct black_box *box)
{
	CLEANUP(buffer_free) struct buffer answer = { 0 };
	const struct snapshot_job *job = &box->job;
	const struct snapshot_tag *tag = &job->span.snapshot;

	box->is_saving = false;
	if (job->is_saved)
		buffer_printf(&answer, "ok\nname %s\nnumber %" PRIu32 "\nseconds %.1f\n", tag->name,
			      tag->number, (double)(job->span.end - job->span.start) / SECOND);
	else
		buffer_printf(&answer, "error %.*s\n", (int)strcspn(job->error.message, "\n"),
			      job->error.message);
	server_answer_waiting(box->history->server, &answer);
	if (!job->is_saved)
		notice(&box->notices, "the snapshot '%s' is lost: %s", tag->name,
		       job->error.message);
	else if (*tag->cause)
		notice(&box->notices, "%s; 'carom report --snapshot %" PRIu32 "' shows that moment",
		       tag->cause, tag->number);
}

static bool admit_request(struct black_box *box, int64_t now, struct error *error)
{
	int64_t paid_until = MAX(box->requests_paid_until, now) + REQUEST_INTERVAL;
	int64_t too_early = paid_until - now - MAX_REQUESTS_AT_ONCE * REQUEST_INTERVAL;

	if (!box->config->snapshots.length)
		return fail(error,
			    "snapshots are off; set length under [snapshots] in caromd.conf");
	if (box->is_saving)
		return fail(error, "another snapshot is being saved; try again in a moment");
	if (too_early > 0)
		return fail(error,
			    "after %d snapshots in a row, one a minute is saved; try again in %d s",
			    MAX_REQUESTS_AT_ONCE, (int)(too_early / SECOND) + 1);
	box->requests_paid_until = paid_until;
	return true;
}

void black_box_ask(struct black_box *box, struct recorder *recorder, const char *name,
		   struct buffer *answer)
{
	struct snapshot_tag tag = { 0 };
	struct error error;

	text_copy(tag.name, sizeof(tag.name), name);
	if (admit_request(box, clock_ns(CLOCK_MONOTONIC), &error))
		begin_snapshot(box, recorder, &tag);
	else
		buffer_printf(answer, "error %s\n", error.message);
}

static void check_triggers(struct black_box *box, struct recorder *recorder, int64_t now)
{
	const struct snapshot_settings *settings = &box->config->snapshots;
	int64_t longest_wait = recorder_take_longest_wait(recorder);
	struct snapshot_tag tag;

	if (!box->is_saving && triggers_exist(settings) &&
	    triggers_check(&box->triggers, settings, longest_wait, now, &tag))
		begin_snapshot(box, recorder, &tag);
}

int64_t black_box_advance(struct black_box *box, struct recorder *recorder, int64_t now)
{
	feed_reel(box, recorder, now);
	if (box->is_saving && atomic_load(&box->job.is_done))
		finish_snapshot(box);
	check_triggers(box, recorder, now);
	/* A reset may follow, and would take all that is not synced. */
	if (box->pmsg.fd < 0 && !box->config->pid &&
	    surge_has_begun(&box->surge, recorder_sampled_time(recorder), now))
		history_sync_now(box->history, recorder);
	if (box->is_saving)
		return now + SAVING_POLL_INTERVAL;
	if (box->config->realtime_priority)
		return now + GUARD_LOOP_INTERVAL;
	if (box->triggers.due > now)
		return box->triggers.due;
	return triggers_exist(&box->config->snapshots) ? now + SECOND : INT64_MAX;
}

static void note_stop(void *context, struct store_writer *writer,
		      UNUSED const struct error *problem)
{
	const struct span *span = context;
	struct error ignored;

	if (writer)
		store_writer_add(writer, span, NULL, &ignored);
}

void black_box_note_orderly_stop(struct black_box *box)
{
	struct span *span = &box->last_slice;

	if (box->config->pid || !span->end)
		return;
	span->start = span->end;
	span->ending = ENDING_IN_ORDER;
	archiver_submit(
		box->history->archiver,
		(struct archive_job){ .cap = box->config->max_size, .task = { note_stop, span } });
}
