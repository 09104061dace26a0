/* Ratios between events, such as instructions per cycle, for rows with several. */
#pragma once

#include "view/breakdown.h"

struct ratio {
	char name[128]; /* "IPC", or "EVENT/kinst": so many in 1,000 instructions */
	size_t event, base;
	double scale;
	bool is_estimate;
	double usual_weight; /* of a sample of `event` */
};

struct ratios {
	size_t count;
	struct ratio all[BREAKDOWN_MAX_EVENTS];
};

struct ratio_value {
	double value;
	double error; /* two standard errors of sampling, so 95% of values are that near the truth
		       */
};

void ratios_choose(struct ratios *ratios, const struct breakdown *breakdown,
		   const struct profile *profile);
/* False where there are too few samples to say. `amounts` has one for each event. */
bool ratio_value(const struct ratio *ratio, const struct amount *amounts,
		 struct ratio_value *result);

/* Under any of their names, and with any modifier. */
bool event_name_is_cycles(const char *event);
bool event_name_is_instructions(const char *event);
