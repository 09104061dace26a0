#include "profile/vitals.h"

#include <string.h>

#include "base/clock.h"

static const double units[VITAL_COUNT] = {
	[VITAL_MEMORY_TOTAL] = 64 << 10,
	[VITAL_MEMORY_AVAILABLE] = 64 << 10,
	[VITAL_FREQUENCY] = 1e6,
	[VITAL_TEMPERATURE] = 0.1,
	[VITAL_DDR] = 1e6,
	[VITAL_DDR_WRITTEN] = 1e6,
	[VITAL_L2_HITS] = 100,
	[VITAL_L2_REQUESTS] = 100,
};

bool vitals_are_empty(const struct vitals *vitals)
{
	for (enum vital which = 0; which < VITAL_COUNT; which++)
		if (vitals_have(vitals, which))
			return false;
	return !vitals->residents.count;
}

static int32_t in_units(enum vital which, double value)
{
	double count = MIN(MAX(value / units[which], -GAUGE_LIMIT), GAUGE_LIMIT);

	return (int32_t)(count + (count < 0 ? -0.5 : 0.5));
}

void vitals_set(struct vitals *vitals, enum vital which, struct vital_range range)
{
	vitals->gauges[which] =
		(struct gauge){ (float)in_units(which, range.mean), 1, in_units(which, range.low),
				in_units(which, range.high) };
}

void vitals_set_one(struct vitals *vitals, enum vital which, double value)
{
	vitals_set(vitals, which, (struct vital_range){ value, value, value });
}

void vitals_set_length(struct vitals *vitals, int64_t length)
{
	for (enum vital which = 0; which < VITAL_COUNT; which++)
		if (vitals_have(vitals, which))
			vitals->gauges[which].seconds = (float)MAX(length, MILLISECOND) / SECOND;
}

struct vital_range vitals_get(const struct vitals *vitals, enum vital which)
{
	const struct gauge *gauge = &vitals->gauges[which];

	return (struct vital_range){ gauge->low * units[which], gauge->mean * units[which],
				     gauge->high * units[which] };
}

static void gauge_add(struct gauge *sum, const struct gauge *more)
{
	if (more->seconds <= 0)
		return;
	if (sum->seconds <= 0) {
		*sum = *more;
		return;
	}
	sum->seconds += more->seconds;
	sum->mean += (more->mean - sum->mean) * (more->seconds / sum->seconds);
	sum->low = MIN(sum->low, more->low);
	sum->high = MAX(sum->high, more->high);
}

const struct resident *residents_find(const struct residents *list, const struct resident *wanted)
{
	for (const struct resident *one = list->all; one < list->all + list->count; one++)
		if (one->pid == wanted->pid && !strcmp(one->process, wanted->process))
			return one;
	return NULL;
}

void residents_append(struct residents *list, const struct resident *resident)
{
	if (list->count < MAX_RESIDENTS && !residents_find(list, resident))
		list->all[list->count++] = *resident;
}

void residents_rank(struct residents *list, const struct resident *resident)
{
	size_t at = list->count;

	if (at < LARGEST_RESIDENTS)
		list->count++;
	else if (list->all[--at].size >= resident->size)
		return;
	for (; at && list->all[at - 1].size < resident->size; at--)
		list->all[at] = list->all[at - 1];
	list->all[at] = *resident;
}

/*
 * Takes from `earlier` the entry of the same process, or else of one with that name that has gone:
 * a program that is started again and again must not fill the list.
 */
static struct resident larger_with_forerunner(struct residents *earlier,
					      const struct residents *later, size_t index)
{
	const struct resident *one = &later->all[index], *same = residents_find(earlier, one);

	for (size_t i = 0; !same && i < earlier->count; i++)
		if (earlier->all[i].size && !strcmp(earlier->all[i].process, one->process) &&
		    !residents_find(later, &earlier->all[i]))
			same = &earlier->all[i];
	if (!same)
		return *one;

	struct resident larger = same->size > one->size ? *same : *one;

	earlier->all[same - earlier->all].size = 0;
	return larger;
}

static void append_growing(struct residents *sum, const struct residents *list)
{
	for (size_t i = LARGEST_RESIDENTS; i < list->count; i++)
		if (list->all[i].size)
			residents_append(sum, &list->all[i]);
}

static void residents_add(struct residents *sum, const struct residents *later)
{
	struct residents earlier = *sum, joined = *later;

	sum->count = 0;
	for (size_t i = 0; i < later->count; i++) {
		joined.all[i] = larger_with_forerunner(&earlier, later, i);
		residents_rank(sum, &joined.all[i]);
	}
	for (size_t i = 0; i < earlier.count; i++)
		if (earlier.all[i].size)
			residents_rank(sum, &earlier.all[i]);
	append_growing(sum, &joined);
	append_growing(sum, &earlier);
}

void vitals_add(struct vitals *sum, const struct vitals *later)
{
	for (enum vital which = 0; which < VITAL_COUNT; which++)
		gauge_add(&sum->gauges[which], &later->gauges[which]);
	if (later->residents.count)
		residents_add(&sum->residents, &later->residents);
}
