#include "perfdata/deferred.h"

/* Each stack that comes is compared with all of them. */
#define MAX_WAITING 8192

void deferred_free(struct deferred_samples *samples)
{
	vec_for_each(sample, &samples->waiting)
		free(sample->bytes);
	vec_free(&samples->waiting);
}

/* NULL matches any. */
static bool hand_over(struct deferred_samples *samples, const uint64_t *cookie, const uint32_t *tid,
		      struct reader chain, struct deferred_receiver to, struct error *error)
{
	size_t kept = 0;
	bool ok = true;

	vec_for_each(sample, &samples->waiting) {
		if ((cookie && sample->cookie != *cookie) || (tid && sample->tid != *tid)) {
			samples->waiting.items[kept++] = *sample;
			continue;
		}
		ok = ok && to.receive(to.context, sample, chain, error);
		free(sample->bytes);
	}
	samples->waiting.count = kept;
	return ok;
}

bool deferred_complete(struct deferred_samples *samples, uint64_t cookie, struct reader chain,
		       struct deferred_receiver to, struct error *error)
{
	return hand_over(samples, &cookie, NULL, chain, to, error);
}

bool deferred_give_up(struct deferred_samples *samples, const uint32_t *tid,
		      struct deferred_receiver to, struct error *error)
{
	return hand_over(samples, NULL, tid, reader_of(NULL, 0), to, error);
}

bool deferred_add(struct deferred_samples *samples, struct deferred_sample sample,
		  struct reader record, struct deferred_receiver to, struct error *error)
{
	if (samples->waiting.count == MAX_WAITING &&
	    !deferred_complete(samples, samples->waiting.items[0].cookie, reader_of(NULL, 0), to,
			       error))
		return false;
	sample.size = record.left;
	sample.bytes = malloc(record.left);
	if (!sample.bytes || !vec_push(&samples->waiting, sample)) {
		free(sample.bytes);
		return fail_memory(error);
	}
	memcpy(sample.bytes, record.next, record.left);
	return true;
}
