#include "sampler/spare.h"

/* For 14 s at the default rate. */
#define RING_SIZE (8 << 10)
/* Registers and the kernel's call chain. */
#define MAX_SIZE_BESIDE_STACK 2048
/* It takes a counter, and must not make the plan's own events take turns. */
#define MAX_EVENTS_BESIDE 3

static const struct perf_event_attr layout = { .sample_type = RECORD_SAMPLE_TYPE,
					       .sample_id_all = 1 };

static bool is_needed(const struct plan *plan)
{
	const struct perf_event_attr *main = &plan->attrs[0];

	return main->sample_stack_user && plan->rate && !main->freq && !plan->is_inherited &&
	       (plan->mode != MODE_HARDWARE || plan->list.count <= MAX_EVENTS_BESIDE);
}

static struct perf_event_attr spare_attr(const struct plan *plan)
{
	struct perf_event_attr attr = plan->attrs[0];

#ifdef __arm__
	/* The one cycle counter is the main event's, or another profiler's. */
	if (plan->mode == MODE_HARDWARE && event_is_cycles(&plan->list.events[0])) {
		struct perf_event_attr moved =
			perf_attr(&plan->list.events[0],
				  &(struct perf_features){ .avoids_cycle_counter = true });

		attr.type = moved.type;
		attr.config = moved.config;
	}
#endif
	attr.sample_type = layout.sample_type;
	attr.sample_regs_user = 0;
	attr.sample_stack_user = 0;
	attr.read_format = 0;
	attr.sample_period *= SPARE_SCALE;
	return attr;
}

void spare_open(struct spare *spare, const struct plan *plan, int cpu)
{
	if (!is_needed(plan))
		return;

	struct perf_event_attr attr = spare_attr(plan);
	CLEANUP(closep) int fd = perf_open(&attr, -1, cpu, -1);

	if (fd < 0 || !ring_map(&spare->ring, fd, MAX(RING_SIZE, (size_t)sysconf(_SC_PAGESIZE))))
		return;
	spare->fd = take_fd(&fd);
	spare->sample_size = plan->attrs[0].sample_stack_user + MAX_SIZE_BESIDE_STACK;
	perf_control(spare->fd, PERF_EVENT_IOC_ENABLE, 0);
}

static bool is_open(const struct spare *spare)
{
	return spare->ring.control;
}

void spare_close(struct spare *spare)
{
	if (is_open(spare))
		close(spare->fd);
	ring_unmap(&spare->ring);
	*spare = (struct spare){ 0 };
}

void spare_stop(const struct spare *spare)
{
	if (is_open(spare))
		perf_control(spare->fd, PERF_EVENT_IOC_DISABLE, 0);
}

void spare_set_pace(struct spare *spare, uint64_t main_period, int64_t sample_time)
{
	uint64_t period = main_period * SPARE_SCALE;

	if (!is_open(spare))
		return;
	spare->sample_time = sample_time;
	perf_control(spare->fd, PERF_EVENT_IOC_PERIOD, (uintptr_t)&period);
}

/* The first sample of a time that the main ring has not covered, or an empty record. */
static struct reader first_uncovered(struct spare *spare, int64_t *time)
{
	for (;; ring_consume(&spare->ring)) {
		struct reader record = ring_peek(&spare->ring);

		*time = record.left ? record_time(record, &layout) : INT64_MAX;
		if (!record.left ||
		    (*time > spare->covered_until && record_type(record) == PERF_RECORD_SAMPLE))
			return record;
	}
}

void spare_refresh(struct spare *spare, const struct ring *main)
{
	int64_t ignored;

	if (!is_open(spare))
		return;
	spare->is_main_full = (uint32_t)(main->head - main->tail) + spare->sample_size > main->size;
	ring_refresh(&spare->ring);
	first_uncovered(spare, &ignored);
}

void spare_choose_next(struct spare *spare, struct reader *next, int64_t *time)
{
	/* The kernel tells of a loss only with the next record that fits. */
	bool is_in_gap = next->left ? record_type(*next) == PERF_RECORD_LOST : spare->is_main_full;
	int64_t own_time;

	spare->is_next = false;
	if (!is_in_gap || !is_open(spare))
		return;

	struct reader own = first_uncovered(spare, &own_time);

	if (own_time >= *time)
		return;
	spare->is_next = true;
	*next = own;
	*time = own_time;
}

void spare_consume(struct spare *spare, struct ring *main, struct reader record, int64_t time)
{
	/* No sample is missing before the next one is due. */
	if (!spare->is_next && record_type(record) == PERF_RECORD_SAMPLE)
		time += spare->sample_time;
	spare->covered_until = MAX(spare->covered_until, time);
	ring_consume(spare->is_next ? &spare->ring : main);
}

bool spare_parse(struct reader record, struct sample_record *sample)
{
	return record_parse_sample(record, &layout, 0, sample);
}

void spare_settle_weights(struct spare *spare, uint64_t weights[MAX_EVENTS])
{
	if (spare->is_next || spare->was_used)
		memcpy(weights, spare->last_weights, sizeof(spare->last_weights));
	else
		memcpy(spare->last_weights, weights, sizeof(spare->last_weights));
	spare->was_used = spare->is_next;
}
