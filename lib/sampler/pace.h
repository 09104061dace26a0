/* The period of each event: as planned, by the core's clock, while it dozes, and a little varied.
 */
#pragma once

#include "sampler/state.h"

uint64_t nominal_period(const struct sampler *sampler, const struct source *source);
void set_period(const struct sampler *sampler, const struct source *source, double factor);
void vary_period(struct sampler *sampler, struct source *source);
void pace_spare(const struct sampler *sampler, struct cpu_sampler *cpu);
void measure_clocks(struct sampler *sampler);
/* The samples up to `read_until` have been taken. */
void follow_idleness(struct sampler *sampler, int64_t read_until);
