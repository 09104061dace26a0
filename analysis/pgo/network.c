#include "pgo/network.h"

#define LEAST_VALUE 1e-9
/* No step shrinks a value or a price by more than this factor. */
#define MAX_SHRINK 4
/* Nor grows a value by more: one that overshoots takes many steps to come back. */
#define MAX_GROWTH 16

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

/* Where Newton's method takes the value, for value·price = seen, if the price moves to `price`. */
static double value_at(const struct count *count, double price)
{
	return count->value + (count->seen - count->value * price) / count->price;
}

/* A primal-dual Newton step. It need not start from balanced counts, so each is bounded alone. */
void network_step(struct network *network)
{
	struct count *counts = network->counts.items;

	for (size_t i = 0; i < network->counts.count; i++) {
		if (counts[i].price <= 0)
			counts[i].price = counts[i].seen / counts[i].value;
		network->diagonal[i] = counts[i].value / counts[i].price;
	}
	memset(network->multipliers, 0, network->balance_count * sizeof(double));
	vec_for_each(term, &network->terms)
		network->multipliers[term->row] +=
			term->factor *
			value_at(&counts[term->column], counts[term->column].exposure);
	sparse_solve(network->sparse, network->diagonal, network->multipliers);

	double *prices = network->diagonal;

	for (size_t i = 0; i < network->counts.count; i++)
		prices[i] = counts[i].exposure;
	vec_for_each(term, &network->terms)
		prices[term->column] += term->factor * network->multipliers[term->row];
	for (size_t i = 0; i < network->counts.count; i++) {
		double value = MAX(value_at(&counts[i], prices[i]), counts[i].value / MAX_SHRINK);

		counts[i].value = MAX(MIN(value, counts[i].value * MAX_GROWTH), LEAST_VALUE);
		counts[i].price = MAX(prices[i], counts[i].price / MAX_SHRINK);
	}
}
