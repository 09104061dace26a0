#include "archiver.h"

#include <pthread.h>

#include "base/clock.h"
#include "base/text.h"

#define MAX_JOBS 8
/* Well within what the rings hold. */
#define CATCH_UP_TIME (100 * MILLISECOND)
#define SLOW_DISK "the store's disk does not answer, or is far too slow"

struct archiver {
	struct archive *archive;
	pthread_t thread;
	pthread_mutex_t lock; /* for all below */
	pthread_cond_t changed;
	struct archive_job jobs[MAX_JOBS];
	size_t first, count; /* the first job stays counted while it is worked on */
	uint64_t refused_samples, refused_jobs;
	bool is_stopping;
	struct archive_status status;
};

static void job_free(struct archive_job *job)
{
	span_free(&job->span);
	profile_free(job->profile);
	buffer_free(&job->records);
}

static void *work(void *context)
{
	struct archiver *archiver = context;

	pthread_mutex_lock(&archiver->lock);
	while (archiver->count || !archiver->is_stopping) {
		if (!archiver->count) {
			pthread_cond_wait(&archiver->changed, &archiver->lock);
			continue;
		}

		struct archive_job *job = &archiver->jobs[archiver->first];

		archive_count_dropped(archiver->archive, archiver->refused_samples);
		archiver->refused_samples = 0;
		pthread_mutex_unlock(&archiver->lock);

		archive_set_cap(archiver->archive, job->cap);
		if (job->profile)
			archive_add(archiver->archive, &job->span, job->profile, job->next_length);
		else if (job->task.run)
			archive_run(archiver->archive, job->task);
		else
			archive_add_records(archiver->archive, &job->records);
		job_free(job);

		pthread_mutex_lock(&archiver->lock);
		archiver->status = *archive_status(archiver->archive);
		archiver->first = (archiver->first + 1) % MAX_JOBS;
		archiver->count--;
		pthread_cond_broadcast(&archiver->changed);
	}
	pthread_mutex_unlock(&archiver->lock);
	return NULL;
}

/* Returns 0 or an errno value. */
static int start_thread(struct archiver *archiver)
{
	pthread_condattr_t attributes;

	pthread_condattr_init(&attributes);
	pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
	pthread_cond_init(&archiver->changed, &attributes);
	pthread_condattr_destroy(&attributes);
	return pthread_create(&archiver->thread, NULL, work, archiver);
}

struct archiver *archiver_start(struct archive *archive, struct error *error)
{
	CLEANUP(freep) struct archiver *archiver = malloc(sizeof(*archiver));

	if (archiver)
		*archiver = (struct archiver){ .archive = archive,
					       .lock = PTHREAD_MUTEX_INITIALIZER,
					       .status = *archive_status(archive) };

	int code = archiver ? start_thread(archiver) : ENOMEM;

	if (!code)
		return TAKE(archiver);
	error_format(error, code, "cannot start the thread that writes the store");
	archive_close(archive);
	return NULL;
}

bool archiver_stop(struct archiver *archiver)
{
	pthread_mutex_lock(&archiver->lock);
	archiver->is_stopping = true;
	pthread_cond_broadcast(&archiver->changed);
	pthread_mutex_unlock(&archiver->lock);
	pthread_join(archiver->thread, NULL);

	bool ok = archive_close(archiver->archive);

	free(archiver);
	return ok;
}

void archiver_submit(struct archiver *archiver, struct archive_job job)
{
	pthread_mutex_lock(&archiver->lock);
	if (archiver->count < MAX_JOBS) {
		archiver->jobs[(archiver->first + archiver->count) % MAX_JOBS] = job;
		archiver->count++;
		pthread_cond_broadcast(&archiver->changed);
	} else if (job.task.run) {
		job.task.run(job.task.context, NULL, &(struct error){ .message = SLOW_DISK });
	} else {
		archiver->refused_samples +=
			job.profile ? profile_total(job.profile, NULL).samples : 0;
		archiver->refused_jobs++;
		job_free(&job);
	}
	pthread_mutex_unlock(&archiver->lock);
}

bool archiver_catch_up(struct archiver *archiver)
{
	int64_t deadline = clock_ns(CLOCK_MONOTONIC) + CATCH_UP_TIME;
	struct timespec until = { (time_t)(deadline / SECOND), (long)(deadline % SECOND) };

	pthread_mutex_lock(&archiver->lock);
	while (archiver->count &&
	       pthread_cond_timedwait(&archiver->changed, &archiver->lock, &until) == 0)
		;

	bool is_done = !archiver->count;

	pthread_mutex_unlock(&archiver->lock);
	return is_done;
}

struct archive_status archiver_status(struct archiver *archiver)
{
	pthread_mutex_lock(&archiver->lock);

	struct archive_status status = archiver->status;

	status.dropped += archiver->refused_samples;
	status.lost_records += archiver->refused_jobs;
	if (archiver->count == MAX_JOBS && !*status.problem)
		text_copy(status.problem, sizeof(status.problem), SLOW_DISK);
	pthread_mutex_unlock(&archiver->lock);
	return status;
}
