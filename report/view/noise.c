/* The flame graph's page repeats this test in flame/page/model.js, for the trees that it makes. */
#include "view/noise.h"

#include <math.h>

#define FALSE_ALARM_CHANCE 0.05

static double mean_weight(struct amount amount)
{
	return (double)amount.weight / (double)MAX(amount.samples, 1);
}

/* Where a row's samples are heavier than usual, there are fewer of them to trust. */
static double heaviness(const struct side_scale *side, struct amount amount)
{
	return fmax(mean_weight(amount) / mean_weight(side->total), 1);
}

static double percent_per_sample(const struct side_scale *side)
{
	return mean_weight(side->total) * side->percent_per_weight;
}

static double surprise(double count, double expected)
{
	return count > 0 ? count * log(count / expected) : 0;
}

/* The logarithm of the likelihood ratio of "two rates" to "one rate": half of a G-test's G. */
static double evidence(const struct scales *scales, struct amount before, struct amount after)
{
	double factor = fmax(heaviness(&scales->before, before), heaviness(&scales->after, after));
	double unit_before = factor * percent_per_sample(&scales->before),
	       unit_after = factor * percent_per_sample(&scales->after);
	double count_before = side_percent(&scales->before, before) / unit_before,
	       count_after = side_percent(&scales->after, after) / unit_after;
	double pooled = (count_before + count_after) / (1 / unit_before + 1 / unit_after);

	return surprise(count_before, pooled / unit_before) +
	       surprise(count_after, pooled / unit_after);
}

static struct amount rest_of(const struct side_scale *side, struct amount amount)
{
	return (struct amount){ side->total.samples - amount.samples,
				side->total.weight - amount.weight };
}

bool change_is_noise(const struct scales *scales, struct amount before, struct amount after,
		     size_t comparisons)
{
	double sum = evidence(scales, before, after);

	if (scales->is_share)
		sum += evidence(scales, rest_of(&scales->before, before),
				rest_of(&scales->after, after));
	/* By Chernoff's bound, chance gives evidence above x, up or down, at most 2 exp(-x) times.
	 */
	return sum <= log(2 * (double)MAX(comparisons, 1) / FALSE_ALARM_CHANCE);
}
