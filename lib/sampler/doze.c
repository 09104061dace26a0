#include "sampler/doze.h"

#include "base/clock.h"

#define WINDOW (2 * SECOND)
/* A core dozes after a window in which no more than one sample in this many was busy. */
#define IDLE_PARTS 50
#define SAMPLES_TO_WAKE 2

/* A sample may still be in its ring when the period changes. */
static unsigned scale_at(const struct doze *doze, int64_t time)
{
	return doze->is_on == (time >= doze->changed_at) ? DOZE_SCALE : 1;
}

unsigned doze_take_spare(struct doze *doze, int64_t time, bool is_busy, unsigned count)
{
	doze->busy_samples += is_busy ? count : 0;
	return count * scale_at(doze, time);
}

unsigned doze_take_sample(struct doze *doze, int64_t time, bool is_busy, int64_t period)
{
	int64_t owed = doze->owed;

	doze->busy_samples += is_busy;
	doze->last_sample_at = time;
	if (time < doze->changed_at)
		return scale_at(doze, time);
	doze->owed = 0;
	/* Some kernels give no samples of the idle task, so this one may be from much later. */
	if (owed && time - doze->changed_at < 2 * period)
		return 1 + (unsigned)((owed + period / 2) / period);
	return doze_scale(doze);
}

bool doze_decide(struct doze *doze, int64_t read_until, int64_t now, int64_t period)
{
	/* scale_at() knows of one change, so all samples from before it must have been taken. */
	if (read_until < doze->changed_at)
		return false;
	doze->window_start = doze->window_start ?: read_until;

	int64_t length = read_until - doze->window_start;
	bool changes = doze->is_on ? doze->busy_samples >= SAMPLES_TO_WAKE
				   : length >= WINDOW &&
					     doze->busy_samples * period * IDLE_PARTS <= length;

	if (changes || length >= WINDOW) {
		doze->window_start = read_until;
		doze->busy_samples = 0;
	}
	if (!changes)
		return false;
	doze->owed = doze->is_on ? (now - doze->last_sample_at) % (DOZE_SCALE * period) : 0;
	doze->is_on = !doze->is_on;
	doze->changed_at = now;
	return true;
}
