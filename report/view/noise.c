/* The flame graph's page repeats this test in flame/page/model.js, for the trees that it makes. */
#include "view/noise.h"

#include <math.h>

#define FALSE_ALARM_CHANCE 0.05

static double mean_weight(struct amount amount)
{
	return (double)amount.weight / fmax(amount_real_samples(amount), 1);
}

struct side_scale side_scale_of(const struct profile *profile, const char *event)
{
	struct side_scale side = { .total = profile_total(profile, event) };
	struct amount thinned = { 0 };

	for (uint32_t id = 0; id < profile->rows.count; id++)
		if (profile->amounts.items[id].thinning &&
		    !strcmp(profile_string(profile, profile_row(profile, id)->event), event))
			amount_add(&thinned, profile->amounts.items[id]);
	side.grain = mean_weight(thinned);
	return side;
}

/*
 * Where a row's samples are heavier than usual, there are fewer of them to trust. A roll-up may
 * have passed over a grain of any row, even of one that has no samples left.
 */
static double heaviness(const struct side_scale *side, struct amount amount)
{
	double weight = (double)amount.weight;
	double variance = weight * mean_weight(amount) + side->grain * side->grain;

	return fmax(variance / fmax(weight + side->grain, 1) / mean_weight(side->total), 1);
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
	return (struct amount){ .samples = side->total.samples - amount.samples,
				.weight = side->total.weight - amount.weight,
				.thinning = side->total.thinning - amount.thinning };
}

/* Gives the smaller side what it may lack, as far as that brings the two together. */
static void close_in(const struct side_scale *side, struct amount *amount, double other_percent)
{
	double missing = (other_percent - side_percent(side, *amount)) / side->percent_per_weight;
	double weight = fmin(fmin(missing, (double)side->pruned),
			     (double)(side->total.weight - amount->weight));
	double samples = weight * (double)side->total.samples / (double)side->total.weight;

	if (weight > 0)
		amount_add(amount,
			   amount_of(MIN((uint64_t)samples, side->total.samples - amount->samples),
				     (uint64_t)weight));
}

bool change_is_noise(const struct scales *scales, struct amount before, struct amount after,
		     size_t comparisons)
{
	close_in(&scales->before, &before, side_percent(&scales->after, after));
	close_in(&scales->after, &after, side_percent(&scales->before, before));

	double sum = evidence(scales, before, after);

	if (scales->is_share)
		sum += evidence(scales, rest_of(&scales->before, before),
				rest_of(&scales->after, after));
	/* By Chernoff's bound, chance gives evidence above x, up or down, at most 2 exp(-x) times.
	 */
	return sum <= log(2 * (double)MAX(comparisons, 1) / FALSE_ALARM_CHANCE);
}
