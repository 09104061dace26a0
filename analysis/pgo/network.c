#include "pgo/network.h"

/* No step aims to leave less than this share of a count's value·price. */
#define MOST_PROGRESS 0.3
/* Nor goes further than this share of the way to a value or a price of 0. */
#define MOST_APPROACH 0.9
/* At first each count has so many samples more, which keeps all of them far from 0. */
#define STARTING_SAMPLES 10
/* Balances give way a little. Some force a count to 0, which would otherwise stop every step. */
#define SOFTNESS 1e-9

void network_free(struct network *network)
{
	sparse_free(network->sparse);
	vec_free(&network->counts);
	vec_free(&network->terms);
	free(network->diagonal);
	free(network->multipliers);
}

uint32_t network_add_counts(struct network *network, size_t number, double value)
{
	uint32_t first = (uint32_t)network->counts.count;

	while (number--)
		network->failed |= !vec_push(&network->counts, (struct count){ .value = value });
	return first;
}

uint32_t network_add_balances(struct network *network, size_t number)
{
	network->balance_count += (uint32_t)number;
	return network->balance_count - (uint32_t)number;
}

void network_add_term(struct network *network, uint32_t balance, uint32_t count, int sign)
{
	network->failed |= !vec_push(&network->terms, (struct term){ balance, count, sign });
}

bool network_prepare(struct network *network)
{
	if (network->failed)
		return false;
	network->sparse =
		sparse_new(network->terms.items, network->terms.count, network->balance_count);
	network->diagonal = calloc(network->counts.count + 1, sizeof(double));
	network->multipliers = calloc(network->balance_count + 1U, sizeof(double));
	return network->sparse && network->diagonal && network->multipliers;
}

/* Newton's method aims at value·price = seen, but lets no such product fall too fast. */
static double value_at(const struct count *count, double price)
{
	double aim = MAX(count->seen, MOST_PROGRESS * count->value * count->price);

	return count->value + (aim - count->value * price) / count->price;
}

/* The share of a step from `now` to `next` that keeps clear of 0, if that is under `length`. */
static double shorten(double length, double now, double next)
{
	return next < now ? MIN(length, MOST_APPROACH * now / (now - next)) : length;
}

/* A primal-dual Newton step. All counts go the same share of their way, which keeps them balanced.
 */
bool network_step(struct network *network)
{
	struct count *counts = network->counts.items;
	double value_length = 1, price_length = 1;

	for (size_t i = 0; i < network->counts.count; i++) {
		if (counts[i].price <= 0)
			counts[i].price = (counts[i].seen + STARTING_SAMPLES) / counts[i].value;
		/* A price that lags behind a falling value would make it fall ever faster. */
		counts[i].price = MAX(counts[i].price, counts[i].seen / counts[i].value);
		network->diagonal[i] = counts[i].value / counts[i].price;
	}
	memset(network->multipliers, 0, network->balance_count * sizeof(double));
	vec_for_each(term, &network->terms)
		network->multipliers[term->row] +=
			term->factor *
			value_at(&counts[term->column], counts[term->column].exposure);
	sparse_factorise(network->sparse, network->diagonal, SOFTNESS);
	sparse_solve(network->sparse, network->multipliers);

	double *prices = network->diagonal;

	for (size_t i = 0; i < network->counts.count; i++)
		prices[i] = counts[i].exposure;
	vec_for_each(term, &network->terms)
		prices[term->column] += term->factor * network->multipliers[term->row];
	for (size_t i = 0; i < network->counts.count; i++) {
		value_length =
			shorten(value_length, counts[i].value, value_at(&counts[i], prices[i]));
		price_length = shorten(price_length, counts[i].price, prices[i]);
	}
	for (size_t i = 0; i < network->counts.count; i++) {
		counts[i].value +=
			value_length * (value_at(&counts[i], prices[i]) - counts[i].value);
		counts[i].price += price_length * (prices[i] - counts[i].price);
	}
	return MIN(value_length, price_length) >= 1;
}
